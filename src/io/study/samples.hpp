#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "io/study/cells.hpp"
#include "io/study/id_column.hpp"

namespace coxmed::pheno {

/// Pairs the table's rows with the matrix's samples, and records every exclusion in the summary.
class SampleSelector {
public:
    SampleSelector(const Cells& cells, const ColumnRoles& roles, const StudyOptions& options, StudySummary& summary);

    /// For open_matrix.
    [[nodiscard]] std::size_t count_overlap(std::span<const std::string> names) const {
        return candidates_.count_overlap(names);
    }

    void match_by_name(std::span<const std::string> sample_names);
    void match_by_position(std::size_t sample_count);

    /// After a match: drops the samples that lack a variable, have weight 0 or are never at risk, and sorts the rest by
    /// id.
    void keep_complete_cases();
    /// After keep_complete_cases: drops the samples with these indexes in list_positions().
    void drop_failed_arrays(std::span<const std::size_t> indexes);

    [[nodiscard]] RowList list_rows() const;
    /// The samples' indexes in the matrix.
    [[nodiscard]] std::vector<std::size_t> list_positions() const;
    [[nodiscard]] std::vector<std::string> list_ids() const;

private:
    struct Sample {
        std::uint32_t row = 0;
        std::uint32_t position = 0;
    };

    [[nodiscard]] std::string get_id(std::size_t row) const;
    void keep_listed_samples(std::vector<std::string_view>& names);
    void keep_sample_types(std::vector<std::string_view>& names);
    [[nodiscard]] std::size_t get_sample_code_rank(std::string_view name) const;
    void keep_preferred_arrays(std::vector<std::string_view>& names);
    void merge_duplicate_rows(std::span<const std::string_view> names);
    [[nodiscard]] std::string suggest_sample_codes(std::span<const std::string_view> names) const;
    void check_one_to_one(std::span<const std::string_view> names) const;
    void record_unmatched(std::span<const std::string_view> names, std::span<const std::string_view> usable_names);
    void warn_of_repeated_patients();
    void drop_rows(const std::string& reason, const auto& should_drop);
    void drop_samples(const std::string& reason, const auto& should_drop);

    const Cells& cells_;
    const Table& table_;
    const ColumnRoles& roles_;
    const StudyOptions& options_;
    StudySummary& summary_;
    std::vector<bool> where_mask_;
    RowList rows_;  ///< The rows not yet excluded.
    IdCandidates candidates_;
    std::optional<std::size_t> id_column_;
    std::vector<Sample> samples_;
};

}  // namespace coxmed::pheno
