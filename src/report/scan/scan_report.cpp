#include "coxmed/report/scan_report.hpp"

#include "report/scan/figures.hpp"
#include "report/scan/report_text.hpp"
#include "report/scan/tables.hpp"

namespace coxmed {
namespace report {
namespace {

/// The figures that plot every probe, which dominate the report's run time.
struct ProbeFigures {
    std::optional<Figure> manhattan;
    Figure alpha_beta;
    Figure qq;
};

void run_in_parallel(Executor& executor, const std::vector<std::function<void()>>& tasks) {
    executor.for_each(tasks.size(), [&](std::size_t task_index, std::size_t /*thread*/) { tasks[task_index](); });
}

/// `beta` is common to all exposures, and is computed when `exposure` is 0.
ProbeFigures make_probe_figures(const ScanRun& run, std::size_t exposure, PathScores& beta, Executor& executor) {
    const ExposureResult& result = run.results[exposure];
    PathScores alpha;
    ProbeFigures figures;
    run_in_parallel(executor, {[&] { alpha = compute_alpha_scores(run.scan.alpha[exposure]); },
                               [&] {
                                   if (exposure == 0) beta = compute_beta_scores(run);
                               }});
    run_in_parallel(executor,
                    {[&] { figures.manhattan = make_manhattan_plot(run, result, alpha, beta); },
                     [&] { figures.alpha_beta = make_alpha_beta_plot(run, result, run.scan.alpha[exposure]); },
                     [&] { figures.qq = make_qq_plot(alpha, beta, result.summary); }});
    return figures;
}

void add_exposure_sections(Page& page, const ScanRun& run, std::size_t index, ProbeFigures figures) {
    const ExposureResult& result = run.results[index];
    const bool has_multiple_exposures = run.results.size() > 1;
    const std::string suffix = has_multiple_exposures ? std::format("-{}", index + 1) : "";
    const std::string title_suffix = has_multiple_exposures ? ": " + result.exposure : "";

    page.add_section("Effects and mediators" + title_suffix);
    add_effects_table(page, run, result);
    add_mediator_tables(page, run, result);
    add_credible_set_table(page, run, index);
    page.add_figure(make_forest_plot(run, index), suffix);
    page.add_figure(make_path_diagram(run, result), suffix);
    page.add_figure(make_kaplan_meier_plot(run, index), suffix);

    page.add_section("Scan and diagnostics" + title_suffix);
    add_top_probe_table(page, run, index);
    add_factor_table(page, run, result);
    page.add_figure(std::move(figures.manhattan), suffix);
    page.add_figure(std::move(figures.alpha_beta), suffix);
    page.add_figure(std::move(figures.qq), suffix);
    page.add_figure(make_penalty_path_plot(run, result), suffix);
    add_hazards_table(page, result);
}

}  // namespace
}  // namespace report

std::span<const NamedEffect> get_named_effects(const ScanRun& run) {
    static constexpr auto effects =
        std::to_array<NamedEffect>({{"total", "Total", &Effects::total},
                                    {"direct", "Direct", &Effects::direct},
                                    {"indirect", "Indirect", &Effects::indirect},
                                    {"direct_plus_indirect", "Direct plus indirect", &Effects::direct_plus_indirect},
                                    {"via_factors", "Via latent factors", &Effects::via_factors}});
    return std::span{effects}.first(effects.size() - (run.scan_options.calibrated ? 0 : 1));
}

std::string_view get_small_panel_warning(const ScanRun& run) {
    if (!run.scan_options.calibrated || run.scan_options.factor_count == 0UZ || run.scan.probes.size() >= 30) return {};
    return "Under 30 probes cannot reveal hidden causes reliably, so batch and cell mixture must be among the "
           "covariates.";
}

std::string get_factor_name(std::size_t index) { return std::format("factor{}", index + 1); }

SignificanceCriterion get_significance_criterion(const SelectionOptions& options) {
    const auto value = get_controlled_value(options);
    if (value == &Mediator::q_hdmt) return {"q_hdmt", "q (HDMT)", "false discovery rate", value};
    if (value == &Mediator::q_adafilter) return {"q_adafilter", "q (AdaFilter)", "false discovery rate", value};
    return {"joint_p_adj", "Adjusted p", "family-wise error rate", value};
}

Report make_scan_report(const ScanRun& run, Executor& executor) {
    using namespace report;
    const StatusCounts statuses = count_statuses(run.scan.probes);
    Page page{std::format("Mediation of the effect of {} on survival", format_term_list(run.study.exposures)),
              run.provenance};
    add_findings(page, run, statuses);
    PathScores beta;
    for (std::size_t index = 0; index < run.results.size(); ++index) {
        add_exposure_sections(page, run, index, make_probe_figures(run, index, beta, executor));
    }
    add_study_section(page, run.summary, statuses, "probe");
    page.add_section("Methods");
    page.add_paragraph(describe_scan_methods(run, statuses));
    return std::move(page).build_report();
}

}  // namespace coxmed
