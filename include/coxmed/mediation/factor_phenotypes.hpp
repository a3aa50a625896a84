#pragma once

#include <span>
#include <string>
#include <vector>

#include "coxmed/core/matrix.hpp"
#include "coxmed/core/phenotype_column.hpp"

namespace coxmed {

struct PhenotypeAssociation {
    std::string column;
    double r_squared = no_value;  ///< Adjusted for the column's degrees of freedom.
    double p = no_value;
};

/// For each factor, up to three columns whose F test is significant at 0.05 over all tests of that factor, by
/// descending r_squared. A column that can be numeric or categorical, such as a plate ID, is tested as both.
[[nodiscard]] std::vector<std::vector<PhenotypeAssociation>> find_factor_phenotypes(
    MatrixView scores, std::span<const PhenotypeColumn> columns);

}  // namespace coxmed
