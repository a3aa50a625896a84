#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/study/cells.hpp"

namespace coxmed::pheno {

/// Whether each row satisfies the --where `conditions`. Several COL=VALUE on one column are joined by OR.
/// Throws if a condition names a value that its column does not have.
[[nodiscard]] std::vector<bool> evaluate_where_conditions(const Cells& cells, std::span<const std::string> conditions);

/// Non-numeric cells pass numeric comparisons, as they may be in a row of units. Throws if `rows` has such a cell.
void check_compared_cells(const Cells& cells, std::span<const std::string> conditions, const RowList& rows);

/// 0, 1, ..., table.rows() - 1
[[nodiscard]] RowList list_all_rows(const Table& table);

}  // namespace coxmed::pheno
