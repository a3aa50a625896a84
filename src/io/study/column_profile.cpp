#include "io/study/column_profile.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "io/study/events.hpp"
#include "io/study/row_filter.hpp"
#include "io/study/text.hpp"
#include "io/study/variables.hpp"

namespace coxmed::pheno {

ColumnProfile profile_column(const Cells& cells, std::size_t column) {
    const Table& table = cells.table();
    const RowList rows = cells.filter_present(column, list_all_rows(table));
    const Levels levels = cells.read_levels(column, rows);
    ColumnProfile profile{.name = table.name(column),
                          .missing_count = table.rows() - rows.size(),
                          .distinct_count = levels.size(),
                          .is_usable_as_event = has_standard_event_coding(table.name(column), levels),
                          .value_summary = "no values"};
    if (rows.empty()) return profile;
    const auto described = std::views::iota(0UZ, levels.size()) | std::views::transform([&](std::size_t level) {
                               return std::format("{} ({})", levels.names[level], levels.counts[level]);
                           });
    profile.value_summary =
        levels.size() <= 12 ? format_truncated_list(described, 6) : format_truncated_list(levels.names, 2);
    if (!is_mostly_numeric(levels)) return profile;
    try {
        const std::vector values = cells.parse_numbers(column, rows);
        profile.is_usable_as_time = std::ranges::min(values) >= 0 && levels.size() > 2;
        if (levels.size() > 2) profile.value_summary = "numbers " + describe_range(values);
    } catch (const InputError& error) {
        profile.value_summary = std::format("numbers, but {}", error.what());
    }
    return profile;
}

}  // namespace coxmed::pheno
