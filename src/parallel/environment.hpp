#pragma once

#include <charconv>
#include <cstdlib>
#include <optional>
#include <string_view>

namespace coxmed {

/// Parses the unsigned integer at the start of `text`.
inline std::optional<std::size_t> parse_leading_count(std::string_view text) {
    std::size_t count = 0;
    if (std::from_chars(text.data(), text.data() + text.size(), count).ec != std::errc{}) return std::nullopt;
    return count;
}

inline std::optional<std::size_t> read_environment_count(const char* name) {
    const char* text = std::getenv(name);
    return text == nullptr ? std::nullopt : parse_leading_count(text);
}

}  // namespace coxmed
