#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "coxmed/core/matrix.hpp"
#include "coxmed/survival/risk_sets.hpp"

namespace coxmed {

enum class FitStatus : std::uint8_t {
    converged,
    collinear,     ///< The information is singular at the start.
    not_converged  ///< It became singular later, no step improved the likelihood, or the iteration limit was reached.
};

struct CoxFit {
    FitStatus status = FitStatus::not_converged;
    std::vector<double> beta;
    /// 1 where the likelihood is monotone in the coefficient, as for a level without events.
    /// The other coefficients are then at their limits.
    std::vector<std::uint8_t> infinite;
    Matrix variance;  ///< The inverse information, or the sandwich if the outcome requires a robust variance.
    std::vector<double> design_effect;  ///< Each coefficient's variance over its model-based one; 1 unless robust.
    double loglik = no_value;
    std::vector<double> eta;  ///< The linear predictor of the centred columns.

    [[nodiscard]] bool has_converged() const { return status == FitStatus::converged; }
};

/// Maximises the partial likelihood of the rows of x (possibly none) by Newton steps with halving.
/// Coefficients that `start` does not cover start at 0.
[[nodiscard]] CoxFit fit_cox(const RiskSets& risk_sets, MatrixView x, std::span<const double> start = {});

/// The cumulative baseline hazard for `relative_hazards` = exp(eta), a step function, at ascending `times`.
/// For a single stratum.
[[nodiscard]] std::vector<double> compute_cumulative_hazard(const RiskSets& risk_sets,
                                                            std::span<const double> relative_hazards,
                                                            std::span<const double> times);

}  // namespace coxmed
