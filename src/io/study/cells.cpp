#include "io/study/cells.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <ranges>
#include <tuple>

#include "coxmed/io/delimited.hpp"
#include "io/study/missing_codes.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

/// Removes the thousands separators from `text`. Returns nullopt if it has no valid digit grouping.
std::optional<std::string> remove_digit_grouping(std::string_view text, char decimal_mark) {
    const std::size_t sign_length = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
    const std::size_t leading_end = text.find_first_not_of("0123456789", sign_length);
    if (leading_end == std::string_view::npos || leading_end == sign_length || leading_end > sign_length + 3 ||
        text[sign_length] == '0')
        return {};
    std::string ungrouped{text.substr(0, leading_end)};
    text.remove_prefix(leading_end);

    const std::array<std::string_view, 6> marks{
        decimal_mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
    const auto mark = std::ranges::find_if(marks, [&](std::string_view m) { return text.starts_with(m); });
    if (mark == marks.end()) return {};
    while (text.starts_with(*mark)) {
        const std::string_view group = text.substr(mark->size(), 3);
        if (group.size() != 3 || !is_all_digits(group)) return {};
        ungrouped += group;
        text.remove_prefix(mark->size() + 3);
    }
    if (!text.empty() && text.front() != decimal_mark) return {};
    return ungrouped += text;
}

/// Counts the cells that are numbers with only one of the decimal marks.
struct DecimalSeparatorCounts {
    std::size_t point_count = 0;
    std::size_t comma_count = 0;

    void add(std::string_view cell) {
        if (!cell.contains('.') && !cell.contains(',')) return;
        const bool parses_with_point = parse_grouped_number(cell, '.').has_value();
        if (parses_with_point != parse_grouped_number(cell, ',').has_value())
            ++(parses_with_point ? point_count : comma_count);
    }
};

DecimalSeparatorCounts count_decimal_separators(const Table& table) {
    DecimalSeparatorCounts counts;
    for (std::size_t column = 0; column < table.columns(); ++column) {
        for (std::size_t row = 0; row < std::min<std::size_t>(table.rows(), 1000); ++row) {
            counts.add(table.cell(column, row));
        }
    }
    return counts;
}

/// Key indexes in sorted order: numbers by value, then text.
std::vector<std::uint32_t> sort_level_keys(const Dictionary& keys) {
    std::vector<std::tuple<double, std::string_view, std::uint32_t>> ranked;
    ranked.reserve(keys.size());
    for (std::uint32_t key = 0; key < keys.size(); ++key) {
        ranked.emplace_back(parse_number(keys[key]).value_or(INFINITY), keys[key], key);
    }
    std::ranges::sort(ranked);
    return ranked | std::views::elements<2> | std::ranges::to<std::vector>();
}

}  // namespace

std::optional<double> parse_grouped_number(std::string_view text, char decimal_mark) {
    std::optional<double> number = parse_number(text, decimal_mark);
    if (!number) {
        if (const auto ungrouped = remove_digit_grouping(text, decimal_mark))
            number = parse_number(*ungrouped, decimal_mark);
    }
    return number && std::isfinite(*number) ? number : std::nullopt;
}

std::optional<std::uint32_t> Levels::find(std::string_view value) const {
    const auto found = std::ranges::find(names, make_level_key(value), make_level_key);
    if (found == names.end()) return {};
    return static_cast<std::uint32_t>(found - names.begin());
}

std::string Levels::describe_level(std::size_t level) const {
    return std::format("{} (n = {})", names[level], counts[level]);
}

Levels make_levels(const TextList& texts) {
    Levels levels;
    Dictionary spellings;
    std::vector<std::size_t> spelling_counts;
    for (std::size_t i = 0; i < texts.size(); ++i) {
        levels.codes.push_back(spellings.add(texts[i]));
        spelling_counts.resize(spellings.size());
        ++spelling_counts[levels.codes.back()];
    }

    Dictionary keys;
    std::vector<std::uint32_t> key_of_spelling;
    std::vector<std::uint32_t> modal_spellings;
    for (std::uint32_t spelling = 0; spelling < spellings.size(); ++spelling) {
        const std::uint32_t key = keys.add(make_level_key(spellings[spelling]));
        key_of_spelling.push_back(key);
        modal_spellings.resize(keys.size(), spelling);
        if (spelling_counts[spelling] > spelling_counts[modal_spellings[key]]) modal_spellings[key] = spelling;
    }

    std::vector<std::uint32_t> level_of_key(keys.size());
    for (const std::uint32_t key : sort_level_keys(keys)) {
        level_of_key[key] = static_cast<std::uint32_t>(levels.size());
        levels.names.emplace_back(spellings[modal_spellings[key]]);
    }
    levels.counts.resize(levels.size());
    for (std::uint32_t& code : levels.codes) {
        code = level_of_key[key_of_spelling[code]];
        ++levels.counts[code];
    }
    return levels;
}

