#include <algorithm>
#include <cmath>
#include <format>

#include <nlohmann/json.hpp>

#include "cli/scan_output.hpp"
#include "coxmed/cli/command.hpp"
#include "coxmed/cli/input_options.hpp"
#include "coxmed/cli/mediation_options.hpp"
#include "coxmed/core/error.hpp"
#include "coxmed/core/version.hpp"
#include "coxmed/io/output_file.hpp"
#include "coxmed/mediation/analysis.hpp"

namespace coxmed::cli {
namespace {

class ScanCommand final : public Command {
public:
    [[nodiscard]] CommandInfo get_info() const override {
        return {.summary = "Find the probes that mediate an exposure's effect on survival",
                .example =
                    "coxmed scan --matrix methylation.h5 --pheno pheno.csv --time days --event dead \\\n"
                    "            --exposure smoker --covariates age,sex,stage --out results",
                .description =
                    "Fits each probe on the exposure, and survival on each probe, then selects mediators in a joint "
                    "Cox model and splits the exposure's effect into a direct and an indirect part.\n"
                    "Writes probes.tsv, top_probes.tsv, mediators.tsv, credible_sets.tsv, effects.tsv, factors.tsv, "
                    "factor_scores.tsv, ph_test.tsv, run.json, and report.html with its figures."};
    }

