#pragma once

#include <cmath>

#include "coxmed/core/matrix.hpp"

namespace coxmed {

/// An estimate with its standard error and two-sided p-value.
struct Estimate {
    double value = no_value;
    double se = no_value;
    double p = no_value;

    /// The estimate of `factor` times the quantity.
    [[nodiscard]] Estimate scale_by(double factor) const { return {value * factor, se * std::abs(factor), p}; }
};

/// The limits of a 95% interval.
struct Interval {
    double low = no_value;
    double high = no_value;
};

/// An estimate whose p-value is from the normal distribution.
[[nodiscard]] Estimate make_normal_estimate(double value, double variance);

/// The 95% Wald interval.
[[nodiscard]] Interval compute_confidence_interval(const Estimate& estimate);

/// The first-order variance of the product of two independent estimates.
[[nodiscard]] inline double compute_sobel_variance(const Estimate& a, const Estimate& b) {
    return std::pow(a.value * b.se, 2) + std::pow(b.value * a.se, 2);
}

/// The product of two independent estimates, with Sobel's standard error and p-value.
[[nodiscard]] Estimate multiply_estimates(const Estimate& a, const Estimate& b);

}  // namespace coxmed
