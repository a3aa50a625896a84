#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "coxmed/core/study.hpp"
#include "coxmed/mediation/options.hpp"
#include "coxmed/stats/least_squares.hpp"
#include "coxmed/survival/cox.hpp"

namespace coxmed {

/// Latent factors U = W + X~ delta', for the residual components W and the exposures' residuals X~ on the covariates.
struct LatentFactors {
    Matrix scores;
    std::vector<double> variance_explained;
    /// Regresses on the exposures and then U, given the covariates. Empty if delta was not estimated, so that U = W.
    std::optional<LinearModel> loading_model;
};

/// The state common to all models of a study. Identical on every rank.
struct StudyModels {
    /// Throws UnfittableModel if a model without probes cannot be fitted.
    StudyModels(const Study& input_study, const ScanOptions& options);

    /// Adds to the Cox models as many leading factors as event_count supports.
    void add_factors(LatentFactors estimated);

    /// With few clusters, uses a t test and inflates the standard error so that +-1.96 se is the t interval.
    [[nodiscard]] Estimate make_effect_estimate(double value, double variance) const;

    const Study* study;
    bool calibrated;
    std::size_t event_count;
    std::vector<std::string> stratified_terms;
    RiskSets risk_sets;
    LinearModel linear;                     ///< The regression of a probe.
    std::optional<LinearModel> unadjusted;  ///< `linear` without the latent factors, if it has any.
    Matrix base;  ///< The unpenalised columns of the outcome models: exposures, covariates, latent factors.
    std::vector<std::string> base_terms;
    CoxFit total_fit;                   ///< The fit of the exposures and covariates alone.
    OrthonormalBasis adjustment_basis;  ///< Spans a constant, `base` and all covariates.
    LatentFactors factors;
    std::size_t outcome_factor_count = 0;
    double beta_df;                   ///< Of the robust variance estimate; infinite for the model-based one.
    std::optional<double> effect_df;  ///< G - 1, if there are few clusters.
};

/// The minimum number of events in the Cox models for each latent factor.
inline constexpr std::size_t events_per_factor = 15;

}  // namespace coxmed
