#include "io/study/outcome.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <ranges>

#include "io/study/dates.hpp"
#include "io/study/events.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

class OutcomeReader {
public:
    OutcomeReader(const Cells& cells, const ColumnRoles& roles, const RowList& rows, StudySummary& summary)
        : cells_(cells), table_(cells.table()), roles_(roles), rows_(rows), summary_(summary) {}

    Outcome read_all(const StudyOptions& options) && {
        if (!roles_.event) {
            outcome_.time.resize(rows_.size());
            outcome_.event.resize(rows_.size());
            return std::move(outcome_);
        }
        read_follow_up(options.date_order);
        Events events = read_events(cells_, *roles_.event, rows_, options.event_values);
        outcome_.event = std::move(events.indicators);
        summary_.event_count = outcome_.count_events();
        record_coding("event", *roles_.event, std::move(events.coding));
        if (roles_.entry) check_entry();
        if (!roles_.strata.empty()) read_strata();
        if (roles_.weights) read_weights();
        if (roles_.cluster) read_clusters();
        return std::move(outcome_);
    }

    /// Reads only the exit and entry times.
    const Outcome& read_follow_up(DateOrder order) {
        if (roles_.time) {
            read_times();
        } else {
            read_date_differences(order);
        }
        tie_close_times(outcome_);
        return outcome_;
    }

private:
    void record_coding(std::string role, std::size_t column, std::string coding) {
        summary_.variables.push_back({std::move(role), table_.name(column), std::move(coding)});
    }

    /// The first row in file order among the samples for which `is_invalid` is true.
    [[nodiscard]] std::optional<std::size_t> find_first_row(const auto& is_invalid) const {
        std::optional<std::size_t> first;
        for (std::size_t i = 0; i < rows_.size(); ++i) {
            if (is_invalid(i) && (!first || rows_[i] < *first)) first = rows_[i];
        }
        return first;
    }

    /// Whether most of the first cells are dates.
    [[nodiscard]] bool has_dates(std::size_t column) const {
        const auto first = rows_ | std::views::take(50);
        return 2 * std::ranges::count_if(first, [&](auto row) { return is_date(table_.cell(column, row)); }) >
               std::ranges::ssize(first);
    }

    std::vector<double> read_non_negative(std::size_t column, std::string_view quantity_name,
                                          std::string_view extra_remedy = {}) {
        std::vector values = cells_.parse_numbers(column, rows_, extra_remedy);
        if (const auto row = find_first_row([&](std::size_t i) { return values[i] < 0; })) {
            throw InputError(std::format("{}; a {} cannot be negative. {}", table_.describe_cell(column, *row),
                                         quantity_name, cells_.format_missing_remedy(column, *row)));
        }
        // Codes of one digit belong to short scales. As times and weights, 7, 8 and 9 are valid.
        if (std::ranges::max(values) >= 10) cells_.check_missing_codes(column, rows_, values);
        for (double& value : values) value = std::abs(value);  // -0 is not bitwise equal to 0
        return values;
    }

    void read_times() {
        outcome_.time = read_non_negative(
            *roles_.time, "time", has_dates(*roles_.time) ? ". For dates, use --start-date and --end-date" : "");
        record_coding("time", *roles_.time, describe_range(outcome_.time));
        if (roles_.entry) outcome_.entry = cells_.read_quantities(*roles_.entry, rows_);
    }

    /// Spreadsheets and statistics packages may also export dates as numbers of days.
    void read_date_differences(DateOrder order) {
        const std::size_t start_column = *roles_.start_date;
        const std::size_t end_column = *roles_.end_date;
        const bool has_six_digits = has_six_digit_dates(table_, std::array{start_column, end_column}, rows_, order);
        const bool is_date_input = has_six_digits || has_dates(start_column) || has_dates(end_column);
        const bool is_entry_date =
            roles_.entry && (!is_date_input || has_dates(*roles_.entry) ||
                             (has_six_digits && has_six_digit_dates(table_, std::array{*roles_.entry}, rows_, order)));
        if (is_date_input && order == DateOrder::automatic) {
            order = find_date_order(table_, std::array{start_column, end_column, roles_.entry.value_or(end_column)});
        }
        const auto read_days = [&](std::size_t column) {
            return is_date_input ? read_dates(cells_, column, rows_, order, has_six_digits)
                                 : cells_.read_quantities(column, rows_);
        };
        const std::vector start = read_days(start_column);
        const auto compute_days_since_start = [&](std::size_t column) {
            std::vector values = read_days(column);
            std::ranges::transform(values, start, values.begin(), std::minus{});
            return values;
        };
        outcome_.time = compute_days_since_start(end_column);
        if (const auto row = find_first_row([&](std::size_t i) { return outcome_.time[i] < 0; })) {
            throw InputError(std::format(
                "{}, which is before the start, {}. Correct one of them. {}", table_.describe_cell(end_column, *row),
                quote_text(table_.cell(start_column, *row)), cells_.format_missing_remedy(end_column, *row)));
        }
        record_coding("time", end_column,
                      std::format("{} {}, {}", is_date_input ? "days since" : "minus", table_.name(start_column),
                                  describe_range(outcome_.time)));
        if (!roles_.entry) return;
        outcome_.entry =
            is_entry_date ? compute_days_since_start(*roles_.entry) : cells_.read_quantities(*roles_.entry, rows_);
    }

