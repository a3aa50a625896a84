#include "coxmed/simulation/experiment.hpp"

#include <algorithm>

#include "coxmed/core/fingerprint.hpp"

namespace coxmed {
namespace {

void write_selection_table(const SimulationSummary& summary, const OpenTable& open) {
    const RowWriter write = open("selection.tsv", summary.label_names,
                                 {"test", "replicates", "tpr", "tpr_se", "fp", "fp_se", "fdp", "fwer", "fdp_se",
                                  "fwer_se", "stand_ins", "stand_ins_se", "failed"});
    for (const ScenarioSummary& scenario : summary.scenarios) {
        for (const SelectionSummary& row : scenario.selection) {
            write(scenario.labels, {row.test, scenario.replicate_count, row.tpr.mean, row.tpr.se, row.fp.mean,
                                    row.fp.se, row.fdp.mean, row.fwer.mean, row.fdp.se, row.fwer.se,
                                    row.member_count.mean, row.member_count.se, scenario.failure_count});
        }
    }
}

void write_estimation_table(const SimulationSummary& summary, const OpenTable& open) {
    const RowWriter write = open("estimation.tsv", summary.label_names,
                                 {"probe", "truth", "selected", "estimate", "coverage", "empirical_se", "estimated_se",
                                  "estimate_mc_se", "coverage_mc_se", "estimated_se_mc_se"});
    for (const ScenarioSummary& scenario : summary.scenarios) {
        for (const EstimationSummary& row : scenario.estimation) {
            write(scenario.labels,
                  {row.probe, row.truth, row.selected_count, row.estimate.mean, row.coverage.mean, row.empirical_se,
                   row.estimated_se.mean, row.estimate.se, row.coverage.se, row.estimated_se.se});
        }
    }
}

void write_indirect_table(const SimulationSummary& summary, const OpenTable& open) {
    const RowWriter write =
        open("indirect.tsv", summary.label_names,
             {"replicates", "coverage", "coverage_se", "significant", "significant_se", "with_finding",
              "coverage_given_finding", "adj_coverage_given_finding", "findings", "finding_coverage",
              "finding_adj_coverage", "finding_adj_coverage_se", "finding_ratio", "finding_adj_ratio"});
    for (const ScenarioSummary& scenario : summary.scenarios) {
        for (const IndirectSummary& row : scenario.indirect) {
            write(
                scenario.labels,
                {scenario.replicate_count, row.coverage.mean, row.coverage.se, row.significant.mean, row.significant.se,
                 row.with_finding_count, row.coverage_given_finding.mean, row.adjusted_coverage_given_finding.mean,
                 row.finding_count, row.finding_coverage.mean, row.finding_adjusted_coverage.mean,
                 row.finding_adjusted_coverage.se, row.finding_ratio.mean, row.finding_adjusted_ratio.mean});
        }
    }
}

void write_screening_table(const SimulationSummary& summary, const OpenTable& open) {
    const RowWriter write = open("screening.tsv", summary.label_names,
                                 {"criterion", "replicates", "coverage", "min_size_median", "min_size_q25",
                                  "min_size_q75", "coverage_se", "any_significant", "any_significant_se", "failed"});
    for (const ScenarioSummary& scenario : summary.scenarios) {
        for (const ScreeningSummary& row : scenario.screening) {
            write(scenario.labels, {row.criterion, scenario.replicate_count, row.coverage.mean, row.min_size_median,
                                    row.min_size_q25, row.min_size_q75, row.coverage.se, scenario.any_significant.mean,
                                    scenario.any_significant.se, scenario.failure_count});
        }
    }
}

}  // namespace

FailureLog::FailureLog(const OpenTable& open, std::span<const std::string> label_names)
    : write_(open("failures.tsv", label_names, {"replicate", "reason"})) {}

void FailureLog::add(ScenarioSummary& scenario, std::size_t replicate, const std::string& reason) const {
    if (scenario.failure_count++ == 0) scenario.first_failure = reason;
    write_(scenario.labels, {replicate + 1, reason});
}

std::uint64_t compute_stream_key(std::span<const Setting> parameters) {
    Fingerprint key;
    for (const auto& [name, value] : parameters) key.add(name).add(value);
    return key.value();
}

void write_summary_tables(const SimulationSummary& summary, const OpenTable& open) {
    const auto has_rows = [&](auto rows) {
        return std::ranges::any_of(summary.scenarios, [&](const auto& scenario) { return !(scenario.*rows).empty(); });
    };
    if (has_rows(&ScenarioSummary::selection)) write_selection_table(summary, open);
    if (has_rows(&ScenarioSummary::estimation)) write_estimation_table(summary, open);
    if (has_rows(&ScenarioSummary::indirect)) write_indirect_table(summary, open);
    if (has_rows(&ScenarioSummary::screening)) write_screening_table(summary, open);
}

}  // namespace coxmed
