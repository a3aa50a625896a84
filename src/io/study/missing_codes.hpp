#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace coxmed::pheno {

/// Whether a cell of the named column denotes only a missing value: "NA", "Not reported", "9 = Don't know" or,
/// under smoking, "Smoking status unknown". "Dead of unknown cause" is a valid level.
[[nodiscard]] bool is_missing_value(std::string_view cell, std::string_view column_name = {});

/// Whether the text has a phrase for unknown anywhere.
[[nodiscard]] bool contains_missing_phrase(std::string_view text);

/// Whether one of a column's `levels` may be a real level or mean unknown: "NK", "-", "Unknown if smoker", or 9 among
/// words.
[[nodiscard]] bool is_ambiguous_missing_level(std::string_view level, std::span<const std::string> levels);

/// Whether `value` is a common missing-value code.
[[nodiscard]] bool is_common_missing_code(double value);

/// The common missing-value codes (such as -9, -1 and 99) that are outliers among `values`, in ascending
/// order. NaN is ignored.
[[nodiscard]] std::vector<double> find_missing_codes(std::vector<double> values);

}  // namespace coxmed::pheno
