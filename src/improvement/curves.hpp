#pragma once

#include <vector>

#include "coxmed/improvement/design.hpp"
#include "coxmed/improvement/result.hpp"

namespace coxmed {

/// Returns each standardised marker's curve over the confounder's range. The caller sets EffectCurve::marker.
[[nodiscard]] std::vector<EffectCurve> compute_effect_curves(const ImprovementDesign& design, const Outcome& outcome,
                                                             MatrixView markers);

}  // namespace coxmed
