#include "io/study/attrition.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "coxmed/io/delimited.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

double compute_log_binomial(double n, double k) {
    return std::lgamma(n + 1) - std::lgamma(k + 1) - std::lgamma(n - k + 1);
}

/// Whether a group lacks the value at least 5 percentage points more often than the other samples, in a 2 x 2 table
/// whose hypergeometric probability is under 0.001.
bool is_missing_more_often(double group_missing_count, double group_size, double total_missing_count,
                           double total_size) {
    const double other_missing_count = total_missing_count - group_missing_count;
    const double other_count = total_size - group_size;
    if (other_count == 0 || group_missing_count / group_size - other_missing_count / other_count < 0.05) return false;
    const double log_probability = compute_log_binomial(group_size, group_missing_count) +
                                   compute_log_binomial(other_count, other_missing_count) -
                                   compute_log_binomial(total_size, total_missing_count);
    return log_probability < std::log(0.001);
}

/// "days_to_death,days_to_last_follow_up": the column, and the most similarly named one that has values in `rows`.
std::string suggest_time_columns(const Cells& cells, std::size_t column, const RowList& rows) {
    const Table& table = cells.table();
    const std::string& name = table.name(column);
    const std::vector words = split_words(name);
    const auto is_death = [](std::string_view word) { return word == "death" || word == "died" || word == "event"; };
    const auto is_end = [&](std::string_view word) {
        return is_death(word) || word == "last" || word.starts_with("follow") || word.starts_with("censor");
    };
    std::string suggestion = name + ",OTHER_COLUMN";
    std::pair<std::ptrdiff_t, std::size_t> best_score;
    for (std::size_t other = 0; other < table.columns(); ++other) {
        const std::vector other_words = split_words(table.name(other));
        if (std::ranges::none_of(other_words, is_end)) continue;
        const auto shared_count = std::ranges::count_if(other_words, [&](const std::string& word) {
            return !is_end(word) && word != "of" && word != "to" && std::ranges::contains(words, word);
        });
        const std::pair score{shared_count, cells.filter_present(other, rows).size()};
        if (shared_count == 0 || 2 * score.second < rows.size() || score <= best_score) continue;
        best_score = score;
        suggestion = std::ranges::any_of(other_words, is_death) ? std::format("{},{}", table.name(other), name)
                                                                : std::format("{},{}", name, table.name(other));
    }
    return suggestion;
}

/// A status that has one value only, beside many missing ones, may have been left empty for the censored samples.
void check_missing_status(const Cells& cells, std::size_t column, const RowList& rows_with_time, const Levels& levels) {
    const std::size_t missing_count = rows_with_time.size() - cells.filter_present(column, rows_with_time).size();
    if (levels.size() != 1 || missing_count < 3 || 20 * missing_count < rows_with_time.size()) return;
    const Table& table = cells.table();
    const std::size_t row =
        *std::ranges::find_if(rows_with_time, [&](std::size_t i) { return cells.is_missing(column, i); });
    throw InputError(
        std::format("{}: column {} contains only {}, and is missing for {} of the {} samples that have a time. If "
                    "those are censored, "
                    "add --not-missing {} --event-value {}. To drop them, add --where {}",
                    table.file(), quote_text(table.name(column)), quote_text(levels.names.front()), missing_count,
                    rows_with_time.size(), cells.format_assignment(column, row), quote_text(levels.names.front()),
                    quote_text(table.name(column) + "!=NA")));
}

/// Throws if dropping the `rows` that lack `column` would select on their event status, which `levels` has.
void check_column_attrition(const Cells& cells, const ColumnRoles& roles, std::size_t column, const RowList& rows,
                            const Levels& levels) {
    const Table& table = cells.table();
    const bool is_time = column == roles.time || column == roles.end_date;
    std::vector<RowList> missing_rows(levels.size());
    std::vector<std::size_t> zero_counts(levels.size());
    std::size_t total_missing_count = 0;
    for (const auto [row, level] : std::views::zip(rows, levels.codes)) {
        if (cells.is_missing(column, row)) {
            missing_rows[level].push_back(row);
            ++total_missing_count;
        } else if (is_time && parse_number(table.cell(column, row)) == 0) {
            ++zero_counts[level];
        }
    }
    for (const auto& [level, size, missing, zero_count] :
         std::views::zip(levels.names, levels.counts, missing_rows, zero_counts)) {
        const std::size_t other_missing_count = total_missing_count - missing.size();
        const std::size_t other_count = rows.size() - size;
        const bool is_large = 4 * size >= rows.size() && other_count > 0;
        if (is_large && zero_count == size && size >= 5) {
            throw InputError(std::format(
                "{}: column {} is 0 for all {} samples whose {} is {}, so they have no follow-up. If 0 means unknown, "
                "add --missing {}. To drop these samples, add --where {}",
                table.file(), quote_text(table.name(column)), size, quote_text(table.name(*roles.event)),
                quote_text(level), quote_text(table.name(column) + "=0"), quote_text(table.name(column) + "!=0")));
        }
        const bool is_group_dropped = is_large && missing.size() == size && 2 * other_missing_count < other_count;
        if (!is_group_dropped &&
            !(is_time &&
              is_missing_more_often(static_cast<double>(missing.size()), static_cast<double>(size),
                                    static_cast<double>(total_missing_count), static_cast<double>(rows.size()))))
            continue;
        const std::string remedy = is_time ? std::format("If another column has their times, give both: {} {}",
                                                         roles.time ? "--time" : "--end-date",
                                                         quote_text(suggest_time_columns(cells, column, missing)))
                                           : "Complete the column, or remove it from the model";
        throw InputError(std::format(
            "{}: column {} is missing for {} of the {} samples whose {} is {}, but for {} of the {} others. Dropping "
            "them would bias the study, which needs both the events and the censored samples. {}. To drop these "
            "samples anyway, add --where {}",
            table.file(), quote_text(table.name(column)), missing.size(), size, quote_text(table.name(*roles.event)),
            quote_text(level), other_missing_count, other_count, remedy, quote_text(table.name(column) + "!=NA")));
    }
}

}  // namespace

void check_attrition(const Cells& cells, const ColumnRoles& roles, const RowList& rows) {
    const RowList with_status = cells.filter_present(*roles.event, rows);
    const Levels levels = cells.read_levels(*roles.event, with_status);
    check_missing_status(cells, *roles.event, cells.filter_present(roles.time ? *roles.time : *roles.end_date, rows),
                         levels);
    for (const std::size_t column : roles.list_variables())
        check_column_attrition(cells, roles, column, with_status, levels);
}

}  // namespace coxmed::pheno
