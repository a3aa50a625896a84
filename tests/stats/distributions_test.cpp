#include "coxmed/stats/distributions.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace coxmed {
namespace {

// The expected values are R's 2 * pnorm, pchisq and 2 * pt.
TEST(PValues, AreAccurateInExtremeTails) {
    EXPECT_NEAR(compute_normal_p_value(-z_975), 0.05, 1e-15);
    EXPECT_NEAR(compute_normal_p_value(37) / 1.14511424450492e-299, 1, 1e-11);
    EXPECT_NEAR(compute_chi_squared_p_value(1300) / 1.13037284414927e-284, 1, 1e-11);
    EXPECT_NEAR(compute_chi_squared_p_value(1200, 5) / 2.9375604806859e-257, 1, 1e-11);
    EXPECT_NEAR(compute_student_p_value(-60, 749) / 2.64292581316312e-288, 1, 1e-11);
    EXPECT_NEAR(compute_student_p_value(0.3, 3) / 0.783763292039919, 1, 1e-13);
}

TEST(PValues, PropagateNaNAndHandleBoundaryValues) {
    for (const double p : {compute_normal_p_value(NAN), compute_chi_squared_p_value(NAN, 3),
                           compute_student_p_value(NAN, 5), StudentTail(5)(NAN)})
        EXPECT_TRUE(std::isnan(p));
    EXPECT_EQ(compute_chi_squared_p_value(-1e-12), 1);
    EXPECT_EQ(compute_chi_squared_p_value(INFINITY, 4), 0);
    EXPECT_EQ(compute_student_p_value(INFINITY, 4), 0);
}

TEST(StudentTail, IsAccurateToElevenDigits) {
    for (const double df : {1.0, 2.0, 7.0, 749.0, 50'000.0}) {
        const StudentTail tail(df);
        for (int step = 0; step < 700; ++step) {
            const double t = 0.0101 * step;
            EXPECT_NEAR(tail(-t) / compute_student_p_value(t, df), 1, 1e-11) << t << " on " << df;
        }
    }
}

TEST(Quantile, MatchesRTypeSevenInterpolation) {
    const std::vector sorted{1.0, 2.0, 4.0, 8.0};
    EXPECT_DOUBLE_EQ(compute_quantile(sorted, 0), 1);
    EXPECT_DOUBLE_EQ(compute_quantile(sorted, 0.5), 3);
    EXPECT_DOUBLE_EQ(compute_quantile(sorted, 0.9), 6.8);
    EXPECT_DOUBLE_EQ(compute_quantile(sorted, 1), 8);
}

}  // namespace
}  // namespace coxmed
