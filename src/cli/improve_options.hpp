#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "coxmed/cli/value_codec.hpp"

namespace coxmed::cli {

/// One value of an enumeration, whose names are given in its order.
template <class Enum, std::size_t Count>
[[nodiscard]] ValueCodec<Enum> make_enum_codec(const std::array<std::string_view, Count>& names) {
    std::vector<std::pair<std::string, Enum>> choices;
    choices.reserve(Count);
    for (const std::string_view name : names) choices.emplace_back(name, static_cast<Enum>(choices.size()));
    return make_choice_codec(choices);
}

/// Estimated core seconds per sample to fit and evaluate one marker with `covariate_count` covariate columns.
[[nodiscard]] constexpr double estimate_marker_seconds_per_sample(std::size_t covariate_count) {
    const auto column_count = static_cast<double>(covariate_count + 9);
    return 3e-8 + 4e-10 * column_count * column_count;
}

}  // namespace coxmed::cli
