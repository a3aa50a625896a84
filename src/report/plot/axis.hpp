#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

namespace coxmed::report {

/// The range of the finite values added so far.
struct Extent {
    double low = std::numeric_limits<double>::infinity();
    double high = -std::numeric_limits<double>::infinity();

    void add_value(double value) {
        if (!std::isfinite(value)) return;
        low = std::min(low, value);
        high = std::max(high, value);
    }
    [[nodiscard]] bool empty() const { return low > high; }
    /// Extends each end by `margin_fraction` of the length. The result never has zero length.
    [[nodiscard]] Extent compute_padded(double margin_fraction = 0.05) const;
};

struct Tick {
    double value = 0;
    std::string label;
};

/// Maps data values to positions along one edge of a plot.
struct Axis {
    std::string title;
    double low = 0;  ///< The value at the left or bottom end. May exceed `high`.
    double high = 1;
    std::vector<Tick> ticks;
    double log_threshold = std::numeric_limits<double>::infinity();  ///< The scale is logarithmic above this value.
    bool is_categorical = false;  ///< If true, overlapping labels are rotated instead of omitted.

    /// 0 at `low` and 1 at `high`, clamped to [0, 1]. NaN propagates.
    [[nodiscard]] double compute_fraction(double value) const {
        if (value > log_threshold) value = log_threshold * (1 + std::log10(value / log_threshold));
        return std::clamp((value - low) / (high - low), 0.0, 1.0);
    }
};

/// The axis has about `target_tick_count` ticks at round values.
[[nodiscard]] Axis make_linear_axis(std::string title, Extent extent, int target_tick_count = 5);

/// Axis values are natural logarithms; tick labels show the exponentiated values.
[[nodiscard]] Axis make_logarithmic_axis(std::string title, Extent logarithms);

/// For -log10 p. Logarithmic above 10 if `max_value` exceeds 30, so that extreme p-values do not compress the others.
[[nodiscard]] Axis make_significance_axis(std::string title, double max_value);

/// labels[i] is at axis value i.
[[nodiscard]] Axis make_category_axis(std::string title, const std::vector<std::string>& labels);

/// Replaces a leading hyphen with U+2212 (minus sign), which has the width of a digit.
[[nodiscard]] std::string replace_minus_sign(std::string number);

}  // namespace coxmed::report
