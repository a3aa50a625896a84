#pragma once

#include <cstddef>
#include <span>

#include "coxmed/core/study.hpp"
#include "coxmed/improvement/options.hpp"
#include "coxmed/stats/splines.hpp"

namespace coxmed {

/// The model settings and design matrices common to all markers, perturbations and folds.
struct ImprovementDesign {
    EffectModel model = EffectModel::varying;
    Ties ties = Ties::efron;
    SplineKnots knots{};
    HorizonTimes horizons{};
    Matrix baseline;  ///< The baseline model's centred columns, as rows: the confounder's, then the covariates.
    Matrix basis;     ///< A marker z adds the columns basis.row(j) * z, so that g(U) = sum_j theta_j basis.row(j).
};

/// Throws InputError if the study has no events, or if its baseline model cannot be fitted.
[[nodiscard]] ImprovementDesign make_improvement_design(const Study& study, const ImprovementOptions& options);

/// Restricts `design` to `sample_indices`, with the same knots, horizons and scales.
[[nodiscard]] ImprovementDesign subset_samples(const ImprovementDesign& design,
                                               std::span<const std::size_t> sample_indices);

/// Evaluates the basis of g, one function per row, at the confounder values `points`.
[[nodiscard]] Matrix compute_effect_basis(EffectModel model, const SplineKnots& knots, std::span<const double> points);

/// Counts the cases and controls at the horizon `time`.
[[nodiscard]] Horizon count_cases_and_controls(const Outcome& outcome, double time);

/// Throws InputError, suggesting alternatives, if one of `horizons` precedes the first event.
void validate_horizons(const Outcome& outcome, const HorizonTimes& horizons);

}  // namespace coxmed
