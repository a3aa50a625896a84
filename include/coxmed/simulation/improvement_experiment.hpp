#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "coxmed/improvement/options.hpp"
#include "coxmed/simulation/experiment.hpp"
#include "coxmed/simulation/improvement_design.hpp"

namespace coxmed {

/// Every combination of these values is a scenario. Those that differ only in the model use the same data.
struct ImprovementGrid {
    std::vector<EffectCase> cases{EffectCase::i};
    std::vector<std::size_t> sample_counts{400};
    std::vector<std::size_t> marker_counts{1000};
    std::vector<double> u_max{1};
    std::vector<EffectModel> models{EffectModel::varying};
    double level = 0.05;
    std::uint64_t seed = 1;
};

/// Measures each criterion's minimum model size, and the fraction of replicates with a significant marker.
/// Throws InputError for invalid settings.
[[nodiscard]] std::unique_ptr<Experiment> make_improvement_experiment(const ImprovementGrid& grid);

}  // namespace coxmed
