#include "report/page/text_format.hpp"

#include <algorithm>
#include <cmath>
#include <format>

namespace coxmed::report {
namespace {

constexpr double min_displayed_p = 1e-300;

/// "1e-07" becomes "1e-7", and "1e+07" becomes "1e7".
std::string normalize_exponent(const std::string& number) {
    const std::size_t exponent_index = number.find('e');
    if (exponent_index == std::string::npos) return number;
    return std::format("{}e{}", number.substr(0, exponent_index), std::stoi(number.substr(exponent_index + 1)));
}

}  // namespace

std::string format_rounded(double value, int digits) {
    if (std::isnan(value)) return "NA";
    if (std::isinf(value)) return value > 0 ? "∞" : "-∞";
    if (value == 0) return "0";
    const std::string scientific = std::format("{:.{}e}", value, digits - 1);
    const int exponent = std::stoi(scientific.substr(scientific.find('e') + 1));
    if (exponent < -3 || exponent > 4) return normalize_exponent(scientific);
    return std::format("{:.{}f}", value, std::max(0, digits - 1 - exponent));
}

std::string format_shortest(double value) {
    return std::isfinite(value) ? normalize_exponent(std::format("{:.7g}", value + 0.0)) : format_rounded(value);
}

std::string format_p_value(double p) { return p < min_displayed_p ? "< 1e-300" : format_rounded(p, 2); }

std::string format_p_clause(double p) { return (p < min_displayed_p ? "p " : "p = ") + format_p_value(p); }

std::string format_percent(double fraction) {
    return std::isnan(fraction) ? "NA" : std::format("{:.1f}%", 100 * fraction);
}

std::string format_integer(std::size_t count) {
    return count < 1000 ? std::to_string(count) : std::format("{},{:03}", format_integer(count / 1000), count % 1000);
}

std::string format_count(std::size_t count, std::string_view noun) {
    return std::format("{} {}{}", format_integer(count), noun, count == 1 ? "" : "s");
}

std::string format_list(std::span<const std::string> items, std::size_t max_count) {
    const std::size_t listed_count = std::min(items.size(), max_count);
    std::string text;
    for (std::size_t i = 0; i < listed_count; ++i) {
        if (i > 0) text += i + 1 == items.size() ? " and " : ", ";
        text += items[i];
    }
    if (listed_count < items.size()) text += std::format(" and {} more", format_integer(items.size() - listed_count));
    return text;
}

}  // namespace coxmed::report
