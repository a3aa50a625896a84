#pragma once

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <string>
#include <string_view>

namespace coxmed {

/// Quotes `text` for a message, truncated to 80 bytes and with control characters replaced by spaces.
[[nodiscard]] inline std::string quote_text(std::string_view text) {
    std::size_t length = std::min<std::size_t>(text.size(), 80);
    while (length > 0 && length < text.size() && (static_cast<unsigned char>(text[length]) & 0xC0U) == 0x80U) --length;
    std::string truncated{text.substr(0, length)};
    std::ranges::replace_if(truncated, [](unsigned char c) { return c < ' '; }, ' ');
    return "'" + truncated + (length < text.size() ? "...'" : "'");
}

/// "a, b, c and 4 more".
template <std::ranges::sized_range Texts>
[[nodiscard]] std::string format_truncated_list(Texts&& texts, std::size_t max_count = 5) {
    std::string list;
    std::size_t listed_count = 0;
    for (const auto& text : texts) {
        if (listed_count == max_count)
            return list + " and " + std::to_string(std::ranges::size(texts) - max_count) + " more";
        if (listed_count++ > 0) list += ", ";
        list += text;
    }
    return list;
}

/// "'a', 'b', 'c' and 4 more".
template <std::ranges::sized_range Texts>
[[nodiscard]] std::string format_quoted_list(const Texts& texts, std::size_t max_count = 5) {
    return format_truncated_list(texts | std::views::transform(quote_text), max_count);
}

}  // namespace coxmed
