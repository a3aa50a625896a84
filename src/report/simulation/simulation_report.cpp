#include "coxmed/report/simulation_report.hpp"

#include <ranges>

#include "report/page/text_format.hpp"
#include "report/plot/axis.hpp"
#include "report/simulation/figures.hpp"
#include "report/simulation/scenarios.hpp"

namespace coxmed {
namespace report {
namespace {

/// A table of the rows in `field` of every scenario. The leading columns are the varying scenario labels.
template <class Row>
class ScenarioTable {
public:
    ScenarioTable(const SimulationSummary& summary, std::vector<Row> ScenarioSummary::* field, std::string file)
        : rows_(collect_rows(summary, field)), table_(rows_.size(), std::move(file)) {
        for (const std::size_t label : find_varying_labels(summary)) {
            const bool is_numeric = are_all_numeric(get_label_values(summary, label));
            table_.add_column(summary.label_names[label], summary.label_names[label], [&](std::size_t i) {
                const std::string& text = rows_[i].first->labels[label];
                return is_numeric ? Cell{text, parse_number_or_nan(text)} : Cell{text};
            });
        }
    }

    void add_column(std::string_view title, std::string_view source, const std::function<Cell(const Row&)>& make_cell) {
        table_.add_column(title, source, [&](std::size_t i) { return make_cell(*rows_[i].second); });
    }
    void add_mean_columns(std::string_view title, const std::string& source, MonteCarloMean Row::* field) {
        add_column(title, source, [=](const Row& row) { return make_number_cell((row.*field).mean); });
        add_column("SE", source + "_se", [=](const Row& row) { return make_number_cell((row.*field).se, 2); });
    }
    void add_replicates_column() {
        table_.add_column("Replicates", "replicates",
                          [&](std::size_t i) { return make_count_cell(rows_[i].first->replicate_count); });
    }
    void add_to_page(Page& page, std::string_view title, std::string_view caption) const {
        if (!rows_.empty()) page.add_table(title, caption, table_);
    }

private:
    using Rows = std::vector<std::pair<const ScenarioSummary*, const Row*>>;

    static Rows collect_rows(const SimulationSummary& summary, std::vector<Row> ScenarioSummary::* field) {
        Rows rows;
        for (const ScenarioSummary& scenario : summary.scenarios) {
            for (const Row& row : scenario.*field) rows.emplace_back(&scenario, &row);
        }
        return rows;
    }

