#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <map>

#include "coxmed/io/checkpoint.hpp"
#include "coxmed/simulation/mediation_experiment.hpp"
#include "coxmed/simulation/runner.hpp"
#include "simulation/mediation_score.hpp"

namespace coxmed {
namespace {

TEST(MediationScore, CountsCredibleSetMembersAsPartOfTheirCall) {
    const MediationDesign design = expand_grid({.axes = {{"probes", {100}}}}).front();
    const SimulatedStudy data{design, 1, 0};
    const std::vector<Mediator> model{
        {.probe = 0, .indirect = {0.3, 0.1}, .significant = true, .sobel_significant = true},
        {.probe = 50, .significant = true, .credible_set_members = {51, 0, 1}},
        {.probe = 6, .indirect = {0.3, 0.1}, .significant = true, .credible_set_members = {4}},  // one path each
        {.probe = 2, .indirect = {0.1, 0.1}}};
    const MediationScore score = MediationScore::decode(score_mediators(model, data).encode());
    EXPECT_EQ(score.tests[1].false_probes, std::vector<std::size_t>{6});

    MediationAccumulator accumulator{design};
    accumulator.add(score);
    accumulator.add(score_mediators({}, data));
    ScenarioSummary summary;
    accumulator.write_summary(summary);
    EXPECT_DOUBLE_EQ(summary.selection[0].tpr.mean, 0.125);
    EXPECT_DOUBLE_EQ(summary.selection[0].fwer.mean, 0);
    const SelectionSummary& joint = summary.selection[1];
    EXPECT_DOUBLE_EQ(joint.tpr.mean, 0.25);
    EXPECT_DOUBLE_EQ(joint.tpr.se, 0.25);
    EXPECT_DOUBLE_EQ(joint.fp.mean, 0.5);
    EXPECT_DOUBLE_EQ(joint.fdp.mean, 1. / 6);
    EXPECT_DOUBLE_EQ(joint.fwer.mean, 0.5);
    EXPECT_DOUBLE_EQ(joint.member_count.mean, 4. / 3);
    ASSERT_EQ(summary.estimation.size(), 10);
    EXPECT_DOUBLE_EQ(summary.estimation[0].truth, 0.275);
    EXPECT_EQ(summary.estimation[0].coverage.mean, 1);
    EXPECT_EQ(summary.estimation[2].coverage.mean, 0);  // 0.325 is 2.25 standard errors away
    EXPECT_EQ(summary.estimation[1].selected_count, 0);
    EXPECT_TRUE(std::isnan(summary.estimation[1].estimate.mean));
}

const AnalysisVariant published_variant{{"published"}, 0, {.method = Method::published}};
const AnalysisVariant calibrated_variant{{"calibrated"}, std::nullopt, {}};

std::unique_ptr<Experiment> make_small_experiment(std::vector<GridAxis> axes, std::vector<AnalysisVariant> variants) {
    axes.push_back({"probes", {60}});
    return make_mediation_experiment(expand_grid({.axes = std::move(axes)}), {{"method"}, std::move(variants)}, 1);
}

struct FinishedStudy {
    SimulationSummary summary;
    std::map<std::string, std::size_t> row_counts;
};

FinishedStudy run_full_study(const Experiment& experiment, std::size_t replicate_count) {
    std::vector<std::size_t> tasks(replicate_count * experiment.design_count());
    for (std::size_t i = 0; i < tasks.size(); ++i) tasks[i] = tasks.size() - 1 - i;
    std::map<std::size_t, Bytes> saved;
    SerialExecutor executor;
    Progress progress;
    const auto save = [&](std::size_t task, std::span<const std::byte> record) { saved[task].assign_range(record); };
    EXPECT_TRUE(run_replicates(experiment, tasks, save, [] { return false; }, executor, progress));

    FinishedStudy study;
    const auto load = [&](std::size_t design, std::size_t replicate) {
        return decode_replicate(saved.at(compute_task_index(experiment, design, replicate)));
    };
    const auto open = [&](std::string_view file, auto /*label_names*/, const auto& /*columns*/) -> RowWriter {
        return [&count = study.row_counts[std::string{file}]](auto /*labels*/, const auto& /*cells*/) { ++count; };
    };
    study.summary = experiment.summarise_replicates(replicate_count, load, open);
    return study;
}

TEST(MediationExperiment, FindsThePlantedEffects) {
    const auto [summary, row_counts] =
        run_full_study(*make_small_experiment({{"samples", {600}}}, {published_variant, calibrated_variant}), 10);
    EXPECT_EQ(summary.label_names,
              (std::vector<std::string>{"design", "samples", "probes", "censoring", "null", "method"}));
    EXPECT_EQ(row_counts.at("replicates.tsv"), 10 * 2 * 2);
    ASSERT_EQ(summary.scenarios.size(), 2);
    for (const ScenarioSummary& scenario : summary.scenarios) {
        EXPECT_EQ(scenario.replicate_count, 10);
        EXPECT_GT(scenario.selection[1].tpr.mean, 0.9);
        EXPECT_LT(scenario.selection[1].fp.mean, 0.35);
        EXPECT_NEAR(scenario.estimation[2].estimate.mean, 0.325, 0.07);
    }
}

TEST(MediationExperiment, ScenarioResultsAreIndependentOfGrid) {
    const auto single = run_full_study(*make_small_experiment({{"samples", {200}}}, {published_variant}), 4).summary;
    const auto in_grid = run_full_study(*make_small_experiment({{"samples", {100, 200}}, {"noise-sd", {2, 1}}},
                                                               {calibrated_variant, published_variant}),
                                        4)
                             .summary;
    EXPECT_TRUE(std::ranges::contains(in_grid.label_names, "noise_sd"));
    ASSERT_FALSE(single.scenarios[0].estimation[3].estimates.empty());
    EXPECT_EQ(single.scenarios[0].estimation[3].estimates, in_grid.scenarios.back().estimation[3].estimates);
}

TEST(MediationExperiment, CountsAndListsFailedReplicates) {
    const auto [summary, row_counts] =
        run_full_study(*make_small_experiment({{"samples", {10}}, {"censoring", {0.99}}}, {published_variant}), 12);
    const ScenarioSummary& scenario = summary.scenarios.front();
    EXPECT_GT(scenario.failure_count, 6);
    EXPECT_EQ(scenario.failure_count + scenario.replicate_count, 12);
    EXPECT_EQ(row_counts.at("failures.tsv"), scenario.failure_count);
    EXPECT_FALSE(scenario.first_failure.empty());
}

TEST(RunReplicates, SavesCompletedTasksAndStopsOnRequest) {
    const auto experiment = make_small_experiment({{"samples", {50}}}, {published_variant});
    const std::vector<std::size_t> tasks{0, 1, 2, 3, 4};
    std::size_t saved_count = 0;
    SerialExecutor executor;
    Progress progress;
    EXPECT_FALSE(run_replicates(
        *experiment, tasks, [&](std::size_t, auto) { ++saved_count; }, [&] { return saved_count == 2; }, executor,
        progress));
    EXPECT_EQ(saved_count, 3);
}

TEST(RunReplicates, PropagatesAllocationAndInputReadErrors) {
    EXPECT_THROW(std::ignore = try_replicate([] -> Bytes { throw std::bad_alloc{}; }), std::bad_alloc);
    EXPECT_THROW(std::ignore = try_replicate([] -> Bytes { throw InputReadError{"file removed"}; }), InputError);
    EXPECT_EQ(
        decode_replicate(encode_replicate(try_replicate([] -> Bytes { throw InputError{"invalid data"}; }))).error(),
        "invalid data");
}

class CheckpointTest : public testing::Test {
protected:
    void TearDown() override { std::filesystem::remove_all(location.directory); }

