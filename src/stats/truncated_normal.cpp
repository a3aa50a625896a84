#include "coxmed/stats/truncated_normal.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace coxmed {

std::vector<double> compute_truncated_mean_quantiles(double z, double threshold, std::size_t count) {
    const auto compute_tail = [](double x) { return std::erfc(x / std::numbers::sqrt2); };
    std::vector<double> quantiles(count);
    double low = -8;  // each quantile is the lower bound of the next
    for (std::size_t i = 0; i < count; ++i) {
        const double probability = (static_cast<double>(i) + 0.5) / static_cast<double>(count);
        double high = z + 8;
        for (int bisection = 0; bisection < 32; ++bisection) {
            const double mean = std::midpoint(low, high);
            const double selection_probability = compute_tail(threshold - mean) + compute_tail(threshold + mean);
            (compute_tail(z - mean) > probability * selection_probability ? high : low) = mean;
        }
        quantiles[i] = std::midpoint(low, high);
    }
    return quantiles;
}

}  // namespace coxmed
