#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coxmed/io/study_file.hpp"
#include "io/study/dictionary.hpp"

namespace coxmed::pheno {

/// Row indexes of a Table.
using RowList = std::vector<std::uint32_t>;

/// An option's value of the form COL=VALUE.
struct Assignment {
    std::size_t column = 0;
    std::string value;
};

/// A phenotype table as text, by columns.
class Table {
public:
    /// `expected_names` are names of columns. They distinguish the header from titles and comments of the same shape,
    /// and identify a table that has its samples in columns, which is transposed.
    [[nodiscard]] static Table parse(std::string file, std::string_view text,
                                     std::span<const std::string> expected_names, MultilineFields multiline_fields);
    /// The !Sample_ lines of a GEO series matrix. Each key of the characteristics becomes a column.
    [[nodiscard]] static Table parse_geo_header(std::string file, std::string_view text);
    /// The `obs` tables of AnnData files, concatenated. An id that an earlier file had is not repeated.
    [[nodiscard]] static Table read_obs(std::span<const std::filesystem::path> files);

    [[nodiscard]] const std::string& file() const { return file_; }
    /// 0 if the table was not read from text.
    [[nodiscard]] char separator() const { return separator_; }
    [[nodiscard]] std::size_t rows() const { return lines_.size(); }
    [[nodiscard]] std::size_t columns() const { return names_.size(); }
    /// A column without a heading is called "column 1" and so on.
    [[nodiscard]] const std::string& name(std::size_t column) const { return names_[column]; }
    [[nodiscard]] std::string_view cell(std::size_t column, std::size_t row) const { return cells_[column][row]; }
    /// Whether the file has a column for each sample.
    [[nodiscard]] bool is_transposed() const { return is_transposed_; }

    /// Removes "age: " from a column in which every value starts with it.
    void remove_key_prefixes();
    /// Empty if the column had none.
    [[nodiscard]] std::string get_removed_prefix(std::size_t column) const;

    /// `source_columns`, if given, has for each row the column from which its cell was copied.
    void add_column(std::string name, TextList cells, std::vector<std::size_t> source_columns = {});
    /// The column of the file that contains this cell.
    [[nodiscard]] std::size_t get_source_column(std::size_t column, std::size_t row) const;

    /// Whether a column has this name, in any letter case.
    [[nodiscard]] bool has_column(std::string_view name) const { return !find_matching_columns(name).empty(); }
    /// The column of this name, which `option` gave. Throws if there is none or the name is ambiguous.
    [[nodiscard]] std::size_t find_column(std::string_view name, std::string_view option) const;
    /// Each entry is one name or else a comma-separated list. No column is returned twice.
    [[nodiscard]] std::vector<std::size_t> find_columns(std::span<const std::string> entries,
                                                        std::string_view option) const;
    /// Splits at the first '=' that follows a column's name.
    [[nodiscard]] std::optional<Assignment> split_assignment(std::string_view text, std::string_view option) const;

    /// "line 17", or "column 17" if the file is transposed.
    [[nodiscard]] std::string describe_row(std::size_t row) const;
    /// "clinical.csv:17"
    [[nodiscard]] std::string format_location(std::size_t row) const;
    /// "clinical.csv:17: column 'days' contains '-9'"
    [[nodiscard]] std::string describe_cell(std::size_t column, std::size_t row) const;

    /// Throws if one of these rows has too many or too few fields to be aligned with the header.
    void check_shape(const RowList& rows) const;

private:
    struct RaggedRow {
        std::size_t row = 0;
        std::size_t field_count = 0;
        std::size_t expected_field_count = 0;
    };

    [[nodiscard]] std::vector<std::size_t> find_matching_columns(std::string_view name) const;
    void read_rows(std::string_view text, std::size_t first_line, MultilineFields multiline_fields);
    [[nodiscard]] Table transpose() const;
    void add_row(std::span<const std::string> fields, std::size_t line);
    void set_names(std::vector<std::string> header);

    std::string file_;
    char separator_ = 0;
    bool is_transposed_ = false;
    std::vector<std::string> names_;
    std::vector<TextList> cells_;
    std::map<std::string, std::string> read_errors_;  ///< By column name. find_column() throws them.
    std::vector<std::size_t> lines_;
    std::vector<RaggedRow> ragged_rows_;                              ///< Ascending.
    std::map<std::size_t, std::string> removed_prefixes_;             ///< By column.
    std::map<std::size_t, std::vector<std::size_t>> source_columns_;  ///< By column.
};

}  // namespace coxmed::pheno
