#include "io/study/rank.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

namespace coxmed::pheno {
namespace {

/// A column is redundant if its residual variance, given the others, is below this fraction of its variance.
constexpr double min_residual_variance_fraction = 1e-9;

/// A column scaled to [-1, 1], minus its group means.
class CentredColumn {
public:
    CentredColumn(std::span<const double> values, std::span<const std::uint32_t> groups, std::span<const double> sizes)
        : values_(values), groups_(groups), means_(sizes.size()) {
        const auto [min_value, max_value] = std::ranges::minmax(values);
        const double half_range = max_value / 2 - min_value / 2;
        is_constant_ =
            half_range <= 1e-14 * std::max(std::abs(min_value), std::abs(max_value)) || !std::isnormal(half_range);
        if (is_constant_) return;
        midpoint_ = min_value / 2 + max_value / 2;
        scale_ = 1 / half_range;
        for (std::size_t i = 0; i < values.size(); ++i) {
            if (groups[i] != no_group) means_[groups[i]] += get_scaled(i);
        }
        std::ranges::transform(means_, sizes, means_.begin(), std::divides{});
    }

    [[nodiscard]] bool is_constant() const { return is_constant_; }
    double operator[](std::size_t i) const { return groups_[i] == no_group ? 0 : get_scaled(i) - means_[groups_[i]]; }

private:
    [[nodiscard]] double get_scaled(std::size_t i) const { return (values_[i] - midpoint_) * scale_; }

    std::span<const double> values_;
    std::span<const std::uint32_t> groups_;
    std::vector<double> means_;
    double midpoint_ = 0;
    double scale_ = 0;
    bool is_constant_ = false;
};

/// The lower triangle of X'X, summed over blocks of samples that stay in the cache.
Matrix compute_cross_products(std::span<const CentredColumn> columns, std::size_t sample_count) {
    constexpr std::size_t block_size = 256;
    Matrix products(columns.size(), columns.size());
    Matrix block(columns.size(), block_size);
    for (std::size_t first = 0; first < sample_count; first += block_size) {
        for (std::size_t j = 0; j < columns.size(); ++j) {
            const std::span<double> row = block.row(j);
            for (std::size_t i = 0; i < block_size; ++i) row[i] = first + i < sample_count ? columns[j][first + i] : 0;
            for (std::size_t k = 0; k <= j; ++k) {
                products[j, k] += std::transform_reduce(row.begin(), row.end(), block.row(k).begin(), 0.0);
            }
        }
    }
    return products;
}

}  // namespace

std::vector<std::uint32_t> compute_risk_groups(const Outcome& outcome) {
    const auto get_stratum = [&](std::size_t i) { return outcome.stratum.empty() ? 0U : outcome.stratum[i]; };
    std::vector<std::pair<std::uint32_t, double>> events;
    for (std::size_t i = 0; i < outcome.size(); ++i) {
        if (outcome.event[i] != 0) events.emplace_back(get_stratum(i), outcome.time[i]);
    }
    std::ranges::sort(events);
    const auto count_events_until = [&](std::size_t i, double time) {
        return static_cast<std::uint32_t>(std::ranges::upper_bound(events, std::pair{get_stratum(i), time}) -
                                          events.begin());
    };

    // A sample is at risk at a run of consecutive events, which connects their risk sets.
    std::vector<std::uint32_t> groups(outcome.size(), no_group);
    std::vector<std::uint32_t> interval_ends(events.size());
    for (std::size_t i = 0; i < outcome.size(); ++i) {
        const std::uint32_t first = count_events_until(i, outcome.entry.empty() ? -HUGE_VAL : outcome.entry[i]);
        const std::uint32_t end = count_events_until(i, outcome.time[i]);
        if (first == end) continue;
        groups[i] = first;
        interval_ends[first] = std::max(interval_ends[first], end);
    }
    std::vector<std::uint32_t> group_of_event(events.size());
    for (std::uint32_t event = 0, count = 0, end = 0; event < events.size(); ++event) {
        if (event >= end) ++count;
        end = std::max(end, interval_ends[event]);
        group_of_event[event] = count - 1;
    }
    for (std::uint32_t& group : groups) {
        if (group != no_group) group = group_of_event[group];
    }
    return groups;
}

std::vector<Redundancy> find_redundant_columns(std::span<const std::span<const double>> columns,
                                               std::span<const std::uint32_t> groups) {
    std::vector<double> sizes;
    for (const std::size_t group : groups) {
        if (group == no_group) continue;
        sizes.resize(std::max(sizes.size(), group + 1));
        ++sizes[group];
    }
    std::vector<CentredColumn> centred;
    centred.reserve(columns.size());
    for (const std::span<const double> values : columns) centred.emplace_back(values, groups, sizes);

    // Cholesky's factorisation in place, in which a redundant column becomes zeros.
    Matrix factor = compute_cross_products(centred, groups.size());
    std::vector<Redundancy> redundancies(columns.size(), Redundancy::none);
    for (std::size_t j = 0; j < columns.size(); ++j) {
        const std::span<double> row = factor.row(j);
        const auto compute_residual = [&](std::size_t k) {
            return row[k] - std::inner_product(row.data(), row.data() + k, factor.row(k).data(), 0.0);
        };
        for (std::size_t k = 0; k < j; ++k)
            row[k] = redundancies[k] == Redundancy::none ? compute_residual(k) / factor[k, k] : 0;
        const double residual_sum_of_squares = compute_residual(j);
        if (centred[j].is_constant()) {
            redundancies[j] = Redundancy::constant;
        } else if (row[j] <= 1e-18 * static_cast<double>(groups.size())) {
            redundancies[j] = Redundancy::constant_in_groups;
        } else if (residual_sum_of_squares <= min_residual_variance_fraction * row[j]) {
            redundancies[j] = Redundancy::collinear;
        }
        row[j] = std::sqrt(std::max(residual_sum_of_squares, 0.0));
    }
    return redundancies;
}

}  // namespace coxmed::pheno
