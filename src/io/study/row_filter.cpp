#include "io/study/row_filter.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <map>
#include <numeric>
#include <ranges>

#include "coxmed/io/delimited.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

struct Condition {
    std::string_view text;
    std::size_t column = 0;
    std::string_view relation;
    std::string_view value;
};

/// Splits at the first relation that follows a column's name, since names and values may contain operators too.
Condition parse_condition(const Table& table, std::string_view text) {
    constexpr std::array<std::string_view, 7> relations{"!=", "<=", ">=", "==", "=", "<", ">"};
    std::optional<std::string_view> first_name;
    for (std::size_t offset = 1; offset < text.size(); ++offset) {
        const auto relation =
            std::ranges::find_if(relations, [&](auto r) { return text.substr(offset).starts_with(r); });
        if (relation == relations.end()) continue;
        const std::string_view name = text.substr(0, offset);
        if (table.has_column(name)) {
            return {text, table.find_column(name, "--where"), *relation == "==" ? "=" : *relation,
                    trim(text.substr(offset + relation->size()))};
        }
        if (!first_name) first_name = name;
    }
    if (first_name) std::ignore = table.find_column(*first_name, "--where");
    throw InputError(
        std::format("--where {} must have the form COL=VALUE, or use !=, <, <=, > or >=", quote_text(text)));
}

std::vector<bool> match_values(const Cells& cells, const Condition& condition) {
    const Table& table = cells.table();
    const Levels levels = cells.read_levels(condition.column, list_all_rows(table));
    std::vector<bool> is_selected(levels.size());
    bool includes_missing = false;
    const bool is_single_value = condition.value.empty() || levels.find(condition.value);
    for (const std::string& value :
         is_single_value ? std::vector{std::string{condition.value}} : split_list(condition.value)) {
        if (const auto level = levels.find(value)) is_selected[*level] = true;
        if (is_missing_token(value)) {
            includes_missing = true;
        } else if (!levels.find(value)) {
            throw InputError(std::format("{}: --where {}: no row has {} in column {}. Its values are {}", table.file(),
                                         quote_text(condition.text), quote_text(value),
                                         quote_text(table.name(condition.column)),
                                         format_quoted_list(levels.names, 12)));
        }
    }
    std::vector<bool> matches(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
        matches[row] = is_selected[levels.codes[row]] || (includes_missing && cells.is_missing(condition.column, row));
    }
    return matches;
}

std::vector<bool> match_range(const Cells& cells, const Condition& condition) {
    const std::optional<double> bound = parse_number(condition.value);
    if (!bound) {
        throw InputError(std::format("--where {} must compare with a number, such as 2.5", quote_text(condition.text)));
    }
    const RowList present = cells.filter_present(condition.column, list_all_rows(cells.table()));
    const std::vector values = cells.parse_numbers_or_nan(condition.column, present);
    std::vector<bool> matches(cells.table().rows());
    for (const auto [row, value] : std::views::zip(present, values)) {
        matches[row] = std::isnan(value) || (value == *bound ? condition.relation.ends_with('=')
                                                             : (value < *bound) == condition.relation.starts_with('<'));
    }
    return matches;
}

}  // namespace

RowList list_all_rows(const Table& table) {
    RowList rows(table.rows());
    std::ranges::iota(rows, 0U);
    return rows;
}

std::vector<bool> evaluate_where_conditions(const Cells& cells, std::span<const std::string> conditions) {
    const auto combine = [](std::vector<bool>& accumulator, const std::vector<bool>& other, auto operation) {
        std::ranges::transform(accumulator, other, accumulator.begin(), operation);
    };
    std::vector<bool> kept(cells.table().rows(), true);
    std::map<std::size_t, std::vector<bool>> alternatives;
    for (const std::string& text : conditions) {
        const Condition condition = parse_condition(cells.table(), text);
        if (condition.relation == "=") {
            auto& disjunction = alternatives.try_emplace(condition.column, kept.size(), false).first->second;
            combine(disjunction, match_values(cells, condition), std::logical_or<bool>{});
        } else if (condition.relation == "!=") {
            combine(kept, match_values(cells, condition),
                    [](bool is_kept, bool is_equal) { return is_kept && !is_equal; });
        } else {
            combine(kept, match_range(cells, condition), std::logical_and<bool>{});
        }
    }
    for (const auto& disjunction : alternatives | std::views::values)
        combine(kept, disjunction, std::logical_and<bool>{});
    if (!conditions.empty() && !std::ranges::contains(kept, true)) {
        throw InputError(
            std::format("{}: no row satisfies --where {}", cells.table().file(), format_quoted_list(conditions)));
    }
    return kept;
}

void check_compared_cells(const Cells& cells, std::span<const std::string> conditions, const RowList& rows) {
    for (const std::string& text : conditions) {
        const Condition condition = parse_condition(cells.table(), text);
        if (condition.relation == "=" || condition.relation == "!=") continue;
        std::ignore = cells.read_quantities(condition.column, cells.filter_present(condition.column, rows));
    }
}

}  // namespace coxmed::pheno
