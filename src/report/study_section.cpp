#include "report/study_section.hpp"

#include <algorithm>
#include <numeric>

#include "report/page/text_format.hpp"

namespace coxmed::report {
namespace {

Table make_samples_table(const StudySummary& summary) {
    std::vector<DroppedSamples> rows{{.count = summary.used_sample_count}};
    rows.append_range(summary.dropped);
    Table table{rows.size()};
    table.add_column("Samples", "",
                     [&](std::size_t i) { return Cell{i == 0 ? "Used" : "Dropped: " + rows[i].reason}; });
    table.add_column("Number", "", [&](std::size_t i) { return make_count_cell(rows[i].count); });
    table.add_column("For example", "", [&](std::size_t i) { return Cell{format_list(rows[i].examples)}; });
    table.highlight_rows([](std::size_t i) { return i == 0; });
    return table;
}

Table make_variables_table(const std::vector<VariableCoding>& variables) {
    Table table{variables.size()};
    table.add_column("Variable", "", [&](std::size_t i) { return Cell{variables[i].variable}; });
    table.add_column("Role", "", [&](std::size_t i) { return Cell{variables[i].role}; });
    table.add_column("Coding", "", [&](std::size_t i) { return Cell{variables[i].coding}; });
    return table;
}

Table make_status_table(const StatusCounts& statuses) {
    static constexpr std::array<std::string_view, probe_status_names.size()> descriptions{
        "Analysed", "Missing in too many samples", "The same value in all samples",
        "Determined by the model's other variables",
        "The likelihood of the Cox model has no maximum that can be found"};
    Table table{statuses.size()};
    table.add_column("Status", "", [&](std::size_t i) { return Cell{std::string{probe_status_names.at(i)}}; });
    table.add_column("Number", "", [&](std::size_t i) { return make_count_cell(statuses.at(i)); });
    table.add_column("Meaning", "", [&](std::size_t i) { return Cell{std::string{descriptions.at(i)}}; });
    return table;
}

}  // namespace

void add_study_section(Page& page, const StudySummary& summary, const StatusCounts& statuses, std::string_view unit) {
    page.add_section("Data");
    page.add_paragraph(std::format(
        "The matrix has {} and {} has {}. They were matched {} on the column {}. The analysis uses {} with {}.",
        format_count(summary.matrix_sample_count, "sample"),
        summary.phenotype_file.empty() ? "the phenotype table" : summary.phenotype_file,
        format_count(summary.table_row_count, "row"), summary.id_matching, summary.id_column,
        format_count(summary.used_sample_count, "sample"), format_count(summary.event_count, "event")));
    for (const std::string& notice : summary.notices) page.add_warning(notice);
    page.add_table("Samples used and dropped", "A sample counts under the first reason that applies.",
                   make_samples_table(summary));
    page.add_table("Variables", "", make_variables_table(summary.variables));
    page.add_table(std::format("Status of the {}s", unit), "", make_status_table(statuses));
}

std::vector<std::string> find_variables_by_role(const StudySummary& summary, std::string_view role) {
    std::vector<std::string> names;
    for (const VariableCoding& coding : summary.variables) {
        if (coding.role == role) names.push_back(coding.variable);
    }
    return names;
}

std::string format_term_list(const std::vector<Column>& columns) {
    std::vector<std::string> terms;
    for (const Column& column : columns) {
        if (!std::ranges::contains(terms, column.term)) terms.push_back(column.term);
    }
    return format_list(terms);
}

std::string describe_samples(const Study& study, const StatusCounts& statuses, const ProbeCleaning& cleaning,
                             std::string_view unit) {
    const std::size_t total_count = std::accumulate(statuses.begin(), statuses.end(), 0UZ);
    std::string text =
        std::format("The analysis included {} with {}, and {} of {}. ", format_count(study.size(), "sample"),
                    format_count(study.outcome.count_events(), "event"), format_integer(statuses.front()),
                    format_count(total_count, unit));
    text += std::format(
        "A {0} was left out if it was missing in more than {1}% of the samples, was constant or could not be fitted; "
        "other missing values were replaced by the {0}'s mean. ",
        unit, format_shortest(100 * cleaning.max_missing));
    if (cleaning.transform == Transform::m_value) text += "Beta values were transformed to M-values. ";
    if (cleaning.transform == Transform::standardize)
        text += std::format("Each {} was scaled to unit variance. ", unit);
    return text;
}

std::string describe_cox_design(const Study& study, const StudySummary& summary, Ties ties) {
    const Outcome& outcome = study.outcome;
    const auto format_role_variables = [&](std::string_view role) {
        return format_list(find_variables_by_role(summary, role));
    };
    std::vector<std::string> features{
        std::format("used {}'s method for ties", ties == Ties::efron ? "Efron" : "Breslow")};
    if (!outcome.stratum.empty()) features.push_back("were stratified by " + format_role_variables("strata"));
    if (!outcome.entry.empty()) features.push_back("allowed for delayed entry at " + format_role_variables("entry"));
    std::string text = std::format("Cox models {}. ", format_list(features));
    if (!outcome.weight.empty()) text += std::format("Samples were weighted by {}. ", format_role_variables("weights"));
    if (outcome.requires_robust_variance()) {
        text += std::format("Standard errors were robust (sandwich) estimates{}. ",
                            outcome.cluster.empty() ? "" : ", clustered by " + format_role_variables("cluster"));
    }
    return text;
}

}  // namespace coxmed::report
