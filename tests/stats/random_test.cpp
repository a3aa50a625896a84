#include "coxmed/stats/random.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>
#include <vector>

namespace coxmed {
namespace {

/// The tolerance is five binomial standard errors.
void expect_binomial_proportion(double count, double total, double probability) {
    EXPECT_NEAR(count / total, probability, 5 * std::sqrt(probability * (1 - probability) / total));
}

template <class Values>
void expect_normal_distribution(const Values& values) {
    for (const double z : {-4., -3., -1.5, -0.2, 0., 0.7, 2., 3.5}) {
        double count = 0;
        for (const double value : values) count += value < z ? 1 : 0;
        expect_binomial_proportion(count, static_cast<double>(values.size()), std::erfc(-z / std::numbers::sqrt2) / 2);
    }
}

TEST(RandomStream, DependsOnlyOnSeedAndKeys) {
    RandomStream advanced_stream{7, {1}};
    static_cast<void>(advanced_stream.draw_bits());
    EXPECT_EQ(advanced_stream.split(2).draw_bits(), (RandomStream{7, {1, 2}}.draw_bits()));
    std::set<std::uint64_t> seen;
    for (RandomStream stream : {RandomStream{7}, RandomStream{8}, RandomStream{7, {0}}, RandomStream{7, {0, 0}},
                                RandomStream{7, {1, 2}}, RandomStream{7, {2, 1}}, RandomStream{7, {1ULL << 32U}}}) {
        EXPECT_TRUE(seen.insert(stream.draw_bits()).second);
    }
}

TEST(RandomStream, ScalarDrawsMatchTheirDistributions) {
    constexpr int draw_count = 50'000;
    RandomStream stream{1};
    std::vector<double> normals;
    double uniform_low_count = 0;
    double exponential_tail_count = 0;
    double integer_low_count = 0;
    for (int i = 0; i < draw_count; ++i) {
        normals.push_back(stream.draw_normal());
        uniform_low_count += stream.draw_uniform(2, 4) < 2.6 ? 1 : 0;
        exponential_tail_count += stream.draw_exponential() > 2 ? 1 : 0;
        integer_low_count +=
            stream.draw_integer(3ULL << 62U) < 1ULL << 62U ? 1 : 0;  // a plain modulo would give one half
    }
    expect_normal_distribution(normals);
    expect_binomial_proportion(uniform_low_count, draw_count, 0.3);
    expect_binomial_proportion(exponential_tail_count, draw_count, std::exp(-2));
    expect_binomial_proportion(integer_low_count, draw_count, 1. / 3);
}

TEST(RandomStream, ShuffleIsUniformOverPermutations) {
    RandomStream stream{2};
    std::map<std::vector<int>, double> counts;
    for (int i = 0; i < 12'000; ++i) {
        std::vector values{1, 2, 3};
        stream.shuffle(values);
        ++counts[values];
    }
    ASSERT_EQ(counts.size(), 6);
    for (const auto& [order, count] : counts) expect_binomial_proportion(count, 12'000, 1. / 6);
}

TEST(RandomStream, BulkNormalsAreNormalAndUncorrelated) {
    std::vector<float> values(1'000'000);
    RandomStream{3}.fill_normal(values);
    expect_normal_distribution(values);
    for (const std::size_t lag : {1, 16, 32, 64}) {
        double products = 0;
        double squares = 0;
        for (std::size_t i = lag; i < values.size(); ++i) {
            const double a = values[i];
            const double b = values[i - lag];
            products += a * b;
            squares += (a * a - 1) * (b * b - 1) / 2;
        }
        EXPECT_LT(std::abs(products), 5000) << lag;
        EXPECT_LT(std::abs(squares), 5000) << lag;
    }
}

TEST(RandomStream, BulkNormalsMatchScalarBoxMullerOnEveryTarget) {
    std::vector<double> reference;
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        std::vector<double> values(1001);
        std::vector<float> prefix(77);
        RandomStream{4}.fill_normal(values);
        RandomStream{4}.fill_normal(prefix);
        EXPECT_TRUE(std::ranges::starts_with(values, prefix));
        if (reference.empty()) reference = values;
        EXPECT_EQ(values, reference) << hwy::TargetName(target);
    }
    hwy::SetSupportedTargetsForTest(0);

    RandomStream stream{4};
    for (std::size_t counter = 0; counter < 240; ++counter) {
        const std::uint64_t bits = stream.draw_bits();
        const auto a = static_cast<std::uint32_t>(bits);
        const auto b = static_cast<std::uint32_t>(bits >> 32U);
        const double radius = std::sqrt(-2 * std::log(((a >> 1U) + ((b & 255U) + 0.5) / 256) * 0x1p-31));
        const double angle = ((static_cast<std::int32_t>(b) >> 8) + 0.5) * 0x1p-24 * std::numbers::pi;
        const std::size_t index = counter / 16 * 64 + counter % 16;
        EXPECT_NEAR(reference[index], radius * std::sin(angle), 1e-5);
        EXPECT_NEAR(reference[index + 16], radius * std::cos(angle) * (a % 2 == 1 ? -1 : 1), 1e-5);
    }
}

}  // namespace
}  // namespace coxmed
