#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace coxmed {

/// The element of `names` nearest to `input` by case-insensitive edit distance, if any is within the threshold.
[[nodiscard]] std::optional<std::string> find_nearest_name(std::string_view input, std::span<const std::string> names);

/// The message suffix " Did you mean 'age'?", or an empty string if no name is within the threshold.
[[nodiscard]] std::string format_name_suggestion(std::string_view input, std::span<const std::string> names);

}  // namespace coxmed
