// Compares the SIMD row operations with scalar loops.
#include <gtest/gtest.h>

#include "coxmed/stats/products.hpp"
#include "coxmed/stats/standardise.hpp"
#include "support/random_study.hpp"

namespace coxmed::test {
namespace {

TEST(Products, MatchScalarLoopsAtEveryShapeOnEveryTarget) {
    for_each_simd_target([](const char* target) {
        RandomStream random(1);
        for (std::size_t shape = 0; shape < 40; ++shape) {
            SCOPED_TRACE(testing::Message() << target << ", shape " << shape);
            const Matrix a = make_normal_rows(1 + shape % 9, 1 + 3 * shape, random);
            const Matrix b = make_normal_rows(1 + shape % 13, a.columns(), random);
            const Matrix products = dot_rows(a, b);
            Matrix combined = a;
            add_combinations(products, b, combined);
            Matrix expected = a;
            for (std::size_t i = 0; i < a.rows(); ++i) {
                for (std::size_t j = 0; j < b.rows(); ++j) {
                    double sum = 0;
                    for (std::size_t column = 0; column < a.columns(); ++column) sum += a[i, column] * b[j, column];
                    ASSERT_NEAR((products[i, j]), sum, 1e-12);
                    ASSERT_NEAR(dot(a.row(i), b.row(j)), sum, 1e-12);
                    for (std::size_t column = 0; column < a.columns(); ++column)
                        expected[i, column] += sum * b[j, column];
                }
                for (std::size_t column = 0; column < a.columns(); ++column)
                    ASSERT_NEAR((combined[i, column]), (expected[i, column]), 1e-11);
            }
        }
    });
}

TEST(Products, ExponentialsMatchTheStandardLibraryOnEveryTarget) {
    for_each_simd_target([](const char* target) {
        std::vector<double> arguments;
        for (int i = -101; i <= 101; ++i) arguments.push_back(std::pow(i / 11.4, 3));
        std::vector values = arguments;
        exponentiate(values);
        for (std::size_t i = 0; i < values.size(); ++i) {
            EXPECT_NEAR(values[i] / std::exp(arguments[i]), 1, 1e-15 * (1 + std::abs(arguments[i]))) << target;
        }
    });
}

Matrix make_test_row(const std::vector<double>& values) {
    Matrix row(0, values.size());
    row.append(values);
    return row;
}

TEST(Standardise, ImputesTheMeanAndIsAccurateUnderALargeOffset) {
    for_each_simd_target([](const char* target) {
        SCOPED_TRACE(target);
        Matrix row = make_test_row({NAN, 1e9 + 1, 1e9 + 5, 1e9 + 3, 1e9 + 7});
        const ProbeScale scale = standardise_probe(row.row(0));
        EXPECT_EQ(scale.status, ProbeStatus::ok);  // the missing fraction equals max_missing
        EXPECT_EQ(scale.missing_count, 1);
        EXPECT_DOUBLE_EQ(scale.mean, 1e9 + 4);
        EXPECT_DOUBLE_EQ(scale.sd, std::sqrt(5));
        EXPECT_EQ((row[0, 0]), 0);
        EXPECT_DOUBLE_EQ((row[0, 1]), -3 / std::sqrt(5));
    });
}

TEST(Standardise, ZeroesProbesThatAreConstantOrMostlyMissing) {
    using Case = std::pair<std::vector<double>, ProbeStatus>;
    for (const auto& [values, status] :
         {Case{{0.1, 0.1, NAN, 0.1, 0.1, 0.1}, ProbeStatus::constant},
          Case{{1, 2, INFINITY, NAN, 3}, ProbeStatus::missing}, Case{{NAN, NAN}, ProbeStatus::missing}}) {
        Matrix row = make_test_row(values);
        EXPECT_EQ(standardise_probe(row.row(0)).status, status);
        EXPECT_EQ(compute_sum_of_squares(row.row(0)), 0);
    }
}

TEST(Standardise, MValuesAreClampedLogitsAndReportOutOfRangeInput) {
    const ProbeCleaning cleaning{.transform = Transform::m_value};
    Matrix row = make_test_row({0.2, 0.5, 0.8, 1});
    EXPECT_NEAR(standardise_probe(row.row(0), cleaning).mean, std::log2((1 - m_value_clamp) / m_value_clamp) / 4, 1e-9);
    row = make_test_row({0.2, 1.5, 0.8});
    EXPECT_EQ(standardise_probe(row.row(0), cleaning).out_of_range_value, 1.5);
}

}  // namespace
}  // namespace coxmed::test
