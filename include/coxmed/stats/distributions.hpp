#pragma once

#include <array>
#include <span>
#include <vector>

// P-values computed in the tail, so that they are accurate down to 1e-300. NaN propagates.
namespace coxmed {

/// The 0.975 quantile of the standard normal distribution.
inline constexpr double z_975 = 1.959963984540054;

/// P(|Z| > |z|)
[[nodiscard]] double compute_normal_p_value(double z);

/// P(X > statistic) for X chi-squared. A negative statistic counts as 0.
[[nodiscard]] double compute_chi_squared_p_value(double statistic, double df = 1);

/// P(|T| > |t|)
[[nodiscard]] double compute_student_p_value(double t, double df);

/// The z >= 0 with P(|Z| > z) = p.
[[nodiscard]] double compute_normal_quantile(double p);

/// The t >= 0 with P(|T| > t) = p. An infinite `df` gives compute_normal_quantile.
[[nodiscard]] double compute_student_quantile(double p, double df);

/// The p-value of the F test of a regression that explains the fraction `r_squared` of the variance.
[[nodiscard]] double compute_r_squared_p(double r_squared, double model_df, double residual_df);

/// The squared correlation whose t test has the p-value `p`.
[[nodiscard]] double compute_critical_r_squared(double p, double df);

/// A fast interpolant of compute_student_p_value for a fixed `df`, with relative error 1e-11.
class StudentTail {
public:
    explicit StudentTail(double df);
    [[nodiscard]] double operator()(double t) const;

private:
    static constexpr std::size_t interval_count = 12;
    static constexpr std::size_t node_count = 12;
    double df_;
    std::array<std::array<double, node_count>, interval_count> chebyshev_{};
};

/// R's type 7 quantile of sorted values.
[[nodiscard]] double compute_quantile(std::span<const double> sorted, double probability);

}  // namespace coxmed
