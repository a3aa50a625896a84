#include "io/study/table.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "coxmed/core/limits.hpp"
#include "coxmed/core/suggest.hpp"
#include "coxmed/io/delimited.hpp"
#include "coxmed/io/h5ad_obs.hpp"
#include "io/study/missing_codes.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

/// A header and the text below it.
struct Header {
    std::vector<std::string> names;
    std::string_view body;
    std::size_t next_line = 0;
};

Header read_header_at(std::string_view text, char separator, std::size_t line) {
    Header header;
    RecordReader reader{text, separator, line};
    reader.read_record(header.names);
    header.body = reader.remaining_text();
    header.next_line = reader.next_line();
    return header;
}

std::size_t count_expected_names(std::span<const std::string> names, std::span<const std::string> expected_names) {
    const auto folded = names | std::views::transform(fold_case) | std::ranges::to<std::vector>();
    return std::ranges::count_if(expected_names,
                                 [&](const auto& name) { return std::ranges::contains(folded, fold_case(name)); });
}

/// The field counts identify the header, unless another of the first lines has more of the expected names:
/// one below a row of group titles, or one that starts with '#'.
Header find_header(std::string_view text, const TableLayout& start, std::span<const std::string> expected_names) {
    Header best = read_header_at(text.substr(start.offset), start.separator, start.line);
    std::size_t max_count = count_expected_names(best.names, expected_names);
    for (std::size_t line = 1; line < start.line + 20 && !text.empty() && max_count < expected_names.size(); ++line) {
        Header other = read_header_at(text.substr(text.starts_with('#') ? 1 : 0), start.separator, line);
        const std::size_t count = count_expected_names(other.names, expected_names);
        if (count > max_count && other.names.size() + 1 >= start.column_count) {
            max_count = count;
            best = std::move(other);
        }
        text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    }
    return best;
}

/// Whether the first column has more of the expected names than the heading, or starts with Firehose's "Hybridization
/// REF".
bool has_samples_in_columns(std::string_view text, char separator, const Header& header,
                            std::span<const std::string> expected_names) {
    const std::size_t header_match_count = count_expected_names(header.names, expected_names);
    if (header_match_count == 0 && text.starts_with("Hybridization REF")) return true;
    if (header_match_count == expected_names.size()) return false;
    std::vector<std::string> first_fields;
    RecordReader reader{text, separator};
    for (std::vector<std::string> fields; reader.read_record(fields);) first_fields.push_back(fields.front());
    return count_expected_names(first_fields, expected_names) > header_match_count;
}

/// Whether a record's lines, read one by one, are rows of `width` fields: then two unmatched quotes have joined them.
bool spans_complete_rows(std::string_view record, char separator, std::size_t width) {
    std::vector<std::size_t> field_counts;
    std::vector<std::string> fields;
    for (const auto line : std::views::split(record, '\n')) {
        if (RecordReader{std::string_view{line}, separator}.read_record(fields)) field_counts.push_back(fields.size());
    }
    return field_counts.size() > 1 && field_counts.front() >= width &&
           2 * static_cast<std::size_t>(std::ranges::count(field_counts | std::views::drop(1), width)) >=
               field_counts.size() - 1;
}

/// "age:" for the cell "age: 63" or "age:". Empty if the cell has no such form.
std::string_view get_key_prefix(std::string_view cell) {
    const std::size_t length = cell.contains(": ") ? cell.find(": ") + 1 : cell.ends_with(':') ? cell.size() : 0;
    const std::string_view key = cell.substr(0, length);
    return std::ranges::any_of(key, is_letter) ? key : std::string_view{};
}

}  // namespace

