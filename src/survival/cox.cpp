#include "coxmed/survival/cox.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "coxmed/stats/products.hpp"
#include "coxmed/stats/standardise.hpp"
#include "coxmed/stats/symmetric.hpp"
#include "coxmed/survival/partial_likelihood.hpp"

namespace coxmed {
namespace {

constexpr int max_newton_iterations = 60;
constexpr int max_halvings = 20;

/// Newton's method on standardised columns, where one tolerance applies to every coefficient.
class NewtonSolver {
public:
    NewtonSolver(const RiskSets& risk_sets, MatrixView x) : x_(x), likelihood_(risk_sets) {}

    /// On return, likelihood_ is evaluated at the result.
    CoxFit solve(std::vector<double> start) {
        CoxFit fit{.beta = std::move(start), .infinite = std::vector<std::uint8_t>(x_.rows())};
        fit.loglik = evaluate_loglik(fit.beta);
        for (int iteration = 0; iteration <= max_newton_iterations && std::isfinite(fit.loglik); ++iteration) {
            // The information of a diverging coefficient tends to 0, so only the first test is strict.
            auto variance =
                invert_positive_definite(likelihood_.compute_information(x_), iteration == 0 ? 1e-10 : 1e-15);
            if (!variance) return {.status = iteration == 0 ? FitStatus::collinear : FitStatus::not_converged};
            const std::vector score = likelihood_.compute_score(x_);
            const Matrix step = combine_rows(score, *variance);
            if (check_convergence(step.row(0), dot(score, step.row(0)), iteration, fit.infinite)) {
                fit.status = FitStatus::converged;
                fit.variance = std::move(*variance);
                fit.eta.assign_range(eta_.row(0));
                return fit;
            }
            if (!search_line(step.row(0), fit)) break;
        }
        return {};
    }

    [[nodiscard]] Matrix compute_score_residuals() { return likelihood_.compute_score_residuals(x_); }

private:
    double evaluate_loglik(std::span<const double> beta) {
        eta_ = combine_rows(beta, x_);
        return likelihood_.evaluate(eta_.row(0)) ? likelihood_.compute_loglik() : no_value;
    }

    /// `decrement` is twice the predicted gain of `step`. Under divergence it tends to 0 while the steps do not.
    bool check_convergence(std::span<const double> step, double decrement, int iteration,
                           std::vector<std::uint8_t>& infinite) {
        double max_abs_step = 0;
        for (const double value : step) max_abs_step = std::max(max_abs_step, std::abs(value));
        if (max_abs_step <= 1e-11 || (max_abs_step <= 1e-3 && decrement <= 1e-19)) return true;
        const bool is_contracting =
            max_abs_step < 0.25 * std::exchange(previous_max_abs_step_, max_abs_step);  // a flat but finite maximum
        if (iteration < 10 || max_abs_step <= 1e-4 || decrement > 1e-9 || is_contracting) return false;
        for (auto&& [flag, value] : std::views::zip(infinite, step))
            flag = std::abs(value) > 1e-4 * max_abs_step ? 1 : 0;
        return true;
    }

    bool search_line(std::span<const double> step, CoxFit& fit) {
        std::vector<double> trial(step.size());
        for (int halving_count = 0; halving_count <= max_halvings; ++halving_count) {
            for (std::size_t j = 0; j < step.size(); ++j) trial[j] = fit.beta[j] + std::ldexp(step[j], -halving_count);
            const double loglik = evaluate_loglik(trial);
            if (loglik >= fit.loglik - 1e-10 * (1 + std::abs(fit.loglik))) {
                fit.beta = std::move(trial);
                fit.loglik = loglik;
                return true;
            }
        }
        return false;
    }

    MatrixView x_;
    PartialLikelihood likelihood_;
    Matrix eta_;
    double previous_max_abs_step_ = 0;
};

/// V (sum over clusters of u u') V, for u a cluster's summed score residuals.
Matrix compute_sandwich_variance(MatrixView variance, Matrix residuals, std::span<const std::uint32_t> cluster) {
    if (!cluster.empty()) {
        Matrix sums(residuals.rows(), std::ranges::max(cluster) + 1);
        for (std::size_t j = 0; j < sums.rows(); ++j) {
            for (std::size_t i = 0; i < cluster.size(); ++i) sums[j, cluster[i]] += residuals[j, i];
        }
        residuals = std::move(sums);
    }
    Matrix influence(residuals.rows(), residuals.columns());
    add_combinations(variance, residuals, influence);
    return dot_rows(influence, influence);
}

}  // namespace

CoxFit fit_cox(const RiskSets& risk_sets, MatrixView x, std::span<const double> start) {
    Matrix columns(x);
    std::vector<double> sd(x.rows());
    std::vector<double> beta(x.rows());
    for (std::size_t j = 0; j < x.rows(); ++j) {
        sd[j] = standardise_probe(columns.row(j)).sd;
        if (j < start.size()) beta[j] = start[j] * sd[j];
    }
    NewtonSolver solver(risk_sets, columns);
    CoxFit fit = solver.solve(std::move(beta));
    // The information is numerically singular at a start near an infinite coefficient.
    if (fit.status == FitStatus::collinear && !start.empty()) fit = solver.solve(std::vector<double>(x.rows()));
    if (!fit.has_converged()) return fit;

    fit.design_effect.assign(x.rows(), 1);
    if (risk_sets.outcome().requires_robust_variance()) {
        Matrix robust =
            compute_sandwich_variance(fit.variance, solver.compute_score_residuals(), risk_sets.outcome().cluster);
        for (std::size_t j = 0; j < x.rows(); ++j) fit.design_effect[j] = robust[j, j] / fit.variance[j, j];
        fit.variance = std::move(robust);
    }
    for (std::size_t j = 0; j < x.rows(); ++j) {
        fit.beta[j] /= sd[j];
        for (std::size_t other = 0; other < x.rows(); ++other) fit.variance[j, other] /= sd[j] * sd[other];
    }
    return fit;
}

// The sum of a_t / S_t(risk) over the terms up to each time. Screening calls it per marker, hence a dedicated pass.
std::vector<double> compute_cumulative_hazard(const RiskSets& risk_sets, std::span<const double> relative_hazards,
                                              std::span<const double> times) {
    thread_local std::vector<double> memory;
    memory.resize(risk_sets.slot_count());
    const std::span slots{memory};
    slots[RiskSets::empty_slot] = 0;
    for (const std::span pass : {risk_sets.by_time(), risk_sets.by_entry()}) {
        double sum = 0;
        for (const auto [sample, slot] : pass)
            slots[slot] = sum += risk_sets.get_weight(sample) * relative_hazards[sample];
    }
    std::vector<double> hazards(times.size());
    const auto terms = risk_sets.terms() | std::views::reverse;
    auto term = terms.begin();
    double hazard = 0;
    for (std::size_t i = 0; i < times.size(); ++i) {
        for (; term != terms.end() && risk_sets.outcome().time[term->sample] <= times[i]; ++term) {
            hazard += term->weight / term->compute_denominator(slots);
        }
        hazards[i] = hazard;
    }
    return hazards;
}

}  // namespace coxmed
