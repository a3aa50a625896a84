#pragma once

#include <span>
#include <vector>

#include "coxmed/core/study.hpp"

namespace coxmed {

/// A survival curve's value from `time` on.
struct SurvivalStep {
    double time;
    double survival;
    double at_risk;  ///< The weight at risk at `time`.
};

/// The product-limit curve, with one step for each distinct observed time. Uses weights and entry; ignores strata.
[[nodiscard]] std::vector<SurvivalStep> compute_kaplan_meier(const Outcome& outcome);

/// The curve's left limit S(time-).
[[nodiscard]] double find_survival_before(std::span<const SurvivalStep> curve, double time);

}  // namespace coxmed
