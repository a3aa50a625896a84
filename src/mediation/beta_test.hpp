#pragma once

#include "mediation/models.hpp"

namespace coxmed {

/// The default method's test of an additional probe in a Cox model. It takes the smaller of the Wald and
/// likelihood-ratio statistics, since either alone is anti-conservative on skewed probes. Under weights or clusters
/// both are divided by a design effect, and the p-value is the larger of two: that of the probe's sandwich variance, on
/// df degrees of freedom, and that of the pooled design effect, which a probe independent of the residuals would have.
class BetaTest {
public:
    /// `fit` is the converged model without the probe, which has `column_count` columns.
    BetaTest(const StudyModels& models, const CoxFit& fit, std::size_t column_count);

    /// `z` is the Wald statistic by the sandwich variance, if there is one.
    [[nodiscard]] double compute_p(double z, double loglik_gain, double design_effect) const;

    /// The divisor that makes a weighted or clustered log likelihood comparable to that of independent samples.
    [[nodiscard]] double get_likelihood_scale(double design_effect) const;

    /// The Wald statistic whose p-value is `p`.
    [[nodiscard]] double compute_critical_z(double p) const;

private:
    double df_;
    double small_sample_factor_;       ///< (1 + columns / events) (1 + (columns + 1) / df)
    double pooled_design_effect_ = 1;  ///< sum_i residual_i^2 / sum_i expected_i, if the variance is robust.
};

}  // namespace coxmed
