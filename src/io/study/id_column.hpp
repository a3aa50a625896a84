#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/study/roles.hpp"

namespace coxmed::pheno {

/// The columns that may contain the samples' ids: the one that --id names, or else all with mostly distinct values. A
/// row index is excluded.
class IdCandidates {
public:
    /// Only `rows` are examined.
    IdCandidates(const Table& table, const ColumnRoles& roles, RowList rows);

    /// The largest number of `names` that one column contains.
    [[nodiscard]] std::size_t count_overlap(std::span<const std::string> names) const;

    /// The column that contains most of the sample names. Throws if none contains any, or if two would pair them
    /// differently.
    [[nodiscard]] std::size_t select_column(std::span<const std::string_view> sample_names) const;

    /// Throws the error that shows ids from both sides.
    [[noreturn]] void throw_no_overlap(std::span<const std::string_view> sample_names) const;

private:
    [[nodiscard]] std::vector<std::size_t> count_overlaps(std::span<const std::string_view> names) const;

    const Table& table_;
    RowList rows_;
    std::vector<std::size_t> columns_;
    std::optional<std::size_t> row_index_column_;
    Dictionary id_keys_;
    std::vector<std::uint64_t> column_masks_;  ///< For each id key, bit i % 64 is set if columns_[i] contains it.
};

[[nodiscard]] std::vector<std::string_view> get_cells(const Table& table, std::size_t column, const RowList& rows);

}  // namespace coxmed::pheno
