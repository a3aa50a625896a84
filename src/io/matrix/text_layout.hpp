#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/matrix/names.hpp"

namespace coxmed::reading {

/// A non-value column among the value columns: text such as gene symbols, coordinates, or detection p-values.
struct MetadataColumn {
    std::string name;
    std::size_t preceding_value_count = 0;
    bool is_text = false;
};

/// The row format of a text matrix.
struct TextLayout {
    static constexpr std::size_t no_field = std::string_view::npos;

    std::string file;
    char separator = '\t';
    char decimal_separator = '.';
    std::size_t leading_field_count = 1;  ///< Fields before the values. The last is the row name, if any.
    bool has_row_names = true;
    bool name_is_last = false;                ///< The names follow the values.
    std::size_t coordinate_field = no_field;  ///< If set, this field and the next form the name: "chr1:100".
    std::size_t column_count = 0;             ///< Value columns only.
    TextList column_names;                    ///< Empty without a header.
    std::vector<MetadataColumn> metadata_columns;
    TextList sample_titles;      ///< GEO's !Sample_title.
    std::size_t first_line = 1;  ///< The number of the first line after the header.
    std::size_t first_offset = 0;
    bool requires_end_marker = false;         ///< The table must end in GEO's !series_matrix_table_end.
    bool ends_at_section = false;             ///< The table is one section of a GenomeStudio report.
    std::vector<std::string> missing_tokens;  ///< From --missing, in lower case.

    /// "tab-separated text".
    [[nodiscard]] std::string format_description() const;

    /// Whether `line`, without its line break, contains no data row.
    [[nodiscard]] bool is_skipped_line(std::string_view line) const;

    /// Removes the leading fields from `line`, which ends in "\n", and returns the row name.
    [[nodiscard]] std::string consume_row_name(std::string_view& line) const;

    /// Parses the remainder after consume_row_name. Throws InputError unless it has `column_count` values.
    void parse_values(std::string_view cells, std::size_t line, std::span<double> values) const;
};

/// Whether the file prefix `head` includes enough rows for find_text_layout.
[[nodiscard]] bool can_infer_layout(std::string_view head);

/// `text` is a prefix of complete lines. Throws InputError if it contains no matrix or its layout is ambiguous.
[[nodiscard]] TextLayout find_text_layout(const std::string& file, std::string_view text,
                                          std::vector<std::string> missing_tokens);

}  // namespace coxmed::reading