std::string describe_range(std::span<const double> values) {
    const auto [min_value, max_value] = std::ranges::minmax(values);
    return std::format("from {:.6g} to {:.6g}", min_value, max_value);
}

Cells::Cells(const Table& table, const StudyOptions& options)
    : table_(table),
      decimal_(options.decimal),
      missing_codes_(parse_codes(options.missing, "--missing")),
      not_missing_codes_(parse_codes(options.not_missing, "--not-missing")) {}

std::vector<Cells::MissingCode> Cells::parse_codes(std::span<const std::string> entries,
                                                   std::string_view option) const {
    std::vector<MissingCode> codes;
    for (const std::string& entry : entries) {
        const std::optional<Assignment> assignment = table_.split_assignment(entry, option);
        const std::optional<std::size_t> column = assignment.transform([](const Assignment& a) { return a.column; });
        const std::string& list = assignment ? assignment->value : entry;
        codes.push_back({column, make_level_key(list)});
        if (parse_grouped_number(list, ',') && table_.separator() == ';') continue;
        for (const std::string& code : split_list(list)) codes.push_back({column, make_level_key(code)});
    }
    return codes;
}

bool Cells::is_listed(std::span<const MissingCode> codes, std::size_t column, std::size_t row) const {
    if (codes.empty()) return false;
    const std::string_view cell = table_.cell(column, row);
    const std::size_t source = table_.get_source_column(column, row);
    const std::string key = make_level_key(cell);
    const std::optional<double> number = parse_number(cell, cell.contains(',') ? ',' : '.');
    return std::ranges::any_of(codes, [&](const MissingCode& code) {
        return code.column.value_or(source) == source &&
               (code.key == key || (number && number == parse_number(code.key)));
    });
}

bool Cells::is_missing(std::size_t column, std::size_t row) const {
    return (is_missing_value(table_.cell(column, row), table_.name(column)) ||
            is_listed(missing_codes_, column, row)) &&
           !is_listed(not_missing_codes_, column, row);
}

RowList Cells::filter_present(std::size_t column, const RowList& rows) const {
    RowList kept = rows;
    std::erase_if(kept, [&](std::size_t row) { return is_missing(column, row); });
    return kept;
}

/// A cell such as 0,5 or 1,234.5 determines the column's mark. If all cells are ambiguous, as 1,234 is, the other
/// columns and the separator decide.
std::optional<char> Cells::detect_decimal_mark(std::size_t column, const RowList& rows) const {
    if (decimal_ != DecimalMark::automatic) return decimal_ == DecimalMark::comma ? ',' : '.';
    DecimalSeparatorCounts column_counts;
    bool has_point = false;
    bool has_comma = false;
    for (const std::size_t row : rows) {
        const std::string_view cell = table_.cell(column, row);
        has_point = has_point || cell.contains('.');
        has_comma = has_comma || cell.contains(',');
        if (column_counts.point_count + column_counts.comma_count < 100) column_counts.add(cell);
    }
    if (column_counts.point_count != column_counts.comma_count)
        return column_counts.point_count > column_counts.comma_count ? '.' : ',';
    const char separator = table_.separator();
    if (column_counts.point_count > 0 || (!has_comma && (!has_point || separator == ',' || separator == 0))) return '.';

    const DecimalSeparatorCounts table_counts = count_decimal_separators(table_);
    if (table_counts.comma_count == 0 && (table_counts.point_count > 0 || (!has_comma && separator != ';'))) return '.';
    if (table_counts.point_count == 0 &&
        (table_counts.comma_count > 0 ? has_comma || separator == ';' : !has_point && separator == ';'))
        return ',';
    return {};
}

std::vector<double> Cells::parse_numbers_or_nan(std::size_t column, const RowList& rows) const {
    const std::optional<char> mark = detect_decimal_mark(column, rows);
    std::vector<double> values;
    values.reserve(rows.size());
    for (const std::size_t row : rows) {
        const std::string_view cell = table_.cell(column, row);
        const std::optional<double> value = parse_grouped_number(cell, mark.value_or('.'));
        if (!mark && value && value != parse_grouped_number(cell, ',').value_or(*value)) {
            throw InputError(std::format(
                "{}, which may mean {} or {}. Specify the decimal mark with --decimal point or --decimal comma",
                table_.describe_cell(column, row), *value, *parse_grouped_number(cell, ',')));
        }
        values.push_back(value.value_or(no_value));
    }
    return values;
}

