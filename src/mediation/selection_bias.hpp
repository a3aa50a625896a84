#pragma once

#include <span>

#include "mediation/scan.hpp"

namespace coxmed {

/// A significant mediator, with the p-value of its beta test and its threshold for the joint p-value.
struct PassedTest {
    Mediator* mediator;
    double beta_p;
    double p_threshold;
};

/// The effect of selection on the sum of the significant mediators' effects.
struct SelectionBias {
    AdjustedEffect adjusted_sum;
    double bias = 0;  ///< The unadjusted sum minus the sum of the products of the paths' conditional medians.
};

/// Sets each mediator's `adjusted` effect. Each path's mean is drawn from the confidence
/// distribution of a normal truncated at the threshold, and the draws are multiplied. The estimate is their median.
/// `column_count` is that of the final model.
[[nodiscard]] SelectionBias adjust_for_selection(const ScannedStudy& study, std::span<const PassedTest> tests,
                                                 std::size_t column_count);

}  // namespace coxmed
