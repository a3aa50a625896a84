#pragma once

#include "io/study/cells.hpp"
#include "io/study/roles.hpp"

namespace coxmed::pheno {

/// The follow-up and the design of these rows, with their coding added to the summary.
[[nodiscard]] Outcome read_outcome(const Cells& cells, const ColumnRoles& roles, const StudyOptions& options,
                                   const RowList& rows, StudySummary& summary);

/// For each row of the table, whether it is among `rows` and exits when it enters, so that it is never at risk.
[[nodiscard]] std::vector<bool> find_empty_intervals(const Cells& cells, const ColumnRoles& roles, DateOrder order,
                                                     const RowList& rows);

/// Ties the times that differ only by rounding: those within a factor of 1 + sqrt(epsilon) take the smallest value.
/// survival::aeqSurv also has an absolute tolerance, which makes its result depend on the unit of time.
void tie_close_times(Outcome& outcome);

}  // namespace coxmed::pheno
