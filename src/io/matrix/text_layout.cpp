#include "io/matrix/text_layout.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <format>
#include <ranges>
#include <vector>

#include "coxmed/core/error.hpp"
#include "coxmed/core/limits.hpp"
#include "coxmed/io/delimited.hpp"
#include "io/matrix/axes.hpp"
#include "io/matrix/text_headings.hpp"

namespace coxmed::reading {
namespace {

using Record = std::vector<std::string>;

std::optional<double> parse_any_number(std::string_view cell) {
    return parse_number(cell).or_else([&] { return parse_number(cell, ','); });
}

bool is_fraction(std::string_view cell) {
    const auto number = parse_any_number(cell);
    return number && *number != std::trunc(*number);
}

bool is_value(std::string_view cell) { return parse_any_number(cell) || is_missing_token(cell); }

std::size_t get_trimmed_length(const Record& record) {
    return record.rend() - std::ranges::find_if_not(record.rbegin(), record.rend(), &std::string::empty);
}

/// The first records of a table: its header, if it has one, and a few rows.
struct TableHead {
    Record first;
    std::size_t second_offset = 0;
    std::size_t second_line = 0;
    Record subheader;  ///< TCGA's second header, which names each sample's fields.
    std::vector<Record> rows;

    TableHead(std::string_view text, const TableLayout& start, std::span<const std::string> missing_tokens) {
        RecordReader reader{text.substr(start.offset), start.separator, start.line};
        reader.read_record(first);
        second_offset = text.size() - reader.remaining_text().size();
        second_line = reader.next_line();
        for (Record row; (rows.size() < 4 || rows.size() * start.column_count < 10'000) && reader.read_record(row);) {
            if (is_comment(row.front()) || row.size() != start.column_count) continue;
            for (std::string& cell : row | std::views::drop(1)) {
                if (!missing_tokens.empty() && std::ranges::contains(missing_tokens, to_lower_case(cell))) cell = "NA";
            }
            (row.front() == "Composite Element REF" ? subheader : rows.emplace_back()) = row;
        }
    }

    template <class Predicate>
    [[nodiscard]] std::size_t count_matching(std::size_t field, Predicate predicate) const {
        return std::ranges::count_if(rows,
                                     [&](const Record& row) { return field < row.size() && predicate(row[field]); });
    }
    [[nodiscard]] bool is_blank(std::size_t field) const {
        return count_matching(field, std::not_fn(&std::string::empty)) == 0;
    }
};

/// The fields of the line in `preamble` that starts with `key`, or of its last line if `key` is empty.
Record parse_preamble_line(std::string_view preamble, std::string_view key, char separator) {
    const std::size_t start = key.empty() ? trim(preamble).rfind('\n') + 1 : preamble.find(key);
    Record fields;
    if (start < preamble.size()) RecordReader{preamble.substr(start), separator}.read_record(fields);
    return fields;
}

/// Whether `field` has no heading, like the row numbers of pandas and R, and the next column has an id heading.
bool precedes_id_column(const TableHead& head, std::size_t width, std::size_t field) {
    const bool is_short_header = head.first.size() + 1 == width && !head.is_blank(width - 1);
    if (field + 1 >= head.first.size() || !(is_short_header || head.first[field].empty())) return false;
    const std::string& heading = head.first[is_short_header ? field : field + 1];
    return !heading.empty() && (is_heading(heading) || to_lower_case(heading).ends_with("id"));
}

/// Finds the column of row names, after any empty columns and row numbers.
void find_row_names(const TableHead& head, std::size_t width, TextLayout& layout) {
    std::size_t field = 0;
    while (field + 2 < width && head.is_blank(field) && field < head.first.size() && head.first[field].empty()) ++field;
    const auto is_integer = [](std::string_view cell) {
        return !cell.empty() && cell.find_first_not_of("0123456789") == cell.npos;
    };
    const auto is_integer_column = [&](std::size_t column) {
        return head.count_matching(column, is_integer) == head.rows.size();
    };
    if (field + 2 < width && is_integer_column(field) &&
        (head.count_matching(field + 1, is_value) == 0 ||
         (is_integer_column(field + 1) && precedes_id_column(head, width, field))))
        ++field;
    const bool has_heading = head.first.size() < width || (field < head.first.size() && is_heading(head.first[field]));
    layout.has_row_names = has_heading || head.count_matching(field, is_value) < head.rows.size() ||
                           head.count_matching(field, is_fraction) == 0;
    layout.leading_field_count = field + (layout.has_row_names ? 1 : 0);
}

/// In a BED-like table, the names follow the coordinates. Without names, chromosome and position are used.
void skip_leading_coordinates(const Record& header, const TableHead& head, TextLayout& layout) {
    if (layout.leading_field_count == 0 || header.size() != head.rows.front().size()) return;
    const std::size_t chromosome = layout.leading_field_count - 1;
    if (!is_chromosome_heading(header[chromosome])) return;
    std::size_t field = chromosome + 1;
    while (field + 1 < header.size() && is_annotation_heading(header[field])) ++field;
    if (field + 1 < header.size() && (is_heading(header[field]) || head.count_matching(field, is_value) == 0)) {
        layout.leading_field_count = field + 1;
    } else if (field > chromosome + 1) {
        layout.leading_field_count = field;
        layout.coordinate_field = chromosome;
    }
}

/// Matches the header to the columns. R omits the heading of the row names; spreadsheets append empty fields.
void assign_column_names(Record header, const TableHead& head, std::size_t width, std::size_t line,
                         TextLayout& layout) {
    header.resize(get_trimmed_length(header));
    std::size_t used_width = width;
    while (used_width > header.size() && head.is_blank(used_width - 1)) --used_width;
    const std::size_t name_field = std::min(std::max<std::size_t>(layout.leading_field_count, 1), header.size()) - 1;
    const bool has_name_heading = is_heading(header[name_field]) && layout.has_row_names;
    const bool is_short_header = used_width == header.size() + 1 && layout.has_row_names &&
                                 (layout.leading_field_count > 1 || !has_name_heading);
    if (used_width != header.size() && !is_short_header) {
        throw InputError(
            std::format("{}:{}: the header has {} fields and the rows have {}. Add a heading for every column",
                        layout.file, line, header.size(), used_width));
    }
    if (!is_short_header && !has_name_heading && head.first.size() + 1 == width && layout.has_row_names) {
        throw InputError(
            std::format("{}:{}: the header is ambiguous: either {} is the heading of the row names and every row ends "
                        "in a separator, or it names the first value column and the last column is empty. Add the "
                        "heading 'id' for the row names",
                        layout.file, line, quote_text(header[name_field])));
    }
    const std::size_t skipped_count = std::min(layout.leading_field_count - (is_short_header ? 1 : 0), header.size());
    layout.column_names = TextList{std::span{header}.subspan(skipped_count)};
    layout.column_count = layout.column_names.size();
}

/// Throws for layouts that are not a table of probes by samples.
void check_wide_layout(const TextLayout& layout, std::string_view name_heading, const TextList& value_columns,
                       std::span<const MetadataColumn> metadata_columns) {
    const auto auxiliary = std::ranges::find_if(metadata_columns, is_auxiliary_heading, &MetadataColumn::name);
    if (value_columns.empty() && auxiliary != metadata_columns.end()) {
        throw InputError(std::format(
            "{}: the columns contain signal intensities or p-values, such as {}, and no beta values. Export "
            "GenomeStudio's AVG_Beta columns, or write minfi::getBeta() to a file",
            layout.file, quote_text(auxiliary->name)));
    }
    const auto is_other_axis = [&](const MetadataColumn& column) {
        const AxisRole role = infer_role_from_title(column.name);
        return column.is_text && role == (infer_role_from_title(name_heading) == AxisRole::samples ? AxisRole::probes
                                                                                                   : AxisRole::samples);
    };
    if (value_columns.size() == 1 && std::ranges::any_of(metadata_columns, is_other_axis)) {
        throw InputError(
            std::format("{}: the table is in long format, with a row for each probe and sample. Reshape it to one "
                        "column per sample, as with tidyr::pivot_wider() or pandas' pivot()",
                        layout.file));
    }
}

void find_metadata_columns(const TableHead& head, TextLayout& layout) {
    const auto is_text_cell = [](std::string_view cell) {
        return !is_value(cell) && std::isalpha(static_cast<unsigned char>(cell.front())) != 0;
    };
    const auto get_heading = [&](std::size_t column) -> std::string_view {
        const std::size_t field = layout.leading_field_count + column;
        return field < head.subheader.size() ? head.subheader[field] : layout.column_names[column];
    };
    const auto columns = std::views::iota(0UZ, layout.column_names.size());
    const bool has_beta_columns = std::ranges::any_of(columns, is_beta_heading, get_heading);
    TextList value_columns;
    std::vector<MetadataColumn> metadata_columns;
    for (const std::size_t column : columns) {
        const std::size_t field = layout.leading_field_count + column;
        const std::string_view name = layout.column_names[column];
        const bool is_text =
            head.count_matching(field, is_text_cell) > 0 &&
            head.count_matching(field, [](const auto& cell) { return parse_any_number(cell).has_value(); }) == 0;
        const std::string_view heading = get_heading(column);
        const bool has_metadata_heading =
            is_auxiliary_heading(heading) ||
            (has_beta_columns ? !is_beta_heading(heading)
                              : is_annotation_heading(heading) && head.count_matching(field, is_fraction) == 0);
        if (is_text || has_metadata_heading) {
            metadata_columns.push_back({std::string{heading}, value_columns.size(), is_text && !has_metadata_heading});
        } else {
            value_columns.push_back(name);
        }
    }
    check_wide_layout(layout, head.first.front(), value_columns, metadata_columns);
    if (value_columns.empty()) return;
    layout.column_count = value_columns.size();
    layout.column_names = std::move(value_columns);
    layout.name_is_last = !layout.has_row_names && !metadata_columns.empty() && metadata_columns.back().is_text &&
                          metadata_columns.back().preceding_value_count == layout.column_count &&
                          head.first.back() == metadata_columns.back().name;
    layout.has_row_names = layout.has_row_names || layout.name_is_last;
    layout.metadata_columns = std::move(metadata_columns);
}

bool may_be_thousands(std::string_view cell) {
    if (cell.starts_with('-')) cell.remove_prefix(1);
    const std::size_t comma = cell.find(',');
    return comma >= 1 && comma <= 3 && cell.size() == comma + 4 && cell.front() != '0';
}

char detect_decimal_separator(const TableHead& head, const TextLayout& layout) {
    const std::string* ambiguous_cell = nullptr;
    for (const Record& row : head.rows) {
        for (const std::string& cell : row | std::views::drop(layout.leading_field_count)) {
            if (cell.contains('.') && parse_number(cell)) return '.';
            if (!cell.contains(',') || !parse_number(cell, ',')) continue;
            if (layout.separator == ';' || !may_be_thousands(cell)) return ',';
            ambiguous_cell = &cell;
        }
    }
    if (ambiguous_cell != nullptr) {
        throw InputError(
            std::format("{}: the comma in {} may separate decimals or thousands. Save the numbers with a decimal point "
                        "and no thousands separator",
                        layout.file, quote_text(*ambiguous_cell)));
    }
    return layout.separator == ';' ? ',' : '.';
}

void check_line_width(const std::string& file, std::string_view head) {
    for (const auto line : std::views::split(head.size() > max_probes ? head : "", '\n')) {
        for (const char separator : {'\t', ',', ';'}) {
            if (std::cmp_less_equal(std::ranges::count(line, separator), max_probes + 1)) continue;
            throw InputError(
                std::format("{}: a line has more than {} fields, which is the limit on probes", file, max_probes));
        }
    }
}

/// The offset of the title of a GenomeStudio report's section of values, or npos.
std::size_t find_profile_section(std::string_view text) {
    const std::size_t sample_profile = text.find("[Sample Methylation Profile]");
    return sample_profile != std::string_view::npos ? sample_profile : text.find("[Sample Probe Profile]");
}

/// Whether the record `first` is a data row, given the preceding line: a header there starts with '#'.
bool is_value_row(const Record& first, const Record& preceding_line) {
    if (is_heading(first.front())) return false;
    const auto cells = first | std::views::drop(1);
    const auto value_count = std::ranges::count_if(cells, is_value);
    const bool has_fraction = std::ranges::any_of(cells, is_fraction);
    if (has_fraction && value_count == std::ssize(cells)) return true;
    return get_trimmed_length(preceding_line) == first.size() && preceding_line.front().starts_with('#') &&
           2 * value_count >= std::ssize(cells) &&
           (has_fraction || is_chromosome_heading(preceding_line.front()) || is_heading(preceding_line.front()));
}

}  // namespace

bool can_infer_layout(std::string_view head) {
    if (const std::size_t section = find_profile_section(head); section != std::string_view::npos)
        head.remove_prefix(section);
    std::size_t line_count = 0;
    for (std::size_t start = 0; start < head.size() && line_count < 8; start = head.find('\n', start) + 1) {
        if (!is_comment(head.substr(start)) && !trim(head.substr(start, head.find('\n', start) - start)).empty())
            ++line_count;
    }
    return line_count == 8 || (line_count > 1 && head.size() > max_probes);
}

TextLayout find_text_layout(const std::string& file, std::string_view text, std::vector<std::string> missing_tokens) {
    check_line_width(file, text);
    const std::size_t section = find_profile_section(text);
    const bool is_report = section != std::string_view::npos;
    const std::size_t table_offset = is_report ? text.find('\n', section) + 1 : 0;
    if (const std::size_t end = text.find("\n[", table_offset); is_report && end != std::string_view::npos)
        text = text.substr(0, end + 1);
    TableLayout start = detect_table_layout(text.substr(table_offset));
    start.offset += table_offset;
    start.line += static_cast<std::size_t>(std::ranges::count(text.substr(0, table_offset), '\n'));
    TableHead head{text, start, missing_tokens};
    const auto make_no_matrix_error = [&] {
        if (text.contains("!series_matrix_table_begin")) {
            return InputError(
                std::format("{}: this GEO series matrix contains no values. GEO then stores them in the series' "
                            "supplementary files: download the processed matrix, and pass it as --matrix",
                            file));
        }
        return InputError(std::format(
            "{}: the file contains no matrix. It should be HDF5, or text with a header and then rows of a name "
            "and numbers, delimited by tabs, commas, semicolons or spaces",
            file));
    };
    if (start.column_count < 2) throw make_no_matrix_error();
    TextLayout layout{.file = file,
                      .separator = start.separator,
                      .first_line = head.second_line,
                      .first_offset = head.second_offset,
                      .ends_at_section = is_report,
                      .missing_tokens = std::move(missing_tokens)};
    const std::string_view preamble = text.substr(0, start.offset);
    layout.requires_end_marker = preamble.contains("!series_matrix_table_begin");

    Record header = head.first;
    if (Record comment_header = parse_preamble_line(preamble, {}, start.separator);
        is_value_row(head.first, comment_header)) {
        head.rows.push_back(head.first);
        layout.first_line = start.line;
        layout.first_offset = start.offset;
        header = std::move(comment_header);
        if (get_trimmed_length(header) != start.column_count) header.clear();
    }
    if (head.rows.empty()) throw make_no_matrix_error();
    find_row_names(head, start.column_count, layout);
    skip_leading_coordinates(header, head, layout);
    layout.column_count = start.column_count - layout.leading_field_count;
    if (get_trimmed_length(header) > 0)
        assign_column_names(std::move(header), head, start.column_count, start.line, layout);
    find_metadata_columns(head, layout);
    layout.decimal_separator = detect_decimal_separator(head, layout);
    if (const Record titles = parse_preamble_line(preamble, "!Sample_title", start.separator);
        titles.size() == layout.column_count + 1) {
        layout.sample_titles = TextList{std::span{titles}.subspan(1)};
    }
    check_shape(file, {1, layout.column_count});
    return layout;
}

std::string TextLayout::format_description() const {
    constexpr std::string_view separators = "\t,;| ";
    constexpr std::array names{"tab", "comma", "semicolon", "bar", "space"};
    return std::format("{}-separated text{}", names.at(separators.find(separator)),
                       decimal_separator == ',' ? " with decimal commas" : "");
}

}  // namespace coxmed::reading
