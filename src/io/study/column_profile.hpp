#pragma once

#include <cstddef>

#include "io/study/cells.hpp"

namespace coxmed::pheno {

/// The summary of `column` that `inspect` prints.
[[nodiscard]] ColumnProfile profile_column(const Cells& cells, std::size_t column);

/// For LoadedStudy::columns. Never throws for a column's contents: a cell that cannot be read is missing.
[[nodiscard]] std::vector<PhenotypeColumn> read_phenotype_columns(const Cells& cells, const RowList& rows);

}  // namespace coxmed::pheno
