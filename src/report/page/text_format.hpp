#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

// Formatting of numbers and lists for display. NaN is formatted as "NA".
namespace coxmed::report {

/// Rounds to `digits` significant digits: "0.0123", "1.20", "1234", "4.56e-7".
[[nodiscard]] std::string format_rounded(double value, int digits = 3);

/// Up to 7 significant digits without trailing zeros, for settings and tick labels: "0.05", "3", "1e-6".
[[nodiscard]] std::string format_shortest(double value);

/// "0.031", "2.4e-12", "< 1e-300"
[[nodiscard]] std::string format_p_value(double p);

/// "p = 0.031", "p < 1e-300"
[[nodiscard]] std::string format_p_clause(double p);

/// "12.5%" for 0.125
[[nodiscard]] std::string format_percent(double fraction);

/// "365,307"
[[nodiscard]] std::string format_integer(std::size_t count);

/// "1 probe", "365,307 probes"
[[nodiscard]] std::string format_count(std::size_t count, std::string_view noun);

/// "a", "a and b", "a, b and c", or "a, b and 7 more" if there are more than `max_count` items.
[[nodiscard]] std::string format_list(std::span<const std::string> items, std::size_t max_count = 50);

}  // namespace coxmed::report
