#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "coxmed/core/error.hpp"
#include "coxmed/simulation/improvement_experiment.hpp"
#include "coxmed/stats/products.hpp"
#include "coxmed/survival/cox.hpp"

namespace coxmed {
namespace {

Matrix read_markers(const ProbeSource& source, const std::vector<std::size_t>& indices) {
    Matrix values(indices.size(), source.sample_count());
    source.read(indices, values);
    return values;
}

SimulationSummary run_screening_study(const ImprovementGrid& grid, std::size_t replicate_count,
                                      std::map<std::string, std::size_t>& row_counts) {
    const auto experiment = make_improvement_experiment(grid);
    const auto load = [&](std::size_t design, std::size_t replicate) -> ReplicateRecord {
        if (replicate == 1) return std::unexpected("injected failure");
        return experiment->run_replicate(design, replicate);
    };
    return experiment->summarise_replicates(
        replicate_count, load, [&](std::string_view file, auto /*labels*/, const auto& columns) {
            return [&count = row_counts[std::string{file}], column_count = columns.size()](auto /*labels*/,
                                                                                           const auto& cells) {
                EXPECT_EQ(cells.size(), column_count);
                ++count;
            };
        });
}

TEST(ImprovementDesign, EffectsMatchPublishedFunctions) {
    using enum EffectCase;
    EXPECT_EQ(get_active_marker_count(ii), 20);
    EXPECT_EQ(get_active_marker_count(iv), 30);
    EXPECT_EQ(get_active_marker_count(vi), 50);
    EXPECT_NEAR(compute_true_effect(i, 6, 0.25), 3, 1e-12);                             // f3
    EXPECT_NEAR(compute_true_effect(ii, 2, 0.25), 1, 1e-12);                            // f6
    EXPECT_NEAR(compute_true_effect(iii, 11, 1), 4, 1e-12);                             // f1
    EXPECT_NEAR(compute_true_effect(iv, 24, 2), 13, 1e-12);                             // f10
    EXPECT_NEAR(compute_true_effect(iv, 25, 2), 5, 1e-12);                              // f11
    EXPECT_NEAR(compute_true_effect(v, 49, 1.0 / 3), 2 + std::exp(-256.0 / 9), 1e-12);  // f5
    EXPECT_NEAR(compute_true_effect(vi, 2, 2), 25, 1e-12);                              // f2
}

TEST(ImprovementDesign, MarkersAreAutoregressiveInAnyReadOrder) {
    const auto data = draw_varying_effects({.sample_count = 20'000, .marker_count = 60}, RandomStream(3));
    const Matrix x = read_markers(*data.markers, {0, 40, 41, 43});
    const Matrix products = dot_rows(x, x);
    EXPECT_NEAR((products[0, 0] / 20'000), 1, 0.04);
    EXPECT_NEAR((products[1, 1] / 20'000), 1, 0.04);
    EXPECT_NEAR((products[1, 2] / 20'000), 0.8, 0.04);
    EXPECT_NEAR((products[1, 3] / 20'000), 0.512, 0.04);
    EXPECT_TRUE(std::ranges::equal(read_markers(*data.markers, {41}).row(0), x.row(2)));
}

TEST(ImprovementDesign, CoxFitRecoversTrueLogHazard) {
    const auto [study, markers] = draw_varying_effects({.sample_count = 3000, .marker_count = 20}, RandomStream(4));
    std::vector<std::size_t> active(20);
    std::ranges::iota(active, 0);
    const Matrix x = read_markers(*markers, active);
    Matrix eta(1, x.columns());
    for (const std::size_t k : active) {
        for (std::size_t i = 0; i < x.columns(); ++i) {
            eta[0, i] += compute_true_effect(EffectCase::i, k, study.confounder[i]) * x[k, i];
        }
    }
    EXPECT_NEAR(fit_cox(RiskSets(study.outcome), eta).beta.at(0), 1, 0.08);
}

TEST(ImprovementExperiment, RanksActiveMarkersFirstAndCountsFailures) {
    std::map<std::string, std::size_t> row_counts;
    const SimulationSummary summary = run_screening_study(
        {.cases = {EffectCase::i, EffectCase::null}, .sample_counts = {400}, .marker_counts = {150}, .u_max = {1, 10}},
        4, row_counts);
    ASSERT_EQ(summary.scenarios.size(), 4);
    EXPECT_EQ(row_counts["replicates.tsv"], 12);
    EXPECT_EQ(row_counts["failures.tsv"], 4);
    for (const ScenarioSummary& scenario : summary.scenarios) {
        EXPECT_EQ(scenario.replicate_count, 3);
        EXPECT_EQ(scenario.failure_count, 1);
    }
    for (const std::size_t scenario_index : {0, 1}) {
        const ScenarioSummary& scenario = summary.scenarios[scenario_index];
        EXPECT_EQ(scenario.any_significant.mean, 1);
        EXPECT_EQ(scenario.screening.at(8).criterion, "wald");
        EXPECT_EQ(scenario.screening.at(8).coverage.mean, 1);
        EXPECT_GE(scenario.screening.at(8).min_size_q25, 20);
    }
    EXPECT_TRUE(summary.scenarios[2].screening.empty());
    EXPECT_LT(summary.scenarios[2].any_significant.mean, 0.5);
}

TEST(ImprovementExperiment, ScenarioDataAreIndependentOfGrid) {
    const auto single =
        make_improvement_experiment({.cases = {EffectCase::ii}, .sample_counts = {100}, .marker_counts = {40}});
    const auto in_grid = make_improvement_experiment(
        {.cases = {EffectCase::i, EffectCase::ii}, .sample_counts = {100}, .marker_counts = {40}});
    EXPECT_EQ(single->run_replicate(0, 7), in_grid->run_replicate(1, 7));
    EXPECT_NE(single->run_replicate(0, 7), single->run_replicate(0, 8));
}

TEST(ImprovementExperiment, RejectsInvalidSettings) {
    EXPECT_THROW((void)make_improvement_experiment({.cases = {EffectCase::v}, .marker_counts = {49}}), InputError);
    EXPECT_THROW((void)make_improvement_experiment({.sample_counts = {10}}), InputError);
    EXPECT_THROW((void)make_improvement_experiment({.u_max = {0}}), InputError);
}

}  // namespace
}  // namespace coxmed
