#include <algorithm>
#include <format>

#include <nlohmann/json.hpp>

#include "cli/improve_options.hpp"
#include "cli/improve_output.hpp"
#include "coxmed/cli/command.hpp"
#include "coxmed/cli/input_options.hpp"
#include "coxmed/cli/mediation_options.hpp"
#include "coxmed/cli/study_output.hpp"
#include "coxmed/core/error.hpp"
#include "coxmed/core/version.hpp"
#include "coxmed/improvement/screening.hpp"
#include "coxmed/io/output_file.hpp"

namespace coxmed::cli {
namespace {

class ImproveCommand final : public Command {
public:
    [[nodiscard]] CommandInfo get_info() const override {
        return {
            .summary = "Rank markers by how much they improve the prediction of risk",
            .example =
                "coxmed improve --matrix expression.h5 --pheno pheno.csv --time months --event dead \\\n"
                "               --confounder age --covariates sex --out results",
            .description =
                "Adds each marker alone to a baseline Cox model, with an effect that may vary with the confounder, "
                "and ranks the markers by IDI, NRI, the gain in Harrell's C, the size of the effect and Wald "
                "statistics. A test adjusted over all markers says which of them are significant.\n"
                "Writes markers.tsv, significant.tsv, screened.tsv, top.tsv, correlation.tsv, curves.tsv, run.json, "
                "and report.html with its figures."};
    }

    void declare_options(Options& options) override {
        add_matrix_options(options, matrix_).set_required();
        add_annotation_option(options, annotation_file_);
        add_phenotype_options(options, study_);
        add_outcome_options(options, study_).set_required();
        add_covariate_options(options, study_);
        options.begin_section("Method");
        options
            .add("confounder", "COL", study_.confounder, make_text_codec(),
                 "The number, such as age, that effects vary with.")
            .set_required();
        options.add("model", "", method_.model, make_enum_codec<EffectModel>(effect_model_names),
                    "A marker's effect: a cubic spline in the confounder, that spline fixed at 0 where the confounder "
                    "is smallest, or a constant.");
        options.add("horizons", "T1,T2,T3", horizons_, make_real_codec({.min = 0}),
                    "The times at which IDI and NRI evaluate risks. Default: the quartiles of all observed times.");
        options.add("perturbations", "B", method_.perturbation_count, make_count_codec({.max = 100'000}),
                    "Refits with random weights, for the top lists' intervals. 0 skips them.");
        options.add("folds", "K", method_.fold_count, make_count_codec({.max = max_fold_count}),
                    "Folds of the cross-validation behind cv_idi and cv_delta_c, each of which ranks all markers "
                    "again. 0 skips it.");
        options.add("level", "A", method_.level, make_real_codec({.above = 0, .below = 1}),
                    "The family-wise error rate.");
        add_ties_option(options, method_.ties);
        add_transform_option(options, method_.cleaning.transform);
        add_max_missing_option(options, method_.cleaning.max_missing);
    }

    void run(Context& context) override {
        method_.seed = context.common().seed;
        if (method_.fold_count == 1)
            throw InputError("--folds is 1, but must be at least 2, or 0 to skip cross-validation");
        method_.horizons = get_requested_horizons();
        std::vector files = get_improvement_table_names();
        files.insert(files.end(), {"report.html", "run.json"});
        const auto directory = context.open_output_directory(std::move(files));
        const LoadedStudy loaded = open_study(context, matrix_, study_, method_.cleaning.transform);
        const Outcome& outcome = loaded.study.outcome;
        const ImprovementDesign design = make_improvement_design(loaded.study, method_);
        validate_horizons(outcome, design.horizons);
        const Annotation annotation = open_annotation(context, annotation_file_, *loaded.matrix);
        context.print(describe_study(loaded.summary));
        if (!context.check_resources(estimate_resources(loaded, context.executor()))) return;

        const ImprovementResult result =
            screen_markers(design, outcome, *loaded.matrix, method_, context.executor(), context.progress());
        context.gather_usage();
        if (!directory) return;

        const ImprovementRun run{
            .provenance = {.version = std::string{version}, .command = context.format_command_line()},
            .study = loaded.study,
            .summary = loaded.summary,
            .source = *loaded.matrix,
            .options = method_,
            .result = result};
        warn_about_results(result, context);
        write_results(run, loaded, annotation, *directory, context);
        context.print(std::format("{}\nThe results are in {}; start with report.html.\n",
                                  describe_improvement(run, annotation), directory->path().string()));
    }

private:
    [[nodiscard]] std::optional<HorizonTimes> get_requested_horizons() const {
        if (horizons_.empty()) return {};
        if (horizons_.size() != horizon_count || !std::ranges::is_sorted(horizons_)) {
            throw InputError("--horizons needs three times in ascending order, such as --horizons 1,3,5");
        }
        return HorizonTimes{horizons_[0], horizons_[1], horizons_[2]};
    }

    [[nodiscard]] ResourceEstimate estimate_resources(const LoadedStudy& loaded, const Executor& executor) const {
        const std::size_t marker_count = loaded.matrix->probe_count();
        const std::size_t sample_count = loaded.study.size();
        const std::size_t covariate_count = loaded.study.outcome_covariates.size();
        const ScreeningMemory memory =
            estimate_screening_memory(marker_count, sample_count, covariate_count, method_.fold_count);
        const double seconds = estimate_marker_seconds_per_sample(covariate_count);
        const std::size_t refit_count =
            method_.perturbation_count * std::min<std::size_t>(marker_count, 140);  // the lists overlap

        constexpr double fold_cost = 0.15;  // relative to the pass over all samples
        ResourceEstimate estimate = estimate_pass_resources(
            marker_count, sample_count, 0, seconds * (1 + fold_cost * static_cast<double>(method_.fold_count)));
        estimate.root_bytes += static_cast<double>(memory.root_bytes);
        estimate.rank_bytes += static_cast<double>(memory.rank_bytes);
        estimate.thread_bytes += static_cast<double>(memory.thread_bytes);
        estimate.parallel_seconds += seconds * static_cast<double>(refit_count * sample_count);
        add_read_cost(estimate, *loaded.matrix, executor);
        return estimate;
    }

    static void warn_about_results(const ImprovementResult& result, Context& context) {
        if (result.top_markers.empty()) {
            context.report_warning("No marker could be fitted. The column status of markers.tsv says why.");
        }
        for (const Horizon& horizon : result.baseline.horizons) {
            if (horizon.control_count > 0) continue;
            context.report_warning(std::format(
                "No sample is known to be event-free at horizon {:.6g}, so IDI and NRI are NA there. Choose earlier "
                "--horizons.",
                horizon.time));
        }
    }

    static void write_results(const ImprovementRun& run, const LoadedStudy& loaded, const Annotation& annotation,
                              OutputDirectory& directory, Context& context) {
        context.progress().begin_stage("tables");
        write_improvement_tables(run, annotation, directory, context.executor());
        context.progress().begin_stage("report");
        for (const ReportFile& file : make_improvement_report(run))
            write_file(directory.make_staging_path(file.name), file.contents);
        nlohmann::ordered_json record = context.make_run_record();
        record_study(record, loaded);
        record_improvement(record, run);
        write_json(directory.make_staging_path("run.json"), record);
        directory.commit();
    }

    MatrixOptions matrix_;
    StudyOptions study_;
    std::filesystem::path annotation_file_;
    ImprovementOptions method_;
    std::vector<double> horizons_;
};

}  // namespace

std::unique_ptr<Command> make_improve_command() { return std::make_unique<ImproveCommand>(); }

}  // namespace coxmed::cli
