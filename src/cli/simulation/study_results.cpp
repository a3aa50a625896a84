#include "cli/simulation/study_results.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <format>
#include <nlohmann/json.hpp>
#include <ranges>

#include "coxmed/cli/study_output.hpp"
#include "coxmed/core/version.hpp"
#include "coxmed/io/output_file.hpp"
#include "coxmed/io/tsv.hpp"
#include "coxmed/report/simulation_report.hpp"

namespace coxmed::cli {
namespace {

/// A table whose rows are written incrementally.
class StreamedTable {
public:
    explicit StreamedTable(const std::filesystem::path& path) : file_(path) {}

    void add_row(std::span<const std::string> labels, const std::vector<TableCell>& cells) {
        for (const std::string& label : labels) add_label(label);
        for (const TableCell& cell : cells) std::visit([&](const auto& value) { add_cell(value); }, cell);
        rows_.end_line();
        if (rows_.lines().size() > 1U << 16U) flush();
    }

    void close() {
        flush();
        file_.close();
    }

private:
    /// A negative number must not be escaped as a spreadsheet formula.
    void add_label(const std::string& label) {
        if (label.starts_with('-')) {
            rows_.add_number(parse_real(label));
        } else {
            rows_.add_text(label);
        }
    }
    void add_cell(const std::string& value) { rows_.add_text(value); }
    void add_cell(double value) { rows_.add_number(value); }
    void add_cell(std::size_t value) { rows_.add_integer(value); }

    void flush() {
        file_.append(rows_.lines());
        rows_.clear();
    }

