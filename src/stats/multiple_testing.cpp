#include "coxmed/stats/multiple_testing.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <ranges>
#include <utility>

#include "coxmed/core/matrix.hpp"
#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/ranking.hpp"

namespace coxmed {
namespace {

/// P(D > statistic) for the one-sided Kolmogorov-Smirnov statistic of m uniform values. For m < 100 it is exact:
/// D sum_{j <= m (1 - D)} C(m, j) (1 - D - j/m)^(m - j) (D + j/m)^(j - 1).
double compute_smirnov_p_value(double statistic, std::size_t value_count) {
    const auto m = static_cast<double>(value_count);
    if (statistic <= 0) return 1;
    if (value_count >= 100) return std::exp(-2 * m * statistic * statistic);
    double sum = 0;
    double binomial_coefficient = 1;
    for (std::size_t term = 0; static_cast<double>(term) <= m * (1 - statistic); ++term) {
        const auto j = static_cast<double>(term);
        sum += binomial_coefficient * std::pow(std::max(0.0, 1 - statistic - j / m), m - j) *
               std::pow(statistic + j / m, j - 1);
        binomial_coefficient *= (m - j) / (j + 1);
    }
    return statistic * sum;
}

/// Twice the fraction of p-values above 1/2, or 1 unless they are significantly smaller than uniform ones.
double estimate_path_null_proportion(std::span<const PathPValues> pairs, double PathPValues::* path,
                                     std::size_t tested_count) {
    // The statistic max_i (i/m - p_(i)) needs no sort: within a bin of width 1/m, the largest value attains the
    // maximum.
    struct Bin {
        std::uint32_t count;
        float max_p;
    };
    const auto m = static_cast<double>(tested_count);
    std::vector<Bin> bins(tested_count + 1);
    double upper_half_count = 0;
    for (const PathPValues& pair : pairs) {
        if (!pair.is_tested()) continue;
        Bin& bin = bins[static_cast<std::size_t>(pair.*path * m)];
        bin = {bin.count + 1, std::max(bin.max_p, static_cast<float>(pair.*path))};
        upper_half_count += static_cast<double>(pair.*path >= 0.5);
    }
    double rank = 0;
    double running_max = 0;  // an empty bin inherits the preceding maximum
    double statistic = 0;
    for (const auto [count, max_p] : bins) {
        rank += count;
        running_max = std::max<double>(running_max, max_p);
        statistic = std::max(statistic, rank / m - running_max);
    }
    return compute_smirnov_p_value(statistic, tested_count) > 0.05 ? 1 : std::min(1.0, 2 * upper_half_count / m);
}

/// The step-up procedure. `compute_expected(s)` is the expected number of false positives at s.
template <class ComputeExpected>
std::vector<double> compute_q_values(std::span<const double> max_p, ComputeExpected compute_expected) {
    const std::vector order = argsort(max_p);
    std::vector<double> q(max_p.size(), no_value);
    double min_q = 1;
    for (std::size_t rank = order.size(); rank-- > 0;) {
        min_q = std::min(min_q, compute_expected(max_p[order[rank]]) / static_cast<double>(rank + 1));
        q[order[rank]] = min_q;
    }
    return q;
}

}  // namespace

double compute_conservative_p_value(double wald, double likelihood_ratio, double df, std::size_t other_column_count,
                                    std::size_t event_count) {
    const double bias = 1 + static_cast<double>(other_column_count) / static_cast<double>(event_count);
    return compute_chi_squared_p_value(std::min(wald, likelihood_ratio) / bias, df);
}

std::vector<double> compute_holm_p_values(std::span<const double> p) {
    const std::vector order = argsort(p);
    std::vector<double> adjusted(p.size(), no_value);
    double max_adjusted = 0;
    for (std::size_t rank = 0; rank < order.size(); ++rank) {
        max_adjusted = std::max(max_adjusted, static_cast<double>(order.size() - rank) * p[order[rank]]);
        adjusted[order[rank]] = std::min(1.0, max_adjusted);
    }
    return adjusted;
}

std::size_t count_discoveries(std::span<const double> p, double level) {
    const auto test_count = static_cast<double>(std::ranges::count_if(p, [](double value) { return value >= 0; }));
    const std::vector candidates =
        sort_values({std::from_range, p | std::views::filter([&](double value) { return value <= level; })});
    std::size_t count = candidates.size();
    while (count > 0 && candidates[count - 1] * test_count > level * static_cast<double>(count)) --count;
    return count;
}

double compute_inflation_factor(std::vector<double> p) {
    const auto [lower, upper] = find_middle_values(std::move(p));
    if (std::isnan(lower)) return lower;
    return std::midpoint(std::pow(compute_normal_quantile(lower), 2), std::pow(compute_normal_quantile(upper), 2)) /
           std::pow(compute_normal_quantile(0.5), 2);
}

FilterCount::FilterCount(std::span<const PathPValues> pairs)
    : min_p_(sort_values({std::from_range, pairs | std::views::transform([](const PathPValues& pair) {
                                               return pair.is_tested() ? pair.get_min_p() : no_value;
                                           })})) {}

double FilterCount::operator()(double threshold) const {
    return std::max(1.0, static_cast<double>(std::ranges::upper_bound(min_p_, threshold) - min_p_.begin()));
}

double FilterCount::adjust_p_value(double p) const { return std::isnan(p) ? p : std::min(1.0, p * (*this)(p)); }

NullProportions estimate_null_proportions(std::span<const PathPValues> pairs) {
    const std::size_t tested_count = std::ranges::count_if(pairs, &PathPValues::is_tested);
    if (tested_count == 0) return {};
    const auto m = static_cast<double>(tested_count);
    const auto upper_half_count =
        std::ranges::count_if(pairs, [](PathPValues pair) { return pair.alpha >= 0.5 && pair.beta >= 0.5; });
    const double both_null = std::min(1.0, 4 * static_cast<double>(upper_half_count) / m);
    const double alpha = estimate_path_null_proportion(pairs, &PathPValues::alpha, tested_count);
    const double beta = estimate_path_null_proportion(pairs, &PathPValues::beta, tested_count);
    if (both_null == 1 || (alpha == 1 && beta == 1)) return {.pair_count = m};
    // Among a few selected candidates every count may be 0, which would make every q-value 0.
    const double one_null = std::max(1 / m, std::max(0.0, alpha - both_null) + std::max(0.0, beta - both_null));
    if (both_null + one_null > 1)
        return {
            .both_null = std::max(0.0, alpha + beta - 1), .one_null = std::min(1.0, 2 - alpha - beta), .pair_count = m};
    return {.both_null = both_null, .one_null = one_null, .pair_count = m};
}

NullProportions estimate_conservative_null_proportions(std::span<const PathPValues> pairs) {
    constexpr double threshold = 0.01;
    NullProportions proportions = estimate_null_proportions(pairs);
    if (proportions.pair_count == 0) return proportions;
    const auto significant_count = std::ranges::count_if(
        pairs, [](const PathPValues& pair) { return pair.is_tested() && pair.get_min_p() <= threshold; });
    proportions.one_null =
        std::max(proportions.one_null,
                 std::max(1.0, static_cast<double>(significant_count)) / proportions.pair_count - 2 * threshold);
    proportions.both_null = std::min(proportions.both_null, 1 - proportions.one_null);
    return proportions;
}

std::vector<double> compute_adafilter_q_values(std::span<const double> max_p, const FilterCount& count) {
    return compute_q_values(max_p, [&](double s) { return s * count(s); });
}

std::vector<double> compute_hdmt_q_values(std::span<const double> max_p, const NullProportions& proportions) {
    return compute_q_values(max_p, [&](double s) {
        return proportions.pair_count * s * (proportions.one_null + proportions.both_null * s);
    });
}

}  // namespace coxmed
