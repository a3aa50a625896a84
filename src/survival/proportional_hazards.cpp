#include "coxmed/survival/proportional_hazards.hpp"

#include <algorithm>

#include "coxmed/stats/products.hpp"
#include "coxmed/stats/standardise.hpp"
#include "coxmed/stats/symmetric.hpp"
#include "coxmed/survival/kaplan_meier.hpp"
#include "coxmed/survival/partial_likelihood.hpp"

namespace coxmed {
namespace {

/// g at each sample's time, minus its mean over the events.
std::vector<double> transform_times(const Outcome& outcome) {
    const std::vector curve =
        compute_kaplan_meier({.time = outcome.time, .event = outcome.event, .entry = outcome.entry});
    std::vector<double> g(outcome.size());
    double sum = 0;
    for (std::size_t i = 0; i < g.size(); ++i) {
        g[i] = 1 - find_survival_before(curve, outcome.time[i]);
        sum += outcome.event[i] != 0 ? g[i] : 0;
    }
    const double mean = sum / static_cast<double>(outcome.count_events());
    for (double& value : g) value -= mean;
    return g;
}

/// U_J' (W_JJ)^-1 U_J
ScoreTest test_columns(std::span<const double> score, MatrixView variance, std::span<const std::size_t> columns) {
    Matrix block(columns.size(), columns.size());
    std::vector<double> block_score;
    for (std::size_t a = 0; a < columns.size(); ++a) {
        block_score.push_back(score[columns[a]]);
        for (std::size_t b = 0; b < columns.size(); ++b) block[a, b] = variance[columns[a], columns[b]];
    }
    const auto inverse = invert_positive_definite(block, 1e-12);
    if (!inverse || columns.empty()) return {.df = columns.size()};
    return {dot(block_score, combine_rows(block_score, *inverse).row(0)), columns.size()};
}

}  // namespace

std::vector<ScoreTest> test_proportional_hazards(const RiskSets& risk_sets, MatrixView x, const CoxFit& fit,
                                                 std::span<const std::size_t> term) {
    std::vector<std::vector<std::size_t>> term_columns(term.empty() ? 1 : std::ranges::max(term) + 2);
    Matrix finite(0, x.columns());
    for (std::size_t j = 0; j < x.rows(); ++j) {
        if (fit.infinite[j] != 0) continue;
        term_columns[term[j]].push_back(finite.rows());
        term_columns.back().push_back(finite.rows());
        finite.append(x.row(j));
    }
    finite = standardise_rows(finite);

    // With V_k the information of event k: A = sum V_k, B = sum g_k V_k, C = sum g_k^2 V_k and W = C - B A^-1 B.
    const auto make_weighted_likelihood = [&](std::span<const double> event_factors) {
        PartialLikelihood likelihood(risk_sets, event_factors);
        likelihood.evaluate(fit.eta);
        return likelihood;
    };
    std::vector g = transform_times(risk_sets.outcome());
    PartialLikelihood g_likelihood = make_weighted_likelihood(g);
    for (double& value : g) value *= value;
    Matrix variance = make_weighted_likelihood(g).compute_information(finite);
    const Matrix b = g_likelihood.compute_information(finite);
    const auto inverse = invert_positive_definite(make_weighted_likelihood({}).compute_information(finite));
    if (!inverse) return std::vector<ScoreTest>(term_columns.size());
    const Matrix explained = dot_rows(dot_rows(b, *inverse), b);
    for (std::size_t i = 0; i < variance.rows(); ++i) {
        for (std::size_t j = 0; j < variance.rows(); ++j) variance[i, j] -= explained[i, j];
    }

    const std::vector score = g_likelihood.compute_score(finite);
    std::vector<ScoreTest> tests;
    tests.reserve(term_columns.size());
    for (const auto& columns : term_columns) tests.push_back(test_columns(score, variance, columns));
    return tests;
}

}  // namespace coxmed
