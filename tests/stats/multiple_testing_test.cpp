#include "coxmed/stats/multiple_testing.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/random.hpp"
#include "coxmed/stats/ranking.hpp"

namespace coxmed {
namespace {

auto match_near(const std::vector<double>& expected) {
    return testing::Pointwise(testing::NanSensitiveDoubleNear(1e-12), expected);
}

TEST(MultipleTesting, AdaFilterMatchesAWorkedExample) {
    const std::vector<PathPValues> pairs{{0.001, 0.004}, {0.01, 0.02}, {0.002, 0.3}, {0.5, 0.6}, {1e-9, NAN}};
    const std::vector max_p{0.004, 0.02, 0.3, 0.6};
    std::vector<double> adjusted;
    adjusted.reserve(max_p.size());
    for (const double p : max_p) adjusted.push_back(FilterCount{pairs}.adjust_p_value(p));
    EXPECT_THAT(adjusted, match_near({0.008, 0.06, 0.9, 1}));
    EXPECT_THAT(compute_adafilter_q_values(max_p, FilterCount{pairs}), match_near({0.008, 0.03, 0.3, 0.6}));
}

TEST(MultipleTesting, HolmStepsDownAndSkipsNaN) {
    EXPECT_THAT(compute_holm_p_values(std::vector<double>{0.04, NAN, 0.01, 0.03, 0.5}),
                match_near({0.09, NAN, 0.04, 0.09, 0.5}));
}

TEST(MultipleTesting, ConservativePValueDeflatesTheSmallerStatistic) {
    EXPECT_DOUBLE_EQ(compute_conservative_p_value(12, 9, 1, 10, 20), compute_chi_squared_p_value(6));
    EXPECT_DOUBLE_EQ(compute_conservative_p_value(9, 12, 3, 0, 20), compute_chi_squared_p_value(9, 3));
}

TEST(MultipleTesting, HdmtEstimatesNullProportionsAndDerivesQValues) {
    RandomStream random(2);
    std::vector<PathPValues> pairs(40'000);
    for (PathPValues& pair : pairs) pair = {random.draw_uniform(), random.draw_uniform()};
    EXPECT_EQ(estimate_null_proportions(pairs).both_null, 1);

    for (std::size_t i = 0; i < 8000; ++i) pairs[i].alpha *= 1e-6;
    for (std::size_t i = 8000; i < 12'000; ++i) pairs[i].beta *= 1e-6;
    const NullProportions proportions = estimate_null_proportions(pairs);
    EXPECT_NEAR(proportions.both_null, 0.7, 0.02);
    EXPECT_NEAR(proportions.one_null, 0.3, 0.03);
    const auto compute_expected = [&](double t) {
        return 40'000 * (proportions.one_null * t + proportions.both_null * t * t);
    };
    EXPECT_THAT(compute_hdmt_q_values(std::vector{1e-5, 1e-7, 9e-6}, proportions),
                match_near({compute_expected(1e-5) / 3, compute_expected(1e-7), compute_expected(1e-5) / 3}));
}

TEST(MultipleTesting, ConservativeProportionsDetectNonNullPathsUnderShiftedNulls) {
    RandomStream random(3);
    std::vector<PathPValues> pairs(40'000);
    for (PathPValues& pair : pairs) pair = {std::pow(random.draw_uniform(), 0.85), random.draw_uniform()};
    for (std::size_t i = 0; i < 2000; ++i) pairs[i].alpha *= 1e-6;
    EXPECT_EQ(estimate_null_proportions(pairs).one_null, 0);
    const NullProportions proportions = estimate_conservative_null_proportions(pairs);
    EXPECT_NEAR(proportions.one_null, 0.05, 0.01);
    EXPECT_DOUBLE_EQ(proportions.both_null + proportions.one_null, 1);
}

TEST(Argsort, IsStableAndExcludesNaN) {
    const std::vector<double> values{3, NAN, 1, 3, 1, 2};
    EXPECT_THAT(argsort(values, 4), testing::ElementsAre(2, 4, 5, 0));
    EXPECT_THAT(argsort(values), testing::ElementsAre(2, 4, 5, 0, 3));
}

TEST(MultipleTesting, HdmtQValueOfALargePValueStaysLargeAmongSignificantCandidates) {
    const std::vector<PathPValues> candidates(10, {1e-4, 1e-3});
    EXPECT_GE(compute_hdmt_q_values(std::vector{0.9}, estimate_null_proportions(candidates)).front(), 0.89);
}

TEST(CountDiscoveries, StepsUpPastPValuesAboveTheirCriticalValue) {
    // sum(p.adjust(c(0.5, 0.019, 0.015, 0.029, NA, 0.2), "BH") <= 0.05, na.rm = TRUE) is 3.
    EXPECT_EQ(count_discoveries(std::vector{0.5, 0.019, 0.015, 0.029, std::nan(""), 0.2}, 0.05), 3);
    EXPECT_EQ(count_discoveries(std::vector{0.5, 0.04}, 0.05), 0);
}

TEST(InflationFactor, IsTheMedianChiSquaredOverItsNullValue) {
    const std::vector p{compute_normal_p_value(0.1), compute_normal_p_value(1), std::nan(""),
                        compute_normal_p_value(-2), compute_normal_p_value(30)};
    EXPECT_NEAR(compute_inflation_factor(p), (1.0 + 4) / 2 / 0.454936423, 1e-7);
    EXPECT_TRUE(std::isnan(compute_inflation_factor({})));
}

}  // namespace
}  // namespace coxmed
