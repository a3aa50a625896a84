#pragma once

#include <cstddef>

#include "coxmed/core/probe_source.hpp"
#include "coxmed/improvement/design.hpp"
#include "coxmed/improvement/result.hpp"

namespace coxmed {

/// Collective. Fits and tests every marker. Rank 0 receives baseline, markers, p, p_adj and significant_count.
[[nodiscard]] ImprovementResult test_markers(const ImprovementDesign& design, const Outcome& outcome,
                                             ProbeSource& source, const ImprovementOptions& options, Executor& executor,
                                             Progress& progress);

/// Collective. Runs test_markers, then computes the top lists, their intervals, cross-validation and effect curves.
[[nodiscard]] ImprovementResult screen_markers(const ImprovementDesign& design, const Outcome& outcome,
                                               ProbeSource& source, const ImprovementOptions& options,
                                               Executor& executor, Progress& progress);

/// Estimated memory of the analysis in bytes, excluding matrix input.
struct ScreeningMemory {
    std::size_t root_bytes;    ///< On rank 0 only.
    std::size_t rank_bytes;    ///< Per rank.
    std::size_t thread_bytes;  ///< Per thread.
};

[[nodiscard]] ScreeningMemory estimate_screening_memory(std::size_t marker_count, std::size_t sample_count,
                                                        std::size_t covariate_count, std::size_t fold_count = 0);

}  // namespace coxmed
