#pragma once

#include "io/study/cells.hpp"
#include "io/study/roles.hpp"

namespace coxmed::pheno {

/// Adds the exposures, the confounder and the covariates to a study that has its outcome, and their coding to the
/// summary. A redundant covariate is dropped with a notice; a redundant exposure is an error.
void add_design(const Cells& cells, const ColumnRoles& roles, const RowList& rows, Study& study, StudySummary& summary);

}  // namespace coxmed::pheno
