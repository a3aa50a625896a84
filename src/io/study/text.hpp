#pragma once

#include <algorithm>
#include <cstddef>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "io/quoting.hpp"

namespace coxmed::pheno {

[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
[[nodiscard]] constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
[[nodiscard]] constexpr bool is_all_digits(std::string_view text) {
    return !text.empty() && std::ranges::all_of(text, is_digit);
}

/// In lower case and in Unicode's form NFKC, which unifies visually equivalent characters.
[[nodiscard]] std::string fold_case(std::string_view text);

/// A canonical key that ignores letter case, a trailing full stop and repeated spaces, and equates 1, 1.0 and 1,0.
[[nodiscard]] std::string make_level_key(std::string_view text);

/// The letters and non-ASCII bytes alone, in lower case: "Sentrix_ID" gives "sentrixid".
[[nodiscard]] std::string extract_letters(std::string_view text);

/// The parts between commas, trimmed. Empty parts are omitted.
[[nodiscard]] std::vector<std::string> split_list(std::string_view text);

}  // namespace coxmed::pheno
