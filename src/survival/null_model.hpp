#pragma once

#include <span>
#include <vector>

#include "coxmed/survival/cox.hpp"

namespace coxmed {

/// The fit of the covariates alone, and coordinates around it in which its information is the identity. A model that
/// adds columns has the linear predictor fit.eta + directions' delta + the terms of those columns.
struct NullModel {
    NullModel(const RiskSets& risk_sets, MatrixView covariates);

    /// The covariates' coefficients at delta.
    [[nodiscard]] std::vector<double> compute_coefficients(std::span<const double> delta) const;

    CoxFit fit;
    /// Excludes the directions in which the fit diverges, which stay at their limit. Empty if the fit failed.
    Matrix directions;
    Matrix loadings;  ///< Each direction in terms of the covariates.
};

}  // namespace coxmed
