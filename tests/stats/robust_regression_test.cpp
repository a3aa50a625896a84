#include "coxmed/stats/robust_regression.hpp"

#include <gmock/gmock.h>

#include "support/random_study.hpp"

namespace coxmed::test {
namespace {

TEST(RobustRegression, ToleratesTwentyPercentGrossOutliers) {
    RandomStream random(3);
    const Matrix x = make_normal_rows(2, 1000, random);
    std::vector<double> y(1000);
    for (std::size_t i = 0; i < y.size(); ++i)
        y[i] = 2 * x[0, i] - x[1, i] + 0.1 * random.draw_normal() + (i % 5 == 0 ? 8 * x[0, i] + 5 : 0);
    EXPECT_THAT(fit_robust_regression(x, y), testing::Pointwise(testing::DoubleNear(0.015), {2.0, -1.0}));
}

TEST(RobustRegression, HandlesAnExactFitAndCollinearPredictors) {
    RandomStream random(4);
    Matrix x = make_normal_rows(1, 20, random);
    const std::vector<double> y(std::from_range, x.row(0));
    EXPECT_THAT(fit_robust_regression(x, y), testing::ElementsAre(testing::DoubleNear(1, 1e-12)));
    x.append(y);
    EXPECT_THAT(fit_robust_regression(x, y), testing::ElementsAre(0, 0));
}

}  // namespace
}  // namespace coxmed::test
