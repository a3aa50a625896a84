#include "coxmed/stats/splines.hpp"

#include <gtest/gtest.h>

#include <vector>

namespace coxmed {
namespace {

TEST(Splines, KnotsAreTheMinimumMedianAndMaximum) {
    EXPECT_EQ(compute_median_knots(std::vector{9.0, 1.0, 4.0, 2.0}), (SplineKnots{1, 3, 9}));
}

TEST(Splines, BasisMatchesR) {
    // splines::bs(c(0, 1, 2, 5, 8), knots = 2, intercept = TRUE)
    const std::vector<std::vector<double>> expected{{1, 0, 0, 0, 0},
                                                    {0.125, 0.7265625, 0.140625, 0.0078125, 0},
                                                    {0, 0.5625, 0.375, 0.0625, 0},
                                                    {0, 0.0703125, 0.328125, 0.4765625, 0.125},
                                                    {0, 0, 0, 0, 1}};
    const Matrix basis = compute_cubic_basis({0, 2, 8}, std::vector{0.0, 1.0, 2.0, 5.0, 8.0});
    ASSERT_EQ(basis.rows(), 5);
    for (std::size_t i = 0; i < expected.size(); ++i) {
        for (std::size_t j = 0; j < 5; ++j) EXPECT_NEAR((basis[j, i]), expected[i][j], 1e-15) << i << ' ' << j;
    }
}

}  // namespace
}  // namespace coxmed
