#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "io/study/cells.hpp"

namespace coxmed::pheno {

/// Days since 1970-01-01, with the time of day as a fraction. Reads 2024-03-31, 20240331, 31032024, 31/03/2024,
/// 31-Mar-24, 31MAR2024 and March 31, 2024. `order` matters only where the year does not come first with four digits.
[[nodiscard]] std::optional<double> parse_date(std::string_view text, DateOrder order);

/// Whether the text is a date in some order.
[[nodiscard]] bool is_date(std::string_view text);

/// The unique order in which the columns' dates can be read. Throws if there is none, or several that differ.
[[nodiscard]] DateOrder find_date_order(const Table& table, std::span<const std::size_t> columns);

/// Whether all the cells are dates such as 310324 in this order, and not counts of days. Throws if they are such dates
/// but `order` is automatic, or if they are months such as 202403.
[[nodiscard]] bool has_six_digit_dates(const Table& table, std::span<const std::size_t> columns, const RowList& rows,
                                       DateOrder order);

/// Throws at a cell that is not a date.
[[nodiscard]] std::vector<double> read_dates(const Cells& cells, std::size_t column, const RowList& rows,
                                             DateOrder order, bool has_six_digits);

}  // namespace coxmed::pheno
