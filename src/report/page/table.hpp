#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "report/page/markup.hpp"

namespace coxmed::report {

struct Cell {
    std::string text;
    std::optional<double> value;  ///< The sort key in a numeric column.
};

[[nodiscard]] Cell make_number_cell(double value, int digits = 3);
[[nodiscard]] Cell make_count_cell(std::size_t count);
[[nodiscard]] Cell make_p_cell(double p);
[[nodiscard]] Cell make_percent_cell(double fraction);
[[nodiscard]] Cell make_interval_cell(double low, double high);

/// A sortable table, built column by column.
class Table {
public:
    /// Rows beyond this limit appear only in the output file.
    static constexpr std::size_t max_row_count = 300;

    /// `file_name` is the output file that contains the same rows, or empty.
    explicit Table(std::size_t row_count, std::string file_name = {});

    /// `source` lists the corresponding columns of the output file. A column whose cells are all blank is omitted.
    void add_column(std::string_view title, std::string_view source,
                    const std::function<Cell(std::size_t row)>& make_cell);
    void highlight_rows(const std::function<bool(std::size_t row)>& predicate);

    [[nodiscard]] Markup render_html() const;

private:
    std::size_t total_row_count_;
    std::string file_name_;
    Markup headings_;
    std::vector<Markup> rows_;
    std::vector<bool> highlighted_;
};

}  // namespace coxmed::report
