#include "mediation/credible_sets.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "coxmed/stats/distributions.hpp"
#include "coxmed/survival/batched_cox.hpp"

namespace coxmed {
namespace {

constexpr double credible_mass = 0.995;
constexpr double max_related_p = 0.05;  ///< A probe with at most this p-value of alpha is related to the exposure.
constexpr double min_mediator_probability = 0.9;
constexpr std::size_t max_correlated_count = 2'000;  ///< Bounds the time; the most correlated are kept.
constexpr std::size_t fetched_block_size = 256;      ///< Bounds the memory.

/// By Laplace's approximation, for the prior N(0, 1) on the coefficient `beta` of a standardised probe.
double compute_log_bayes_factor(double loglik_gain, double beta, double variance) {
    return loglik_gain - std::log1p(1 / variance) / 2 - beta * beta / (2 * (1 + variance));
}

/// The posterior of each candidate substituted for the probe at `row`, conditional on the model's other terms, under a
/// flat prior. Most probable first.
std::vector<CredibleSetMember> compute_posteriors(const Search& search, const JointModel& model, std::size_t row,
                                                  std::span<const std::size_t> candidates) {
    const StudyModels& models = search.study.models;
    std::vector<CredibleSetMember> members{{model.probes().probes[row], 1}};
    if (candidates.empty()) return members;
    const JointModel reduced_model = model.refit_without(row);
    if (!reduced_model.is_usable()) return members;
    const BatchedCox cox(models.risk_sets, reduced_model.design());
    const std::size_t column = models.base.rows() + row;
    const CoxFit& fit = model.fit();
    const double scale = reduced_model.make_beta_test().get_likelihood_scale(fit.design_effect[column]);

    std::vector log_weights{compute_log_bayes_factor((fit.loglik - reduced_model.fit().loglik) / scale,
                                                     fit.beta[column], fit.variance[column, column])};
    for (const auto block : candidates | std::views::chunk(fetched_block_size)) {
        const ProbeSet probes = search.service.fetch({std::from_range, block});
        MarkerFits fits;
        cox.fit(probes.values, fits);
        for (std::size_t i = 0; i < probes.size(); ++i) {
            if (fits.status[i] != ProbeStatus::ok) continue;
            members.push_back({probes.probes[i]});
            // A perfectly correlated probe ties with the model's, whatever the solvers' rounding.
            const double log_weight =
                compute_log_bayes_factor(fits.loglik_gain[i] / scale, fits.beta[i, 0], fits.variance[i, 0]);
            log_weights.push_back(std::abs(log_weight - log_weights.front()) < 1e-4 ? log_weights.front() : log_weight);
        }
    }
    const double max_log_weight = std::ranges::max(log_weights);
    double total = 0;
    for (auto [member, log_weight] : std::views::zip(members, log_weights))
        total += member.posterior = std::exp(log_weight - max_log_weight);
    for (CredibleSetMember& member : members) member.posterior /= total;
    std::ranges::sort(members, {}, [](const auto& member) { return std::pair{-member.posterior, member.probe}; });
    return members;
}

void set_credible_set(const Search& search, std::span<const CredibleSetMember> members, Mediator& mediator) {
    const auto is_related = [&](std::size_t probe) {
        return search.alpha()[probe].p <= std::max(max_related_p, 1.001 * mediator.alpha.p);
    };
    double mass = 0;
    double related_mass = 0;
    for (const CredibleSetMember& member : members) {
        if (mass < credible_mass || member.probe == mediator.probe) {
            mediator.credible_set.push_back(member);
            if (member.probe != mediator.probe) mediator.credible_set_members.push_back(member.probe);
        }
        mass += member.posterior;
        related_mass += is_related(member.probe) ? member.posterior : 0;
    }
    mediator.mediator_probability = related_mass / mass;
    if (mediator.mediator_probability >= min_mediator_probability) return;
    if (mediator.significant)
        mediator.unresolved_by.assign_range(mediator.credible_set_members |
                                            std::views::filter(std::not_fn(is_related)));
    mediator.significant = mediator.sobel_significant = false;
}

}  // namespace

double compute_significant_r_squared(const ScannedStudy& study) {
    const std::size_t fitted_column_count = study.models.adjustment_basis.rows().rows() + 1;
    const auto df =
        static_cast<double>(std::max(study.source->sample_count(), fitted_column_count + 1) - fitted_column_count);
    return compute_critical_r_squared(0.05 / static_cast<double>(study.source->probe_count()), df);
}

void add_credible_sets(const Search& search, const JointModel& model, std::span<Mediator> mediators) {
    std::vector<std::size_t> passing_rows;
    Matrix targets(0, model.design().columns());
    for (std::size_t row = 0; row < mediators.size(); ++row) {
        if (!mediators[row].significant && !mediators[row].sobel_significant) continue;
        passing_rows.push_back(row);
        targets.append(model.probes().values.row(row));
    }
    if (passing_rows.empty()) return;
    const CorrelationQuery query{.max_count = max_correlated_count + mediators.size(),
                                 .min_r_squared = compute_significant_r_squared(search.study),
                                 .partial = true};
    std::vector correlated = search.service.find_most_correlated(targets, query);
    for (auto [row, candidates] : std::views::zip(passing_rows, correlated)) {
        std::erase_if(candidates, [&](std::size_t probe) { return model.probes().contains(probe); });
        set_credible_set(search, compute_posteriors(search, model, row, candidates), mediators[row]);
    }
}

}  // namespace coxmed
