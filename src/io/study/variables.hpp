#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "io/study/cells.hpp"
#include "io/study/roles.hpp"

namespace coxmed::pheno {

/// An exposure or covariate as columns of a model.
struct Variable {
    std::vector<Column> columns;
    std::vector<Column> other_levels;  ///< Levels outside an exposure's contrast. The models adjust for them.
    std::string coding;                ///< For display.
    std::vector<std::array<std::string, 2>> groups;  ///< An exposure's, as in StudySummary.
};

/// Numbers stay as they are. Categories become a 0/1 column for each level but the reference.
[[nodiscard]] Variable code_covariate(const Cells& cells, const ColumnRoles& roles, std::size_t column,
                                      const RowList& rows);

/// As a covariate, but two numbers are two levels, and a contrast sets the unit or selects two levels.
[[nodiscard]] Variable code_exposure(const Cells& cells, const ColumnRoles& roles, std::size_t column,
                                     const RowList& rows);

/// Whether most `levels`, or several levels with most of the cells, are numbers.
[[nodiscard]] bool is_mostly_numeric(const Levels& levels);

}  // namespace coxmed::pheno
