#include "coxmed/improvement/screening.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>

#include "coxmed/core/error.hpp"
#include "coxmed/improvement/criteria.hpp"
#include "coxmed/improvement/cross_validation.hpp"
#include "coxmed/improvement/perturbation.hpp"
#include "coxmed/improvement/ranking.hpp"
#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/random.hpp"
#include "coxmed/stats/ranking.hpp"
#include "coxmed/survival/cox.hpp"
#include "coxmed/survival/kaplan_meier.hpp"
#include "improvement/censoring.hpp"

namespace coxmed {
namespace {

/// A synthetic study with tied ages and times and one covariate. Marker 0 has a constant effect, the effect of marker 1
/// changes sign with age, and the other markers are null.
struct Cohort {
    Study study;
    Matrix markers;

    explicit Cohort(std::size_t sample_count = 200, std::size_t marker_count = 40)
        : markers(marker_count, sample_count) {
        RandomStream random(11);
        for (std::size_t k = 0; k < marker_count; ++k) random.split(k).fill_normal(markers.row(k));
        study.outcome_covariates.push_back({.name = "sex=M", .term = "sex"});
        for (std::size_t i = 0; i < sample_count; ++i) {
            const double age = std::floor(random.draw_uniform(40, 80));
            const double male = random.draw_uniform() < 0.5 ? 1 : 0;
            const double eta = 0.8 * markers[0, i] + (age - 60) / 12 * markers[1, i] + 0.4 * male;
            const double event_time = 30 * random.draw_exponential() * std::exp(-eta);
            const double censoring_time = random.draw_uniform(0, 90);
            study.outcome.time.push_back(std::ceil(std::min(event_time, censoring_time)));
            study.outcome.event.push_back(event_time <= censoring_time ? 1 : 0);
            study.confounder.push_back(age);
            study.outcome_covariates[0].values.push_back(male);
        }
    }

    [[nodiscard]] ImprovementResult run_screening(const ImprovementOptions& options = {.perturbation_count = 0}) const {
        MemorySource source(markers);
        SerialExecutor executor;
        Progress progress;
        return screen_markers(make_improvement_design(study, options), study.outcome, source, options, executor,
                              progress);
    }

