#include "mediation/stepwise.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/products.hpp"
#include "coxmed/stats/ranking.hpp"
#include "coxmed/survival/batched_cox.hpp"
#include "mediation/credible_sets.hpp"

namespace coxmed {
namespace {

/// The number of probes outside the converged model that stay in the pool.
constexpr std::size_t reserve_candidate_count = 32;
/// The pool is fitted in parallel, in batches of this many probes.
constexpr std::size_t pool_batch_size = 64;

}  // namespace

StepwiseSearch::StepwiseSearch(const Search& search, ProbeSet pool, double prognostic_p, PassPredicate would_pass)
    : search_(search), pool_(std::move(pool)), prognostic_p_(prognostic_p), would_pass_(std::move(would_pass)) {}

JointModel StepwiseSearch::run_until_converged(JointModel model) {
    const std::vector beta_p = run_steps(model, {});
    ProbeSet reduced_pool = model.probes();
    for (const std::size_t row : argsort(beta_p, reserve_candidate_count)) reduced_pool.add(pool_, row);
    pool_ = std::move(reduced_pool);
    return model;
}

double StepwiseSearch::compute_leave_one_out_p(const JointModel& model, std::size_t row) const {
    Matrix residuals = pool_.values;
    search_.study.models.adjustment_basis.residualise(residuals);
    const std::span target =
        residuals.row(std::ranges::find(pool_.probes, model.probes().probes[row]) - pool_.probes.begin());
    const double threshold = compute_significant_r_squared(search_.study) * compute_sum_of_squares(target);
    std::vector<std::size_t> correlated;
    for (std::size_t i = 0; i < pool_.size(); ++i) {
        if (std::pow(dot(target, residuals.row(i)), 2) >= threshold * compute_sum_of_squares(residuals.row(i)))
            correlated.push_back(pool_.probes[i]);
    }
    correlated.push_back(model.probes().probes[row]);

    JointModel reduced_model = model.refit_without(row);
    if (!reduced_model.is_usable()) return 1;
    run_steps(reduced_model, std::move(correlated));
    const JointModel refitted = reduced_model.refit_with(model.probes(), row);
    return refitted.is_usable() ? refitted.compute_corrected_beta_p(reduced_model.probes().size(), reduced_model) : 1;
}

std::vector<double> StepwiseSearch::compute_candidate_p_values(const JointModel& model,
                                                               std::span<const std::size_t> fixed) const {
    const StudyModels& models = search_.study.models;
    const BatchedCox cox(models.risk_sets, model.design());
    const BetaTest test = model.make_beta_test();
    std::vector beta_p(pool_.size(), no_value);
    search_.study.executor->for_each(
        (pool_.size() + pool_batch_size - 1) / pool_batch_size, [&](std::size_t batch, std::size_t /*thread*/) {
            const std::size_t first = batch * pool_batch_size;
            Matrix values(pool_.values.slice(first, std::min(pool_batch_size, pool_.size() - first)));
            for (std::size_t i = 0; i < values.rows(); ++i) {
                const std::size_t probe = pool_.probes[first + i];
                if (model.probes().contains(probe) || std::ranges::contains(fixed, probe))
                    std::ranges::fill(values.row(i), 0);
            }
            MarkerFits fits;
            cox.fit(values, fits);
            for (std::size_t i = 0; i < values.rows(); ++i) {
                if (fits.status[i] != ProbeStatus::ok) continue;
                beta_p[first + i] = test.compute_p(fits.beta[i, 0] / std::sqrt(fits.variance[i, 0]),
                                                   fits.loglik_gain[i], fits.design_effect[i]);
            }
        });
    return beta_p;
}

std::vector<double> StepwiseSearch::compute_joint_p_values(const JointModel& model) const {
    std::vector joint_p = model.compute_wald_p_values();
    for (auto [p, probe] : std::views::zip(joint_p, model.probes().probes)) p = std::max(search_.alpha()[probe].p, p);
    return joint_p;
}

/// A dropped probe becomes fixed, so the search terminates.
bool StepwiseSearch::drop_weakest_probe(JointModel& model, std::vector<std::size_t>& fixed) const {
    const std::vector joint_p = compute_joint_p_values(model);
    std::vector negated_p = model.compute_wald_p_values();
    for (double& p : negated_p) p = -p;
    for (const std::size_t row : argsort(negated_p)) {
        if (-negated_p[row] <= prognostic_p_) break;
        const std::size_t probe = model.probes().probes[row];
        if (std::ranges::contains(fixed, probe) || would_pass_(joint_p[row], copy_without(joint_p, row))) continue;
        JointModel reduced_model = model.refit_without(row);
        if (!reduced_model.is_usable()) continue;
        model = std::move(reduced_model);
        fixed.push_back(probe);
        return true;
    }
    return false;
}

bool StepwiseSearch::add_strongest_probe(JointModel& model, std::span<const double> beta_p) const {
    std::vector best = argsort(beta_p, 1);
    if (best.empty()) return false;
    if (beta_p[best.front()] > prognostic_p_) {
        std::vector<double> joint_p(beta_p.size());
        // std::max keeps a NaN that comes first.
        for (std::size_t i = 0; i < joint_p.size(); ++i)
            joint_p[i] = std::max(beta_p[i], search_.alpha()[pool_.probes[i]].p);
        best = argsort(joint_p, 1);
        if (!would_pass_(joint_p[best.front()], compute_joint_p_values(model))) return false;
    }
    JointModel extended_model = model.refit_with(pool_, best.front());
    if (!extended_model.is_usable()) return false;
    model = std::move(extended_model);
    return true;
}

std::vector<double> StepwiseSearch::run_steps(JointModel& model, std::vector<std::size_t> fixed) const {
    for (;;) {
        std::vector beta_p = compute_candidate_p_values(model, fixed);
        if (!add_strongest_probe(model, beta_p) && !drop_weakest_probe(model, fixed)) return beta_p;
    }
}

}  // namespace coxmed
