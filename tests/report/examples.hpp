#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <random>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "coxmed/report/improvement_report.hpp"
#include "coxmed/report/scan_report.hpp"
#include "coxmed/report/simulation_report.hpp"

// Synthetic results as input to the reports. No model is fitted.
namespace coxmed::examples {

class NameOnlySource final : public ProbeSource {
public:
    std::string prefix = "cg";

    [[nodiscard]] std::size_t probe_count() const override { return 0; }
    [[nodiscard]] std::size_t sample_count() const override { return 0; }
    [[nodiscard]] std::string name(std::size_t probe) const override { return prefix + std::to_string(1000 + probe); }
    void read(std::span<const std::size_t> /*probes*/, Rows<double> /*out*/) const override {
        throw std::logic_error("ProbeSource::read must not be called while building a report");
    }
};

inline Estimate make_estimate(double value, double se) {
    return {value, se, std::erfc(std::abs(value / se) / std::numbers::sqrt2)};
}

struct StudyExample {
    Study study{.outcome = {.time = std::vector(200, 1.0), .event = std::vector<std::uint8_t>(200, 1)},
                .mediator_covariates = {{"age", "age"}},
                .outcome_covariates = {{"age", "age"}, {"stage=II", "stage"}, {"stage=III", "stage"}}};
    StudySummary summary{.phenotype_file = "pheno.csv",
                         .id_column = "id",
                         .id_matching = "exactly",
                         .table_row_count = 203,
                         .matrix_sample_count = 203,
                         .used_sample_count = 200,
                         .event_count = 200,
                         .dropped = {{"missing age", 3, {"S1", "S2", "S3"}}},
                         .variables = {{"time", "days", "from 1 to 900"}}};
    NameOnlySource source;
};

/// The first `selected_count` probes are in the final model, and the first `significant_count` of them are significant.
struct ScanExample : StudyExample {
    Annotation annotation;
    ScanOptions scan_options;
    SelectionOptions selection;
    ProbeScan scan;
    std::vector<ExposureResult> results;

    ScanExample(std::size_t probe_count, std::size_t selected_count, std::size_t significant_count)
        : selected_count_(selected_count), significant_count_(significant_count) {
        scan.probes.resize(probe_count);
        for (std::size_t i = 0; i < probe_count; ++i) {
            const Estimate beta = make_estimate((i < selected_count ? 0.55 : 0) + 0.1 * normal_(random_), 0.1);
            scan.probes[i] = {.beta = beta, .beta_p_lrt = beta.p};
        }
        add_exposure("smoker");
    }

    void add_exposure(const std::string& name) {
        study.exposures.push_back({name, name});
        summary.variables.push_back({"exposure", name, "yes (n = 80) against no (n = 120)"});
        summary.exposure_groups.push_back({"no", "yes"});
        std::vector<Estimate>& alpha = scan.alpha.emplace_back(scan.probes.size());
        for (std::size_t i = 0; i < alpha.size(); ++i) {
            alpha[i] = make_estimate((i < significant_count_ ? 0.6 : 0) + 0.1 * normal_(random_), 0.1);
        }
        ExposureResult& result = results.emplace_back(name);
        result.effects = {{make_estimate(0.7, 0.2)},
                          {make_estimate(0.3, 0.2)},
                          {make_estimate(0.5, 0.1)},
                          {make_estimate(0.8, 0.2)},
                          {{0.625}}};
        result.hazards_tests = {{name, 0.5, 1, 0.48}, {"GLOBAL", 3.2, 4, 0.52}};
        result.path.criterion_name = "EBIC";
        for (int step = 0; step < 60; ++step) {
            result.path.lambda.push_back(0.3 * std::pow(0.95, step));
            result.path.criterion.push_back(1800 + 0.1 * (step - 25) * (step - 25));
        }
        result.path.selected_index = 25;
        for (std::size_t i = 0; i < selected_count_; ++i) add_mediator(result, i, alpha[i]);
        result.curves = {make_curves(name), make_curves(source.name(0))};
    }