    void declare_options(Options& options) override {
        add_matrix_options(options, matrix_).set_required();
        add_annotation_option(options, annotation_file_);
        add_phenotype_options(options, study_);
        add_outcome_options(options, study_).set_required();
        add_exposure_options(options, study_).set_required();
        add_covariate_options(options, study_);
        options
            .add("mediator-covariates", "COLS", study_.mediator_covariates, make_text_codec(),
                 "More covariates, for the probes' linear models only.")
            .disable_splitting();
        options
            .add("outcome-covariates", "COLS", study_.outcome_covariates, make_text_codec(),
                 "More covariates, for the Cox models only.")
            .disable_splitting();
        add_survival_design_options(options, study_);
        options.begin_section("Method");
        options.add("method", "", method_, make_method_codec(),
                    "calibrated controls the error rate at --level. published is the procedure of Luo et al. (2020), "
                    "and hima is HIMA's de-biased lasso.");
        mediation_.declare_options(options);
        options.add("bootstrap", "B", bootstrap_count_, make_count_codec({.max = 100'000}),
                    "Repeat the analysis on B bootstrap samples, for intervals and selection frequencies.");
    }

    void run(Context& context) override {
        check_options(context.options());
        const ScanOptions scan_options = mediation_.make_scan_options(method_, context.common().seed);
        const SelectionOptions selection = mediation_.make_selection_options(method_);
        const auto directory = context.open_output_directory(
            {"probes.tsv", "mediators.tsv", "effects.tsv", "ph_test.tsv", "top_probes.tsv", "credible_sets.tsv",
             "factors.tsv", "factor_scores.tsv", "report.html", "run.json"});
        study_.read_all_columns = scan_options.calibrated && scan_options.factor_count != 0UZ;
        LoadedStudy loaded = open_study(context, matrix_, study_, scan_options.cleaning.transform);
        // A factor's alpha and beta already relate it to the exposure and the outcome.
        for (const VariableCoding& variable : loaded.summary.variables) {
            if (variable.role != "exposure" && variable.role != "time" && variable.role != "event") continue;
            std::erase_if(loaded.columns, [&](const auto& column) { return column.name == variable.variable; });
        }
        const Annotation annotation = open_annotation(context, annotation_file_, *loaded.matrix);
        context.print(describe_study(loaded.summary));
        if (!context.check_resources(estimate_resources(loaded, scan_options, selection, context.executor()))) return;

        const MediationAnalysis analysis{loaded.study, *loaded.matrix, scan_options, context.executor(),
                                         context.progress()};
        std::vector results = analysis.select(selection);
        if (bootstrap_count_ > 0) analysis.run_bootstrap(selection, bootstrap_count_, results);
        context.gather_usage();
        if (!directory) return;

        const ScanRun run{.provenance = {.version = std::string{version}, .command = context.format_command_line()},
                          .study = loaded.study,
                          .summary = loaded.summary,
                          .source = *loaded.matrix,
                          .annotation = annotation,
                          .scan_options = scan_options,
                          .selection_options = selection,
                          .scan = analysis.scan(),
                          .results = results,
                          .factor_phenotypes = find_factor_phenotypes(analysis.scan().factor_scores, loaded.columns)};
        warn_about_results(context, run);
        write_results(context, run, loaded, *directory);
        context.print(std::format("{}\nThe results are in {}; start with report.html.\n", describe_scan(run),
                                  directory->path().string()));
    }

private:
    void check_options(const Options& options) const {
        mediation_.validate_options(options, {&method_, 1});
        if (study_.time.empty() && study_.start_date.empty() && study_.end_date.empty()) {
            throw InputError("--time is needed, or else --start-date and --end-date");
        }
        if (bootstrap_count_ == 1)
            throw InputError("--bootstrap needs at least 2 samples; 200 or more give useful intervals");
        const MethodTraits& traits = get_method_traits(method_);
        for (const std::string_view name : {"strata", "entry", "weights", "cluster"}) {
            if (traits.supports_survival_designs || !options.is_given(name)) continue;
            throw InputError(std::format(
                "--{} is incompatible with --method {}, whose procedure has no such design. Use another method", name,
                traits.name));
        }
    }

    [[nodiscard]] ResourceEstimate estimate_resources(const LoadedStudy& loaded, const ScanOptions& scan,
                                                      const SelectionOptions& selection,
                                                      const Executor& executor) const {
        const Study& study = loaded.study;
        const std::size_t probe_count = loaded.matrix->probe_count();
        const std::size_t column_count = study.exposures.size() + scan.factor_count.value_or(0) +
                                         std::max(study.outcome_covariates.size(), study.mediator_covariates.size());
        const std::size_t screened_count = std::min(probe_count, compute_keep_count(selection, study.size()));
        ResourceEstimate estimate =
            estimate_scan_resources(probe_count, study.size(), column_count, screened_count, scan.factor_count != 0UZ);
        const std::size_t extra_copy_count = get_method_traits(method_).screened_copy_count - 1;
        estimate.root_bytes += static_cast<double>(extra_copy_count * screened_count * study.size() * sizeof(double));
        estimate.root_bytes +=
            static_cast<double>(probe_count * (study.exposures.size() - 1) * (sizeof(Estimate) + sizeof(double)));
        if (bootstrap_count_ > 0)
            estimate.thread_bytes += estimate.root_bytes + estimate.rank_bytes;  // one full scan per thread
        estimate.parallel_seconds +=
            static_cast<double>(bootstrap_count_) * (estimate.parallel_seconds + estimate.serial_seconds);
        add_read_cost(estimate, *loaded.matrix, executor);
        return estimate;
    }

    void warn_about_results(Context& context, const ScanRun& run) const {
        if (!std::ranges::contains(run.scan.probes, ProbeStatus::ok, &ProbeResult::status)) {
            context.report_warning("No probe could be fitted. The column status of probes.tsv says why.");
        }
        if (const auto requested = run.scan_options.factor_count; requested > run.scan.outcome_factor_count) {
            context.report_warning(
                std::format("--factors is {}, but {} probes, {} samples and {} events support fewer. {}", *requested,
                            run.scan.probes.size(), run.study.size(), run.study.outcome.count_events(),
                            describe_factor_counts(run)));
        }
        for (const std::string& term : run.scan.stratified_terms) {
            context.report_warning(std::format(
                "{} events are too few for a coefficient of each level of {}, so the Cox models are stratified by it.",
                run.study.outcome.count_events(), term));
        }
        for (const ExposureResult& result : run.results) {
            if (std::isnan(result.effects.total.estimate.value)) {
                context.report_warning(
                    std::format("The effect of {} has no finite estimate, as when a level has no events. Its total and "
                                "direct effects are NA. Merge rare levels, or exclude them with --where.",
                                result.exposure));
            } else if (std::isnan(result.effects.direct.estimate.value)) {
                context.report_warning(
                    std::format("The final model for {} has too few events for its columns, so its direct effect is "
                                "NA. Use fewer covariates, or lower --keep.",
                                result.exposure));
            }
            if (result.bootstrap_sample_count == bootstrap_count_) continue;
            context.report_warning(
                std::format("{} of the {} bootstrap samples could not be analysed for {}, and were excluded.",
                            bootstrap_count_ - result.bootstrap_sample_count, bootstrap_count_, result.exposure));
        }
    }

    void write_results(Context& context, const ScanRun& run, const LoadedStudy& loaded,
                       OutputDirectory& directory) const {
        context.progress().begin_stage("tables");
        write_scan_tables(run, bootstrap_count_ > 0, directory, context.executor());
        context.progress().begin_stage("report");
        for (const ReportFile& file : make_scan_report(run, context.executor()))
            write_file(directory.make_staging_path(file.name), file.contents);
        nlohmann::ordered_json record = context.make_run_record();
        record_study(record, loaded);
        record_scan(record, run);
        write_json(directory.make_staging_path("run.json"), record);
        directory.commit();
    }

    MatrixOptions matrix_;
    StudyOptions study_;
    std::filesystem::path annotation_file_;
    Method method_ = Method::calibrated;
    MediationOptions mediation_;
    std::size_t bootstrap_count_ = 0;
};

}  // namespace

std::unique_ptr<Command> make_scan_command() { return std::make_unique<ScanCommand>(); }

}  // namespace coxmed::cli
