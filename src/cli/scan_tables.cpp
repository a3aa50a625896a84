#include <cmath>
#include <functional>
#include <ranges>
#include <vector>

#include "cli/scan_output.hpp"

namespace coxmed::cli {
namespace {

TsvRow& add_estimate_cells(TsvRow& row, const Estimate& estimate) {
    return row.add_number(estimate.value).add_number(estimate.se).add_number(estimate.p);
}

TsvRow& add_ratio_cells(TsvRow& row, const HazardRatio& ratio) {
    return row.add_number(ratio.value).add_number(ratio.low).add_number(ratio.high);
}

TsvRow& add_hazard_ratio_cells(TsvRow& row, const Estimate& log_ratio) {
    return add_ratio_cells(row.add_number(log_ratio.value).add_number(log_ratio.se), HazardRatio{log_ratio});
}

TsvRow& add_adjusted_cells(TsvRow& row, const AdjustedEffect& effect) {
    return add_ratio_cells(row.add_number(effect.value), HazardRatio{effect});
}

TsvRow& add_bootstrap_cells(TsvRow& row, const Interval& log_ratio) {
    const HazardRatio ratio{0, log_ratio};
    return row.add_number(ratio.low).add_number(ratio.high);
}

/// Some columns of a table, and the function that writes their cells for an exposure's row.
struct ColumnGroup {
    std::vector<std::string> names;
    std::function<void(std::size_t exposure, std::size_t index, TsvRow& row)> fill;
};

/// With several exposures, each table concatenates their rows and adds the column `exposure`.
class ScanTables {
public:
    ScanTables(const ScanRun& run, bool has_bootstrap, const OutputDirectory& directory, Executor& executor)
        : run_(run), has_bootstrap_(has_bootstrap), directory_(directory), executor_(executor) {}

    void write_probes() const {
        std::vector<std::string> header{"probe", "status",  "n_missing",   "alpha",      "alpha_se", "alpha_p",
                                        "beta",  "beta_se", "beta_p_wald", "beta_p_lrt", "screened"};
        add_annotation_header(header, run_.annotation);
        const std::size_t probe_count = run_.scan.probes.size();
        std::vector screened(run_.results.size(), std::vector<bool>(probe_count));
        for (auto&& [is_screened, result] : std::views::zip(screened, run_.results)) {
            for (const std::size_t probe : result.screened) is_screened[probe] = true;
        }
        const auto fill = [&](std::size_t exposure, std::size_t probe, TsvRow& row) {
            const ProbeResult& result = run_.scan.probes[probe];
            row.add_text(run_.source.name(probe)).add_text(to_string(result.status)).add_integer(result.missing_count);
            add_estimate_cells(row, run_.scan.alpha[exposure][probe]);
            add_estimate_cells(row, result.beta)
                .add_number(result.beta_p_lrt)
                .add_integer(screened[exposure][probe] ? 1 : 0);
            add_annotation_cells(row, run_.annotation, probe);
        };
        const auto fill_indirect = [&](std::size_t exposure, std::size_t probe, TsvRow& row) {
            const Estimate& alpha = run_.scan.alpha[exposure][probe];
            const Estimate& beta = run_.scan.probes[probe].beta;
            row.add_number(alpha.value * beta.value).add_number(std::sqrt(compute_sobel_variance(alpha, beta)));
            row.add_number(get_joint_p(run_.scan, exposure, probe))
                .add_number(run_.results[exposure].summary.q_values[probe]);
        };
        write_table("probes.tsv", [&](const ExposureResult&) { return probe_count; }, {std::move(header), fill},
                    {{"indirect", "indirect_se", "joint_p", "q_value"}, fill_indirect});
    }

    void write_top_probes() const {
        std::vector<std::string> header{"probe", "alpha", "alpha_se", "alpha_p", "beta", "beta_se", "beta_p"};
        header.insert(header.end(), {"indirect", "indirect_se", "hr", "hr_low", "hr_high", "joint_p", "q_value"});
        header.emplace_back("significant");
        add_annotation_header(header, run_.annotation);
        const auto fill = [&](std::size_t exposure, std::size_t index, TsvRow& row) {
            const ExposureResult& result = run_.results[exposure];
            const std::size_t probe = result.summary.top_probes[index];
            const Estimate& alpha = run_.scan.alpha[exposure][probe];
            const ProbeResult& marginal = run_.scan.probes[probe];
            add_estimate_cells(row.add_text(run_.source.name(probe)), alpha);
            add_estimate_cells(row, {marginal.beta.value, marginal.beta.se, marginal.beta_p});
            add_hazard_ratio_cells(row, multiply_estimates(alpha, marginal.beta));
            row.add_number(get_joint_p(run_.scan, exposure, probe)).add_number(result.summary.q_values[probe]);
            row.add_integer(result.is_significant(probe));
            add_annotation_cells(row, run_.annotation, probe);
        };
        write_table("top_probes.tsv", [](const ExposureResult& result) { return result.summary.top_probes.size(); },
                    {std::move(header), fill});
    }

