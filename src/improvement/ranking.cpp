#include "coxmed/improvement/ranking.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "coxmed/stats/ranking.hpp"

namespace coxmed {
namespace {

/// Differences beyond 10 decimals are rounding error, and must not affect the ranking.
double quantise_value(double value) { return std::rint(value * 1e10); }

std::vector<double> make_sort_keys(std::span<const MarkerStatistics> markers, Criterion criterion) {
    const auto key = [&](const MarkerStatistics& marker) { return -quantise_value(marker[criterion]); };
    return {std::from_range, markers | std::views::transform(key)};
}

}  // namespace

std::size_t compute_screened_count(std::size_t sample_count) {
    const auto n = static_cast<double>(sample_count);
    return sample_count < 2 ? sample_count : static_cast<std::size_t>(n / std::log(n));
}

std::vector<std::size_t> rank_markers(std::span<const MarkerStatistics> markers, Criterion criterion,
                                      std::size_t max_count) {
    return argsort(make_sort_keys(markers, criterion), max_count);
}

std::size_t compute_minimum_model_size(std::span<const MarkerStatistics> markers, Criterion criterion,
                                       std::size_t active_count) {
    const std::vector keys = make_sort_keys(markers, criterion);
    const std::span active_keys = std::span{keys}.first(active_count);
    if (std::ranges::any_of(active_keys, [](double key) { return std::isnan(key); })) return markers.size();
    const double max_active_key = std::ranges::max(active_keys);
    return active_count + std::ranges::count_if(keys | std::views::drop(active_count),
                                                [&](double key) { return key < max_active_key; });
}

ByCriterion<ByCriterion<double>> correlate_criteria(std::span<const MarkerStatistics> markers) {
    auto fitted = markers | std::views::filter([](const auto& marker) { return marker.status == ProbeStatus::ok; });
    const auto fitted_count = static_cast<double>(std::ranges::distance(fitted));
    ByCriterion<double> mean{};
    ByCriterion<bool> is_varying{};
    for (const MarkerStatistics& marker : fitted) {
        for (std::size_t a = 0; a < criterion_count; ++a) {
            mean[a] += marker.criteria[a] / fitted_count;
            is_varying[a] = is_varying[a] || quantise_value(marker.criteria[a] - fitted.front().criteria[a]) != 0;
        }
    }
    ByCriterion<ByCriterion<double>> products{};
    for (const MarkerStatistics& marker : fitted) {
        for (std::size_t a = 0; a < criterion_count; ++a) {
            for (std::size_t b = 0; b < criterion_count; ++b) {
                products[a][b] += (marker.criteria[a] - mean[a]) * (marker.criteria[b] - mean[b]);
            }
        }
    }
    ByCriterion<ByCriterion<double>> correlation{};
    for (std::size_t a = 0; a < criterion_count; ++a) {
        for (std::size_t b = 0; b < criterion_count; ++b) {
            const double r = products[a][b] / std::sqrt(products[a][a] * products[b][b]);
            correlation[a][b] = is_varying[a] && is_varying[b] ? std::clamp(r, -1.0, 1.0) : no_value;
        }
    }
    return correlation;
}

}  // namespace coxmed
