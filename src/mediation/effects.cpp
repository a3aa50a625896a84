#include "mediation/effects.hpp"

#include <algorithm>
#include <cmath>

#include "coxmed/stats/products.hpp"

namespace coxmed {
namespace {

/// An effect is gradient . b, for the Cox coefficients b and a gradient that the linear models estimate. Its variance
/// by the delta method is gradient' Cov(b) gradient, plus that of the exposure's coefficient for the response
/// sum_j b_j column_j, over the columns that the effect includes.
class EffectEstimator {
public:
    EffectEstimator(const JointModel& model, std::size_t exposure)
        : model_(model), models_(model.models()), exposure_(exposure) {}

    [[nodiscard]] double compute_value(std::span<const double> gradient) const {
        return dot(gradient, model_.fit().beta);
    }

    [[nodiscard]] double compute_cox_variance(std::span<const double> gradient) const {
        return dot(gradient, combine_rows(gradient, model_.fit().variance).row(0));
    }

    /// The variance of the exposure's effect on sum_j weights[j] row_j.
    [[nodiscard]] double compute_linear_variance(const LinearModel& linear, std::span<const double> weights,
                                                 MatrixView rows) const {
        return std::pow(linear.regress(combine_rows(weights, rows).row(0))[exposure_].se, 2);
    }

    /// Adds the paths through the factors, and returns the gradient of those through factors that the Cox model lacks.
    std::vector<double> add_factor_effects(Decomposition& result) const {
        std::vector<double> omitted_gradient(model_.design().rows());
        if (!models_.unadjusted) return omitted_gradient;
        const MatrixView scores = models_.factors.scores;
        const MatrixView probes = model_.probes().values;
        const std::size_t first_probe = models_.base.rows();
        const std::size_t first_loading = models_.study->exposures.size();
        const LinearModel& loading_model = *models_.factors.loading_model;
        LinearFits loadings;
        loading_model.fit(probes, loadings);
        const std::vector summed_loadings =
            loading_model.regress(combine_rows(std::span{model_.fit().beta}.subspan(first_probe), probes).row(0));

        std::vector<double> via_gradient(model_.design().rows());
        std::vector<double> log_hazard_ratios(scores.rows());
        double loading_variance = 0;
        for (std::size_t k = 0; k < scores.rows(); ++k) {
            FactorEffect& factor = result.factors.emplace_back(models_.unadjusted->regress(scores.row(k))[exposure_]);
            const bool in_cox_model = k < models_.outcome_factor_count;
            // A unit increase of the factor adds its coefficient, plus each probe's coefficient times its loading.
            std::vector<double> gradient(model_.design().rows());
            if (in_cox_model) gradient[first_probe - models_.outcome_factor_count + k] = 1;
            for (std::size_t row = 0; row < probes.rows(); ++row)
                gradient[first_probe + row] = loadings.estimate[row, first_loading + k];
            for (std::size_t j = 0; j < gradient.size(); ++j)
                (in_cox_model ? via_gradient : omitted_gradient)[j] += factor.alpha.value * gradient[j];
            if (!in_cox_model) continue;
            const double variance = std::pow(summed_loadings[first_loading + k].se, 2);
            factor.beta =
                models_.make_effect_estimate(compute_value(gradient), compute_cox_variance(gradient) + variance);
            factor.indirect = multiply_estimates(factor.alpha, factor.beta);
            log_hazard_ratios[k] = factor.beta.value;
            loading_variance += factor.alpha.value * factor.alpha.value * variance;
        }
        if (models_.outcome_factor_count == 0) return omitted_gradient;
        result.effects.via_factors.estimate = models_.make_effect_estimate(
            compute_value(via_gradient), compute_cox_variance(via_gradient) + loading_variance +
                                             compute_linear_variance(*models_.unadjusted, log_hazard_ratios, scores));
        return omitted_gradient;
    }

private:
    const JointModel& model_;
    const StudyModels& models_;
    std::size_t exposure_;
};

}  // namespace

Effect estimate_total_effect(const StudyModels& models, std::size_t exposure) {
    const CoxFit& fit = models.total_fit;
    if (fit.infinite[exposure] != 0) return {};
    return {models.make_effect_estimate(fit.beta[exposure], fit.variance[exposure, exposure])};
}

Decomposition decompose_effect(const JointModel& model, std::size_t exposure, std::span<const Estimate> alpha,
                               std::span<const std::size_t> counted_probes, double selection_bias) {
    const StudyModels& models = model.models();
    const ProbeSet& probes = model.probes();
    const std::size_t first_probe = models.base.rows();
    const EffectEstimator estimator(model, exposure);
    Decomposition result{.effects = {.total = estimate_total_effect(models, exposure)}};
    std::vector direct_gradient = estimator.add_factor_effects(result);
    direct_gradient[exposure] = 1;

    // The value and the variance of direct_weight * direct + indirect_weight * indirect.
    const auto combine_effects = [&](double direct_weight, double indirect_weight) {
        std::vector gradient = direct_gradient;
        for (double& value : gradient) value *= direct_weight;
        std::vector<double> weights(probes.size());
        for (std::size_t row = 0; row < probes.size(); ++row) {
            const double factor =
                std::ranges::contains(counted_probes, probes.probes[row]) ? indirect_weight : direct_weight;
            gradient[first_probe + row] += factor * (alpha[probes.probes[row]].value / probes.sd[row]);
            weights[row] = factor * model.fit().beta[first_probe + row];
        }
        return std::pair{estimator.compute_value(gradient),
                         estimator.compute_cox_variance(gradient) +
                             std::pow((indirect_weight - direct_weight) * selection_bias, 2) +
                             estimator.compute_linear_variance(models.linear, weights, probes.values)};
    };
    const auto estimate_effect = [&](double direct_weight, double indirect_weight) {
        const auto [value, variance] = combine_effects(direct_weight, indirect_weight);
        return Effect{models.make_effect_estimate(value, variance)};
    };
    Effects& effects = result.effects;
    effects.indirect = estimate_effect(0, 1);
    if (model.fit().infinite[exposure] != 0) return result;
    effects.direct = estimate_effect(1, 0);
    effects.direct_plus_indirect = estimate_effect(1, 1);
    const double direct = effects.direct.estimate.value;
    const double indirect = effects.indirect.estimate.value;
    const double sum = direct + indirect;
    effects.proportion_mediated = {models.make_effect_estimate(
        indirect / sum, combine_effects(-indirect / (sum * sum), direct / (sum * sum)).second)};
    return result;
}

}  // namespace coxmed
