#include "coxmed/survival/partial_likelihood.hpp"

#include <gtest/gtest.h>

#include "support/random_study.hpp"

namespace coxmed::test {
namespace {

/// The definition in O(n^2): the denominator of the l-th of d tied events excludes l / d of the tied events' risk.
double compute_reference_loglik(const Outcome& y, Ties ties, std::span<const double> eta) {
    const auto get_weight = [&](std::size_t i) { return y.weight.empty() ? 1 : y.weight[i]; };
    double loglik = 0;
    for (std::size_t i = 0; i < y.size(); ++i) {
        if (y.event[i] == 0) continue;
        double at_risk = 0;
        double tied_risk = 0;
        double tied_weight = 0;
        double tie_count = 0;
        double tie_index = 0;
        for (std::size_t j = 0; j < y.size(); ++j) {
            if (!y.stratum.empty() && y.stratum[j] != y.stratum[i]) continue;
            if (y.time[j] < y.time[i] || (!y.entry.empty() && y.entry[j] >= y.time[i])) continue;
            at_risk += get_weight(j) * std::exp(eta[j]);
            if (y.event[j] == 0 || y.time[j] != y.time[i]) continue;
            tied_risk += get_weight(j) * std::exp(eta[j]);
            tied_weight += get_weight(j);
            tie_count += 1;
            tie_index += j < i && ties == Ties::efron ? 1 : 0;
        }
        loglik +=
            get_weight(i) * eta[i] - tied_weight / tie_count * std::log(at_risk - tie_index / tie_count * tied_risk);
    }
    return loglik;
}

TEST(PartialLikelihood, ValueAndDerivativesMatchTheDefinitionUnderEveryDesign) {
    constexpr std::size_t sample_count = 41;
    for (unsigned bits = 0; bits < 32; ++bits) {
        SCOPED_TRACE(testing::Message() << "design " << bits);
        RandomStream random(bits);
        const Matrix rows = make_normal_rows(2, sample_count, random);
        const std::span eta = rows.row(0);
        const Outcome outcome = make_random_outcome(eta, Sampling::from_bits(bits % 16), random);
        const Ties ties = bits < 16 ? Ties::efron : Ties::breslow;
        const auto compute_perturbed_loglik = [&](double step) {
            std::vector<double> perturbed_eta(sample_count);
            for (std::size_t i = 0; i < sample_count; ++i) perturbed_eta[i] = eta[i] + step * rows[1, i];
            return compute_reference_loglik(outcome, ties, perturbed_eta);
        };

        const RiskSets risk_sets(outcome, ties);
        PartialLikelihood likelihood(risk_sets);
        ASSERT_TRUE(likelihood.evaluate(eta));
        constexpr double h = 2e-4;
        EXPECT_NEAR(likelihood.compute_loglik(), compute_perturbed_loglik(0), 1e-11);
        EXPECT_NEAR(likelihood.compute_score(rows)[1],
                    (compute_perturbed_loglik(h) - compute_perturbed_loglik(-h)) / (2 * h), 1e-6);
        EXPECT_NEAR(
            (likelihood.compute_information(rows)[1, 1]),
            (2 * compute_perturbed_loglik(0) - compute_perturbed_loglik(h) - compute_perturbed_loglik(-h)) / (h * h),
            1e-4);
    }
}

TEST(PartialLikelihood, IsInvariantToAnOffsetThatWouldOverflow) {
    const RiskSets risk_sets({.time = {5, 2, 2, 7, 5}, .event = {1, 0, 1, 0, 1}});
    std::vector eta{0.3, -1.2, 0.8, 0.0, 2.1};
    const double expected = compute_reference_loglik(risk_sets.outcome(), Ties::efron, eta);
    for (double& value : eta) value += 5000;
    PartialLikelihood likelihood(risk_sets);
    ASSERT_TRUE(likelihood.evaluate(eta));
    EXPECT_NEAR(likelihood.compute_loglik(), expected, 1e-10);
}

}  // namespace
}  // namespace coxmed::test