Table Table::parse(std::string file, std::string_view text, std::span<const std::string> expected_names,
                   MultilineFields multiline_fields) {
    const TableLayout start = detect_table_layout(text);
    if (start.column_count == 0) throw InputError(std::format("{}: the file contains no table", file));
    Header header = find_header(text, start, expected_names);
    const bool is_transposed =
        start.column_count > 1 &&
        has_samples_in_columns(text.substr(start.offset), start.separator, header, expected_names);
    if (is_transposed) header = read_header_at(text.substr(start.offset), start.separator, start.line);

    Table table;
    table.file_ = std::move(file);
    table.separator_ = start.separator;
    table.cells_.resize(std::max(start.column_count, header.names.size()));
    table.read_rows(header.body, header.next_line, multiline_fields);
    if (table.rows() == 0) throw InputError(std::format("{}: the table has a header but no rows", table.file_));
    // R's write.table gives the row names no heading.
    if (header.names.size() + 1 == table.cells_.size() && !table.cells_.back().is_all_empty()) {
        header.names.emplace(header.names.begin());
    } else if (header.names.size() < table.cells_.size() && !table.cells_[header.names.size()].is_all_empty()) {
        throw InputError(std::format("{}:{}: the header has {} fields, but the rows have {}. Give every column a name",
                                     table.file_, header.next_line - 1, header.names.size(), table.cells_.size()));
    }
    table.set_names(std::move(header.names));
    return is_transposed ? table.transpose() : std::move(table);
}

Table Table::transpose() const {
    check_shape(std::views::iota(0U, static_cast<std::uint32_t>(rows())) | std::ranges::to<RowList>());
    Table table;
    table.file_ = file_;
    table.separator_ = separator_;
    table.is_transposed_ = true;
    table.cells_.resize(rows() + 1);
    for (std::size_t column = 0; column < columns(); ++column) {
        std::vector fields = cells_[column].to_strings();
        fields.insert(fields.begin(), names_[column]);
        if (column == 0) {
            table.set_names(std::move(fields));
        } else {
            table.add_row(fields, column + 1);
        }
    }
    return table;
}

Table Table::parse_geo_header(std::string file, std::string_view text) {
    Table table;
    table.file_ = std::move(file);
    table.separator_ = '\t';
    table.is_transposed_ = true;
    Dictionary names;
    std::vector<std::vector<std::string>> samples;
    RecordReader reader{text, '\t'};
    for (std::vector<std::string> fields; reader.read_record(fields);) {
        constexpr std::string_view line_prefix = "!Sample_";
        if (!fields.front().starts_with(line_prefix)) continue;
        const std::string_view attribute = std::string_view{fields.front()}.substr(line_prefix.size());
        samples.resize(std::max(samples.size(), fields.size() - 1));
        // GEO lists each sample's characteristics without gaps, so one line may contain several keys.
        for (auto&& [sample, cell] : std::views::zip(samples, fields | std::views::drop(1))) {
            if (cell.empty()) continue;
            const std::string_view key = attribute.starts_with("characteristics") ? get_key_prefix(cell) : "";
            const std::uint32_t column = names.add(key.empty() ? attribute : trim(key.substr(0, key.size() - 1)));
            if (names.size() * samples.size() > 16 * text.size() + 1'000'000) {
                throw InputError(
                    std::format("{}:{}: the samples' characteristics have {} different keys. Give --pheno a table with "
                                "one row a sample",
                                table.file_, reader.line(), names.size()));
            }
            sample.resize(names.size());
            // Both values of a repeated key are kept, so that neither is lost silently.
            const std::string_view value = trim(std::string_view{cell}.substr(key.size()));
            if (sample[column] != value)
                sample[column] += std::format("{}{}", sample[column].empty() ? "" : "; ", value);
        }
    }
    if (names.size() == 0) {
        throw InputError(
            std::format("{}: this GEO file has no characteristics in columns. Use the series matrix file, or a table "
                        "with one row a sample",
                        table.file_));
    }
    table.cells_.resize(names.size());
    for (std::size_t column = 0; column < names.size(); ++column) table.names_.emplace_back(names[column]);
    for (const std::vector<std::string>& sample : samples) table.add_row(sample, table.rows() + 2);
    return table;
}

void Table::remove_key_prefixes() {
    for (std::size_t column = 0; column < columns(); ++column) {
        std::string_view prefix;
        TextList values;
        for (std::size_t row = 0; row < rows(); ++row) {
            const std::string_view text = cell(column, row);
            const std::string_view key = get_key_prefix(text);
            if (prefix.empty()) prefix = key;
            if (key.empty() ? !is_missing_value(text) : to_lower_case(key) != to_lower_case(prefix)) break;
            values.push_back(trim(text.substr(key.size())));
        }
        if (prefix.empty() || values.size() < rows()) continue;
        removed_prefixes_[column] = prefix;
        cells_[column] = std::move(values);
    }
}

