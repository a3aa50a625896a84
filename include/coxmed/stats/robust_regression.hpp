#pragma once

#include <span>
#include <vector>

#include "coxmed/core/matrix.hpp"

namespace coxmed {

/// The slopes of `response` on the rows of `predictors`, with no intercept, by iteratively reweighted least squares:
/// ten iterations with Huber's weights (1.345), then Tukey's bisquare (4.685) to convergence. Each iteration takes its
/// scale from the median absolute residual. A minority of gross outliers thus has weight 0. All slopes are 0 if the
/// predictors are collinear.
[[nodiscard]] std::vector<double> fit_robust_regression(MatrixView predictors, std::span<const double> response);

}  // namespace coxmed