    void write_mediators() const {
        std::vector<std::string> header{"probe", "alpha", "alpha_se", "alpha_p", "beta", "beta_se", "beta_p"};
        header.insert(header.end(), {"indirect", "indirect_se", "hr", "hr_low", "hr_high", "sobel_p", "sobel_p_adj"});
        header.insert(header.end(), {"joint_p", "joint_p_adj", "significant", "stand_ins", "twins", "unresolved_by"});
        header.insert(header.end(), {"q_adafilter", "q_hdmt", "proportion_mediated", "importance"});
        if (has_bootstrap_) header.insert(header.end(), {"hr_boot_low", "hr_boot_high", "selection_frequency"});
        add_annotation_header(header, run_.annotation);
        const auto fill = [&](std::size_t exposure, std::size_t index, TsvRow& row) {
            const Mediator& mediator = run_.results[exposure].mediators[index];
            row.add_text(run_.source.name(mediator.probe));
            add_estimate_cells(row, mediator.alpha);
            add_estimate_cells(row, mediator.beta);
            add_hazard_ratio_cells(row, mediator.indirect)
                .add_number(mediator.indirect.p)
                .add_number(mediator.sobel_p_adj);
            row.add_number(mediator.joint_p).add_number(mediator.joint_p_adj).add_integer(mediator.significant);
            for (const auto* probes :
                 {&mediator.credible_set_members, &mediator.duplicate_probes, &mediator.unresolved_by}) {
                row.add_text(join_probe_names(run_.source, *probes));
            }
            row.add_number(mediator.q_adafilter).add_number(mediator.q_hdmt);
            row.add_number(mediator.proportion_mediated).add_number(mediator.importance);
            if (has_bootstrap_) add_bootstrap_cells(row, mediator.bootstrap).add_number(mediator.selection_frequency);
            add_annotation_cells(row, run_.annotation, mediator.probe);
        };
        const auto fill_adjusted = [&](std::size_t exposure, std::size_t index, TsvRow& row) {
            const Mediator& mediator = run_.results[exposure].mediators[index];
            add_adjusted_cells(row.add_number(mediator.mediator_probability), mediator.adjusted);
        };
        write_table("mediators.tsv", [](const ExposureResult& result) { return result.mediators.size(); },
                    {std::move(header), fill},
                    {{"mediator_probability", "indirect_adj", "hr_adj", "hr_adj_low", "hr_adj_high"}, fill_adjusted});
    }

    void write_credible_sets() const {
        const std::vector sets(std::from_range,
                               run_.results | std::views::transform(&ExposureResult::list_credible_sets));
        const auto fill = [&](std::size_t exposure, std::size_t index, TsvRow& row) {
            const auto [lead_probe, member] = sets[exposure][index];
            row.add_text(run_.source.name(lead_probe))
                .add_text(run_.source.name(member.probe))
                .add_number(member.posterior);
            row.add_number(run_.scan.alpha[exposure][member.probe].p);
        };
        write_table("credible_sets.tsv",
                    [&](const ExposureResult& result) { return result.list_credible_sets().size(); },
                    {{"lead_probe", "probe", "posterior", "alpha_p"}, fill});
    }

    void write_effects() const {
        std::vector<std::string> header{"effect", "log_hr",  "se", "hr",
                                        "hr_low", "hr_high", "p",  "proportion_mediated"};
        if (has_bootstrap_) header.insert(header.end(), {"hr_boot_low", "hr_boot_high"});
        const std::span named_effects = get_named_effects(run_);
        const auto fill = [&](std::size_t exposure, std::size_t index, TsvRow& row) {
            const Effects& effects = run_.results[exposure].effects;
            const NamedEffect& named = named_effects[index];
            const Effect& effect = effects.*named.member;
            add_hazard_ratio_cells(row.add_text(named.name), effect.estimate).add_number(effect.estimate.p);
            row.add_number(named.member == &Effects::indirect ? effects.proportion_mediated.estimate.value : no_value);
            if (has_bootstrap_) add_bootstrap_cells(row, effect.bootstrap);
        };
        const auto fill_adjusted = [&](std::size_t exposure, std::size_t index, TsvRow& row) {
            add_adjusted_cells(row, (run_.results[exposure].effects.*named_effects[index].member).adjusted);
        };
        write_table("effects.tsv", [&](const ExposureResult&) { return named_effects.size(); },
                    {std::move(header), fill}, {{"log_hr_adj", "hr_adj", "hr_adj_low", "hr_adj_high"}, fill_adjusted});
    }

