#pragma once

#include "io/study/cells.hpp"
#include "io/study/roles.hpp"

namespace coxmed::pheno {

/// Throws if dropping incomplete samples would select on the event status: the time or end date is missing more often
/// for one status than for the others, another variable is missing for all samples of a status, or the status itself
/// seems to be missing for the censored samples.
void check_attrition(const Cells& cells, const ColumnRoles& roles, const RowList& rows);

}  // namespace coxmed::pheno