    [[nodiscard]] static Bytes make_result(std::size_t task) {
        Bytes result(task * 3, static_cast<std::byte>(task));
        return result;
    }
    [[nodiscard]] std::filesystem::path get_checkpoint_file() const {
        const std::filesystem::directory_iterator files{location.directory};
        return files->path();
    }

    void save_tasks(const std::vector<std::size_t>& tasks, const std::string& part = {}) const {
        Checkpoint checkpoint{location, {.task_count = 6, .part = part}};
        for (const std::size_t task : tasks) checkpoint.save_task(task, make_result(task));
    }

    [[nodiscard]] std::vector<std::size_t> load_saved_tasks(const CheckpointOptions& options = {
                                                                .task_count = 6}) const {
        const Checkpoint checkpoint{location, options};
        std::vector<std::size_t> tasks;
        for (std::size_t task = 0; task < 6; ++task) {
            if (!checkpoint.has_task(task)) continue;
            tasks.push_back(task);
            if (options.part.empty()) {
                EXPECT_EQ(checkpoint.load_task(task), make_result(task));
            }
        }
        return tasks;
    }

    CheckpointLocation location{
        std::filesystem::temp_directory_path() / ("coxmed-checkpoint-" + std::to_string(::getpid())),
        "samples = 300\nseed = 1\n"};
};

using TaskList = std::vector<std::size_t>;

TEST_F(CheckpointTest, ResumesFromFileTruncatedAtAnyByte) {
    save_tasks({0, 1, 2});
    const std::filesystem::path file = get_checkpoint_file();
    std::vector<std::size_t> counts;
    for (std::uintmax_t size = std::filesystem::file_size(file) + 1; size-- > 0;) {
        std::filesystem::resize_file(file, size);
        const std::size_t count = load_saved_tasks().size();
        counts.push_back(count);
        for (std::size_t task = count; task < 3; ++task) save_tasks({task});
        ASSERT_EQ(load_saved_tasks(), (TaskList{0, 1, 2})) << size;
    }
    EXPECT_TRUE(std::ranges::is_sorted(counts, std::greater{}));
    EXPECT_EQ(counts[0], 3);
    EXPECT_EQ(counts[1], 2);
}

TEST_F(CheckpointTest, DiscardsCorruptRecord) {
    save_tasks({4, 5});
    std::fstream{get_checkpoint_file(), std::ios::in | std::ios::out}.seekp(-2, std::ios::end).put('x');
    EXPECT_EQ(load_saved_tasks(), TaskList{4});
}

TEST_F(CheckpointTest, MergesPartsAndRestartsOnlyWhenFinished) {
    save_tasks({1});
    save_tasks({0, 2}, "a");
    save_tasks({2, 5}, "b");
    EXPECT_EQ(load_saved_tasks({.task_count = 6, .part = "a"}), (TaskList{0, 1, 2}));
    EXPECT_EQ(load_saved_tasks({.task_count = 6, .redo_finished = true}), (TaskList{0, 1, 2, 5}));
    Checkpoint{location, {.task_count = 6}}.mark_finished();
    EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator{location.directory}), 1);
    EXPECT_EQ(load_saved_tasks(), (TaskList{0, 1, 2, 5}));
    EXPECT_EQ(load_saved_tasks({.task_count = 6, .part = "a", .redo_finished = true}), TaskList{});
    EXPECT_EQ(load_saved_tasks({.task_count = 6, .redo_finished = true}), TaskList{});
}

TEST_F(CheckpointTest, RejectsDifferentConfigurationAndNewerFormat) {
    const auto get_validation_error = [&] -> std::string {
        try {
            CheckpointLocation{location.directory, "samples = 300\nseed = 2\n"}.validate_configuration();
        } catch (const InputError& error) {
            return error.what();
        }
        return "accepted";
    };
    EXPECT_FALSE(location.exists());
    save_tasks({1});
    EXPECT_TRUE(location.exists());
    EXPECT_NO_THROW(location.validate_configuration());
    EXPECT_TRUE(get_validation_error().contains("'seed = 1' where this run has 'seed = 2'")) << get_validation_error();
    std::fstream{get_checkpoint_file(), std::ios::in | std::ios::out} << "coxmed checkpoint 2";
    EXPECT_TRUE(get_validation_error().contains("Upgrade")) << get_validation_error();
    EXPECT_THROW(static_cast<void>(load_saved_tasks()), InputError);
}

}  // namespace
}  // namespace coxmed