    void write_factors() const {
        const auto fill = [&](std::size_t exposure, std::size_t index, TsvRow& row) {
            const FactorEffect& factor = run_.results[exposure].factors[index];
            row.add_text(get_factor_name(index)).add_number(run_.scan.factor_variance[index]);
            add_estimate_cells(add_estimate_cells(row, factor.alpha), factor.beta);
            const auto columns = run_.factor_phenotypes[index] | std::views::transform(&PhenotypeAssociation::column);
            row.add_number(factor.indirect.value).add_number(factor.indirect.se);
            row.add_text(std::string{std::from_range, columns | std::views::join_with(',')});
        };
        write_table("factors.tsv", [](const ExposureResult& result) { return result.factors.size(); },
                    {{"factor", "variance_explained", "alpha", "alpha_se", "alpha_p", "beta", "beta_se", "beta_p",
                      "indirect", "indirect_se", "follows"},
                     fill});
    }

    void write_factor_scores() const {
        const Matrix& scores = run_.scan.factor_scores;
        std::vector<std::string> header{"id"};
        header.append_range(std::views::iota(0UZ, scores.rows()) | std::views::transform(get_factor_name));
        const auto fill = [&](std::size_t sample, TsvRow& row) {
            row.add_text(run_.study.sample_ids[sample]);
            for (std::size_t factor = 0; factor < scores.rows(); ++factor) row.add_number(scores[factor, sample]);
        };
        write_tsv(directory_.make_staging_path("factor_scores.tsv"), header, run_.study.size(), fill, executor_);
    }

    void write_hazards_tests() const {
        const auto fill = [&](std::size_t exposure, std::size_t index, TsvRow& row) {
            const HazardsTest& test = run_.results[exposure].hazards_tests[index];
            row.add_text(test.term).add_number(test.chi_squared).add_integer(test.df).add_number(test.p);
        };
        write_table("ph_test.tsv", [](const ExposureResult& result) { return result.hazards_tests.size(); },
                    {{"term", "chisq", "df", "p"}, fill});
    }

private:
    /// The column `exposure` is inserted between `first` and `last`.
    void write_table(const char* name, const std::function<std::size_t(const ExposureResult&)>& count_rows,
                     ColumnGroup first, const ColumnGroup& last = {}) const {
        const bool has_multiple_exposures = run_.results.size() > 1;
        if (has_multiple_exposures) first.names.emplace_back("exposure");
        first.names.append_range(last.names);
        std::vector<std::size_t> row_offsets{0};
        for (const ExposureResult& result : run_.results)
            row_offsets.push_back(row_offsets.back() + count_rows(result));
        const auto fill_row = [&](std::size_t index, TsvRow& row) {
            const std::size_t exposure = std::ranges::upper_bound(row_offsets, index) - row_offsets.begin() - 1;
            first.fill(exposure, index - row_offsets[exposure], row);
            if (has_multiple_exposures) row.add_text(run_.results[exposure].exposure);
            if (last.fill) last.fill(exposure, index - row_offsets[exposure], row);
        };
        write_tsv(directory_.make_staging_path(name), first.names, row_offsets.back(), fill_row, executor_);
    }

    const ScanRun& run_;
    bool has_bootstrap_;
    const OutputDirectory& directory_;
    Executor& executor_;
};

double exponentiate_or_nan(double log_ratio) {
    const double ratio = std::exp(log_ratio);
    return std::isinf(ratio) ? no_value : ratio;
}

}  // namespace

HazardRatio::HazardRatio(double log_ratio, const Interval& log_interval)
    : value(exponentiate_or_nan(log_ratio)),
      low(exponentiate_or_nan(log_interval.low)),
      high(exponentiate_or_nan(log_interval.high)) {}

HazardRatio::HazardRatio(const Estimate& log_ratio)
    : HazardRatio(log_ratio.value, compute_confidence_interval(log_ratio)) {}

std::string join_probe_names(const ProbeSource& source, std::span<const std::size_t> probes) {
    std::string list;
    for (const std::size_t probe : probes) list += (list.empty() ? "" : ",") + source.name(probe);
    return list;
}

void write_scan_tables(const ScanRun& run, bool has_bootstrap, const OutputDirectory& directory, Executor& executor) {
    const ScanTables tables{run, has_bootstrap, directory, executor};
    tables.write_probes();
    tables.write_top_probes();
    tables.write_mediators();
    tables.write_credible_sets();
    tables.write_factors();
    tables.write_factor_scores();
    tables.write_effects();
    tables.write_hazards_tests();
}

}  // namespace coxmed::cli
