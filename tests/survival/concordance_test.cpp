#include "coxmed/survival/concordance.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cmath>
#include <vector>

#include "coxmed/stats/random.hpp"

namespace coxmed {
namespace {

double compute_reference_concordance(const Outcome& y, const std::vector<double>& eta) {
    double score = 0;
    double total_pair_weight = 0;
    for (std::size_t i = 0; i < y.size(); ++i) {
        if (y.event[i] == 0) continue;
        for (std::size_t j = 0; j < y.size(); ++j) {
            if (y.time[j] < y.time[i] || (y.time[j] == y.time[i] && y.event[j] != 0)) continue;
            const double weight = y.weight.empty() ? 1 : y.weight[i] * y.weight[j];
            total_pair_weight += weight;
            score += eta[i] > eta[j] ? weight : eta[i] == eta[j] ? weight / 2 : 0;
        }
    }
    return score / total_pair_weight;
}

TEST(Concordance, CountsAnEventAsEarlierThanACensoringAtItsTime) {
    const Concordance concordance({.time = {1, 1, 1, 2}, .event = {1, 1, 0, 0}});
    EXPECT_EQ(concordance.pair_weight(), 4);
    EXPECT_EQ(concordance(std::vector{3.0, 1.0, 1.0, 2.0}), 2.5 / 4);
}

TEST(Concordance, IsNaNWithoutAComparablePair) {
    EXPECT_TRUE(std::isnan(Concordance({.time = {1, 2}, .event = {0, 1}})(std::vector{0.0, 1.0})));
    EXPECT_TRUE(std::isnan(Concordance(Outcome{})({})));
}

TEST(Concordance, DistinguishesAdjacentDoublesButNotSignedZeros) {
    const Concordance concordance({.time = {1, 2, 3}, .event = {1, 1, 1}});
    EXPECT_EQ(concordance(std::vector{1 + 0x1p-51, 1 + 0x1p-52, 1.0}), 1);
    EXPECT_EQ(concordance(std::vector{-1 - 0x1p-51, -1 - 0x1p-52, -1.0}), 0);
    EXPECT_EQ(concordance(std::vector{0.0, -0.0, 0.0}), 0.5);
}

TEST(Concordance, MatchesItsDefinitionWithTiesAndWeightsOnEveryInstructionSet) {
    RandomStream random(5);
    for (const std::size_t sample_count : {8, 9, 64, 65, 130, 700, 701}) {
        for (const std::uint64_t level_count : {3, 40, 1'000'000}) {
            Outcome outcome;
            std::vector<double> eta;
            for (std::size_t i = 0; i < sample_count; ++i) {
                outcome.time.push_back(i == 0 ? -1 : static_cast<double>(random.draw_integer(level_count)));
                outcome.event.push_back(i == 0 || random.draw_uniform() < 0.8 ? 1 : 0);
                if (sample_count % 2 == 0) outcome.weight.push_back(random.draw_exponential());
                eta.push_back(static_cast<double>(random.draw_integer(level_count)) / static_cast<double>(level_count) -
                              0.4);
            }
            const double expected = compute_reference_concordance(outcome, eta);
            for (const auto target : hwy::SupportedAndGeneratedTargets()) {
                if (target == HWY_SSSE3) continue;
                hwy::SetSupportedTargetsForTest(target);
                EXPECT_NEAR(Concordance(outcome)(eta), expected, 1e-12)
                    << sample_count << ' ' << level_count << ' ' << target;
            }
            hwy::SetSupportedTargetsForTest(0);
        }
    }
}

}  // namespace
}  // namespace coxmed
