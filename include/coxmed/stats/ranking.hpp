#pragma once

#include <cstddef>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace coxmed {

/// The indices of the `count` smallest values, by ascending value. The order is stable, and NaN is excluded.
[[nodiscard]] std::vector<std::size_t> argsort(std::span<const double> values,
                                               std::size_t count = std::numeric_limits<std::size_t>::max());

/// The values that are not NaN, ascending.
[[nodiscard]] std::vector<double> sort_values(std::vector<double> values);

/// The two middle values of those that are not NaN, in linear time: equal if their count is odd, NaN if it is 0.
[[nodiscard]] std::pair<double, double> find_middle_values(std::vector<double> values);
[[nodiscard]] double compute_median(std::vector<double> values);

}  // namespace coxmed