std::string Table::get_removed_prefix(std::size_t column) const {
    return removed_prefixes_.contains(column) ? removed_prefixes_.at(column) : "";
}

void Table::add_column(std::string name, TextList cells, std::vector<std::size_t> source_columns) {
    if (!source_columns.empty()) source_columns_[columns()] = std::move(source_columns);
    names_.push_back(std::move(name));
    cells_.push_back(std::move(cells));
}

std::size_t Table::get_source_column(std::size_t column, std::size_t row) const {
    return source_columns_.contains(column) ? source_columns_.at(column)[row] : column;
}

void Table::read_rows(std::string_view text, std::size_t first_line, MultilineFields multiline_fields) {
    const std::size_t width = cells_.size();
    std::size_t empty_last_cell_count = 0;  // rows whose last cell is empty or absent
    RecordReader reader{text, separator_, first_line};
    std::vector<std::string> fields;
    for (std::string_view record = text; reader.read_record(fields); record = reader.remaining_text()) {
        record.remove_suffix(reader.remaining_text().size());
        const std::size_t line = reader.line();
        if (reader.next_line() > line + 1 && multiline_fields != MultilineFields::keep &&
            spans_complete_rows(record, separator_, width)) {
            if (multiline_fields == MultilineFields::automatic) {
                throw InputError(
                    std::format("{}:{}: a quote opens a field that runs to line {}, and the lines in it look like rows "
                                "of the table. If they are rows, remove the unmatched quotes or add --multiline-fields "
                                "split. If they are one value, add --multiline-fields keep",
                                file_, line, reader.next_line() - 1));
            }
            // Reads the record's first line alone, and resumes at the second.
            std::string_view remaining{record.begin(), text.end()};
            for (bool is_blank = true; is_blank; remaining.remove_prefix(remaining.find('\n') + 1)) {
                is_blank = !RecordReader{remaining.substr(0, remaining.find('\n')), separator_}.read_record(fields);
            }
            reader = RecordReader{remaining, separator_, line + 1};
        }
        if (is_comment(fields.front()) && fields.size() != width) continue;
        while (fields.size() > width && fields.back().empty()) fields.pop_back();
        if (fields.size() != width) ragged_rows_.push_back({rows(), fields.size(), width});
        if (fields.size() < width || fields[width - 1].empty()) ++empty_last_cell_count;
        add_row(fields, line);
        if (rows() * width > 16 * text.size() + 1'000'000) {
            throw InputError(std::format("{}: most rows have far fewer than the header's {} fields",
                                         format_location(rows() - 1), width));
        }
    }
    // Some programs omit trailing empty cells. A short row is invalid if no other row has an empty last cell, or if the
    // separator is a space.
    if (empty_last_cell_count > 1 && separator_ != ' ') {
        std::erase_if(ragged_rows_, [&](const RaggedRow& ragged) { return ragged.field_count < width; });
    }
}

void Table::add_row(std::span<const std::string> fields, std::size_t line) {
    if (rows() == max_samples) {
        throw InputError(std::format("{}: the table has more than {} rows, which is the limit", file_, max_samples));
    }
    for (std::size_t column = 0; column < cells_.size(); ++column) {
        cells_[column].push_back(column < fields.size() ? std::string_view{fields[column]} : std::string_view{});
    }
    lines_.push_back(line);
}

void Table::set_names(std::vector<std::string> header) {
    names_ = std::move(header);
    names_.resize(cells_.size());
    for (std::size_t column = 0; column < names_.size(); ++column) {
        if (names_[column].empty()) names_[column] = std::format("column {}", column + 1);
    }
}

