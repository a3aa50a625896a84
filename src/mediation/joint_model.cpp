#include "mediation/joint_model.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace coxmed {

JointModel::JointModel(const StudyModels& models, ProbeSet probes, const JointModel* warm_start)
    : models_(&models), probes_(std::move(probes)), design_(models.base) {
    design_.append(probes_.values);
    std::vector start = models.total_fit.beta;
    if (warm_start != nullptr && warm_start->is_usable()) {
        const std::vector<std::size_t>& start_probes = warm_start->probes_.probes;
        start.assign_range(std::span{warm_start->fit_.beta}.first(models.base.rows()));
        for (const std::size_t probe : probes_.probes) {
            const std::size_t row = std::ranges::find(start_probes, probe) - start_probes.begin();
            start.push_back(row < start_probes.size() ? warm_start->fit_.beta[models.base.rows() + row] : 0);
        }
    }
    fit_ = fit_cox(models.risk_sets, design_, start);
}

bool JointModel::is_usable() const {
    return fit_.has_converged() && !std::ranges::contains(std::span{fit_.infinite}.last(probes_.size()), 1);
}

JointModel JointModel::refit_with(const ProbeSet& pool, std::size_t row) const {
    ProbeSet extended = probes_;
    extended.add(pool, row);
    return {*models_, std::move(extended), this};
}

Estimate JointModel::get_beta(std::size_t row) const {
    const std::size_t column = models_->base.rows() + row;
    if (fit_.infinite[column] != 0) return {};
    const Estimate standardised = make_normal_estimate(fit_.beta[column], fit_.variance[column, column]);
    return {standardised.value / probes_.sd[row], standardised.se / probes_.sd[row], standardised.p};
}

double JointModel::compute_corrected_beta_p(std::size_t row, const JointModel& reduced_model) const {
    if (!reduced_model.fit_.has_converged()) return 1;
    const Estimate estimate = get_beta(row);
    return reduced_model.make_beta_test().compute_p(estimate.value / estimate.se,
                                                    fit_.loglik - reduced_model.fit_.loglik,
                                                    fit_.design_effect[models_->base.rows() + row]);
}

std::vector<double> JointModel::compute_wald_p_values() const {
    const BetaTest test(*models_, fit_, design_.rows() - 1);
    std::vector<double> p_values(probes_.size());
    for (std::size_t row = 0; row < probes_.size(); ++row) {
        const Estimate estimate = get_beta(row);
        p_values[row] = test.compute_p(estimate.value / estimate.se, std::numeric_limits<double>::infinity(),
                                       fit_.design_effect[models_->base.rows() + row]);
    }
    return p_values;
}

Mediator make_mediator(std::size_t probe, const Estimate& alpha, const Estimate& beta) {
    return {.probe = probe,
            .alpha = alpha,
            .beta = beta,
            .indirect = multiply_estimates(alpha, beta),
            .joint_p = std::max(alpha.p, beta.p)};
}

std::vector<Mediator> make_mediators(const JointModel& model, std::span<const Estimate> alpha) {
    std::vector<Mediator> mediators;
    for (std::size_t row = 0; row < model.probes().size(); ++row) {
        const std::size_t probe = model.probes().probes[row];
        Mediator& mediator = mediators.emplace_back(make_mediator(probe, alpha[probe], model.get_beta(row)));
        mediator.indirect = model.models().make_effect_estimate(mediator.indirect.value,
                                                                compute_sobel_variance(mediator.alpha, mediator.beta));
    }
    return mediators;
}

}  // namespace coxmed
