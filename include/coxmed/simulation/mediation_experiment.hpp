#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "coxmed/mediation/options.hpp"
#include "coxmed/simulation/experiment.hpp"
#include "coxmed/simulation/mediation_design.hpp"

namespace coxmed {

/// One configuration for analysing a replicate.
struct AnalysisVariant {
    std::vector<std::string> labels;          ///< One for each of MethodComparison::label_names.
    std::optional<std::size_t> factor_count;  ///< As in ScanOptions. Variants with the same scan share it.
    SelectionOptions selection;
};

/// The variants with which every replicate is analysed.
struct MethodComparison {
    std::vector<std::string> label_names;
    std::vector<AnalysisVariant> variants;
    Ties ties = Ties::efron;
    std::vector<Setting> settings;  ///< All of the above, as options.
};

/// Each design, analysed with each variant. Besides failures.tsv it writes replicates.tsv (the calls of each replicate)
/// and estimates.tsv (the indirect effects of its tracked probes).
[[nodiscard]] std::unique_ptr<Experiment> make_mediation_experiment(std::vector<MediationDesign> designs,
                                                                    MethodComparison methods, std::uint64_t seed);

}  // namespace coxmed
