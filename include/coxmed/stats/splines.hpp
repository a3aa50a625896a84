#pragma once

#include <array>
#include <span>

#include "coxmed/core/matrix.hpp"

namespace coxmed {

/// The lower boundary, the one interior knot and the upper boundary.
using SplineKnots = std::array<double, 3>;

/// The minimum, median and maximum of at least one value.
[[nodiscard]] SplineKnots compute_median_knots(std::span<const double> values);

/// The five cubic B-splines on strictly increasing knots, one per row, at points between the boundaries.
/// They sum to 1, and equal R's bs(u, knots, intercept = TRUE).
[[nodiscard]] Matrix compute_cubic_basis(const SplineKnots& knots, std::span<const double> points);

}  // namespace coxmed
