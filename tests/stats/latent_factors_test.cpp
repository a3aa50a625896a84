#include "coxmed/stats/latent_factors.hpp"

#include <gtest/gtest.h>

#include "coxmed/stats/products.hpp"
#include "coxmed/stats/standardise.hpp"
#include "coxmed/stats/symmetric.hpp"
#include "support/random_study.hpp"

namespace coxmed::test {
namespace {

constexpr std::size_t factor_sample_count = 80;

/// Standardised probes with `count` common factors of decreasing strength.
Matrix make_factor_probes(std::size_t count) {
    RandomStream random(count);
    Matrix probes = make_normal_rows(1200, factor_sample_count, random);
    Matrix loadings = make_normal_rows(probes.rows(), count, random);
    for (std::size_t i = 0; i < loadings.rows(); ++i) {
        for (std::size_t j = 0; j < count; ++j) loadings[i, j] *= 0.7 - 0.03 * static_cast<double>(j);
    }
    add_combinations(loadings, make_normal_rows(count, factor_sample_count, random), probes);
    return standardise_rows(probes);
}

Matrix estimate_factors(MatrixView probes, FactorOptions options = {}) {
    BasicMatrix<float> float_probes(probes.rows(), probes.columns());
    for (std::size_t i = 0; i < probes.rows(); ++i) std::ranges::copy(probes.row(i), float_probes.row(i).begin());
    options.residual_df = factor_sample_count - 1;
    SerialExecutor executor;
    return compute_latent_factors(float_probes, options, executor);
}

TEST(LatentFactors, RecoversTheFactorCountAndSpansTheLeadingEigenvectors) {
    for (const std::size_t count : {0, 1, 3, 11}) {
        const Matrix probes = make_factor_probes(count);
        const Matrix factors = estimate_factors(probes);
        ASSERT_EQ(factors.rows(), count);

        Matrix transposed(factor_sample_count, probes.rows());
        for (std::size_t i = 0; i < probes.rows(); ++i) {
            for (std::size_t j = 0; j < factor_sample_count; ++j) transposed[j, i] = probes[i, j];
        }
        const Matrix projections = dot_rows(compute_eigensystem(dot_rows(transposed, transposed)).vectors, factors);
        for (std::size_t j = 0; j < count; ++j)
            EXPECT_NEAR(compute_sum_of_squares(projections.row(j)) / (factor_sample_count - 1), 1, 1e-3);
    }
}

TEST(LatentFactors, RespectsMaximumAndFixedCounts) {
    EXPECT_EQ(estimate_factors(make_factor_probes(6), {.max_count = 2}).rows(), 2);
    EXPECT_EQ(estimate_factors(make_factor_probes(0), {.max_count = 5, .is_count_fixed = true}).rows(), 5);
}

}  // namespace
}  // namespace coxmed::test
