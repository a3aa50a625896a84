#pragma once

#include <string>
#include <vector>

namespace coxmed {

/// Any column of the phenotype table, for the analysed samples. NaN is missing.
struct PhenotypeColumn {
    std::string name;
    std::vector<double> numbers;  ///< Empty if the column holds text.
    std::vector<double> levels;   ///< Numbered from 0. Empty if there are too many levels for a categorical variable.
};

}  // namespace coxmed
