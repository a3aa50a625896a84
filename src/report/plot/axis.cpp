#include "report/plot/axis.hpp"

#include <format>
#include <numbers>
#include <utility>

#include "report/page/text_format.hpp"

namespace coxmed::report {
namespace {

/// About `target_count` values in `extent`, at a step of 1, 2 or 5 times a power of ten.
std::vector<double> compute_tick_values(Extent extent, int target_count, double min_step = 0) {
    const double raw_step = (extent.high - extent.low) / target_count;
    const double power = std::pow(10.0, std::floor(std::log10(raw_step)));
    const double ratio = raw_step / power;
    const double step = std::max(min_step, power * (ratio < 1.5 ? 1 : ratio < 3.2 ? 2 : ratio < 7.1 ? 5 : 10));
    const double first = std::ceil(extent.low / step - 1e-9);
    std::vector<double> values;
    for (int i = 0; i <= 2 * target_count && (first + i) * step <= extent.high + 1e-9 * step; ++i) {
        values.push_back((first + i) * step);
    }
    return values;
}

Tick make_tick(double value) { return {value, replace_minus_sign(format_shortest(value))}; }

}  // namespace

Extent Extent::compute_padded(double margin_fraction) const {
    if (empty()) return {0, 1};
    const double magnitude = std::max(std::abs(low), std::abs(high));
    const double margin = high - low > 1e-4 * magnitude ? margin_fraction * (high - low)
                          : magnitude > 0               ? 0.1 * magnitude
                                                        : 1;
    return {low - margin, high + margin};
}

Axis make_linear_axis(std::string title, Extent extent, int target_tick_count) {
    extent = extent.compute_padded(0);
    Axis axis{std::move(title), extent.low, extent.high};
    const std::vector<double> values = compute_tick_values(extent, target_tick_count);
    const double step = values.size() > 1 ? values[1] - values[0] : 1;
    const int decimals = static_cast<int>(std::ceil(-std::log10(step) - 1e-6));
    for (const double value : values) {
        const bool has_fixed_decimals = decimals > 0 && decimals < 5;  // "0.8" and "1.0", not "1"
        axis.ticks.push_back(has_fixed_decimals
                                 ? Tick{value, replace_minus_sign(std::format("{:.{}f}", value + 0.0, decimals))}
                                 : make_tick(value));
    }
    return axis;
}

Axis make_logarithmic_axis(std::string title, Extent logarithms) {
    const Extent extent = logarithms.compute_padded(0);
    Axis axis{std::move(title), extent.low, extent.high};
    const auto add_tick_if_in_range = [&](double value) {
        const double log_value = std::log(value);
        if (log_value >= extent.low && log_value <= extent.high)
            axis.ticks.push_back({log_value, format_shortest(value)});
    };
    const Extent decades{extent.low / std::numbers::ln10, extent.high / std::numbers::ln10};
    const double span = decades.high - decades.low;
    if (span > 2.7 || std::abs(decades.high) > 300) {
        for (const double power : compute_tick_values(decades, 5, 1)) {
            const std::string label =
                std::abs(power) < 5 ? format_shortest(std::pow(10.0, power)) : "1e" + format_shortest(power);
            axis.ticks.push_back({power * std::numbers::ln10, label});
        }
    } else if (span > 1) {
        for (int i = 0; i < 4; ++i) {
            for (const double digit : {1, 2, 5})
                add_tick_if_in_range(digit * std::pow(10.0, std::floor(decades.low) + i));
        }
    } else {
        for (const double value : compute_tick_values({std::exp(extent.low), std::exp(extent.high)}, 5))
            add_tick_if_in_range(value);
    }
    return axis;
}

Axis make_significance_axis(std::string title, double max_value) {
    constexpr double log_threshold = 10;
    if (max_value <= 3 * log_threshold) return make_linear_axis(std::move(title), {0, std::max(1.08 * max_value, 1.0)});
    Axis axis{.title = std::move(title) + " (log scale above 10)",
              .high = 1.05 * log_threshold * std::log10(max_value),
              .log_threshold = log_threshold};
    for (const double value : {0, 2, 4, 6, 8, 10, 20, 50, 100, 300}) {
        if (axis.compute_fraction(value) < 1) axis.ticks.push_back(make_tick(value));
    }
    return axis;
}

Axis make_category_axis(std::string title, const std::vector<std::string>& labels) {
    Axis axis{std::move(title), -0.5, static_cast<double>(labels.size()) - 0.5};
    axis.is_categorical = true;
    for (const std::string& label : labels) axis.ticks.push_back({static_cast<double>(axis.ticks.size()), label});
    return axis;
}

std::string replace_minus_sign(std::string number) {
    if (number.starts_with('-')) number.replace(0, 1, "−");
    return number;
}

}  // namespace coxmed::report
