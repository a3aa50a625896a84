#include "coxmed/stats/truncated_normal.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/random.hpp"

namespace coxmed::test {
namespace {

TEST(TruncatedMeanQuantiles, AreNormalWithoutTruncation) {
    const std::vector quantiles = compute_truncated_mean_quantiles(9, 0, 20);  // at 0.025, ..., 0.975
    EXPECT_NEAR(quantiles.front(), 9 - z_975, 1e-6);
    EXPECT_NEAR(quantiles.back(), 9 + z_975, 1e-6);
}

TEST(TruncatedMeanQuantiles, CoverTheMeanOfSelectedObservations) {
    constexpr double threshold = 3.5;
    constexpr int selected_count = 1000;
    RandomStream random(8);
    for (const double mean : {1.5, 3.0, 5.0}) {
        int covered_count = 0;
        for (int i = 0; i < selected_count;) {
            const double z = mean + random.draw_normal();
            if (z < threshold) continue;
            const std::vector quantiles = compute_truncated_mean_quantiles(z, threshold, 20);
            covered_count += quantiles.front() <= mean && mean <= quantiles.back() ? 1 : 0;
            ++i;
        }
        EXPECT_NEAR(covered_count, 0.95 * selected_count, 21) << mean;  // three standard errors
    }
}

}  // namespace
}  // namespace coxmed::test
