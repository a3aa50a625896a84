#pragma once

#include <string>
#include <string_view>

#include "io/study/roles.hpp"

namespace coxmed::pheno {

/// Reads the table that the options name, or else the `obs` of the matrices. Key prefixes are removed, and derived
/// columns added: Sentrix_ID+Sentrix_Position, and A,B for --time A,B and --end-date A,B.
[[nodiscard]] Table read_phenotypes(const MatrixOptions& matrix, const StudyOptions& options);

/// The same from a file's text.
[[nodiscard]] Table parse_phenotypes(std::string file, std::string_view text, const StudyOptions& options);

/// Adds notices of how the file's layout and the model's columns were changed.
void add_table_notices(const Table& table, const ColumnRoles& roles, StudySummary& summary);

}  // namespace coxmed::pheno
