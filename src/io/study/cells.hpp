#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coxmed/io/study_file.hpp"
#include "io/study/table.hpp"

namespace coxmed::pheno {

/// Parses all of `text` as a finite number. Its thousands may be grouped, as in 1,234.5 or 1 234,5.
[[nodiscard]] std::optional<double> parse_grouped_number(std::string_view text, char decimal_mark);

/// A column read as categories.
struct Levels {
    std::vector<std::string> names;  ///< Sorted. Each is its level's most frequent spelling.
    std::vector<std::size_t> counts;
    std::vector<std::uint32_t> codes;  ///< The level of each row.

    [[nodiscard]] std::size_t size() const { return names.size(); }
    [[nodiscard]] std::optional<std::uint32_t> find(std::string_view value) const;
    /// "yes (n = 120)"
    [[nodiscard]] std::string describe_level(std::size_t level) const;
};

[[nodiscard]] Levels make_levels(const TextList& texts);

/// "from 38 to 87"
[[nodiscard]] std::string describe_range(std::span<const double> values);

/// Interprets the cells of a table as missing values, numbers or levels.
class Cells {
public:
    Cells(const Table& table, const StudyOptions& options);

    [[nodiscard]] const Table& table() const { return table_; }
    [[nodiscard]] bool is_missing(std::size_t column, std::size_t row) const;
    /// The subset of `rows` that is not missing in `column`.
    [[nodiscard]] RowList filter_present(std::size_t column, const RowList& rows) const;

    /// NaN for a cell that is not a number.
    [[nodiscard]] std::vector<double> parse_numbers_or_nan(std::size_t column, const RowList& rows) const;
    /// Throws at a cell that is not a number. `extra_remedy` ends the message.
    [[nodiscard]] std::vector<double> parse_numbers(std::size_t column, const RowList& rows,
                                                    std::string_view extra_remedy = {}) const;
    /// Throws if some of the `values` of these rows resemble missing-value codes, unless --not-missing lists them.
    void check_missing_codes(std::size_t column, const RowList& rows, std::vector<double> values) const;
    /// parse_numbers(), followed by check_missing_codes().
    [[nodiscard]] std::vector<double> read_quantities(std::size_t column, const RowList& rows,
                                                      std::string_view extra_remedy = {}) const;
    [[nodiscard]] Levels read_levels(std::size_t column, const RowList& rows) const;
    /// check_missing_codes() on those cells that are numbers.
    void check_numeric_labels(std::size_t column, const RowList& rows) const;
    /// read_levels(), but throws at a possible missing-value code, unless --not-missing lists it.
    [[nodiscard]] Levels read_categories(std::size_t column, const RowList& rows) const;

    /// Throws unless --not-missing lists the cell. `reason` follows "which" in the message.
    void check_declared_not_missing(std::size_t column, std::size_t row, std::string_view reason) const;

    /// 'days=-9', in quotes.
    [[nodiscard]] std::string format_assignment(std::size_t column, std::size_t row) const;
    /// "If it means unknown, add --missing 'days=-9'"
    [[nodiscard]] std::string format_missing_remedy(std::size_t column, std::size_t row) const;

private:
    struct MissingCode {
        std::optional<std::size_t> column;  ///< Empty for all columns.
        std::string key;
    };

    [[nodiscard]] std::vector<MissingCode> parse_codes(std::span<const std::string> entries,
                                                       std::string_view option) const;
    [[nodiscard]] bool is_listed(std::span<const MissingCode> codes, std::size_t column, std::size_t row) const;
    [[nodiscard]] std::optional<char> detect_decimal_mark(std::size_t column, const RowList& rows) const;

    const Table& table_;
    DecimalMark decimal_;
    std::vector<MissingCode> missing_codes_;
    std::vector<MissingCode> not_missing_codes_;  ///< From --not-missing.
};

}  // namespace coxmed::pheno
