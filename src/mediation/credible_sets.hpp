#pragma once

#include "mediation/selection.hpp"

namespace coxmed {

/// The critical squared partial correlation of two probes at level 0.05 over all probes.
[[nodiscard]] double compute_significant_r_squared(const ScannedStudy& study);

/// Computes a credible set, among its correlated probes, for each mediator that passed its test, and clears the call
/// unless probes related to the exposure hold 90% of the posterior. `mediators` is in the model's order.
void add_credible_sets(const Search& search, const JointModel& model, std::span<Mediator> mediators);

}  // namespace coxmed
