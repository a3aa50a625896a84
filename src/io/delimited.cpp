#include "coxmed/io/delimited.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <map>
#include <ranges>
#include <span>

#include "coxmed/core/limits.hpp"

namespace coxmed {
namespace {

bool is_field_end(std::string_view text, char separator) {
    return text.empty() || text.front() == separator || text.front() == '\n';
}

void skip_padding(std::string_view& text, char separator) {
    while (!is_field_end(text, separator) && (text.front() == ' ' || text.front() == '\r')) text.remove_prefix(1);
}

void skip_spaces(std::string_view& text) { skip_padding(text, '\n'); }

std::optional<std::string> consume_quoted_field(std::string_view& text, char separator) {
    std::string field;
    for (std::string_view rest = text.substr(1);;) {
        const std::size_t quote = rest.find('"');
        if (quote == std::string_view::npos) return {};
        field += rest.substr(0, quote);
        rest.remove_prefix(quote + 1);
        if (!rest.starts_with('"')) {
            skip_padding(rest, separator);
            if (!is_field_end(rest, separator)) return {};
            text = rest;
            return std::string{trim(field)};
        }
        field += '"';
        rest.remove_prefix(1);
    }
}

struct RecordShape {
    std::size_t offset, line, field_count, nonempty_count;
};

/// The shapes of the first records that are not comments. Their number does not depend on the separator.
std::vector<RecordShape> scan_record_shapes(std::string_view text, char separator) {
    std::vector<RecordShape> shapes;
    std::vector<std::string> fields;
    std::size_t offset = 0;
    std::size_t line = 1;
    std::size_t byte_count = 0;
    while (offset < text.size() && shapes.size() < 100 && (shapes.size() < 5 || byte_count < 100'000)) {
        const std::string_view first_line = text.substr(offset, text.find('\n', offset) - offset);
        if (is_comment(first_line) ||
            first_line.find_first_not_of(std::string{separator} + " \r\"") == std::string_view::npos) {
            offset += first_line.size() + 1;
            ++line;
            continue;
        }
        RecordReader reader{text.substr(offset), separator, line};
        if (!reader.read_record(fields)) break;
        const auto empty_count = static_cast<std::size_t>(std::ranges::count_if(fields, &std::string::empty));
        shapes.push_back({offset, line, fields.size(), fields.size() - empty_count});
        byte_count += first_line.size();
        offset = text.size() - reader.remaining_text().size();
        line = reader.next_line();
    }
    return shapes;
}

/// The most frequent field count; the larger one in a tie.
std::size_t find_modal_field_count(std::span<const RecordShape> shapes) {
    std::map<std::size_t, std::size_t, std::greater<>> counts;
    for (const RecordShape& shape : shapes) ++counts[shape.field_count];
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

struct LayoutCandidate {
    TableLayout start;
    std::size_t consistent_record_count = 0;  ///< From the header on. 0 if the separator splits nothing.
};

LayoutCandidate evaluate_separator(std::string_view text, char separator) {
    const std::vector shapes = scan_record_shapes(text, separator);
    if (shapes.empty()) return {};
    const std::size_t width = find_modal_field_count(shapes);
    // A title has few fields, or is padded with empty ones. A header fills most of the columns that are in use.
    std::size_t used_column_count = 0;
    for (const RecordShape& shape : shapes)
        used_column_count = std::max(used_column_count, shape.field_count == width ? shape.nonempty_count : 0);
    const auto header = std::ranges::find_if(shapes, [&](const RecordShape& shape) {
        const bool has_unnamed_first_column =
            width == 2 && shape.field_count == 2 && shape.nonempty_count == 1 &&
            (text[shape.offset] == separator || text.substr(shape.offset).starts_with("\"\""));
        return has_unnamed_first_column ||
               (2 * shape.nonempty_count > used_column_count && (separator != ' ' || shape.field_count + 1 >= width));
    });
    const auto consistent_count =
        std::count_if(header + 1, shapes.end(), [&](const auto& shape) { return shape.field_count == width; });
    return {{separator, header->offset, header->line, width},
            width < 2 ? 0 : static_cast<std::size_t>(consistent_count) + 1};
}

/// Whether these records start with the numbers 1, 2, 3 or 0, 1, 2, before a second field.
bool has_row_numbers(std::span<const std::vector<std::string>> rows) {
    if (rows.empty()) return false;
    std::size_t number = rows.front().front() == "0" ? 0 : 1;
    return std::ranges::all_of(rows,
                               [&](const auto& row) { return row.size() > 1 && row[0] == std::to_string(number++); });
}

}  // namespace

std::string consume_field(std::string_view& text, char separator) {
    skip_padding(text, separator);
    if (text.starts_with('"')) {
        if (auto field = consume_quoted_field(text, separator)) return std::move(*field);
    }
    const std::size_t length =
        std::ranges::find_if(text, [&](char c) { return c == separator || c == '\n'; }) - text.begin();
    std::string field{trim(text.substr(0, length))};
    text.remove_prefix(length);
    return field;
}

bool RecordReader::read_record(std::vector<std::string>& fields) {
    while (!remaining_text_.empty()) {
        const std::string_view start = remaining_text_;
        fields.clear();
        if (separator_ == ' ') skip_spaces(remaining_text_);
        while (true) {
            fields.push_back(consume_field(remaining_text_, separator_));
            if (separator_ == ' ') skip_spaces(remaining_text_);
            if (remaining_text_.empty() || remaining_text_.front() == '\n') break;
            if (separator_ != ' ') remaining_text_.remove_prefix(1);
        }
        if (!remaining_text_.empty()) remaining_text_.remove_prefix(1);
        line_ = next_line_;
        next_line_ += std::ranges::count(start.substr(0, start.size() - remaining_text_.size()), '\n');
        if (!std::ranges::all_of(fields, &std::string::empty)) return true;
    }
    return false;
}

TableLayout detect_table_layout(std::string_view text) {
    LayoutCandidate best = evaluate_separator(text, '\t');
    for (const char separator : {';', ',', '|'}) {
        if (!text.contains(separator)) continue;
        const LayoutCandidate candidate = evaluate_separator(text, separator);
        if (candidate.consistent_record_count > best.consistent_record_count) best = candidate;
    }
    if (best.consistent_record_count > 0) return best.start;
    const LayoutCandidate space_separated = evaluate_separator(text, ' ');
    return space_separated.consistent_record_count > 0 ? space_separated.start : best.start;
}

bool is_comment(std::string_view line) {
    if (line.starts_with('"')) line.remove_prefix(1);
    return line.starts_with('#') || line.starts_with('!');
}

std::string_view trim(std::string_view text) {
    const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
    constexpr std::string_view no_break_space = "\xC2\xA0";
    while (!text.empty() && (is_blank(text.front()) || text.starts_with(no_break_space))) {
        text.remove_prefix(is_blank(text.front()) ? 1 : no_break_space.size());
    }
    while (!text.empty() && (is_blank(text.back()) || text.ends_with(no_break_space))) {
        text.remove_suffix(is_blank(text.back()) ? 1 : no_break_space.size());
    }
    return text;
}

std::string to_lower_case(std::string_view text) {
    std::string lower{text};
    for (char& c : lower) {
        if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return lower;
}

std::vector<std::string> split_words(std::string_view text) {
    const auto is_lower = [](char c) { return (c >= 'a' && c <= 'z') || static_cast<unsigned char>(c) >= 0x80; };
    const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
    const auto is_decimal = [](char c) { return c >= '0' && c <= '9'; };
    const auto continues_word = [&](char a, char b) {
        return is_decimal(a) ? is_decimal(b)
                             : (is_upper(a) && is_upper(b)) || ((is_upper(a) || is_lower(a)) && is_lower(b));
    };
    std::vector<std::string> words;
    for (const auto run : text | std::views::chunk_by(continues_word)) {
        const char first = run.front();
        if (is_lower(first) || is_upper(first) || is_decimal(first))
            words.push_back(to_lower_case(std::string_view{run}));
    }
    return words;
}

bool is_missing_token(std::string_view field) {
    static constexpr auto words =
        std::to_array<std::string_view>({"", "na", "n/a", "nan", "-nan", ".", "<na>", "null", "#n/a", "#null!",
                                         "#div/0!", "#value!", "#num!", "#ref!", "#name?"});
    const std::string word = to_lower_case(trim(field));
    if (std::ranges::contains(words, word)) return true;
    return word.size() > 2 && word.starts_with('[') && word.ends_with(']') &&
           word.find_first_not_of("abcdefghijklmnopqrstuvwxyz ", 1) == word.size() - 1;
}

std::optional<double> parse_number(std::string_view field, char decimal_mark) {
    field = trim(field);
    std::string normalized;
    if (constexpr std::string_view minus_sign = "\xE2\x88\x92"; decimal_mark == ',' || field.starts_with(minus_sign)) {
        if (decimal_mark == ',' && field.contains('.')) return {};
        normalized = field;
        if (field.starts_with(minus_sign)) normalized.replace(0, minus_sign.size(), "-");
        std::ranges::replace(normalized, decimal_mark, '.');
        field = normalized;
    }
    if (field.starts_with('+') && !field.starts_with("+-")) field.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), value);
    if (error != std::errc{} || end != field.data() + field.size() || std::isnan(value)) return {};
    return value;
}

std::vector<std::string> read_name_list(const std::filesystem::path& path) {
    const std::string text = read_text(path, max_probes);
    // Names may contain bars and spaces, so spaces split a line only between quotes, as R's write.table puts them.
    char separator = detect_table_layout(text).separator;
    if (separator == '|' || (separator == ' ' && !text.contains("\" \""))) separator = '\t';
    std::vector<std::vector<std::string>> rows;
    RecordReader reader{text, separator};
    for (std::vector<std::string> fields; reader.read_record(fields);) {
        fields.resize(std::min<std::size_t>(fields.size(), 2));
        if (!is_comment(fields.front())) rows.push_back(fields);
    }
    const bool is_numbered =
        rows.size() > 1 && (rows[0].size() == 1 || rows[0][0].empty()) && has_row_numbers(std::span{rows}.subspan(1));
    std::vector<std::string> names;
    for (auto& row : std::span{rows}.subspan(is_numbered ? 1 : 0)) {
        if (std::string& name = row[is_numbered ? 1 : 0]; !name.empty()) names.push_back(std::move(name));
    }
    return names;
}

}  // namespace coxmed
