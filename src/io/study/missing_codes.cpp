#include "io/study/missing_codes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <ranges>
#include <span>

#include "coxmed/io/delimited.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

/// Words in lower case, without separators.
constexpr std::string_view unknown_phrase_list =
    "unknown unk missing unavailable unspecified undetermined unreported refused dontknow donotknow nodata noanswer "
    "noinformation notknown notreported notavailable notapplicable notrecorded notdocumented notspecified notstated "
    "notprovided notcollected notevaluated notassessed notdetermined notmeasured nottested notdone notasked "
    "notanswered notallowedtocollect prefernottoanswer prefernottosay refusedtoanswer declinedtoanswer "
    "prefernottodisclose declined unsure notsure notgiven nonegiven notavail notevaluable notascertained";
const std::vector<std::string> unknown_phrases = split_words(unknown_phrase_list);

/// Without typographic apostrophes, which split_words treats as letters.
std::string join_words(std::span<const std::string> words) {
    constexpr std::string_view apostrophe = "\u2019";
    std::string text{std::from_range, words | std::views::join};
    if (const std::size_t start = text.find(apostrophe); start != std::string::npos)
        text.erase(start, apostrophe.size());
    return text;
}

/// 9, 99, 999.9 and so on.
bool is_all_nines(double value) {
    return value >= 9 && std::format("{}", value).find_first_not_of("9.") == std::string::npos;
}

struct ValueCount {
    double value;
    std::size_t count;
};

/// Counts the trailing `values` that are codes and outliers. `values` is sorted in either direction.
std::size_t count_trailing_codes(std::span<const ValueCount> values, std::size_t total_count) {
    std::size_t first_code = values.size();
    while (first_code > 2 && is_common_missing_code(values[first_code - 1].value)) --first_code;
    // 77 or 88 alone may be the maximum age, so it needs a larger gap than codes that end in nines.
    const bool is_likely_code = values.back().value < 0 || is_all_nines(values.back().value);
    double max_gap = 0;
    double inner_count = 0;
    for (std::size_t i = 1; i < values.size(); ++i) {
        const auto [value, count] = values[i];
        const double previous = values[i - 1].value;
        const double gap = std::abs(value - previous);
        const double range = std::abs(previous - values.front().value);
        // In a small sample gaps are common: n uniform values miss one with probability (range / (range + gap))^n.
        inner_count += static_cast<double>(values[i - 1].count);
        const bool is_outlier = gap > 2 * max_gap && std::pow(range / (range + gap), inner_count) < 0.001 &&
                                (is_likely_code ? count >= 3 || 2 * gap > range : gap > range);
        // A scale that crosses 0 also has -2, or has -1 about as often as its other values.
        const bool is_scale_continuation =
            value == -1 && previous < 1 &&
            (4 * count >= total_count || (i + 1 < values.size() && values[i + 1].value == -2));
        const bool has_sign_change = value < 0 && previous >= 0 && !is_scale_continuation;
        if (i >= first_code && (is_outlier || has_sign_change)) return values.size() - i;
        max_gap = std::max(max_gap, gap);
    }
    return 0;
}

}  // namespace

/// SPSS and surveys use nines, 7 and 8, 97 and 98, 77 and 88, 555 and 996, and negative numbers such as -3 and -66;
/// UK Biobank -121 and -818.
bool is_common_missing_code(double value) {
    if (value >= -10 && value < 0) return value == std::trunc(value);
    const std::string digits = std::format("{}", std::abs(value));
    const bool is_repeated = digits.find_first_not_of(digits.front()) == std::string::npos;
    const bool has_leading_nines = digits.find_first_not_of('9') == digits.size() - 1;
    const char min_last_digit = value < 0 ? '0' : digits.size() > 2 ? '5' : '7';
    return is_all_nines(std::abs(value)) || (digits.back() >= min_last_digit && (is_repeated || has_leading_nines)) ||
           value == -121 || value == -818;
}

bool is_missing_value(std::string_view cell, std::string_view column_name) {
    if (!cell.empty() && is_digit(cell.back())) return false;
    constexpr auto symbols = std::to_array<std::string_view>({"--", "'--", "?", "NaT", "n.a.", "N.A."});
    const bool is_stata_code = cell.size() == 2 && cell[0] == '.' && is_letter(cell[1]);
    if (is_missing_token(cell) || is_stata_code || std::ranges::contains(symbols, cell)) return true;
    std::vector words = split_words(cell);
    std::erase_if(words, is_all_digits);
    if (std::ranges::contains(unknown_phrases, join_words(words))) return true;
    if (words.size() < 2 || !contains_missing_phrase(cell)) return false;
    std::vector ignored_words = split_words(column_name);
    ignored_words.insert(ignored_words.end(), {"status", "history", "value", "data", "patient", "or"});
    std::erase_if(words, [&](const std::string& word) { return std::ranges::contains(ignored_words, word); });
    // One phrase, or two as in "Unknown/not reported".
    const std::string text = join_words(words);
    return std::ranges::any_of(unknown_phrases, [&](std::string_view phrase) {
        return text == phrase ||
               (text.starts_with(phrase) && std::ranges::contains(unknown_phrases, text.substr(phrase.size())));
    });
}

bool contains_missing_phrase(std::string_view text) {
    const std::string letters = join_words(split_words(text));
    return std::ranges::any_of(unknown_phrases,
                               [&](std::string_view phrase) { return phrase != "unk" && letters.contains(phrase); });
}

bool is_ambiguous_missing_level(std::string_view level, std::span<const std::string> levels) {
    // Two levels are a contrast, and many levels are labels such as the codes of sites.
    if (levels.size() < 3 || levels.size() > 7) return false;
    if (const std::optional<double> number = parse_number(level)) {
        const auto is_word = [](std::string_view name) { return std::ranges::none_of(name, is_digit); };
        const auto is_word_or_code = [&](const std::string& name) {
            return is_word(name) || is_common_missing_code(parse_number(name).value_or(0));
        };
        return is_common_missing_code(*number) && !level.starts_with('0') &&
               std::ranges::count_if(levels, is_word) >= 2 && std::ranges::all_of(levels, is_word_or_code);
    }
    const std::vector words = split_words(level);
    if (words.empty()) return !level.contains('+') && !std::ranges::contains(levels, "+");
    static const std::vector ambiguous_words = split_words("u nk dk nd indeterminate uncertain unclear pending blank");
    return words.front() == "unknown" || (words.size() == 2 && words.back() == "unknown") ||
           std::ranges::contains(ambiguous_words, join_words(words));
}

std::vector<double> find_missing_codes(std::vector<double> values) {
    std::erase_if(values, [](double value) { return std::isnan(value); });
    std::ranges::sort(values);
    std::vector<ValueCount> distinct;
    for (const auto run : values | std::views::chunk_by(std::equal_to{})) distinct.push_back({run.front(), run.size()});
    // Codes at one end widen the range against which the other end is tested, so the first end is tested again.
    std::vector<double> codes;
    for (int pass = 0; pass < 3 && !distinct.empty(); ++pass) {
        for (std::size_t count = count_trailing_codes(distinct, values.size()); count > 0; --count) {
            codes.push_back(distinct.back().value);
            distinct.pop_back();
        }
        std::ranges::reverse(distinct);
    }
    std::ranges::sort(codes);
    return codes;
}

}  // namespace coxmed::pheno