Table Table::read_obs(std::span<const std::filesystem::path> files) {
    Table table;
    table.file_ = files.front().string();
    Dictionary seen_ids;
    for (const std::filesystem::path& file : files) {
        std::vector<ObsColumn> obs = read_h5ad_obs(file);
        for (const ObsColumn& column : obs) {
            if (!column.error.empty()) table.read_errors_.emplace(column.name, column.error);
        }
        if (table.names_.empty()) {
            table.cells_.resize(obs.size());
            table.set_names(obs | std::views::transform(&ObsColumn::name) | std::ranges::to<std::vector>());
        }
        std::vector<const ObsColumn*> sources{&obs.front()};
        for (const std::string& name : table.names_ | std::views::drop(1)) {
            const auto found = std::ranges::find(obs, name, &ObsColumn::name);
            sources.push_back(found == obs.end() ? nullptr : &*found);
        }
        std::vector<std::string> fields(sources.size());
        for (std::size_t row = 0; row < obs.front().cells.size(); ++row) {
            if (seen_ids.find(obs.front().cells[row])) continue;
            for (auto&& [field, source] : std::views::zip(fields, sources)) field = source ? source->cells.at(row) : "";
            table.add_row(fields, table.rows() + 1);
        }
        for (const std::string& id : obs.front().cells) seen_ids.add(id);
    }
    return table;
}

std::vector<std::size_t> Table::find_matching_columns(std::string_view name) const {
    name = trim(name);
    const std::string folded = fold_case(name);
    std::vector<std::size_t> exact;
    std::vector<std::size_t> case_insensitive;
    for (std::size_t column = 0; column < columns(); ++column) {
        if (names_[column] == name) exact.push_back(column);
        if (fold_case(names_[column]) == folded) case_insensitive.push_back(column);
    }
    return exact.empty() ? case_insensitive : exact;
}

std::size_t Table::find_column(std::string_view name, std::string_view option) const {
    const std::vector found = find_matching_columns(name);
    if (found.empty()) {
        throw InputError(std::format("{}: no column {}, which {} names.{} The columns are {}", file_, quote_text(name),
                                     option, format_name_suggestion(name, names_), format_quoted_list(names_, 20)));
    }
    for (const std::size_t other : found) {
        if (read_errors_.contains(names_[other])) throw InputError(read_errors_.at(names_[other]));
        if (cells_[other] == cells_[found.front()]) continue;
        throw InputError(std::format("{}: {} {} may mean column {} ({}) or column {} ({}). Rename one of them", file_,
                                     option, quote_text(name), found.front() + 1, quote_text(names_[found.front()]),
                                     other + 1, quote_text(names_[other])));
    }
    return found.front();
}

std::vector<std::size_t> Table::find_columns(std::span<const std::string> entries, std::string_view option) const {
    std::vector<std::size_t> found;
    for (const std::string& entry : entries) {
        for (const std::string& name : has_column(entry) ? std::vector{entry} : split_list(entry)) {
            if (const std::size_t column = find_column(name, option); !std::ranges::contains(found, column)) {
                found.push_back(column);
            }
        }
    }
    return found;
}

std::optional<Assignment> Table::split_assignment(std::string_view text, std::string_view option) const {
    for (std::size_t offset = text.find('='); offset != std::string_view::npos; offset = text.find('=', offset + 1)) {
        if (has_column(text.substr(0, offset))) {
            return Assignment{find_column(text.substr(0, offset), option), std::string{trim(text.substr(offset + 1))}};
        }
    }
    return {};
}

std::string Table::describe_row(std::size_t row) const {
    return std::format("{} {}", is_transposed_ ? "column" : "line", lines_[row]);
}

std::string Table::format_location(std::size_t row) const {
    if (is_transposed_) return std::format("{}, the sample in {}", file_, describe_row(row));
    return separator_ != 0 ? std::format("{}:{}", file_, lines_[row])
                           : std::format("{}, row {} of obs", file_, lines_[row]);
}

std::string Table::describe_cell(std::size_t column, std::size_t row) const {
    return std::format("{}: {} {} contains {}", format_location(row), is_transposed_ ? "variable" : "column",
                       quote_text(names_[get_source_column(column, row)]), quote_text(cell(column, row)));
}

void Table::check_shape(const RowList& rows) const {
    for (const std::size_t row : rows) {
        const auto ragged = std::ranges::lower_bound(ragged_rows_, row, {}, &RaggedRow::row);
        if (ragged == ragged_rows_.end() || ragged->row != row) continue;
        throw InputError(std::format("{}: the row has {} fields, but the table has {} columns. {}",
                                     format_location(row), ragged->field_count, ragged->expected_field_count,
                                     ragged->field_count > ragged->expected_field_count
                                         ? "Put quotes around a value that contains the separator"
                                         : "Write NA for a missing value, and check that the file is not truncated"));
    }
}

}  // namespace coxmed::pheno