    OutputFile file_;
    TsvRow rows_;
};

/// Returns the number of failed replicates.
std::size_t warn_of_failures(const SimulationSummary& summary, Context& context) {
    std::size_t failure_count = 0;
    std::size_t total_count = 0;
    std::string first_failure;
    for (const ScenarioSummary& scenario : summary.scenarios) {
        failure_count += scenario.failure_count;
        total_count += scenario.failure_count + scenario.replicate_count;
        if (first_failure.empty()) first_failure = scenario.first_failure;
    }
    if (failure_count > 0) {
        context.report_warning(std::format(
            "{} of {} replicates failed and are excluded from the means; failures.tsv lists them. The first: {}",
            failure_count, total_count, first_failure));
    }
    return failure_count;
}

using SummaryRow = std::vector<std::string>;

std::string format_mean_and_se(const MonteCarloMean& value) {
    if (std::isnan(value.mean)) return "NA";
    return std::format("{:.3f}", value.mean) + (std::isnan(value.se) ? "" : std::format(" ({:.3f})", value.se));
}

/// A table for the terminal. `make_rows` returns the rows of one scenario, without its labels.
struct SummaryTable {
    SummaryRow header;
    std::vector<SummaryRow> (*make_rows)(const ScenarioSummary&);
};

std::vector<SummaryRow> make_selection_rows(const ScenarioSummary& scenario) {
    std::vector<SummaryRow> rows;
    rows.reserve(scenario.selection.size());
    for (const SelectionSummary& row : scenario.selection) {
        rows.push_back({row.test, std::to_string(scenario.replicate_count), format_mean_and_se(row.tpr),
                        format_mean_and_se(row.fp), format_mean_and_se(row.fdp), format_mean_and_se(row.fwer)});
    }
    return rows;
}

std::vector<SummaryRow> make_screening_rows(const ScenarioSummary& scenario) {
    std::vector<SummaryRow> rows;
    rows.reserve(scenario.screening.size());
    for (const ScreeningSummary& row : scenario.screening) {
        rows.push_back({row.criterion, std::to_string(scenario.replicate_count), format_mean_and_se(row.coverage),
                        std::isnan(row.min_size_median) ? "NA" : std::format("{}", row.min_size_median)});
    }
    return rows;
}

std::vector<SummaryRow> make_significance_rows(const ScenarioSummary& scenario) {
    if (!scenario.selection.empty()) return {};
    return {{std::to_string(scenario.replicate_count), format_mean_and_se(scenario.any_significant)}};
}

/// Empty if no scenario has rows. `varying_labels` indexes the labels that differ between scenarios.
std::string format_summary_table(const SummaryTable& layout, const SimulationSummary& summary,
                                 std::span<const std::size_t> varying_labels) {
    constexpr std::size_t max_row_count = 120;
    std::vector<SummaryRow> table;
    const auto add_row = [&](const std::vector<std::string>& labels, const SummaryRow& cells) {
        SummaryRow& row = table.emplace_back();
        for (const std::size_t i : varying_labels) row.push_back(labels[i]);
        row.append_range(cells);
    };
    add_row(summary.label_names, layout.header);
    for (const ScenarioSummary& scenario : summary.scenarios) {
        for (const SummaryRow& row : layout.make_rows(scenario)) add_row(scenario.labels, row);
    }
    if (table.size() == 1) return "";
    const std::size_t omitted_count = table.size() - std::min(table.size(), max_row_count + 1);
    table.resize(table.size() - omitted_count);
    return "\n" + align_columns(table) +
           (omitted_count > 0 ? std::format("... and {} more rows\n", omitted_count) : "");
}

}  // namespace

SimulationSummary write_study_results(const Experiment& experiment, std::size_t replicate_count,
                                      std::size_t resumed_count, const std::string& revisions,
                                      const LoadReplicate& load, const OutputDirectory& directory, Context& context) {
    context.progress().begin_stage("writing");
    std::deque<StreamedTable> tables;
    const auto open_table = [&](std::string_view file, std::span<const std::string> label_names,
                                const std::vector<std::string>& columns) -> RowWriter {
        StreamedTable& table = tables.emplace_back(directory.make_staging_path(file));
        table.add_row(label_names, {columns.begin(), columns.end()});
        return std::bind_front(&StreamedTable::add_row, &table);
    };
    SimulationSummary summary = experiment.summarise_replicates(replicate_count, load, open_table);
    summary.settings.emplace_back("replicates", std::to_string(replicate_count));
    write_summary_tables(summary, open_table);
    for (StreamedTable& table : tables) table.close();
    for (const ReportFile& file :
         make_simulation_report(summary, {std::string{version}, context.format_command_line()})) {
        write_file(directory.make_staging_path(file.name), file.contents);
    }

    const std::size_t failure_count = warn_of_failures(summary, context);
    auto record = context.make_run_record();
    for (const auto& [name, value] : summary.settings) record["settings"][name] = value;
    record["method_revisions"] = revisions;
    record["scenarios"] = summary.scenarios.size();
    record["replicates"] = replicate_count;
    record["replicates_from_checkpoint"] = resumed_count;
    record["failed_replicates"] = failure_count;
    write_json(directory.make_staging_path("run.json"), record);
    return summary;
}

std::string format_study_summary(const SimulationSummary& summary) {
    const ScenarioSummary& first = summary.scenarios.front();
    std::string common_labels;
    std::vector<std::size_t> varying_labels;
    for (std::size_t i = 0; i < first.labels.size(); ++i) {
        if (std::ranges::any_of(summary.scenarios,
                                [&](const auto& other) { return other.labels[i] != first.labels[i]; })) {
            varying_labels.push_back(i);
        } else if (first.labels[i] != "NA") {
            common_labels +=
                std::format("{}{} {}", common_labels.empty() ? "" : ", ", summary.label_names[i], first.labels[i]);
        }
    }
    std::string text = common_labels + "\n";
    for (const SummaryTable& table :
         {SummaryTable{{"test", "replicates", "power (TPR)", "false calls", "FDP", "FWER"}, make_selection_rows},
          SummaryTable{{"criterion", "replicates", "coverage", "median minimum size"}, make_screening_rows},
          SummaryTable{{"replicates", "fraction with a significant marker"}, make_significance_rows}}) {
        text += format_summary_table(table, summary, varying_labels);
    }
    return text + "Monte Carlo standard errors are in brackets.\n";
}

}  // namespace coxmed::cli
