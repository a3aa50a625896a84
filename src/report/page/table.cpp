#include "report/page/table.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "report/page/text_format.hpp"

namespace coxmed::report {
namespace {

bool is_blank(const Cell& cell) { return cell.value ? std::isnan(*cell.value) : cell.text.empty(); }

Markup render_cell(const Cell& cell) {
    if (!cell.value) return format_markup("<td>{}</td>", cell.text);
    // JavaScript parses 1e999 as Infinity and "nan" as NaN.
    if (std::isinf(*cell.value))
        return format_markup(R"(<td data-value="{}e999">{}</td>)", *cell.value > 0 ? 1 : -1, cell.text);
    return format_markup(R"(<td data-value="{:.10g}">{}</td>)", *cell.value, cell.text);
}

}  // namespace

Cell make_number_cell(double value, int digits) { return {format_rounded(value, digits), value}; }

Cell make_count_cell(std::size_t count) { return {format_integer(count), static_cast<double>(count)}; }

Cell make_p_cell(double p) { return {format_p_value(p), p}; }

Cell make_percent_cell(double fraction) { return {format_percent(fraction), fraction}; }

Cell make_interval_cell(double low, double high) {
    return {std::isnan(low) ? "NA" : format_rounded(low) + " to " + format_rounded(high), low};
}

Table::Table(std::size_t row_count, std::string file_name)
    : total_row_count_(row_count),
      file_name_(std::move(file_name)),
      rows_(std::min(row_count, max_row_count)),
      highlighted_(rows_.size()) {}

void Table::add_column(std::string_view title, std::string_view source,
                       const std::function<Cell(std::size_t)>& make_cell) {
    std::vector<Cell> cells;
    cells.reserve(rows_.size());
    for (std::size_t row = 0; row < rows_.size(); ++row) cells.push_back(make_cell(row));
    if (std::ranges::all_of(cells, is_blank)) return;

    headings_ += format_markup(R"(<th scope="col" class="{}" data-source="{}"><button>{}</button></th>)",
                               cells.front().value ? "number" : "text", source, title);
    for (std::size_t row = 0; row < rows_.size(); ++row) rows_[row] += render_cell(cells[row]);
}

void Table::highlight_rows(const std::function<bool(std::size_t)>& predicate) {
    for (std::size_t row = 0; row < rows_.size(); ++row) highlighted_[row] = predicate(row);
}

Markup Table::render_html() const {
    const bool is_scrollable = rows_.size() > 40;
    Markup html = format_markup(R"(<div class="{}"><table data-file="{}"><thead><tr>{}</tr></thead><tbody>)",
                                is_scrollable ? "scroll long" : "scroll", file_name_, headings_);
    for (std::size_t row = 0; row < rows_.size(); ++row) {
        html += highlighted_[row] ? format_markup("<tr class=\"marked\">{}</tr>\n", rows_[row])
                                  : format_markup("<tr>{}</tr>\n", rows_[row]);
    }
    html += format_markup("</tbody></table></div>");
    if (total_row_count_ > rows_.size()) {
        html += format_markup("<p>These are the first {} of {} rows. {} has them all.</p>", rows_.size(),
                              format_integer(total_row_count_), file_name_.empty() ? "run.json" : file_name_);
    } else if (is_scrollable) {
        html += format_markup(R"(<p class="hint">Scroll the table for all {} rows.</p>)", rows_.size());
    }
    return html;
}

}  // namespace coxmed::report
