#include "coxmed/report/improvement_report.hpp"

#include <ranges>

#include "report/improvement/figures.hpp"
#include "report/page/text_format.hpp"
#include "report/study_section.hpp"

namespace coxmed {
namespace report {
namespace {

std::vector<std::string> filter_top_marker_names(const ImprovementRun& run,
                                                 const std::function<bool(const TopMarker&)>& predicate) {
    std::vector<std::string> names;
    for (const TopMarker& marker : run.result.top_markers) {
        if (predicate(marker)) names.push_back(run.source.name(marker.marker));
    }
    return names;
}

std::string format_baseline_terms(const ImprovementRun& run) {
    std::vector<Column> columns{{.term = get_confounder_name(run.summary)}};
    for (const Column& column : run.study.outcome_covariates) columns.push_back({.term = column.term});
    return format_term_list(columns);
}

void add_improvement_findings(Page& page, const ImprovementRun& run, std::size_t analysed_count) {
    const ImprovementResult& result = run.result;
    std::vector<std::string> significant = filter_top_marker_names(run, &TopMarker::significant);
    const std::size_t listed_count = std::min(significant.size(), 8UZ);
    significant.resize(result.significant_count);
    page.add_section("Findings");
    page.add_lead(result.significant_count == 0
                      ? std::format("No marker among {} significantly improves on the model with {} alone.",
                                    format_integer(analysed_count), format_baseline_terms(run))
                      : std::format("{} of {} significantly improve{} on the model with {} alone{}{}.",
                                    format_integer(result.significant_count), format_count(analysed_count, "marker"),
                                    result.significant_count == 1 ? "s" : "", format_baseline_terms(run),
                                    listed_count > 0 ? ": " : "",
                                    listed_count > 0 ? format_list(significant, listed_count) : ""));
    page.add_paragraph(std::format(
        "Significance refers to a family-wise error rate of {} over all markers. These results rest on {} with {}. "
        "Without any marker, Harrell's C is {}.",
        format_shortest(run.options.level), format_count(run.study.size(), "sample"),
        format_count(run.study.outcome.count_events(), "event"), format_rounded(result.baseline.c_index)));
    const auto consensus_names = filter_top_marker_names(
        run, [](const TopMarker& marker) { return marker.list_count >= min_consensus_list_count; });
    if (!consensus_names.empty()) {
        page.add_paragraph(std::format("In the top lists of {} or more criteria: {}.", min_consensus_list_count,
                                       format_list(consensus_names, 12)));
    }
    page.add_warning(
        "Only the adjusted p-value is a test. Pure noise also fills top lists, on which the criteria may agree, and "
        "its perturbation intervals often lie above 0. The values in the top lists are biased upwards, because the "
        "markers were selected and fitted on the same samples. Confirm a marker in other samples.");
}

Table make_top_markers_table(const ImprovementRun& run) {
    const std::vector<TopMarker>& markers = run.result.top_markers;
    Table table{markers.size(), "top.tsv"};
    table.add_column("Marker", "marker", [&](std::size_t i) { return Cell{run.source.name(markers[i].marker)}; });
    table.add_column("Significant", "", [&](std::size_t i) { return Cell{markers[i].significant ? "yes" : "no"}; });
    table.add_column("Adjusted p", "p_adj", [&](std::size_t i) { return make_p_cell(markers[i].p_adj); });
    table.add_column("p", "", [&](std::size_t i) { return make_p_cell(markers[i].p); });
    if (run.options.fold_count > 0) {
        table.add_column("Cross-validated IDI", "cv_idi",
                         [&](std::size_t i) { return make_number_cell(markers[i].cv_idi); });
        table.add_column("Cross-validated gain in C", "cv_delta_c",
                         [&](std::size_t i) { return make_number_cell(markers[i].cv_delta_c); });
    }
    table.add_column("Top lists", "lists", [&](std::size_t i) { return make_count_cell(markers[i].list_count); });
    table.highlight_rows([&](std::size_t i) { return markers[i].significant; });
    return table;
}

Table make_top_list_table(const ImprovementRun& run, const std::vector<TopEntry>& entries) {
    const auto get_marker = [&](std::size_t i) -> const TopMarker& {
        return run.result.get_top_marker(entries[i].marker);
    };
    Table table{entries.size(), "top.tsv"};
    table.add_column("Marker", "marker", [&](std::size_t i) { return Cell{run.source.name(entries[i].marker)}; });
    table.add_column("Rank", "rank", [&](std::size_t i) { return make_count_cell(i + 1); });
    table.add_column("Value", "value", [&](std::size_t i) { return make_number_cell(entries[i].value); });
    table.add_column("Perturbation interval", "low high",
                     [&](std::size_t i) { return make_interval_cell(entries[i].low, entries[i].high); });
    table.add_column("Top lists", "lists", [&](std::size_t i) { return make_count_cell(get_marker(i).list_count); });
    table.add_column("Adjusted p", "p_adj", [&](std::size_t i) { return make_p_cell(get_marker(i).p_adj); });
    table.highlight_rows([&](std::size_t i) { return get_marker(i).list_count >= min_consensus_list_count; });
    return table;
}

std::string describe_criterion(const BaselineSummary& baseline, std::size_t criterion) {
    if (criterion < 2 * horizon_count) {
        const Horizon& horizon = baseline.horizons.at(criterion % horizon_count);
        return std::format(
            "{} at time {} ({}, {}).",
            criterion < horizon_count ? "Integrated discrimination improvement" : "Net reclassification improvement",
            format_rounded(horizon.time), format_count(horizon.case_count, "case"),
            format_count(horizon.control_count, "control"));
    }
    static constexpr std::array other_descriptions{"Harrell's C with the marker, less that without.",
                                                   "The root mean square of g(u) over the samples.",
                                                   "The Wald statistic of the marker beside the baseline.",
                                                   "The Wald statistic of the marker with no other variable."};
    return other_descriptions.at(criterion - 2 * horizon_count);
}

void add_top_lists(Page& page, const ImprovementRun& run) {
    page.add_section("Top lists");
    page.add_paragraph(std::format(
        "Shaded markers are in {} or more lists. The percentages {} at which risks are compared.",
        min_consensus_list_count,
        run.options.horizons ? "stand for the three chosen times" : "are the quantiles of the observed times"));
    page.add_column_layout([&] {
        for (std::size_t criterion = 0; criterion < criterion_count; ++criterion) {
            const std::vector<TopEntry>& entries = run.result.top.at(criterion);
            if (entries.empty()) continue;
            page.add_table(criterion_titles.at(criterion), describe_criterion(run.result.baseline, criterion),
                           make_top_list_table(run, entries));
        }
    });
}

std::string describe_effect_model(const ImprovementRun& run) {
    const std::string confounder = get_confounder_name(run.summary);
    const BaselineSummary& baseline = run.result.baseline;
    if (run.options.model == EffectModel::constant) {
        return std::format("The baseline was linear in {}, and a marker's effect was constant. ", confounder);
    }
    return std::format(
        "Both the baseline's dependence on {} and a marker's coefficient g(u) were cubic B-splines in {}, with one "
        "interior knot at its median ({}); a marker added {} degrees of freedom{}. ",
        confounder, confounder, format_shortest(baseline.knots[1]), baseline.marker_df,
        run.options.model == EffectModel::literal ? ", with g fixed at 0 at the smallest value" : "");
}

std::string describe_improvement_methods(const ImprovementRun& run, const StatusCounts& statuses) {
    const ImprovementOptions& options = run.options;
    std::vector<std::string> times;
    times.reserve(run.result.baseline.horizons.size());
    for (const Horizon& horizon : run.result.baseline.horizons) times.push_back(format_rounded(horizon.time));
    std::string text = std::format("Markers were screened with coxmed {} (seed {}), after Yue and Li (2017). ",
                                   run.provenance.version, options.seed);
    text += describe_samples(run.study, statuses, options.cleaning, "marker");
    text += std::format("Each marker was standardised and added alone to a baseline Cox model with {}. ",
                        format_baseline_terms(run));
    text += describe_effect_model(run) + describe_cox_design(run.study, run.summary, options.ties);
    text += std::format(
        "Markers were ranked by the integrated discrimination improvement (IDI) and the continuous net "
        "reclassification improvement (NRI) at {} ({}), with inverse probability of "
        "censoring weights, by the gain in Harrell's C, by the L2 norm of g, and by the adjusted and marginal Wald "
        "statistics. ",
        options.horizons ? "three chosen times" : "the quartiles of the observed times", format_list(times));
    if (options.perturbation_count > 0) {
        text += std::format("Intervals for each criterion's top list came from {} with exponential weights. ",
                            format_count(options.perturbation_count, "refit"));
    }
    text += std::format(
        "Each marker was tested by the smaller of its Wald and likelihood-ratio statistics, with a "
        "small-sample correction and Holm's adjustment over all markers at a level of {}.",
        format_shortest(options.level));
    if (options.fold_count == 0) return text;
    return text +
           std::format(
               " Gains in IDI and C were also estimated by {}-fold cross-validation, with the ranking of all markers "
               "by this test repeated in each training set.",
               options.fold_count);
}

}  // namespace
}  // namespace report

Report make_improvement_report(const ImprovementRun& run) {
    using namespace report;
    const StatusCounts statuses = count_statuses(run.result.markers);
    Page page{"Markers that improve the prediction of survival", run.provenance};
    add_improvement_findings(page, run, statuses.front());
    if (!run.result.top_markers.empty()) {
        page.add_section("Leading markers");
        page.add_table("Markers of the top lists",
                       std::format("Smallest p first, with significant rows shaded. {}Click a heading to sort.",
                                   run.options.fold_count > 0 ? "A cross-validated gain is that of the marker with the "
                                                                "same rank by p in each fold's training samples. "
                                                              : ""),
                       make_top_markers_table(run));
        page.add_figures(make_effect_curve_plots(run));
        add_top_lists(page, run);
        page.add_figure(make_correlation_plot(run.result));
    }
    add_study_section(page, run.summary, statuses, "marker");
    page.add_section("Methods");
    page.add_paragraph(describe_improvement_methods(run, statuses));
    return std::move(page).build_report();
}

}  // namespace coxmed
