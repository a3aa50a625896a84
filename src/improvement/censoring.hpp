#pragma once

#include <vector>

#include "coxmed/core/study.hpp"

namespace coxmed {

/// Returns each event's weight w / G(T-), where G is the Kaplan-Meier curve of censoring; 0 for a censored sample.
/// At tied times events precede censorings, so they are not in that time's censoring risk set.
[[nodiscard]] std::vector<double> compute_inverse_censoring_weights(const Outcome& outcome);

}  // namespace coxmed