    void check_entry() {
        if (const auto row = find_first_row([&](std::size_t i) { return outcome_.entry[i] >= outcome_.time[i]; })) {
            const std::size_t exit_column = roles_.time ? *roles_.time : *roles_.end_date;
            throw InputError(
                std::format("{}, but the entry must be before the exit, which is {} in column {}. Correct the row. {}",
                            table_.describe_cell(*roles_.entry, *row), quote_text(table_.cell(exit_column, *row)),
                            quote_text(table_.name(table_.get_source_column(exit_column, *row))),
                            cells_.format_missing_remedy(*roles_.entry, *row)));
        }
        record_coding("entry", *roles_.entry, describe_range(outcome_.entry));
    }

    /// One stratum for each combination of the columns' levels that occurs.
    void read_strata() {
        outcome_.stratum.assign(rows_.size(), 0);
        for (const std::size_t column : roles_.strata) {
            const Levels levels = cells_.read_categories(column, rows_);
            Dictionary combinations;
            for (auto&& [stratum, level] : std::views::zip(outcome_.stratum, levels.codes)) {
                stratum = combinations.add(std::format("{} {}", stratum, level));
            }
            record_coding("strata", column,
                          std::format("{} levels: {}", levels.size(), format_truncated_list(levels.names, 10)));
        }
    }

    /// An array never represents several identical samples, so weights are sampling weights and have no scale.
    void read_weights() {
        std::vector weights = read_non_negative(*roles_.weights, "weight");
        outcome_.robust = std::ranges::min(weights) < std::ranges::max(weights);
        record_coding("weights", *roles_.weights,
                      outcome_.robust ? describe_range(weights) + "; sampling weights, with robust variances"
                                      : std::format("all {:.6g}, which is the same as no weights", weights.front()));
        if (outcome_.robust) outcome_.weight = std::move(weights);
    }

    void read_clusters() {
        cells_.check_numeric_labels(*roles_.cluster, rows_);
        Dictionary clusters;
        for (const std::size_t row : rows_) {
            const std::string_view cell = table_.cell(*roles_.cluster, row);
            outcome_.cluster.push_back(clusters.add(fold_case(cell.substr(0, roles_.cluster_length))));
        }
        if (clusters.size() < 2) {
            throw InputError(std::format("{}: --cluster {} puts all samples in one cluster; robust variances need many",
                                         table_.file(), quote_text(table_.name(*roles_.cluster))));
        }
        if (clusters.size() < 30) {
            summary_.notices.push_back(
                std::format("There are only {} clusters, and robust standard errors from so few are often too small.",
                            clusters.size()));
        }
        const std::string prefix_description = roles_.cluster_length == std::string::npos
                                                   ? ""
                                                   : std::format(" by the first {} characters", roles_.cluster_length);
        record_coding("cluster", *roles_.cluster,
                      std::format("{} clusters{}, with robust variances", clusters.size(), prefix_description));
    }

    const Cells& cells_;
    const Table& table_;
    const ColumnRoles& roles_;
    const RowList& rows_;
    StudySummary& summary_;
    Outcome outcome_;
};

}  // namespace

Outcome read_outcome(const Cells& cells, const ColumnRoles& roles, const StudyOptions& options, const RowList& rows,
                     StudySummary& summary) {
    return OutcomeReader{cells, roles, rows, summary}.read_all(options);
}

std::vector<bool> find_empty_intervals(const Cells& cells, const ColumnRoles& roles, DateOrder order,
                                       const RowList& rows) {
    StudySummary unused_summary;
    OutcomeReader reader{cells, roles, rows, unused_summary};
    const Outcome& outcome = reader.read_follow_up(order);
    std::vector<bool> is_empty(cells.table().rows());
    for (const auto [row, entry, time] : std::views::zip(rows, outcome.entry, outcome.time))
        is_empty[row] = entry == time;
    return is_empty;
}

void tie_close_times(Outcome& outcome) {
    std::vector distinct = outcome.time;
    distinct.append_range(outcome.entry);
    std::ranges::sort(distinct);
    distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
    const double tolerance = std::sqrt(std::numeric_limits<double>::epsilon());
    std::vector<double> representatives;
    for (const double time : distinct) {
        if (representatives.empty() || time - representatives.back() > tolerance * std::abs(time))
            representatives.push_back(time);
    }
    if (representatives.size() == distinct.size()) return;
    for (std::vector<double>* times : {&outcome.time, &outcome.entry}) {
        for (double& time : *times) time = *std::prev(std::ranges::upper_bound(representatives, time));
    }
}

}  // namespace coxmed::pheno