    void add_annotation(std::uint32_t chromosome_count) {
        annotation.genes.emplace_back("AHRR;PDCD6");
        for (std::uint32_t i = 1; i <= chromosome_count; ++i)
            annotation.chromosomes.push_back("chr" + std::to_string(i));
        for (std::size_t i = 0; i < scan.probes.size(); ++i) {
            const auto chromosome = static_cast<std::uint32_t>(1 + random_() % chromosome_count);
            const auto position = static_cast<std::uint32_t>(1 + random_() % (1'000'000'000 / (3 + chromosome)));
            annotation.sites.push_back({chromosome, position, i % 2 == 0 ? 1U : 0U});
        }
    }

    [[nodiscard]] Report make_report() const {
        SerialExecutor executor;
        return make_scan_report(
            {{"1.2.3", "coxmed scan"}, study, summary, source, annotation, scan_options, selection, scan, results},
            executor);
    }

private:
    void add_mediator(ExposureResult& result, std::size_t probe, const Estimate& alpha) const {
        const Estimate beta = scan.probes[probe].beta;
        const double p = std::max(alpha.p, beta.p);
        result.screened.push_back(probe);
        result.mediators.push_back(
            {.probe = probe,
             .alpha = alpha,
             .beta = beta,
             .indirect = make_estimate(alpha.value * beta.value, 0.1 * std::hypot(alpha.value, beta.value)),
             .joint_p = p,
             .joint_p_adj = std::min(1.0, 10 * p),
             .significant = probe < significant_count_});
        result.path.probes.push_back(probe);
        std::vector<double>& coefficients = result.path.coefficients.emplace_back();
        for (int step = 0; step < 60; ++step) {
            coefficients.push_back(beta.value *
                                   std::clamp((step - 4 * static_cast<double>(probe % 12)) / 20, 0.0, 1.0));
        }
    }

    static SurvivalCurves make_curves(const std::string& variable) {
        SurvivalCurves curves{variable, {{"low", 100}, {"high", 100}}};
        double time_step = 9;
        for (SurvivalCurves::Group& group : curves.groups) {
            double survival = 1;
            for (int i = 0; i < 100; ++i) {
                if (i % 3 != 0) survival *= 1 - 1.0 / (100 - i);
                group.steps.push_back({time_step * (i + 1), survival, 100.0 - i});
            }
            time_step = 6;
        }
        return curves;
    }

    std::size_t selected_count_;
    std::size_t significant_count_;
    std::mt19937_64 random_{1};
    std::normal_distribution<double> normal_;
};

/// Every criterion lists the same markers, of which the first is significant.
struct ImprovementExample : StudyExample {
    ImprovementOptions options;
    ImprovementResult result;

    explicit ImprovementExample(std::size_t marker_count) {
        study.confounder = {40, 40, 61, 80, 80};
        summary.variables.push_back({"confounder", "age", "from 40 to 80"});
        result.baseline = {{40, 61, 80}, {{{5, 30, 150}, {13.5, 60, 100}, {32, 90, 50}}}, -550, 0.52, 4, 5};
        result.markers.resize(marker_count);
        result.significant_count = std::min(marker_count, 1UZ);
        for (std::size_t i = 0; i < std::min(marker_count, top_list_size); ++i) {
            result.top_markers.push_back(
                {i, criterion_count, i == 0 ? 1e-9 : 0.01, i == 0 ? 1e-7 : 1, i == 0, 0.02, 0.01});
            for (std::vector<TopEntry>& list : result.top) list.push_back({i, 0.05, 0.01, 0.09, 500});
            if (i < curves_per_criterion) result.curves.push_back({i, {40, 60, 80}, {-0.2, 0.3, 0.5}, {0.3, 0.1, 0.3}});
        }
    }

    [[nodiscard]] Report make_report() const {
        return make_improvement_report({{"1.2.3"}, study, summary, source, options, result});
    }
};

inline SimulationSummary make_mediation_summary(const std::vector<std::string>& sample_sizes,
                                                const std::vector<std::string>& designs) {
    SimulationSummary summary{{{"level", "0.05"}}, {"design", "samples", "censoring"}};
    for (const std::string& design : designs) {
        for (const std::string& n : sample_sizes) {
            const MonteCarloMean power{1 - 60 / std::stod(n), 0.01};
            const MonteCarloMean error{0.04, 0.01};
            summary.scenarios.push_back(
                {.labels = {design, n, "0.15"},
                 .replicate_count = 5,
                 .selection = {{"sobel", power, error, error, error}, {"joint", power, error, error, error}},
                 .estimation = {
                     {.probe = "M1", .truth = 0.275, .selected_count = 5, .estimates = {0.2, 0.25, 0.3, 0.31, 0.9}},
                     {.probe = "M2"}}});
        }
    }
    return summary;
}

}  // namespace coxmed::examples
