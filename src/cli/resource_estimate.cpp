#include "coxmed/cli/resource_estimate.hpp"

#include <algorithm>
#include <format>

#include "coxmed/stats/latent_factors.hpp"

// docs/cluster.md derives these figures.

namespace coxmed::cli {

ResourceEstimate estimate_pass_resources(std::size_t probe_count, std::size_t sample_count, double bytes_per_probe,
                                         double seconds_per_value) {
    const auto p = static_cast<double>(probe_count);
    const auto n = static_cast<double>(sample_count);
    return {.job = std::format("{} probes x {} samples", probe_count, sample_count),
            .root_bytes = bytes_per_probe * p,
            .thread_bytes = 3e6 + 500 * n,
            .serial_seconds = 0.05 + 1e-6 * p,
            .parallel_seconds = seconds_per_value * p * n};
}

ResourceEstimate estimate_scan_resources(std::size_t probe_count, std::size_t sample_count, std::size_t column_count,
                                         std::size_t screened_count, bool has_latent_factors) {
    const auto n = static_cast<double>(sample_count);
    const auto d = static_cast<double>(std::min(screened_count, probe_count));
    const auto q = static_cast<double>(column_count);
    const double cache_miss_factor = std::min(1 + n / 15'000, 4.0);
    const double correlation_seconds = has_latent_factors ? 1.7e-9 : 0;  // the method with factors makes a second pass
    ResourceEstimate estimate = estimate_pass_resources(probe_count, sample_count, 170,
                                                        (4.4e-9 + 2e-10 * q) * cache_miss_factor + correlation_seconds);
    estimate.rank_bytes = 3 * 8 * q * n;
    estimate.root_bytes += 12 * d * n;
    estimate.gathered_bytes = 4 * d * n;
    estimate.serial_seconds += 1e-7 * d * n;
    if (has_latent_factors) {  // the probe subsample is freed before the scan
        const double value_count = static_cast<double>(std::min(probe_count, max_factor_probe_count)) * n;
        estimate.root_bytes = std::max(estimate.root_bytes, 4 * value_count);
        estimate.gathered_bytes = std::max(estimate.gathered_bytes, 4 * value_count);
        estimate.serial_seconds += 1e-8 * value_count;
    }
    return estimate;
}

}  // namespace coxmed::cli