std::vector<double> Cells::parse_numbers(std::size_t column, const RowList& rows, std::string_view extra_remedy) const {
    std::vector<double> values = parse_numbers_or_nan(column, rows);
    std::size_t first_invalid_row = table_.rows();
    for (const auto [row, value] : std::views::zip(rows, values)) {
        if (std::isnan(value)) first_invalid_row = std::min<std::size_t>(first_invalid_row, row);
    }
    if (first_invalid_row == table_.rows()) return values;
    const std::string_view cell = table_.cell(column, first_invalid_row);
    const bool has_other_mark = parse_grouped_number(cell, '.') || parse_grouped_number(cell, ',');
    throw InputError(
        std::format("{}, which {}. Correct it. {}{}", table_.describe_cell(column, first_invalid_row),
                    has_other_mark ? "has a different decimal mark from the other values" : "is not a number",
                    format_missing_remedy(column, first_invalid_row), extra_remedy));
}

void Cells::check_missing_codes(std::size_t column, const RowList& rows, std::vector<double> values) const {
    for (auto&& [row, value] : std::views::zip(rows, values)) {
        if (is_listed(not_missing_codes_, column, row)) value = no_value;
    }
    const std::vector codes = find_missing_codes(values);
    if (codes.empty()) return;
    const auto find_row = [&](double code) { return rows[std::ranges::find(values, code) - values.begin()]; };
    const auto list_options = [&](std::string_view option) {
        std::string text;
        for (const double code : codes)
            text += std::format(" {} {}", option, format_assignment(column, find_row(code)));
        return text;
    };
    std::vector others = values;
    std::erase_if(others, [&](double value) { return std::isnan(value) || std::ranges::contains(codes, value); });
    throw InputError(
        std::format("{}, a common missing-value code and an outlier among the other values, {}. If it means "
                    "unknown, add{}. If it is a valid value, add{}",
                    table_.describe_cell(column, find_row(codes.front())), describe_range(others),
                    list_options("--missing"), list_options("--not-missing")));
}

std::vector<double> Cells::read_quantities(std::size_t column, const RowList& rows,
                                           std::string_view extra_remedy) const {
    std::vector values = parse_numbers(column, rows, extra_remedy);
    check_missing_codes(column, rows, values);
    return values;
}

Levels Cells::read_levels(std::size_t column, const RowList& rows) const {
    TextList texts;
    for (const std::size_t row : rows) texts.push_back(table_.cell(column, row));
    return make_levels(texts);
}

void Cells::check_numeric_labels(std::size_t column, const RowList& rows) const {
    const auto parse_cell = [&](std::size_t row) {
        return parse_grouped_number(table_.cell(column, row), '.').value_or(no_value);
    };
    check_missing_codes(column, rows, {std::from_range, rows | std::views::transform(parse_cell)});
}

Levels Cells::read_categories(std::size_t column, const RowList& rows) const {
    check_numeric_labels(column, rows);
    Levels categories = read_levels(column, rows);
    for (std::uint32_t level = 0; level < categories.size(); ++level) {
        if (!is_ambiguous_missing_level(categories.names[level], categories.names)) continue;
        const std::size_t row = rows[std::ranges::find(categories.codes, level) - categories.codes.begin()];
        check_declared_not_missing(column, row, "may be a missing-value code");
    }
    return categories;
}

void Cells::check_declared_not_missing(std::size_t column, std::size_t row, std::string_view reason) const {
    if (is_listed(not_missing_codes_, column, row)) return;
    throw InputError(std::format("{}, which {}. {}. If it is a valid value, add --not-missing {}",
                                 table_.describe_cell(column, row), reason, format_missing_remedy(column, row),
                                 format_assignment(column, row)));
}

std::string Cells::format_assignment(std::size_t column, std::size_t row) const {
    return quote_text(
        std::format("{}={}", table_.name(table_.get_source_column(column, row)), table_.cell(column, row)));
}

std::string Cells::format_missing_remedy(std::size_t column, std::size_t row) const {
    return "If it means unknown, add --missing " + format_assignment(column, row);
}

}  // namespace coxmed::pheno