    [[nodiscard]] std::string get_validation_error(EffectModel model = EffectModel::varying) const {
        try {
            validate_horizons(study.outcome, make_improvement_design(study, {.model = model}).horizons);
        } catch (const InputError& error) {
            return error.what();
        }
        return "";
    }
};

/// Returns the design matrix of the model with marker `z`, for fit_cox.
Matrix make_marker_design(const ImprovementDesign& design, std::span<const double> z) {
    Matrix x = design.baseline;
    for (std::size_t j = 0; j < design.basis.rows(); ++j) {
        x.append(design.basis.row(j));
        for (std::size_t i = 0; i < z.size(); ++i) x[x.rows() - 1, i] *= z[i];
    }
    return x;
}

void expect_same_statistics(const ImprovementResult& a, const ImprovementResult& b) {
    for (std::size_t k = 0; k < a.markers.size(); ++k) {
        for (std::size_t c = 0; c < criterion_count; ++c) {
            EXPECT_NEAR(a.markers[k].criteria[c], b.markers[k].criteria[c], 1e-7) << k << ' ' << criterion_names[c];
        }
    }
}

TEST(ScreenMarkers, DetectsConstantAndSignChangingEffects) {
    const ImprovementResult result = Cohort().run_screening();
    EXPECT_EQ(result.significant_count, 2);
    for (const std::size_t marker : {0, 1}) {
        EXPECT_TRUE(result.get_top_marker(marker).significant);
        EXPECT_GE(result.get_top_marker(marker).list_count, 9);
        EXPECT_GT(result.get_top_marker(marker).cv_idi, 0.03);
        EXPECT_GT(result.get_top_marker(marker).cv_delta_c, 0.03);
    }
    EXPECT_GT(compute_chi_squared_p_value(result.markers[1][Criterion::marginal_wald]), 0.01);
    EXPECT_TRUE(std::ranges::is_sorted(result.top_markers, {}, &TopMarker::p));
    EXPECT_EQ(result.screened[0].size(), 37);
    EXPECT_EQ(result.top[0].size(), top_list_size);
}

TEST(CrossValidation, RemovesOptimismOfNullMarkers) {
    const ImprovementResult result = Cohort().run_screening();
    double fitted = 0;
    double validated = 0;
    for (const TopMarker& top : result.top_markers | std::views::drop(2)) {
        fitted += result.markers[top.marker][Criterion::delta_c];
        validated += top.cv_delta_c;
    }
    EXPECT_GT(fitted, 0.5);
    EXPECT_LT(validated, 0);
}

TEST(ScreenMarkers, IsInvariantToAffineMarkerAndMonotoneTimeTransforms) {
    Cohort transformed(201, 6);  // With an odd sample count, the horizons are observed times.
    const ImprovementResult before = transformed.run_screening();
    for (std::size_t k = 0; k < transformed.markers.rows(); ++k) {
        for (double& value : transformed.markers.row(k)) value = 17 - 250 * value;
    }
    for (double& time : transformed.study.outcome.time) time = std::log(time + 1);
    expect_same_statistics(before, transformed.run_screening());
}

TEST(ScreenMarkers, MatchesAcrossSimdTargets) {
    const Cohort cohort(101, 5);
    const ImprovementResult expected = cohort.run_screening();
    for (const auto target : hwy::SupportedAndGeneratedTargets()) {
        if (target == HWY_SSSE3) continue;
        hwy::SetSupportedTargetsForTest(target);
        expect_same_statistics(expected, cohort.run_screening());
    }
    hwy::SetSupportedTargetsForTest(0);
}

TEST(ScreenMarkers, SetsStatusOfFailedFitsAndContinues) {
    Cohort cohort(100, 6);
    const Outcome& outcome = cohort.study.outcome;
    for (std::size_t i = 0; i < outcome.size(); ++i) {
        if (i <= 20) cohort.markers[2, i] = no_value;
        cohort.markers[3, i] = 0.25;
        cohort.markers[4, i] = 3 * cohort.study.confounder[i];
        cohort.markers[5, i] = outcome.event[i];
    }
    const ImprovementResult result = cohort.run_screening();
    for (const auto& [k, status] :
         {std::pair{0, "ok"}, {1, "ok"}, {2, "missing"}, {3, "constant"}, {4, "collinear"}, {5, "not_converged"}}) {
        EXPECT_EQ(to_string(result.markers[k].status), status);
        EXPECT_EQ(std::isnan(result.p_adj[k]), k > 1);
        EXPECT_EQ(std::isnan(result.markers[k][Criterion::marginal_wald]), k > 1);
    }
    EXPECT_EQ(result.top_markers.size(), 2);
}

TEST(ScreenMarkers, ReturnsEmptyListsIfAllFitsFail) {
    Cohort cohort(100, 2);
    cohort.markers = Matrix(3, 100);
    const ImprovementResult result = cohort.run_screening({.perturbation_count = 5});
    EXPECT_TRUE(result.top_markers.empty());
    EXPECT_TRUE(result.curves.empty());
    EXPECT_TRUE(std::isnan(result.correlation[0][0]));
}

TEST(ScreenMarkers, ReturnsNanOnlyForHorizonWithoutControls) {
    const ImprovementResult result =
        Cohort(100, 3).run_screening({.horizons = {{5, 20, 1000}}, .perturbation_count = 4});
    EXPECT_EQ(result.baseline.horizons[2].control_count, 0);
    EXPECT_EQ(result.markers[0].status, ProbeStatus::ok);
    EXPECT_TRUE(std::isnan(result.markers[0][Criterion::nri_75]));
    EXPECT_GT(result.markers[0][Criterion::idi_50], 0);
    EXPECT_TRUE(result.top[std::to_underlying(Criterion::idi_75)].empty());
    EXPECT_TRUE(std::isnan(result.correlation[2][0]));
}

TEST(PerturbationIntervals, DependOnSeedAndContainEstimateOfStrongEffect) {
    const Cohort cohort(150, 3);
    const auto compute_top_entry = [&](std::uint64_t seed) {
        return cohort.run_screening({.perturbation_count = 40, .seed = seed}).top[1][0];
    };
    const TopEntry entry = compute_top_entry(1);
    EXPECT_EQ(entry.draw_count, 40);
    EXPECT_LT(entry.low, entry.value);
    EXPECT_GT(entry.high, entry.value);
    EXPECT_EQ(compute_top_entry(1).low, entry.low);
    EXPECT_NE(compute_top_entry(2).low, entry.low);
}

TEST(ScreenMarkers, CurvesAndPValuesMatchScalarCoxFit) {
    const Cohort cohort(150, 3);
    const ImprovementResult result = cohort.run_screening();
    const ImprovementDesign design = make_improvement_design(cohort.study, {});
    const EffectCurve& curve = result.curves.at(0);
    const CoxFit fit = fit_cox(RiskSets(cohort.study.outcome),
                               make_marker_design(design, standardise_rows(cohort.markers).row(curve.marker)));
    // At either end of the range, one basis function is 1 and the others are 0.
    ASSERT_EQ(curve.u.size(), curve_point_count);
    EXPECT_EQ(curve.u.front(), 40);
    EXPECT_EQ(curve.u.back(), 79);
    EXPECT_NEAR(curve.g.front(), fit.beta[5], 1e-6);
    EXPECT_NEAR(curve.g.back(), fit.beta[9], 1e-6);
    EXPECT_NEAR(curve.se.back(), std::sqrt(fit.variance[9, 9]), 1e-6);

    const double min_statistic =
        std::min(result.markers[curve.marker][Criterion::wald], 2 * (fit.loglik - result.baseline.loglik));
    const double p = compute_chi_squared_p_value(
        min_statistic / (1 + 5.0 / static_cast<double>(cohort.study.outcome.count_events())), 5);
    EXPECT_NEAR(result.p[curve.marker] / p, 1, 1e-6);
}

/// Returns the marker indices by descending min(Wald, likelihood ratio), from fit_cox on the `training` samples.
std::vector<std::size_t> rank_by_scalar_fits(const ImprovementDesign& design, const RiskSets& risk_sets,
                                             MatrixView markers, std::span<const std::size_t> training) {
    const double baseline_loglik = fit_cox(risk_sets, subset_columns(design.baseline, training)).loglik;
    const std::size_t first = design.baseline.rows();
    std::vector<double> keys(markers.rows());
    for (std::size_t marker = 0; marker < markers.rows(); ++marker) {
        CoxFit fit = fit_cox(risk_sets, subset_columns(make_marker_design(design, markers.row(marker)), training));
        double wald = 0;  // by Gaussian elimination
        for (std::size_t j = first; j < fit.beta.size(); ++j) {
            wald += fit.beta[j] * fit.beta[j] / fit.variance[j, j];
            for (std::size_t row = j + 1; row < fit.beta.size(); ++row) {
                const double factor = fit.variance[row, j] / fit.variance[j, j];
                fit.beta[row] -= factor * fit.beta[j];
                for (std::size_t k = j; k < fit.beta.size(); ++k) fit.variance[row, k] -= factor * fit.variance[j, k];
            }
        }
        keys[marker] = -std::min(wald, 2 * (fit.loglik - baseline_loglik));
    }
    return argsort(keys);
}

class CrossValidatedRank : public testing::TestWithParam<std::size_t> {};
INSTANTIATE_TEST_SUITE_P(SignalAndNoise, CrossValidatedRank, testing::Values(0, 1, 2, 3));

TEST_P(CrossValidatedRank, MatchesSelectionAndFitByScalarCoxFits) {
    const std::size_t rank = GetParam();
    const Cohort cohort(150, 120);
    const Outcome& outcome = cohort.study.outcome;
    const ImprovementDesign design = make_improvement_design(cohort.study, {});
    const Matrix markers = standardise_rows(cohort.markers);
    const std::vector folds = draw_folds(outcome, 5, 3);
    const double horizon = design.horizons[1];

    std::vector<double> risk_change(outcome.size());
    double score_change = 0;
    double pair_weight = 0;
    for (std::uint8_t fold = 0; fold < 5; ++fold) {
        EXPECT_EQ(std::ranges::count(folds, fold), 30);
        std::vector<std::size_t> training;
        for (std::size_t i = 0; i < outcome.size(); ++i) {
            if (folds[i] != fold) training.push_back(i);
        }
        const RiskSets risk_sets(subset_samples(outcome, training));
        const std::size_t selected = rank_by_scalar_fits(design, risk_sets, markers, training).at(rank);
        for (const double sign : {-1.0, 1.0}) {
            const Matrix x = sign > 0 ? make_marker_design(design, markers.row(selected)) : design.baseline;
            const CoxFit fit = fit_cox(risk_sets, subset_samples({.baseline = x}, training).baseline);
            std::vector<double> eta(outcome.size());
            std::vector<double> fitted;
            for (std::size_t i = 0; i < outcome.size(); ++i) {
                for (std::size_t j = 0; j < x.rows(); ++j) eta[i] += fit.beta[j] * x[j, i];
                if (folds[i] != fold) fitted.push_back(std::exp(eta[i]));
            }
            const double hazard = compute_cumulative_hazard(risk_sets, fitted, {&horizon, 1})[0];
            for (std::size_t i = 0; i < outcome.size(); ++i) {
                if (folds[i] != fold) continue;
                risk_change[i] -= sign * std::exp(-hazard * std::exp(eta[i]));
                for (std::size_t j = 0; j < outcome.size() && outcome.event[i] != 0; ++j) {
                    if (folds[j] != fold || outcome.time[j] < outcome.time[i] + 0.5 * outcome.event[j]) continue;
                    pair_weight += 0.5;
                    score_change += sign * (eta[i] > eta[j] ? 1 : eta[i] == eta[j] ? 0.5 : 0);
                }
            }
        }
    }
    const std::vector weights = compute_inverse_censoring_weights(outcome);
    std::array<double, 2> sum{};
    std::array<double, 2> total{};
    for (std::size_t i = 0; i < outcome.size(); ++i) {
        const bool is_case = outcome.event[i] != 0 && outcome.time[i] <= horizon;
        if (!is_case && outcome.time[i] < horizon) continue;
        sum[is_case ? 1 : 0] += (is_case ? weights[i] : 1) * risk_change[i];
        total[is_case ? 1 : 0] += is_case ? weights[i] : 1;
    }

    const TopMarker top = cohort.run_screening({.perturbation_count = 0, .seed = 3}).top_markers.at(rank);
    EXPECT_NEAR(top.cv_idi, sum[1] / total[1] - sum[0] / total[0], 1e-7);
    EXPECT_NEAR(top.cv_delta_c, score_change / pair_weight, 1e-12);
}

TEST(CrossValidation, TopMarkersHaveZeroMeanGainOnPermutedOutcome) {
    constexpr int permutation_count = 40;
    Cohort cohort(150, 400);
    std::vector<std::size_t> order(cohort.study.outcome.size());
    std::ranges::iota(order, 0);
    ByCriterion<double> list_means{};
    double min_p_marker_mean = 0;
    double fitted_mean = 0;
    RandomStream random(5);
    for (int permutation = 0; permutation < permutation_count; ++permutation) {
        random.shuffle(order);
        cohort.study.outcome = subset_samples(cohort.study.outcome, order);
        const ImprovementResult result = cohort.run_screening();
        min_p_marker_mean += result.top_markers.front().cv_delta_c / permutation_count;
        fitted_mean += result.markers[result.top_markers.front().marker][Criterion::delta_c] / permutation_count;
        for (std::size_t c = 0; c < criterion_count; ++c) {
            list_means[c] += result.get_top_marker(result.top[c].front().marker).cv_delta_c / permutation_count;
        }
    }
    EXPECT_GT(fitted_mean, 0.05);
    EXPECT_NEAR(min_p_marker_mean, 0, 0.02);
    for (std::size_t c = 0; c < criterion_count; ++c) EXPECT_NEAR(list_means[c], 0, 0.02) << criterion_names[c];
}

TEST(CrossValidation, SkipsFoldThatContainsAllSamplesOfCovariateLevel) {
    Cohort cohort(150, 2);
    const Outcome& outcome = cohort.study.outcome;
    const std::vector folds = draw_folds(outcome, 5, 1);
    for (std::size_t i = 0; i < outcome.size(); ++i) {
        if (folds[i] != 0) cohort.study.outcome_covariates[0].values[i] = 0;
    }
    EXPECT_GT(cohort.run_screening().get_top_marker(0).cv_idi, 0.03);
}

TEST(CensoringWeights, MatchDefinitionAndSumToKaplanMeierRisk) {
    Outcome outcome = Cohort(120, 2).study.outcome;
    outcome.weight = Perturbations::make_exponential(1, outcome.size(), 4).generate_weights(0);
    const std::vector weights = compute_inverse_censoring_weights(outcome);
    const auto sum_weights_if = [&](auto predicate) {
        double sum = 0;
        for (std::size_t i = 0; i < outcome.size(); ++i) sum += predicate(i) ? outcome.weight[i] : 0;
        return sum;
    };
    double censoring_survival = 1;
    double case_weight = 0;
    for (int day = 1; day <= 40; ++day) {
        for (std::size_t i = 0; i < outcome.size(); ++i) {
            if (outcome.time[i] != day || outcome.event[i] == 0) continue;
            EXPECT_NEAR(weights[i], outcome.weight[i] / censoring_survival, 1e-10);
            case_weight += weights[i];
        }
        const double remaining_weight = sum_weights_if([&](std::size_t i) { return outcome.time[i] > day; });
        censoring_survival *= remaining_weight / (remaining_weight + sum_weights_if([&](std::size_t i) {
                                                      return outcome.time[i] == day && outcome.event[i] == 0;
                                                  }));
    }
    EXPECT_NEAR(case_weight / std::reduce(outcome.weight.begin(), outcome.weight.end()),
                1 - find_survival_before(compute_kaplan_meier(outcome), 40.5), 1e-12);
}

std::vector<MarkerStatistics> make_wald_statistics(const std::vector<double>& values) {
    std::vector<MarkerStatistics> markers(values.size());
    for (std::size_t k = 0; k < values.size(); ++k) markers[k][Criterion::wald] = values[k];
    return markers;
}

TEST(RankMarkers, BreaksTiesByIndexAndIgnoresRoundingError) {
    const std::vector markers = make_wald_statistics({1, 2, no_value, 2 + 1e-13, 3, 1});
    EXPECT_EQ(rank_markers(markers, Criterion::wald, 9), (std::vector<std::size_t>{4, 1, 3, 0, 5}));
    EXPECT_EQ(rank_markers(markers, Criterion::wald, 2), (std::vector<std::size_t>{4, 1}));
    EXPECT_EQ(compute_minimum_model_size(markers, Criterion::wald, 2), 4);
    EXPECT_EQ(compute_minimum_model_size(markers, Criterion::wald, 3), 6);
    EXPECT_EQ(compute_screened_count(400), 66);
    EXPECT_EQ(compute_screened_count(800), 119);
}

TEST(CorrelateCriteria, UsesOnlyMarkersWithStatusOk) {
    std::vector markers = make_wald_statistics({1, 2, 3, no_value});
    markers[3].status = ProbeStatus::collinear;
    for (const std::size_t k : {0, 1, 2}) {
        markers[k][Criterion::idi_25] = std::array{1.0, 3.0, 2.0}[k];
        markers[k][Criterion::idi_50] = 0.1;
    }
    const auto correlation = correlate_criteria(markers);
    EXPECT_NEAR(correlation[0][std::to_underlying(Criterion::wald)], 0.5, 1e-15);
    EXPECT_EQ(correlation[0][0], 1);
    EXPECT_TRUE(std::isnan(correlation[0][1]));
}

TEST(ImprovementDesign, SuggestsConstantModelForDegenerateSplineBasis) {
    Cohort discrete(100, 2);
    for (double& age : discrete.study.confounder) age = std::floor(age / 10);
    EXPECT_TRUE(discrete.get_validation_error().contains(
        "only 4 distinct values, and a spline in it needs 5; use --model constant"));
    EXPECT_EQ(discrete.get_validation_error(EffectModel::constant), "");

    Cohort clamped(100, 2);
    for (double& age : clamped.study.confounder) age = std::max(age, 70.0);
    EXPECT_TRUE(clamped.get_validation_error(EffectModel::literal).contains("median, 70, is also its minimum"));
    std::ranges::fill(clamped.study.confounder, 70.0);
    EXPECT_TRUE(clamped.get_validation_error(EffectModel::constant).contains("is 70 in every sample"));
}

TEST(ImprovementDesign, NamesCovariateThatMakesBaselineFitFail) {
    Cohort cohort(100, 2);
    cohort.study.outcome_covariates.push_back({.name = "age", .term = "age", .values = cohort.study.confounder});
    EXPECT_TRUE(cohort.get_validation_error().contains("'age' is collinear with the confounder"))
        << cohort.get_validation_error();

    Column& site = cohort.study.outcome_covariates.back() = {.name = "site=B", .term = "site"};
    for (std::size_t i = 0; i < 100; ++i) site.values.push_back(i > 70 && cohort.study.outcome.event[i] == 0 ? 1 : 0);
    EXPECT_TRUE(cohort.get_validation_error().contains("'site=B' has no finite estimate"))
        << cohort.get_validation_error();
}

TEST(ImprovementDesign, RejectsHorizonBeforeFirstEvent) {
    Cohort cohort(100, 2);
    Outcome& outcome = cohort.study.outcome;
    for (std::size_t i = 0; i < 30; ++i) {
        outcome.time[i] = 0.5;
        outcome.event[i] = 0;
    }
    EXPECT_TRUE(cohort.get_validation_error().contains("by the horizon 0.5 (the first is at 1)"))
        << cohort.get_validation_error();
    EXPECT_TRUE(cohort.get_validation_error().contains("use --horizons "));
    std::ranges::fill(outcome.event, 0);
    EXPECT_TRUE(cohort.get_validation_error().contains("no sample has an event"));
}

}  // namespace
}  // namespace coxmed
