#pragma once

#include <span>

#include "coxmed/core/study.hpp"
#include "coxmed/stats/random.hpp"

namespace coxmed {

/// Exponential event times with these log hazards, censored at U(0, c). A sample with hazard h is censored with
/// probability (1 - exp(-h c)) / (h c), and c makes the mean of that over the samples `censoring`.
[[nodiscard]] Outcome draw_survival(std::span<const double> log_hazards, double censoring, RandomStream stream);

}  // namespace coxmed
