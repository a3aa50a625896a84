#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <format>

#include "coxmed/core/error.hpp"
#include "coxmed/core/matrix.hpp"
#include "coxmed/io/delimited.hpp"
#include "io/matrix/text_layout.hpp"

namespace coxmed::reading {
namespace {

constexpr std::size_t max_exact_digits = 19;
constexpr auto powers_of_ten = [] {
    std::array<double, max_exact_digits + 1> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
    return powers;
}();

const char* parse_digits(const char* cursor, std::uint64_t& number) {
    for (unsigned digit = 0; (digit = static_cast<unsigned char>(*cursor) - unsigned{'0'}) < 10; ++cursor)
        number = 10 * number + digit;
    return cursor;
}

/// Parses a decimal without an exponent and returns its end, or null for other input. The text ends in "\n".
/// Up to 2^53 the digits and the power of ten are exact doubles, so that their quotient is correctly rounded.
const char* parse_simple_decimal(const char* cursor, char decimal_separator, double& value) {
    const bool is_negative = *cursor == '-';
    const char* const start = cursor + (is_negative ? 1 : 0);
    std::uint64_t digits = 0;
    const char* const integer_end = parse_digits(start, digits);
    const char* const fraction = *integer_end == decimal_separator ? integer_end + 1 : integer_end;
    const char* const end = parse_digits(fraction, digits);
    const auto decimal_count = static_cast<std::size_t>(end - fraction);
    const std::size_t digit_count = static_cast<std::size_t>(integer_end - start) + decimal_count;
    if (digit_count == 0 || digit_count > max_exact_digits || digits > std::uint64_t{1} << 53U) return nullptr;
    const auto mantissa = static_cast<std::int64_t>(digits);
    value = static_cast<double>(is_negative ? -mantissa : mantissa) / powers_of_ten[decimal_count];
    return end;
}

std::string_view skip_spaces(std::string_view text) { return text.substr(text.find_first_not_of(" \r")); }

/// Consumes the leading separator of `text`. Returns false at the end of the line.
bool consume_separator(std::string_view& text, char separator) {
    if (separator == ' ') text = skip_spaces(text);
    if (text.front() == '\n') return false;
    if (separator != ' ') text.remove_prefix(1);
    return true;
}

[[noreturn]] void throw_invalid_cell(const TextLayout& layout, std::size_t line, std::size_t column,
                                     std::string_view cell) {
    const std::string name =
        layout.column_names.empty() ? std::to_string(column + 1) : quote_text(layout.column_names[column]);
    const bool has_other_separator = parse_number(cell) || parse_number(cell, ',');
    throw InputError(std::format(
        "{}:{}: column {} contains {}, which is not a number{}", layout.file, line, name, quote_text(cell),
        has_other_separator
            ? " in the format of the first rows. Use one decimal separator and no thousands separator"
            : std::format(". If it is a missing-value code, add --missing {}; otherwise remove the rows and "
                          "columns that contain no values",
                          quote_text(cell))));
}

[[noreturn]] void throw_value_count_error(const TextLayout& layout, std::size_t line, std::size_t value_count) {
    throw InputError(std::format(
        "{}:{}: the row has {} values where {} are expected. {}", layout.file, line, value_count, layout.column_count,
        value_count < layout.column_count ? "The file may be truncated; or write NA for each missing value"
                                          : "Remove the extra values, or add headings for their columns"));
}

/// Parses a cell of any form, and advances `text` to the following separator or line break.
double consume_cell(const TextLayout& layout, std::string_view& text, std::size_t line, std::size_t column) {
    double value = no_value;
    const char* end = text.starts_with("NA") ? text.data() + 2 : text.data();
    if (end == text.data() && layout.decimal_separator == '.') {
        const auto [number_end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
        if (error == std::errc{}) end = number_end;
    }
    if (*end == layout.separator || *end == '\n') {
        text.remove_prefix(static_cast<std::size_t>(end - text.data()));
        return value;
    }
    const std::string cell = consume_field(text, layout.separator);
    if (const auto number = parse_number(cell, layout.decimal_separator)) return *number;
    if (!is_missing_token(cell) && !std::ranges::contains(layout.missing_tokens, to_lower_case(cell)))
        throw_invalid_cell(layout, line, column, cell);
    return no_value;
}

/// Parses the values from `column` onwards, each with its separator.
void consume_values(const TextLayout& layout, std::string_view& text, std::size_t line, std::size_t column,
                    std::span<double> values) {
    const char* const text_end = text.data() + text.size();
    const char separator = layout.separator;
    const char decimal_separator = layout.decimal_separator;
    const char* cursor = text.data();
    for (; column < values.size(); ++column) {
        const char* const end = parse_simple_decimal(cursor, decimal_separator, values[column]);
        if (end != nullptr && *end == separator && end[1] > ' ') [[likely]] {
            cursor = end + 1;
            continue;
        }
        std::string_view rest{cursor, text_end};
        values[column] = consume_cell(layout, rest, line, column);
        if (!consume_separator(rest, separator) && column + 1 < layout.column_count)
            throw_value_count_error(layout, line, column + 1);
        cursor = rest.data();
    }
    text = {cursor, text_end};
}

void skip_metadata_cell(const TextLayout& layout, std::string_view& text, std::size_t line,
                        const MetadataColumn& metadata_column) {
    const std::string cell = consume_field(text, layout.separator);
    if (metadata_column.is_text && cell.contains(layout.decimal_separator) &&
        parse_number(cell, layout.decimal_separator)) {
        throw InputError(std::format(
            "{}:{}: column {} contains {}, but text in the first rows. If that text marks missing values, list it in "
            "--missing; otherwise remove the column",
            layout.file, line, quote_text(metadata_column.name), quote_text(cell)));
    }
    if (!consume_separator(text, layout.separator) && metadata_column.preceding_value_count < layout.column_count)
        throw_value_count_error(layout, line, metadata_column.preceding_value_count);
}

}  // namespace

bool TextLayout::is_skipped_line(std::string_view line) const {
    if (line.starts_with("Composite Element REF")) return true;  // the second header of TCGA's files
    if (!is_comment(line)) {
        return std::ranges::all_of(
            line, [&](char c) { return c == separator || c == ' ' || c == '\t' || c == '\r' || c == '"'; });
    }
    // A row name may also start with '#'. Such a row has all its fields and contains numbers.
    std::vector<std::string> fields;
    RecordReader{line, separator}.read_record(fields);
    return fields.size() < leading_field_count + column_count ||
           std::none_of(
               fields.begin() + 1, fields.end(),
               [&](const auto& cell) { return parse_number(cell, decimal_separator); });
}

std::string TextLayout::consume_row_name(std::string_view& line) const {
    if (separator == ' ') line = skip_spaces(line);
    std::string name;
    for (std::size_t field = 0; field < leading_field_count; ++field) {
        if (field > 0) consume_separator(line, separator);
        std::string cell = consume_field(line, separator);
        if (field <= coordinate_field) {
            name = std::move(cell);
        } else if (field == coordinate_field + 1) {
            name += ':' + cell;
        }
    }
    if (!name_is_last) return name;
    std::string_view last = line.substr(line.rfind(separator) + 1);
    return consume_field(last, separator);
}

void TextLayout::parse_values(std::string_view cells, std::size_t line, std::span<double> values) const {
    if (leading_field_count > 0 && !consume_separator(cells, separator)) throw_value_count_error(*this, line, 0);
    std::size_t parsed_count = 0;
    for (const MetadataColumn& metadata_column : metadata_columns) {
        consume_values(*this, cells, line, parsed_count, values.first(metadata_column.preceding_value_count));
        parsed_count = metadata_column.preceding_value_count;
        skip_metadata_cell(*this, cells, line, metadata_column);
    }
    consume_values(*this, cells, line, parsed_count, values);
    parsed_count = values.size();
    for (std::size_t count = parsed_count + 1; cells.front() != '\n'; ++count) {
        if (!consume_field(cells, separator).empty()) parsed_count = count;
        consume_separator(cells, separator);
    }
    if (parsed_count > values.size()) throw_value_count_error(*this, line, parsed_count);
}

}  // namespace coxmed::reading
