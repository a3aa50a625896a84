#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>

#include "coxmed/core/error.hpp"
#include "coxmed/simulation/experiment.hpp"
#include "coxmed/simulation/real_probes.hpp"
#include "coxmed/simulation/simulated_study.hpp"

namespace coxmed {
namespace {

MediationDesign make_design(const std::string& name, std::vector<GridAxis> axes) {
    return expand_grid({.names = {name}, .axes = std::move(axes)}).front();
}

Matrix read_all_probes(const ProbeSource& source) {
    std::vector<std::size_t> probes(source.probe_count());
    std::ranges::iota(probes, 0);
    Matrix values(source.probe_count(), source.sample_count());
    source.read(probes, values);
    return values;
}

double compute_covariance(std::span<const double> a, std::span<const double> b) {
    const auto n = static_cast<double>(a.size());
    const double sums = std::reduce(a.begin(), a.end()) * std::reduce(b.begin(), b.end());
    return (std::inner_product(a.begin(), a.end(), b.begin(), 0.) - sums / n) / (n - 1);
}

/// The probes minus the true effects of the exposure and the covariates.
Matrix compute_noise(const SimulatedStudy& data) {
    Matrix values = read_all_probes(data);
    const Study& study = data.study();
    for (std::size_t k = 0; k < values.rows(); ++k) {
        const double alpha = data.get_true_effect(k).alpha;
        for (std::size_t i = 0; i < values.columns(); ++i) {
            values[k, i] -= alpha * study.exposures[0].values[i] + 0.3 * study.mediator_covariates[0].values[i] +
                            0.2 * study.mediator_covariates[1].values[i];
        }
    }
    return values;
}

std::string get_grid_error(const DesignGrid& grid) {
    try {
        static_cast<void>(expand_grid(grid));
    } catch (const InputError& error) {
        return error.what();
    }
    return "accepted";
}

TEST(DesignGrid, ContainsEveryCombinationOnce) {
    const auto designs =
        expand_grid({.names = {"independent", "blocks"},
                     .axes = {{"block-size", {5, 20}}, {"samples", {100, 200, 100}}, {"null", {0, 1}}}});
    ASSERT_EQ(designs.size(), 2 * 2 + 2 * 2 * 2);  // the block size has no effect without blocks
    EXPECT_EQ(designs.back().name, "blocks");
    EXPECT_EQ(designs.back().sample_count, 200);
    EXPECT_EQ(designs.back().block_size, 20);
    EXPECT_TRUE(designs.back().null);
}

TEST(DesignGrid, RejectsInvalidSettingsWithOptionName) {
    const std::vector<std::pair<DesignGrid, std::string>> cases{
        {{.axes = {{"censoring", {0.2, 1}}}}, "--censoring is 1"},
        {{.axes = {{"samples", {-300}}}}, "--samples is -300"},
        {{.axes = {{"samples", {30.5}}}}, "an integer"},
        {{.axes = {{"noise-sd", {0}}}}, "--noise-sd"},
        {{.alpha = std::vector(12, 0.1), .axes = {{"probes", {11}}}}, "need 12 probes"},
        {{.names = {"blocks"}, .axes = {{"probes", {70}}}}, "need 71 probes"},
        {{.beta = std::vector{no_value}}, "--beta"},
        {{.beta = std::vector{0.}, .axes = {{"mediators", {2}}}}, "--mediators"},
        {{.axes = {{"block-size", {4}}}}, "no effect"},
        {{.axes = {{"confounders", {1}}}}, "0 hidden factors"},
        {{.names = {"independent"}, .axes = {{"related-min", {0.9}}}}, "--related-max"},
        {{.names = {"real"}}, "--matrix"},
        {{.axes = {{"samples", std::vector(101, 50.)}, {"probes", std::vector(100, 50.)}}}, "more than 10000"}};
    for (const auto& [grid, expected] : cases)
        EXPECT_TRUE(get_grid_error(grid).contains(expected)) << get_grid_error(grid);
}

TEST(PlantedEffects, ApplyCountScaleDependenceAndNull) {
    const auto scaled = compute_planted_effects(make_design("mediation", {{"mediators", {6}}, {"effect-scale", {2}}}));
    ASSERT_EQ(scaled.size(), 10);
    EXPECT_EQ(std::ranges::count_if(scaled, &PlantedEffect::is_mediator), 6);
    EXPECT_DOUBLE_EQ(scaled[5].alpha, 0.9);
    EXPECT_DOUBLE_EQ(scaled[5].beta, 1.2);

    const auto null = compute_planted_effects(make_design("mediation", {{"null", {1}}, {"dependence", {0.5}}}));
    EXPECT_EQ(std::ranges::count_if(null, &PlantedEffect::is_mediator), 0);
    EXPECT_DOUBLE_EQ(null[2].alpha, 0.5 + 0.5 * (0.5 + 0.7));
    EXPECT_DOUBLE_EQ(null[6].beta, 0.5);  // a prognostic probe keeps its beta
}

TEST(SimulatedStudy, MatchesPublishedDistribution) {
    const auto design = make_design("mediation", {{"samples", {20'000}}, {"probes", {10}}, {"censoring", {0.35}}});
    const SimulatedStudy data{design, 1, 0};
    const Study& study = data.study();
    const auto compute_mean = [](const auto& values) { return std::reduce(values.begin(), values.end(), 0.) / 20'000; };
    const std::vector<double>& x = study.exposures[0].values;
    const std::vector<double>& z1 = study.outcome_covariates[0].values;
    const std::vector<double>& z2 = study.outcome_covariates[1].values;
    EXPECT_NEAR(compute_mean(x), 0.6, 0.015);
    EXPECT_NEAR(compute_mean(z1), 0.3, 0.015);
    EXPECT_NEAR(compute_mean(z2), 0.5, 0.01);
    EXPECT_NEAR(compute_mean(study.outcome.event), 0.65, 0.015);

    const std::vector alpha{0.5, 0.45, 0.5, 0.4, 0.45, 0.45, 0., 0., 0., 0.};
    const std::vector beta{0.55, 0.6, 0.65, 0.7, 0., 0., 0.5, 0.5, 0., 0.};
    const Matrix m = read_all_probes(data);
    std::vector<double> martingale;  // event - cumulative hazard: mean 0, uncorrelated with every term of the hazard
    for (std::size_t i = 0; i < study.size(); ++i) {
        double eta = 0.5 * x[i] + 0.3 * z1[i] - 0.2 * z2[i];
        for (std::size_t k = 0; k < 10; ++k) eta += beta[k] * m[k, i];
        martingale.push_back(study.outcome.event[i] - 0.5 * std::exp(eta) * study.outcome.time[i]);
    }
    EXPECT_NEAR(compute_mean(martingale), 0, 0.025);
    for (const auto* variable : {&x, &z1, &z2}) EXPECT_NEAR(compute_covariance(martingale, *variable), 0, 0.012);
    for (std::size_t k = 0; k < 10; ++k) {
        EXPECT_NEAR(compute_covariance(m.row(k), x) / compute_covariance(x, x), alpha[k], 0.06) << k;
        EXPECT_NEAR(compute_covariance(m.row(k), z1) / compute_covariance(z1, z1), 0.3, 0.06) << k;
        EXPECT_NEAR(compute_covariance(m.row(k), martingale), 0, 0.025) << k;
    }
}

TEST(SimulatedStudy, SupportsExtremeCensoringRates) {
    const auto count_simulated_events = [](double censoring) {
        const auto design =
            make_design("mediation", {{"samples", {4000}}, {"probes", {8}}, {"censoring", {censoring}}});
        return static_cast<double>(SimulatedStudy{design, 1, 0}.study().outcome.count_events());
    };
    EXPECT_EQ(count_simulated_events(0), 4000);
    EXPECT_NEAR(count_simulated_events(0.98), 80, 35);
}

TEST(SimulatedStudy, NoiseCorrelationMatchesDesign) {
    for (const auto& [name, block_correlation] : {std::pair{"independent", 0.}, {"blocks", 0.6}, {"regions", 0.8}}) {
        const auto design = make_design(name, {{"samples", {4000}}, {"probes", {90}}, {"noise-sd", {2}}});
        const Matrix e = compute_noise(SimulatedStudy{design, 2, 0});
        for (const std::size_t k : {0, 10, 83}) {
            EXPECT_NEAR(compute_covariance(e.row(k), e.row(k)) / 4, 1, 0.09) << name;
            EXPECT_NEAR(compute_covariance(e.row(k), e.row(k + 6)) / 4, block_correlation, 0.08) << name;
            EXPECT_NEAR(compute_covariance(e.row(k), e.row(29)) / 4, 0, 0.07) << name;
        }
    }
    // Two random directions among 10 factors have a mean squared cosine of 1/10.
    const auto design = make_design("factors", {{"samples", {4000}}, {"probes", {200}}});
    const Matrix e = compute_noise(SimulatedStudy{design, 2, 0});
    double squares = 0;
    for (std::size_t k = 1; k < 200; ++k) squares += std::pow(compute_covariance(e.row(k), e.row(k - 1)), 2) / 199;
    EXPECT_NEAR(squares, 0.3 * 0.3 / 10, 0.003);
    EXPECT_NEAR(compute_covariance(e.row(50), e.row(50)), 1, 0.09);
}

TEST(SimulatedStudy, DependentMediatorsMatchTotalAlpha) {
    const auto design = make_design("mediation", {{"samples", {40'000}}, {"probes", {8}}, {"dependence", {0.5}}});
    const SimulatedStudy data{design, 3, 0};
    const Matrix m = read_all_probes(data);
    const std::vector<double>& x = data.study().exposures[0].values;
    for (const std::size_t k : {1, 3, 4, 7}) {
        EXPECT_NEAR(compute_covariance(m.row(k), x) / compute_covariance(x, x), data.get_true_effect(k).alpha, 0.07)
            << k;
    }
    EXPECT_GT(data.get_true_effect(3).alpha, 1.5);
}

TEST(SimulatedStudy, RelatedFractionIsFivePercentAndAlphaIsConstantInRegion) {
    const auto design = make_design("regions", {{"samples", {10}}, {"probes", {100'000}}});
    const SimulatedStudy data{design, 4, 0};
    int positive_count = 0;
    int negative_count = 0;
    for (std::size_t k = 80; k < design.probe_count; k += 10) {
        const double alpha = data.get_true_effect(k).alpha;
        EXPECT_TRUE(alpha == 0 || (std::abs(alpha) >= 0.2 && std::abs(alpha) <= 0.6));
        EXPECT_EQ(data.get_true_effect(k + 9).alpha, alpha);
        positive_count += alpha > 0 ? 1 : 0;
        negative_count += alpha < 0 ? 1 : 0;
    }
    EXPECT_NEAR(positive_count, 250, 65);
    EXPECT_NEAR(negative_count, 250, 65);
    EXPECT_TRUE(data.get_true_effect(30).is_mediator());
    EXPECT_EQ(data.get_true_effect(31).alpha, 0.4);
    EXPECT_FALSE(data.get_true_effect(31).is_mediator());
    EXPECT_EQ(data.get_true_effect(40).beta, 0.3);
}

TEST(SimulatedStudy, ProbeValuesAreIndependentOfCacheAndReadOrder) {
    const auto design = make_design(
        "confounded", {{"samples", {37}}, {"probes", {600}}, {"block-correlation", {0.5}}, {"dependence", {1}}});
    const Matrix expected = read_all_probes(SimulatedStudy{design, 5, 3});
    SimulatedStudy partly_cached{design, 5, 3};
    BasicMatrix<float> storage;
    partly_cached.cache_probes(storage, 300 * compute_stride(37) * sizeof(float));
    const std::vector<std::size_t> probes{10, 13, 299, 300, 305, 599};
    Matrix values(probes.size(), 37);
    partly_cached.read(probes, values);
    for (std::size_t i = 0; i < probes.size(); ++i)
        EXPECT_TRUE(std::ranges::equal(values.row(i), expected.row(probes[i]))) << i;
    EXPECT_NE((read_all_probes(SimulatedStudy{design, 5, 4})[99, 0]), (expected[99, 0]));
    EXPECT_NE((read_all_probes(SimulatedStudy{design, 6, 3})[99, 0]), (expected[99, 0]));
}

/// 40 probes that share one strong component, of which the third is constant.
std::shared_ptr<RealProbes> make_small_real_probes(std::size_t max_cache_bytes, double first_value = 0) {
    Matrix values(41, 400);
    RandomStream stream{9};
    for (std::size_t k = 0; k < 41; ++k) stream.fill_normal(values.row(k));
    Matrix probes(values.slice(0, 40));
    for (std::size_t k = 0; k < 40; ++k) {
        for (std::size_t i = 0; i < 400; ++i) probes[k, i] = k == 2 ? 1 : 5 + probes[k, i] + 2 * values[40, i];
    }
    probes[0, 0] = first_value;
    probes[1, 1] = no_value;
    Study variables{.sample_ids = std::vector<std::string>(400),
                    .outcome = {.time = std::vector(400, 0.), .event = std::vector<std::uint8_t>(400)}};
    SerialExecutor executor;
    Progress progress;
    auto real = std::make_shared<RealProbes>(std::make_unique<MemorySource>(std::move(probes)), std::move(variables),
                                             ProbeCleaning{}, executor, progress, max_cache_bytes);
    real->find_components(2);
    return real;
}

TEST(RealProbes, AreStandardisedAndIdenticalWithOrWithoutCache) {
    const auto cached = make_small_real_probes(RealProbes::default_cache_bytes);
    const auto uncached = make_small_real_probes(0);
    ASSERT_EQ(cached->probe_count(), 39);
    EXPECT_EQ(cached->get_name(2), "M4");
    EXPECT_EQ(cached->fingerprint(), uncached->fingerprint());
    EXPECT_NE(cached->fingerprint(), make_small_real_probes(0, 0.5)->fingerprint());

    const MediationDesign design = expand_grid({.real = cached}).front();
    const MediationDesign uncached_design = expand_grid({.real = uncached}).front();
    const SimulatedStudy data{design, 1, 0};
    const Matrix e = compute_noise(data);
    EXPECT_TRUE(std::ranges::equal(e.row(1), compute_noise(SimulatedStudy{uncached_design, 1, 0}).row(1)));
    for (std::size_t k = 0; k < 39; ++k) EXPECT_NEAR(compute_covariance(e.row(k), e.row(k)), 1, 1e-5);
    EXPECT_NEAR(compute_covariance(e.row(5), e.row(30)), 0.8, 0.07);
    EXPECT_NE(data.tracked(), (SimulatedStudy{design, 1, 1}.tracked()));
    EXPECT_TRUE(get_grid_error({.axes = {{"samples", {401}}}, .real = cached}).contains("only 400"));
    EXPECT_TRUE(get_grid_error({.names = {"blocks"}, .real = cached}).contains("--matrix"));
}

TEST(RealProbes, RealBatchDrawsTheExposureFromTheLeadingComponents) {
    const auto real = make_small_real_probes(RealProbes::default_cache_bytes);
    const MediationDesign design = expand_grid({.names = {"real-batch"}, .real = real}).front();
    const SimulatedStudy data{design, 1, 0};
    // E[z plogis(z + z')] = 0.182 for independent standard normals.
    for (const std::size_t component : {0, 1})
        EXPECT_NEAR(compute_covariance(data.study().exposures[0].values, real->components().row(component)), 0.182,
                    0.06);
}

TEST(DesignKey, OmitsNewerParametersAtDefaultValues) {
    const std::vector keyed = describe_design(make_design("mediation", {}));
    EXPECT_EQ(keyed.size(), 23);  // as in released checkpoints
    EXPECT_EQ(describe_design(make_design("mediation", {{"clusters", {0}}, {"subcohort-fraction", {1}}})), keyed);
    EXPECT_NE(describe_design(make_design("mediation", {{"clusters", {4}}})), keyed);
}

TEST(SimulatedStudy, BatchShiftsTheProbesThroughTwoFactors) {
    const MediationDesign design = make_design("batch", {{"samples", {5000}}, {"probes", {300}}});
    const SimulatedStudy data{design, 1, 0};
    const Matrix e = compute_noise(data);
    const std::vector<double>& x = data.study().exposures[0].values;
    double mean_square = 0;
    for (std::size_t k = 0; k < 300; ++k)
        mean_square += std::pow(compute_covariance(e.row(k), x) / compute_covariance(x, x), 2) / 300;
    EXPECT_NEAR(mean_square, 0.4 * 2 / 5, 0.03);
}

TEST(SimulatedStudy, UnequalVarianceDoublesTheNoiseOfTheExposed) {
    const MediationDesign design = make_design("unequal-variance", {{"samples", {20'000}}, {"probes", {10}}});
    const SimulatedStudy data{design, 1, 0};
    const Matrix e = compute_noise(data);
    EXPECT_NEAR(compute_covariance(e.row(9), e.row(9)), 0.9 + 0.1 * 4, 0.06);
}

TEST(SimulatedStudy, PolygenicHasChainedNoiseInAnyReadOrderAndPrognosticProbes) {
    const MediationDesign design = make_design("polygenic", {{"samples", {5000}}, {"probes", {200}}});
    const SimulatedStudy data{design, 1, 0};
    const Matrix e = compute_noise(data);
    EXPECT_NEAR(compute_covariance(e.row(9), e.row(10)), 0.7, 0.06);
    EXPECT_NEAR(compute_covariance(e.row(101), e.row(103)), 0.49, 0.06);
    Matrix values(2, 5000);
    data.read(std::array{5UZ, 103UZ}, values);
    EXPECT_TRUE(std::ranges::equal(values.row(1), read_all_probes(data).row(103)));
    const auto effects =
        std::views::iota(0UZ, 200UZ) | std::views::transform([&](auto k) { return data.get_true_effect(k); });
    EXPECT_EQ(std::ranges::count_if(effects, [](const PlantedEffect& effect) { return effect.beta != 0; }), 108);
    EXPECT_EQ(std::ranges::count_if(effects, &PlantedEffect::is_mediator), 4);
}

TEST(SimulatedStudy, CaseCohortWeightsRepresentTheCohort) {
    const MediationDesign design = make_design("case-cohort", {{"samples", {20'000}}, {"probes", {10}}});
    const SimulatedStudy data{design, 1, 0};
    const Outcome& outcome = data.study().outcome;
    EXPECT_NEAR(static_cast<double>(data.sample_count()), 8000 + 1200, 300);
    EXPECT_NEAR(std::reduce(outcome.weight.begin(), outcome.weight.end()), 20'000, 1000);
    EXPECT_TRUE(outcome.robust);
    const std::vector<double>& x = data.study().exposures[0].values;
    EXPECT_NEAR(compute_covariance(read_all_probes(data).row(0), x) / compute_covariance(x, x), 0.4,
                0.08);  // samples stay aligned
}

TEST(RealProbes, LeadingComponentAffectsHazardOnlyWhenConfounded) {
    const auto real = make_small_real_probes(RealProbes::default_cache_bytes);
    const auto compute_slope = [&](const std::string& name) {
        const auto design =
            expand_grid({.names = {name}, .beta = std::vector{0.}, .axes = {{"censoring", {0}}}, .real = real});
        std::vector<double> times = SimulatedStudy{design.front(), 1, 0}.study().outcome.time;
        for (double& time : times) time = -std::log(time);
        return compute_covariance(times, real->components().row(0));
    };
    EXPECT_NEAR(compute_slope("real"), 0, 0.2);
    EXPECT_NEAR(compute_slope("real-confounded"), 0.5, 0.2);
}

}  // namespace
}  // namespace coxmed