    Rows rows_;
    Table table_;
};

void add_selection_table(Page& page, const SimulationSummary& summary) {
    ScenarioTable table{summary, &ScenarioSummary::selection, "selection.tsv"};
    table.add_column("Test", "test", [](const SelectionSummary& row) { return Cell{row.test}; });
    table.add_replicates_column();
    table.add_mean_columns("TPR", "tpr", &SelectionSummary::tpr);
    table.add_mean_columns("FP", "fp", &SelectionSummary::fp);
    table.add_mean_columns("FDP", "fdp", &SelectionSummary::fdp);
    table.add_mean_columns("FWER", "fwer", &SelectionSummary::fwer);
    table.add_column("Stand-ins", "stand_ins",
                     [](const SelectionSummary& row) { return make_number_cell(row.member_count.mean); });
    table.add_to_page(
        page, "Selection of mediators",
        "Means over the replicates, each with its Monte Carlo standard error (SE). TPR is the share of true mediators "
        "found, FP the number of false calls and FDP their share of all calls. FWER is the share of replicates with "
        "a false call. Click a heading to sort.");
}

void add_estimation_table(Page& page, const SimulationSummary& summary) {
    using Row = EstimationSummary;
    ScenarioTable table{summary, &ScenarioSummary::estimation, "estimation.tsv"};
    table.add_column("Probe", "probe", [](const Row& row) { return Cell{row.probe}; });
    table.add_column("True αβ", "truth", [](const Row& row) { return make_number_cell(row.truth); });
    table.add_column("Selected", "selected", [](const Row& row) { return make_count_cell(row.selected_count); });
    table.add_column("Estimate", "estimate", [](const Row& row) { return make_number_cell(row.estimate.mean); });
    table.add_column("Coverage", "coverage", [](const Row& row) { return make_number_cell(row.coverage.mean); });
    table.add_column("Empirical SE", "empirical_se", [](const Row& row) { return make_number_cell(row.empirical_se); });
    table.add_column("Estimated SE", "estimated_se",
                     [](const Row& row) { return make_number_cell(row.estimated_se.mean); });
    table.add_to_page(page, "Estimation of indirect effects",
                      "Over the replicates that selected the probe. Coverage is that of the 95% confidence interval.");
}

void add_screening_table(Page& page, const SimulationSummary& summary) {
    using Row = ScreeningSummary;
    ScenarioTable table{summary, &ScenarioSummary::screening, "screening.tsv"};
    table.add_column("Criterion", "criterion", [](const Row& row) { return Cell{row.criterion}; });
    table.add_replicates_column();
    table.add_mean_columns("Coverage", "coverage", &Row::coverage);
    table.add_column("Median size", "min_size_median",
                     [](const Row& row) { return make_number_cell(row.min_size_median); });
    table.add_column("Quartiles", "min_size_q25 min_size_q75",
                     [](const Row& row) { return make_interval_cell(row.min_size_q25, row.min_size_q75); });
    table.add_to_page(
        page, "Screening",
        "Coverage is the share of replicates in which a criterion keeps every active marker, with its Monte Carlo "
        "standard error (SE). The minimum model size is the worst rank of an active marker. Click a heading to sort.");
}

std::string format_percent_range(const Extent& fractions) {
    const std::string low = format_percent(fractions.low);
    const std::string high = format_percent(fractions.high);
    return low == high ? low : std::format("{} to {}", low, high);
}

std::string summarise_simulation(const SimulationSummary& summary) {
    Extent power;
    Extent error_rates;
    Extent coverage;
    Extent significant;
    for (const ScenarioSummary& scenario : summary.scenarios) {
        for (const SelectionSummary& row : scenario.selection) {
            if (row.test != "joint") continue;
            power.add_value(row.tpr.mean);
            error_rates.add_value(row.fwer.mean);
        }
        for (const ScreeningSummary& row : scenario.screening) coverage.add_value(row.coverage.mean);
        significant.add_value(scenario.any_significant.mean);
    }
    std::string text;
    if (!power.empty())
        text += std::format("The joint test found {} of the true mediators. ", format_percent_range(power));
    if (!error_rates.empty())
        text += std::format("A false mediator was named in {} of the replicates. ", format_percent_range(error_rates));
    if (!coverage.empty())
        text += std::format("The criteria kept every active marker in {} of the replicates. ",
                            format_percent_range(coverage));
    if (!significant.empty())
        text += std::format("Some marker was significant in {} of the replicates. ", format_percent_range(significant));
    return text.empty() ? "No replicate succeeded." : text;
}

void add_simulation_findings(Page& page, const SimulationSummary& summary) {
    std::size_t replicate_count = 0;
    std::size_t failed_count = 0;
    std::string first_failure;
    for (const ScenarioSummary& scenario : summary.scenarios) {
        replicate_count += scenario.replicate_count + scenario.failure_count;
        failed_count += scenario.failure_count;
        if (first_failure.empty()) first_failure = scenario.first_failure;
    }
    std::vector<std::string> varying_settings;
    for (const std::size_t label : find_varying_labels(summary)) {
        varying_settings.push_back(
            std::format("{} ({})", summary.label_names[label], format_list(get_label_values(summary, label), 8)));
    }
    page.add_section("Findings");
    page.add_lead(summarise_simulation(summary));
    page.add_paragraph(
        std::format("The study has {} with {} in all.{}", format_count(summary.scenarios.size(), "scenario"),
                    format_count(replicate_count, "replicate"),
                    varying_settings.empty() ? "" : " They differ in " + format_list(varying_settings) + "."));
    if (failed_count > 0) {
        page.add_warning(std::format("Left out of all means: {}, listed in failures.tsv. The first reason: {}",
                                     format_count(failed_count, "failed replicate"), first_failure));
    }
}

void add_settings(Page& page, const SimulationSummary& summary, const Provenance& provenance) {
    const std::vector<Setting>& settings = summary.settings;
    Table table{settings.size()};
    table.add_column("Setting", "", [&](std::size_t i) { return Cell{settings[i].name}; });
    table.add_column("Value", "", [&](std::size_t i) { return Cell{settings[i].value}; });
    page.add_section("Settings");
    page.add_paragraph(
        std::format("The study was simulated with coxmed {}. Its results depend on these settings alone, and "
                    "not on ranks, threads or restarts.",
                    provenance.version));
    page.add_table("Settings of the study", "", table);
}

}  // namespace
}  // namespace report

Report make_simulation_report(const SimulationSummary& summary, const Provenance& provenance) {
    using namespace report;
    Page page{"Simulation study", provenance};
    add_simulation_findings(page, summary);

    page.add_section("Power");
    page.add_figures(make_power_curves(summary));
    add_selection_table(page, summary);
    add_screening_table(page, summary);

    if (std::vector<Figure> boxes = make_box_plots(summary); !boxes.empty()) {
        page.add_section("Spread over replicates");
        page.add_figures(std::move(boxes));
    }
    add_estimation_table(page, summary);
    add_settings(page, summary, provenance);
    return std::move(page).build_report();
}

}  // namespace coxmed
