#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace coxmed::cli {

enum class ValueType : std::uint8_t { text, path, number, flag };

/// Parses and formats an option's value.
template <class T>
struct ValueCodec {
    /// Throws InputError with the rest of a sentence, such as "must be a number above 0."; the caller prepends
    /// the option name and the value.
    std::function<T(std::string_view)> parse;
    std::function<std::string(const T&)> format;
    ValueType type = ValueType::text;
    std::vector<std::string> choices;  ///< Offered by shell completion.
};

/// The finite numbers that an option accepts: `{.min = 1}`, `{.above = 0, .below = 1}`.
struct NumericRange {
    double min = -std::numeric_limits<double>::infinity();
    double above = -std::numeric_limits<double>::infinity();
    double max = std::numeric_limits<double>::infinity();
    double below = std::numeric_limits<double>::infinity();
};

// The primitives of the codecs below, for command-specific codecs such as "auto|K".
[[nodiscard]] double parse_real(std::string_view text, NumericRange range = {});
[[nodiscard]] std::uint64_t parse_count(std::string_view text, NumericRange range = {});
[[nodiscard]] std::size_t parse_choice(std::string_view text, std::span<const std::string> names);
[[nodiscard]] bool parse_flag(std::string_view text);
[[nodiscard]] std::string format_real(double value);

[[nodiscard]] ValueCodec<std::string> make_text_codec();
[[nodiscard]] ValueCodec<std::filesystem::path> make_path_codec();
[[nodiscard]] ValueCodec<bool> make_flag_codec();  ///< True if it is given with no value.
[[nodiscard]] ValueCodec<double> make_real_codec(NumericRange range = {});

/// A non-negative integer.
template <std::integral T = std::size_t>
[[nodiscard]] ValueCodec<T> make_count_codec(NumericRange range = {}) {
    if constexpr (!std::same_as<T, std::uint64_t>) {
        range.max = std::min(range.max, static_cast<double>(std::numeric_limits<T>::max()));
    }
    return {.parse = [range](std::string_view text) { return static_cast<T>(parse_count(text, range)); },
            .format = [](const T& value) { return std::to_string(value); },
            .type = ValueType::number};
}

/// One of a few named values: `make_choice_codec<Ties>({{"efron", Ties::efron}, {"breslow", Ties::breslow}})`.
template <class T>
[[nodiscard]] ValueCodec<T> make_choice_codec(const std::vector<std::pair<std::string, T>>& choices) {
    std::vector<std::string> names;
    names.reserve(choices.size());
    for (const auto& choice : choices) names.push_back(choice.first);
    return {.parse = [choices, names](std::string_view text) { return choices[parse_choice(text, names)].second; },
            .format =
                [choices](const T& value) {
                    for (const auto& [name, choice_value] : choices) {
                        if (choice_value == value) return name;
                    }
                    return std::string{};
                },
            .choices = names};
}

}  // namespace coxmed::cli
