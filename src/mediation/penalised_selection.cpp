#include "mediation/penalised_selection.hpp"

#include <algorithm>
#include <cmath>

#include "coxmed/stats/ranking.hpp"
#include "coxmed/survival/penalised_path.hpp"

namespace coxmed {
namespace {

/// The criterion rises while newly active probes are shrunk, and falls as their coefficients grow. So the path stops
/// only when the criterion of an unpenalised refit exceeds the minimum by the cost of this many probes.
constexpr double early_stop_margin = 5;

class InformationCriterion {
public:
    InformationCriterion(const Search& search, PathCriterion criterion) {
        // Frequency weights count as samples. Sampling weights have no scale, so they are normalised to mean 1.
        const RiskSets& risk_sets = search.study.models.risk_sets;
        const double n =
            risk_sets.outcome().robust ? static_cast<double>(risk_sets.size()) : risk_sets.compute_total_weight();
        loglik_factor_ = n / risk_sets.compute_total_weight();
        log_n_ = std::log(n);
        if (criterion == PathCriterion::ebic) {
            probe_count_ = static_cast<double>(
                std::ranges::count(search.study.scan.probes, ProbeStatus::ok, &ProbeResult::status));
        }
    }

    [[nodiscard]] double operator()(double loglik, std::size_t model_size) const {
        double value = -2 * loglik * loglik_factor_;
        for (std::size_t k = 0; k < model_size; ++k) value += compute_marginal_cost(k);
        return value;
    }

    [[nodiscard]] double compute_marginal_cost(std::size_t model_size) const {
        const auto k = static_cast<double>(model_size);
        return log_n_ + (probe_count_ > 0 ? 2 * std::log((probe_count_ - k) / (k + 1)) : 0);
    }

private:
    double loglik_factor_;
    double log_n_;
    double probe_count_ = 0;
};

ProbeSet select_non_zero(const ProbeSet& pool, std::span<const double> coefficients) {
    ProbeSet selected(pool.values.columns());
    for (std::size_t row = 0; row < pool.size(); ++row) {
        if (coefficients[row] != 0) selected.add(pool, row);
    }
    return selected;
}

}  // namespace

void record_coefficients(const ProbeSet& pool, std::span<const std::vector<double>> by_lambda, SelectionPath& path) {
    for (std::size_t row = 0; row < pool.size(); ++row) {
        if (std::ranges::all_of(by_lambda, [row](const auto& coefficients) { return coefficients[row] == 0; }))
            continue;
        path.probes.push_back(pool.probes[row]);
        path.coefficients.emplace_back();
        for (const auto& coefficients : by_lambda) path.coefficients.back().push_back(coefficients[row]);
    }
}

Selection select_on_path(const Search& search, const ProbeSet& pool, PathCriterion criterion, bool full_path) {
    const StudyModels& models = search.study.models;
    const InformationCriterion scorer(search, criterion);
    SelectionPath path{.criterion_name = criterion == PathCriterion::bic ? "BIC" : "EBIC"};
    std::vector<std::vector<double>> coefficients;
    PenalisedPath solver(models.risk_sets, models.base, pool.values, search.options.penalty);
    JointModel unpenalised(models, ProbeSet(pool.values.columns()));
    for (const double lambda : solver.compute_lambdas()) {
        if (!solver.solve(lambda)) break;
        coefficients.push_back(solver.get_penalised_coefficients());
        path.lambda.push_back(lambda);
        const std::size_t model_size = pool.size() - std::ranges::count(coefficients.back(), 0.0);
        path.criterion.push_back(scorer(solver.compute_loglik(), model_size));
        const double stop_threshold =
            std::ranges::min(path.criterion) + early_stop_margin * scorer.compute_marginal_cost(0);
        if (full_path || path.criterion.back() <= stop_threshold) continue;
        // Additional probes only raise the likelihood, so the previous refit may already be below stop_threshold.
        if (model_size >= unpenalised.probes().size() && scorer(unpenalised.fit().loglik, model_size) <= stop_threshold)
            continue;
        unpenalised = JointModel(models, select_non_zero(pool, coefficients.back()), &unpenalised);
        if (!unpenalised.is_usable() || scorer(unpenalised.fit().loglik, unpenalised.probes().size()) > stop_threshold)
            break;
    }
    record_coefficients(pool, coefficients, path);

    for (const std::size_t index : argsort(path.criterion)) {
        JointModel model(models, select_non_zero(pool, coefficients[index]));
        if (!model.is_usable()) continue;
        path.selected_index = index;
        return {.model = std::move(model), .path = std::move(path)};
    }
    return {.model = JointModel(models, ProbeSet(pool.values.columns())), .path = std::move(path)};
}

}  // namespace coxmed
