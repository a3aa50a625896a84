#include <algorithm>
#include <format>

#include "cli/simulation/checkpointed_study.hpp"
#include "cli/simulation/design_options.hpp"
#include "cli/simulation/improvement_study.hpp"
#include "cli/simulation/method_grid.hpp"
#include "cli/simulation/real_input.hpp"
#include "coxmed/cli/command.hpp"
#include "coxmed/core/error.hpp"
#include "coxmed/mediation/analysis.hpp"
#include "coxmed/simulation/runner.hpp"

namespace coxmed::cli {
namespace {

ValueCodec<StudyPart> make_study_part_codec() {
    const auto parse = [](std::string_view text) -> StudyPart {
        try {
            const std::size_t slash = text.find('/');
            const std::size_t count =
                parse_count(slash == std::string_view::npos ? "" : text.substr(slash + 1), {.max = max_task_count});
            return {parse_count(text.substr(0, slash), {.min = 1, .max = static_cast<double>(count)}), count};
        } catch (const InputError&) {
            throw InputError{"must be I/N, with I from 1 to N."};
        }
    };
    return {parse, [](const StudyPart& part) { return std::format("{}/{}", part.number, part.count); }};
}

/// Estimated core seconds for one replicate of every design.
double estimate_mediation_seconds(std::span<const MediationDesign> designs, const MethodComparison& methods) {
    double seconds = 0;
    for (const MediationDesign& design : designs) {
        for (const AnalysisVariant& variant : methods.variants) {
            const std::size_t screened_count = compute_keep_count(variant.selection, design.sample_count);
            const ResourceEstimate scan = estimate_scan_resources(design.probe_count, design.sample_count, 3,
                                                                  screened_count, variant.factor_count != 0);
            const ResourceEstimate file_overhead =
                estimate_pass_resources(design.probe_count, design.sample_count, 0, 0);  // a replicate does no file I/O
            seconds += scan.parallel_seconds + scan.serial_seconds - file_overhead.serial_seconds;
        }
        seconds += 2e-9 * static_cast<double>(design.probe_count * design.sample_count);
    }
    return seconds;
}

class SimulateCommand final : public Command {
public:
    [[nodiscard]] CommandInfo get_info() const override {
        return {
            .summary = "Measure power and error rates on simulated studies",
            .example =
                "coxmed simulate --samples 200,400,800 --alpha 0.4 --beta 0.3 --censoring 0.6 --out power\n"
                "mpirun -np 64 coxmed simulate --config configs/mediation-table1.ini --out study",
            .description =
                "Generates many replicates of a design, analyses each as `scan` would, and reports power, false "
                "positives, bias and coverage. Design and method options take lists, such as --samples 300,500,1000, "
                "which span a grid.\n"
                "With --matrix and --pheno, the effects are planted in real probes and survival is simulated. An "
                "--exposure and --covariates that you name are assigned to the samples at random, and --event sets "
                "the default censoring.\n"
                "Every replicate is saved as it ends. Running the same command again resumes, on any number of "
                "ranks."};
    }

    void declare_options(Options& options) override {
        options.begin_section("Study");
        options.add("replicates", "R", scope_.replicate_count, make_count_codec({.min = 1, .max = max_task_count}),
                    "Replicates of each design.");
        options.add("part", "I/N", scope_.part, make_study_part_codec(),
                    "Run only part I of N, counted from 1, as a task of a job array. The same command without --part "
                    "then merges the parts and writes the tables.");
        design_.declare_options(options, {ImprovementStudy::design_name});
        methods_.declare_options(options);
        real_.declare_options(options);
        improvement_.declare_options(options);
    }

    void run(Context& context) override {
        DesignGrid grid = design_.make_grid();
        if (improvement_.is_selected(grid, context.options())) {
            improvement_.run(grid, scope_, context);
        } else {
            run_mediation(std::move(grid), context);
        }
    }

private:
    void run_mediation(DesignGrid grid, Context& context) {
        MethodComparison methods = methods_.make_comparison(context.options());
        ResourceEstimate replicate_estimate;
        if (auto real = real_.load_probes(methods_.get_common_options().cleaning, context, replicate_estimate)) {
            real->find_components(count_required_components(grid));
            grid.real = std::move(real);
        }
        std::vector<MediationDesign> designs = expand_grid(grid);
        replicate_estimate.parallel_seconds = estimate_mediation_seconds(designs, methods);
        const auto experiment =
            make_mediation_experiment(std::move(designs), std::move(methods), context.common().seed);
        run_checkpointed_study(*experiment, scope_, replicate_estimate, context);
    }

    StudyScope scope_;
    DesignOptions design_;
    MethodGrid methods_;
    RealInput real_;
    ImprovementStudy improvement_;
};

}  // namespace

std::unique_ptr<Command> make_simulate_command() { return std::make_unique<SimulateCommand>(); }

}  // namespace coxmed::cli
