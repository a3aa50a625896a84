#pragma once

#include <cstddef>
#include <span>

#include "coxmed/improvement/design.hpp"
#include "coxmed/survival/batched_cox.hpp"

namespace coxmed {

/// The number of cubic basis functions, and so the maximum number of columns per marker.
inline constexpr std::size_t spline_basis_size = 5;

[[nodiscard]] bool has_finite_maximum(const CoxFit& fit);

/// x' M x, with M the row-major `matrix`.
[[nodiscard]] double compute_quadratic_form(std::span<const double> matrix, std::span<const double> x);

/// theta' V^-1 theta, from the lower triangle of the row-major V. NaN unless V is positive definite.
[[nodiscard]] double compute_wald_statistic(std::span<const double> theta, std::span<const double> variance);

/// The baseline model, and that model with each marker, on one set of samples and weights.
/// Predictors are summed column by column, so that samples with equal values get bit-identical results.
class MarkerModel {
public:
    MarkerModel(const ImprovementDesign& design, Outcome outcome);

    [[nodiscard]] const RiskSets& risk_sets() const { return risk_sets_; }
    [[nodiscard]] const CoxFit& get_baseline_fit() const { return cox_.null_fit(); }

    /// `markers` must be standardised. Thread-safe.
    void fit(MatrixView markers, MarkerFits& fits) const { cox_.fit(markers, fits); }

    /// Returns the baseline linear predictor, as one row, for the samples of any `design` with the same columns.
    [[nodiscard]] Matrix predict_baseline(const ImprovementDesign& design) const;

    /// Replaces `eta`, the linear predictor of the training samples, by exp(eta), and returns the corresponding
    /// cumulative baseline hazards at the horizons.
    [[nodiscard]] HorizonTimes compute_baseline_hazards(std::span<double> eta) const;

private:
    HorizonTimes horizons_;
    RiskSets risk_sets_;
    BatchedCox cox_;
};

/// Writes to `eta` each marker's linear predictor g(U) z + gamma'Z for the samples of `design`, with z from `markers`.
void predict_markers(const MarkerFits& fits, const ImprovementDesign& design, MatrixView markers, Matrix& eta);

}  // namespace coxmed
