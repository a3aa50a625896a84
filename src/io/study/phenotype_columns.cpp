#include <algorithm>

#include "coxmed/core/error.hpp"
#include "io/study/column_profile.hpp"
#include "io/study/variables.hpp"

namespace coxmed::pheno {
namespace {

constexpr std::size_t max_phenotype_column_count = 5'000;
constexpr std::size_t min_samples_per_level = 3;

PhenotypeColumn read_phenotype_column(const Cells& cells, std::size_t index, const RowList& rows) {
    PhenotypeColumn column{.name = cells.table().name(index)};
    const RowList present = cells.filter_present(index, rows);
    const auto insert_missing = [&](const auto& present_values) {
        std::vector values(rows.size(), no_value);
        for (std::size_t i = 0, next = 0; next < present.size(); ++i) {
            if (rows[i] == present[next]) values[i] = present_values[next++];
        }
        return values;
    };
    const Levels levels = cells.read_levels(index, present);
    if (levels.size() < 2) return column;
    if (levels.size() * min_samples_per_level <= present.size()) column.levels = insert_missing(levels.codes);
    if (!is_mostly_numeric(levels)) return column;
    try {
        column.numbers = insert_missing(cells.parse_numbers_or_nan(index, present));
    } catch (const InputError&) {  // an ambiguous decimal mark, in a column that no model uses
        column.numbers.clear();
    }
    return column;
}

}  // namespace

std::vector<PhenotypeColumn> read_phenotype_columns(const Cells& cells, const RowList& rows) {
    std::vector<PhenotypeColumn> columns;
    for (std::size_t index = 0; index < std::min(cells.table().columns(), max_phenotype_column_count); ++index) {
        PhenotypeColumn column = read_phenotype_column(cells, index, rows);
        if (!column.numbers.empty() || !column.levels.empty()) columns.push_back(std::move(column));
    }
    return columns;
}

}  // namespace coxmed::pheno
