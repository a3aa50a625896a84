#pragma once

#include "mediation/selection.hpp"

namespace coxmed {

/// The proportional-hazards test of each term of the model, and the global one.
[[nodiscard]] std::vector<HazardsTest> run_hazards_tests(const Search& search, const JointModel& model);

/// Kaplan-Meier curves by the exposure, and by each of the first three significant mediators.
[[nodiscard]] std::vector<SurvivalCurves> compute_survival_curves(const Search& search,
                                                                  std::span<const Mediator> mediators);

}  // namespace coxmed
