#pragma once

#include <algorithm>
#include <vector>

#include "coxmed/mediation/analysis.hpp"
#include "mediation/selection.hpp"
#include "support/random_study.hpp"

namespace coxmed::test {

/// Probes 0 and 1 are mediators, 2 affects survival only, and 3 to 12 depend on the exposure only.
struct PlantedStudy {
    PlantedStudy(std::size_t sample_count, std::size_t probe_count, std::uint64_t seed, Sampling sampling = {},
                 double beta = 0.7)
        : random(seed), values(make_normal_rows(probe_count, sample_count, random)) {
        study.exposures = {{"smoker", "smoker"}};
        study.outcome_covariates = {{"age", "age"}};
        std::vector<double> eta(sample_count);
        for (std::size_t i = 0; i < sample_count; ++i) {
            const double exposure = random.draw_uniform() < 0.5 ? 1 : 0;
            const double age = random.draw_uniform(40, 80);
            study.exposures[0].values.push_back(exposure);
            study.outcome_covariates[0].values.push_back(age);
            for (std::size_t probe = 0; probe < 13; ++probe) values[probe, i] += probe == 2 ? 0 : 0.9 * exposure;
            eta[i] = 0.3 * exposure + 0.01 * (age - 60) + beta * (values[0, i] + values[1, i] - values[2, i]);
        }
        study.mediator_covariates = study.outcome_covariates;
        study.outcome = make_random_outcome(eta, sampling, random);
    }

    [[nodiscard]] ExposureResult analyse(const SelectionOptions& options = {}, std::size_t resample_count = 0) const {
        MemorySource source(values);
        SerialExecutor executor;
        Progress progress;
        const MediationAnalysis analysis(study, source, ScanOptions::make_defaults(options.method), executor, progress);
        std::vector results = analysis.select(options);
        analysis.run_bootstrap(options, resample_count, results);
        return results.front();
    }

    RandomStream random;
    Matrix values;
    Study study;
};

/// A planted study after its scan, for tests of single steps.
struct PlantedSearch {
    explicit PlantedSearch(const PlantedStudy& planted, SelectionOptions selection = {})
        : source(planted.values),
          scanned(planted.study, source, ScanOptions::make_defaults(selection.method), executor, progress),
          options(selection) {}

    [[nodiscard]] JointModel fit_model(std::vector<std::size_t> probes) const {
        return {scanned.models, service.fetch(std::move(probes))};
    }

    MemorySource source;
    SerialExecutor executor;
    Progress progress;
    ScannedStudy scanned;
    ProbeService service{scanned};
    SelectionOptions options;
    Search search{scanned, service, options, 0};
};

/// The significant probes, ascending.
inline std::vector<std::size_t> get_significant_probes(const ExposureResult& result) {
    std::vector<std::size_t> probes;
    for (const Mediator& mediator : result.mediators) {
        if (mediator.significant) probes.push_back(mediator.probe);
    }
    std::ranges::sort(probes);
    return probes;
}

}  // namespace coxmed::test
