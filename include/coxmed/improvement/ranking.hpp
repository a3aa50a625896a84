#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "coxmed/improvement/result.hpp"

namespace coxmed {

/// The number of markers that each criterion retains: floor(n / log n), with n = sample_count.
[[nodiscard]] std::size_t compute_screened_count(std::size_t sample_count);

/// Returns at most `max_count` marker indices, in descending order of `criterion` rounded to 10 decimals, with ties in
/// index order. Markers whose value is NaN are omitted.
[[nodiscard]] std::vector<std::size_t> rank_markers(std::span<const MarkerStatistics> markers, Criterion criterion,
                                                    std::size_t max_count);

/// The maximum rank of the first `active_count` (>= 1) markers, or markers.size() if one of their values is NaN.
[[nodiscard]] std::size_t compute_minimum_model_size(std::span<const MarkerStatistics> markers, Criterion criterion,
                                                     std::size_t active_count);

/// Pearson correlations between the criteria, over the markers with status ok.
[[nodiscard]] ByCriterion<ByCriterion<double>> correlate_criteria(std::span<const MarkerStatistics> markers);

}  // namespace coxmed
