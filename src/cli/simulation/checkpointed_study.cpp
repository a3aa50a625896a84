#include "cli/simulation/checkpointed_study.hpp"

#include <algorithm>
#include <format>

#include "cli/simulation/checkpoint_revisions.hpp"
#include "cli/simulation/stop_signals.hpp"
#include "cli/simulation/study_results.hpp"
#include "coxmed/io/checkpoint.hpp"
#include "coxmed/simulation/runner.hpp"

namespace coxmed::cli {
namespace {

/// Rank 0's lock on --out: on the whole directory, or on one part.
class StudyDirectory {
public:
    StudyDirectory(const Experiment& experiment, const StudyScope& scope, const Context& context)
        : checkpoint_(find_study_checkpoint(context.common().out / "checkpoint", experiment, scope.replicate_count,
                                            context.common().overwrite)) {
        const CommonOptions& common = context.common();
        context.get_input_files().check_output(common.out / "checkpoint");
        if (!common.overwrite) checkpoint_.location.validate_configuration();
        // Every study writes failures.tsv, so a record without it is that of another command.
        const bool has_other_results = exists(common.out / "run.json") && !exists(common.out / "failures.tsv");
        const bool overwrite = common.overwrite || (checkpoint_.location.exists() && !has_other_results);
        if (scope.part && (overwrite || !exists(common.out / "run.json"))) {
            part_lock_.emplace(common.out, scope.part->number);
        } else {  // which rejects earlier results, also for a part
            results_.emplace(common.out, OutputDirectoryOptions{.files = {"selection.tsv", "screening.tsv", "run.json"},
                                                                .overwrite = overwrite,
                                                                .inputs = context.get_input_files()});
        }
    }

    [[nodiscard]] const StudyCheckpoint& checkpoint() const { return checkpoint_; }
    [[nodiscard]] OutputDirectory& results() { return *results_; }

private:
    StudyCheckpoint checkpoint_;
    std::optional<DirectoryLock> part_lock_;
    std::optional<OutputDirectory> results_;
};

ResourceEstimate estimate_study_resources(const Experiment& experiment, const StudyScope& scope,
                                          const ResourceEstimate& replicate_estimate) {
    const auto task_count = static_cast<double>(experiment.design_count() * scope.replicate_count);
    const auto part_count = static_cast<double>(scope.part.value_or(StudyPart{}).count);
    return {
        .job = std::format("{} replicates of each of {} designs{}", scope.replicate_count, experiment.design_count(),
                           scope.part ? std::format(", in one of {} parts", part_count) : ""),
        .root_bytes = 16 * task_count,
        .rank_bytes = replicate_estimate.rank_bytes,
        .thread_bytes = static_cast<double>(experiment.estimate_replicate_memory()),
        .cache_bytes = replicate_estimate.cache_bytes,
        .parallel_seconds =
            replicate_estimate.parallel_seconds * static_cast<double>(scope.replicate_count) / part_count};
}

/// Returns the number of the part's tasks that were already in the checkpoint.
std::size_t run_missing_tasks(const Experiment& experiment, std::size_t task_count, StudyPart part,
                              Checkpoint* checkpoint, Context& context) {
    const std::size_t first = task_count * (part.number - 1) / part.count;
    const std::size_t end = task_count * part.number / part.count;
    std::vector<std::size_t> pending_tasks;
    for (std::size_t task = first; checkpoint != nullptr && task < end; ++task) {
        if (!checkpoint->has_task(task)) pending_tasks.push_back(task);
    }
    const std::size_t resumed_count = end - first - pending_tasks.size();
    if (resumed_count > 0 && !context.common().quiet) {
        context.print(std::format("The checkpoint has {} of {} replicates.\n", resumed_count, end - first));
    }
    std::size_t saved_count = resumed_count;
    const auto save = [&](std::size_t task, std::span<const std::byte> record) {
        checkpoint->save_task(task, record);
        ++saved_count;
    };
    const bool is_complete =
        run_replicates(experiment, pending_tasks, save, is_stop_requested, context.executor(), context.progress());
    if (checkpoint == nullptr) return resumed_count;
    checkpoint->sync();
    if (is_complete) return resumed_count;
    throw Interrupted{std::format("stopped with {} of {} replicates saved in {}. Run the same command again to resume.",
                                  saved_count, end - first, context.common().out.string())};
}

}  // namespace

void run_checkpointed_study(const Experiment& experiment, const StudyScope& scope,
                            const ResourceEstimate& replicate_estimate, Context& context) {
    if (scope.replicate_count > max_task_count / experiment.design_count()) {
        throw InputError{std::format("{} replicates of {} designs are more than {} in all. Lower --replicates.",
                                     scope.replicate_count, experiment.design_count(), max_task_count)};
    }
    const std::size_t task_count = experiment.design_count() * scope.replicate_count;
    const StudyPart part = scope.part.value_or(StudyPart{});
    install_stop_handlers();
    std::optional<StudyDirectory> directory;
    if (context.executor().is_root()) directory.emplace(experiment, scope, context);
    if (!context.check_resources(estimate_study_resources(experiment, scope, replicate_estimate))) return;

    std::unique_ptr<Checkpoint> checkpoint;
    if (directory) {
        if (directory->checkpoint().is_outdated) {
            context.report_warning(std::format(
                "The saved replicates are those of another revision of the method ({}). Add --overwrite to run them "
                "again with this program's.",
                directory->checkpoint().revisions));
        }
        const std::string name = scope.part ? std::format("part-{}-of-{}", part.number, part.count) : "";
        checkpoint = std::make_unique<Checkpoint>(directory->checkpoint().location,
                                                  CheckpointOptions{task_count, name, context.common().overwrite});
    }
    const std::size_t resumed_count = run_missing_tasks(experiment, task_count, part, checkpoint.get(), context);
    context.gather_usage();
    if (!directory) return;
    if (scope.part) {
        context.print(
            std::format("Part {} of {} is saved. When all are, run the same command without --part to write "
                        "the tables.\n",
                        part.number, part.count));
        return;
    }

    const auto load = [&](std::size_t design, std::size_t replicate) {
        return decode_replicate(checkpoint->load_task(compute_task_index(experiment, design, replicate)));
    };
    const SimulationSummary summary =
        write_study_results(experiment, scope.replicate_count, resumed_count, directory->checkpoint().revisions, load,
                            directory->results(), context);
    directory->results().commit();
    checkpoint->mark_finished();
    context.print(format_study_summary(summary) +
                  std::format("\nThe results are in {}.\n", context.common().out.string()));
    if (std::ranges::all_of(summary.scenarios, [](const auto& scenario) { return scenario.replicate_count == 0; })) {
        throw InputError{"every replicate failed, the first because " + summary.scenarios.front().first_failure};
    }
}

}  // namespace coxmed::cli
