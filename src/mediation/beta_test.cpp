#include "mediation/beta_test.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/products.hpp"
#include "coxmed/survival/partial_likelihood.hpp"

namespace coxmed {

BetaTest::BetaTest(const StudyModels& models, const CoxFit& fit, std::size_t column_count) : df_(models.beta_df) {
    const auto columns = static_cast<double>(column_count);
    small_sample_factor_ = (1 + columns / static_cast<double>(models.event_count)) * (1 + (columns + 1) / df_);
    if (std::isinf(df_) || !fit.has_converged()) return;
    PartialLikelihood likelihood(models.risk_sets);
    likelihood.evaluate(fit.eta);
    const std::span expected = likelihood.expected();
    pooled_design_effect_ =
        compute_sum_of_squares(likelihood.residual()) / std::reduce(expected.begin(), expected.end());
}

double BetaTest::compute_p(double z, double loglik_gain, double design_effect) const {
    const double statistic = std::max(std::min(z * z * design_effect, 2 * loglik_gain), 0.0) / small_sample_factor_;
    if (std::isinf(df_)) return compute_chi_squared_p_value(statistic / design_effect);
    return std::max(compute_student_p_value(std::sqrt(statistic / design_effect), df_),
                    compute_chi_squared_p_value(statistic / pooled_design_effect_));
}

double BetaTest::get_likelihood_scale(double design_effect) const {
    return std::isinf(df_) ? 1 : small_sample_factor_ * std::max(design_effect, pooled_design_effect_);
}

double BetaTest::compute_critical_z(double p) const {
    return compute_student_quantile(p, df_) * std::sqrt(small_sample_factor_);
}

}  // namespace coxmed
