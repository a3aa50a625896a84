#include "mediation/selection_bias.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/random.hpp"
#include "coxmed/stats/truncated_normal.hpp"

namespace coxmed {
namespace {

/// The draws of a path are this many of its quantiles, so a probe's result has no Monte Carlo error.
constexpr std::size_t path_quantile_count = 201;
constexpr std::uint64_t adjusted_sum_stream = 0xad05;

/// The threshold is rescaled to the scale of estimate / se, since `p` may come from a more conservative test.
std::vector<double> draw_path_means(double estimate, double se, double p, double p_threshold) {
    const double z = std::abs(estimate) / se;
    const double threshold = z * std::min(1.0, compute_normal_quantile(p_threshold) / compute_normal_quantile(p));
    // Far above the threshold the truncation has no effect, and its tails would underflow.
    std::vector means = compute_truncated_mean_quantiles(z, z - threshold > 10 ? 0 : threshold, path_quantile_count);
    for (double& mean : means) mean *= std::copysign(se, estimate);
    return means;
}

/// Reorders `draws`. The interval is extended to `unadjusted_estimate`: at the threshold the conditional interval
/// degenerates to 0, although the threshold varies with the selected model.
AdjustedEffect summarise_draws(std::span<double> draws, double unadjusted_estimate) {
    const auto select_quantile = [&](double probability) {
        const auto nth = draws.begin() + std::lround(probability * static_cast<double>(draws.size() - 1));
        std::ranges::nth_element(draws, nth);
        return *nth;
    };
    return {
        select_quantile(0.5),
        {std::min(select_quantile(0.025), unadjusted_estimate), std::max(select_quantile(0.975), unadjusted_estimate)}};
}

}  // namespace

SelectionBias adjust_for_selection(const ScannedStudy& study, std::span<const PassedTest> tests,
                                   std::size_t column_count) {
    if (tests.empty()) return {};
    std::vector<double> sums(path_quantile_count * path_quantile_count);
    std::vector<double> products(sums.size());
    RandomStream random(study.options.seed, {adjusted_sum_stream});
    // A Cox model with few events per column overestimates a coefficient, and underestimates its standard error.
    const double overfitting_factor =
        std::sqrt(1 + static_cast<double>(column_count - 1) / static_cast<double>(study.models.event_count));
    double unadjusted_sum = 0;
    double median_sum = 0;
    for (const auto& [mediator, beta_p, p_threshold] : tests) {
        const Estimate& alpha = mediator->alpha;
        const Estimate beta = study.models.make_effect_estimate(mediator->beta.value, std::pow(mediator->beta.se, 2));
        const std::vector alphas = draw_path_means(alpha.value, alpha.se, alpha.p, p_threshold);
        const std::vector betas =
            draw_path_means(beta.value / overfitting_factor, beta.se * overfitting_factor, beta_p, p_threshold);
        unadjusted_sum += mediator->indirect.value;
        median_sum += alphas[path_quantile_count / 2] * betas[path_quantile_count / 2];
        for (std::size_t i = 0; i < products.size(); ++i)
            products[i] = alphas[i / path_quantile_count] * betas[i % path_quantile_count];
        if (mediator != tests.front().mediator) random.shuffle(products);  // independent of the earlier probes' draws
        std::ranges::transform(sums, products, sums.begin(), std::plus{});
        mediator->adjusted = summarise_draws(products, mediator->indirect.value);
    }
    return {summarise_draws(sums, unadjusted_sum), unadjusted_sum - median_sum};
}

}  // namespace coxmed
