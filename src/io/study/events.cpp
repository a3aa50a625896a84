#include "io/study/events.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "coxmed/io/delimited.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

/// true for an event and false for censoring, if `level` is unambiguous under any column name.
std::optional<bool> parse_event_word(std::string_view level) {
    constexpr auto event_words =
        std::to_array<std::string_view>({"dead", "deceased", "died", "death", "event", "uncensored", "notcensored"});
    constexpr auto censored_words =
        std::to_array<std::string_view>({"alive", "living", "censored", "censor", "noevent", "eventfree"});
    const std::string word = extract_letters(level);
    if (std::ranges::contains(event_words, word)) return true;
    if (std::ranges::contains(censored_words, word)) return false;
    return {};
}

/// Whether `level` is an event; nullopt for a nonstandard code. With `is_one_two`, as in R, 1 is censored and 2 an
/// event.
std::optional<bool> parse_event_code(std::string_view level, bool is_one_two) {
    constexpr std::array<std::string_view, 5> event{"1", "true", "t", "yes", "y"};
    constexpr std::array<std::string_view, 5> censored{"0", "false", "f", "no", "n"};
    std::string key = make_level_key(level);
    if (is_one_two) return key == "1" || key == "2" ? std::optional{key == "2"} : std::nullopt;
    if (key.size() > 2 && key[1] == ':' && !is_digit(key[2])) {  // cBioPortal's 1:DECEASED
        const std::optional<bool> by_digit = parse_event_code(key.substr(0, 1), false);
        const std::optional<bool> by_word = parse_event_code(key.substr(2), false);
        return by_word && by_word != by_digit ? std::nullopt : by_digit;
    }
    if (std::ranges::contains(event, key)) return true;
    if (std::ranges::contains(censored, key)) return false;
    return std::ranges::any_of(key, is_digit) ? std::nullopt : parse_event_word(key);
}

/// Tests the entire column, so that sample selection cannot invert the coding.
bool is_one_two_coded(const Cells& cells, std::size_t column, const Levels& used_levels) {
    if (!std::ranges::all_of(used_levels.names,
                             [](const auto& name) { return parse_event_code(name, true).has_value(); })) {
        return false;
    }
    bool has_two = false;
    for (std::size_t row = 0; row < cells.table().rows(); ++row) {
        if (cells.is_missing(column, row)) continue;
        const std::string key = make_level_key(cells.table().cell(column, row));
        if (key == "0") return false;
        has_two = has_two || key == "2";
    }
    return has_two;
}

/// Why the standard coding of `levels` may be inverted. Empty if it is unambiguous.
std::string_view describe_event_ambiguity(std::string_view column_name, const Levels& levels, bool is_one_two) {
    const std::string name = extract_letters(column_name);
    const std::vector words = split_words(column_name);
    if (is_one_two && (words.size() != 1 || (name != "status" && name != "event")))
        return "contains 1 and 2, and either may mark the event";
    constexpr auto censoring_words =
        std::to_array<std::string_view>({"cens", "cnsr", "alive", "living", "survived", "survivor"});
    const bool has_censoring_name =
        name.ends_with("free") || name == "survival" || name == "survive" ||
        (words.size() > 1 && (words.front() == "no" || words.front() == "not")) ||
        std::ranges::any_of(censoring_words, [&](auto word) { return name.contains(word); });
    const bool has_only_words =
        std::ranges::all_of(levels.names, [](const auto& level) { return parse_event_word(level).has_value(); });
    return has_censoring_name && !has_only_words ? "may mark the samples without an event, by its name" : "";
}

std::vector<bool> classify_standard_levels(const Cells& cells, std::size_t column, const RowList& rows,
                                           const Levels& levels) {
    const Table& table = cells.table();
    const bool is_one_two = is_one_two_coded(cells, column, levels);
    // In GEO's "censored: 1", the key names the variable too.
    const std::string prefix = table.get_removed_prefix(column);
    for (const std::string& name : {table.name(column), prefix.empty() ? table.name(column) : prefix}) {
        const std::string_view ambiguity = describe_event_ambiguity(name, levels, is_one_two);
        if (ambiguity.empty()) continue;
        throw InputError(std::format("{}: column {} {}. Specify which of {} means an event with --event-value",
                                     table.file(), quote_text(name), ambiguity, format_quoted_list(levels.names)));
    }
    std::vector<bool> is_event;
    std::optional<std::uint32_t> invalid_level;
    for (std::uint32_t level = 0; level < levels.size(); ++level) {
        const std::optional<bool> event_code = parse_event_code(levels.names[level], is_one_two);
        is_event.push_back(event_code.value_or(false));
        if (!event_code && (!invalid_level || levels.counts[level] < levels.counts[*invalid_level]))
            invalid_level = level;
    }
    if (!invalid_level) return is_event;
    const std::size_t row = rows[std::ranges::find(levels.codes, *invalid_level) - levels.codes.begin()];
    throw InputError(
        std::format("{}, but an event column must be coded 0/1, 1/2, true/false, yes/no, dead/alive or event/censored. "
                    "Its values are {}. Specify the event values with --event-value. {}",
                    table.describe_cell(column, row), format_quoted_list(levels.names, 8),
                    cells.format_missing_remedy(column, row)));
}

std::vector<bool> classify_by_event_values(const Table& table, std::size_t column, const Levels& levels,
                                           std::span<const std::string> event_values) {
    std::vector<bool> is_event(levels.size());
    for (const std::string& entry : event_values) {
        for (const std::string& value : levels.find(entry) ? std::vector{entry} : split_list(entry)) {
            const std::optional<std::uint32_t> level = levels.find(value);
            if (!level) {
                throw InputError(
                    std::format("{}: no events of --event-value {}: among the samples used, column {} contains only {}",
                                table.file(), quote_text(value), quote_text(table.name(column)),
                                format_quoted_list(levels.names, 8)));
            }
            is_event[*level] = true;
        }
    }
    return is_event;
}

}  // namespace

Events read_events(const Cells& cells, std::size_t column, const RowList& rows,
                   std::span<const std::string> event_values) {
    const Table& table = cells.table();
    const Levels levels = cells.read_categories(column, rows);
    const std::vector is_event = event_values.empty() ? classify_standard_levels(cells, column, rows, levels)
                                                      : classify_by_event_values(table, column, levels, event_values);
    std::vector<std::string> events;
    std::vector<std::string> censored;
    for (std::size_t level = 0; level < levels.size(); ++level) {
        (is_event[level] ? events : censored).push_back(levels.describe_level(level));
    }
    if (events.empty()) {
        throw InputError(
            std::format("{}: no events: among the {} samples used, column {} contains only {}. If that means an event, "
                        "specify it with --event-value",
                        table.file(), rows.size(), quote_text(table.name(column)), format_quoted_list(levels.names)));
    }
    Events result;
    for (const std::uint32_t level : levels.codes) result.indicators.push_back(is_event[level] ? 1 : 0);
    result.coding = std::format("event: {}; censored: {}", format_truncated_list(events),
                                censored.empty() ? "none" : format_truncated_list(censored, 10));
    return result;
}

bool has_standard_event_coding(std::string_view column_name, const Levels& levels) {
    return levels.size() == 2 && std::ranges::any_of(std::array{false, true}, [&](bool is_one_two) {
               const auto first = parse_event_code(levels.names[0], is_one_two);
               const auto second = parse_event_code(levels.names[1], is_one_two);
               return first && second && *first != *second &&
                      describe_event_ambiguity(column_name, levels, is_one_two).empty();
           });
}

}  // namespace coxmed::pheno
