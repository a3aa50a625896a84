#include "coxmed/stats/estimate.hpp"

#include "coxmed/stats/distributions.hpp"

namespace coxmed {

Estimate make_normal_estimate(double value, double variance) {
    const double se = std::sqrt(variance);
    return {value, se, compute_normal_p_value(value / se)};
}

Interval compute_confidence_interval(const Estimate& estimate) {
    return {estimate.value - z_975 * estimate.se, estimate.value + z_975 * estimate.se};
}

Estimate multiply_estimates(const Estimate& a, const Estimate& b) {
    return make_normal_estimate(a.value * b.value, compute_sobel_variance(a, b));
}

}  // namespace coxmed
