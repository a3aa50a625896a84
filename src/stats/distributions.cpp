#include "coxmed/stats/distributions.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

namespace coxmed {
namespace {

using DoublePolicy = boost::math::policies::policy<boost::math::policies::promote_double<false>>;

/// StudentTail covers |t| below interval_count * interval_width.
constexpr double interval_width = 0.5;

}  // namespace

double compute_normal_p_value(double z) { return std::erfc(std::abs(z) / std::numbers::sqrt2); }

double compute_chi_squared_p_value(double statistic, double df) {
    if (std::isnan(statistic)) return statistic;
    if (statistic <= 0) return 1;
    if (df == 1 || std::isinf(statistic)) return compute_normal_p_value(std::sqrt(statistic));
    return boost::math::gamma_q(df / 2, statistic / 2, DoublePolicy{});
}

double compute_student_p_value(double t, double df) {
    const double square = t * t;
    if (std::isnan(square)) return square;
    // I_x(df / 2, 1 / 2) at x = df / (df + t^2), from whichever of x and 1 - x is the smaller.
    if (square > df) return boost::math::ibeta(df / 2, 0.5, df / (df + square), DoublePolicy{});
    return boost::math::ibetac(0.5, df / 2, square / (df + square), DoublePolicy{});
}

double compute_normal_quantile(double p) {
    return std::numbers::sqrt2 * boost::math::erfc_inv(std::max(p, std::numeric_limits<double>::min()), DoublePolicy{});
}

double compute_critical_r_squared(double p, double df) {
    return boost::math::ibetac_inv(0.5, df / 2, p, DoublePolicy{});
}

double compute_student_quantile(double p, double df) {
    if (std::isinf(df)) return compute_normal_quantile(p);
    const double r_squared = compute_critical_r_squared(p, df);
    return std::sqrt(df * r_squared / (1 - r_squared));
}

double compute_r_squared_p(double r_squared, double model_df, double residual_df) {
    return boost::math::ibetac(model_df / 2, residual_df / 2, std::clamp(r_squared, 0.0, 1.0), DoublePolicy{});
}

/// log p is smooth in |t|, so a short Chebyshev series on each interval approximates it.
StudentTail::StudentTail(double df) : df_(df) {
    for (std::size_t node = 0; node < node_count; ++node) {
        const double angle = std::numbers::pi * (static_cast<double>(node) + 0.5) / node_count;
        for (std::size_t interval = 0; interval < interval_count; ++interval) {
            const double t = interval_width * (static_cast<double>(interval) + (1 + std::cos(angle)) / 2);
            const double log_p = std::log(compute_student_p_value(t, df));
            for (std::size_t order = 0; order < node_count; ++order) {
                chebyshev_[interval][order] += 2.0 / node_count * log_p * std::cos(static_cast<double>(order) * angle);
            }
        }
    }
}

double StudentTail::operator()(double t) const {
    const double position = std::abs(t) / interval_width;
    if (!(position < interval_count)) return compute_student_p_value(t, df_);
    const auto interval = static_cast<std::size_t>(position);
    const double x = 2 * (position - static_cast<double>(interval)) - 1;
    double b1 = 0;  // Clenshaw's recurrence
    double b2 = 0;
    for (std::size_t order = node_count - 1; order > 0; --order) {
        b2 = std::exchange(b1, chebyshev_[interval][order] - b2 + 2 * x * b1);
    }
    return std::min(1.0, std::exp(chebyshev_[interval][0] / 2 - b2 + x * b1));
}

double compute_quantile(std::span<const double> sorted, double probability) {
    const double position = static_cast<double>(sorted.size() - 1) * probability;
    const auto lower_index = static_cast<std::size_t>(position);
    const double upper_value = sorted[std::min(lower_index + 1, sorted.size() - 1)];
    return sorted[lower_index] + (position - static_cast<double>(lower_index)) * (upper_value - sorted[lower_index]);
}

}  // namespace coxmed
