#include <gtest/gtest.h>

#include "coxmed/stats/distributions.hpp"
#include "coxmed/survival/cox.hpp"
#include "mediation/effects.hpp"
#include "mediation/planted_study.hpp"

namespace coxmed::test {
namespace {

TEST(Effects, MatchUnpenalisedRefitOnOriginalScale) {
    PlantedStudy planted(250, 80, 5, {.ties = true});
    for (double& value : planted.values.row(1)) value = 0.5 + 0.01 * value;
    const ExposureResult result = planted.analyse({.method = Method::published});

    const RiskSets risk_sets(planted.study.outcome);
    Matrix x = to_matrix(planted.study.exposures, 250);
    x.append(planted.study.outcome_covariates[0].values);
    EXPECT_NEAR(result.effects.total.estimate.value, fit_cox(risk_sets, x).beta[0], 1e-9);
    for (const Mediator& mediator : result.mediators) x.append(planted.values.row(mediator.probe));
    const CoxFit fit = fit_cox(risk_sets, x);
    EXPECT_NEAR(result.effects.direct.estimate.value, fit.beta[0], 1e-9);

    double indirect = 0;
    double importance = 0;
    for (std::size_t k = 0; k < result.mediators.size(); ++k) {
        const Mediator& mediator = result.mediators[k];
        const double se = std::sqrt(fit.variance[k + 2, k + 2]);
        EXPECT_NEAR(mediator.beta.value, fit.beta[k + 2], 1e-8 * se);
        EXPECT_NEAR(mediator.indirect.se, std::hypot(mediator.alpha.value * se, fit.beta[k + 2] * mediator.alpha.se),
                    1e-9);
        indirect += mediator.alpha.value * fit.beta[k + 2];
        importance += mediator.significant ? mediator.importance : 0;
    }
    EXPECT_NEAR(result.effects.indirect.estimate.value, indirect, 1e-8);
    EXPECT_NEAR(result.effects.proportion_mediated.estimate.value, indirect / (indirect + fit.beta[0]), 1e-8);
    EXPECT_NEAR(importance, 100, 1e-9);
}

TEST(Effects, StandardErrorsMatchEmpiricalStandardDeviation) {
    constexpr std::size_t study_count = 300;
    constexpr std::array fields{&Effects::indirect, &Effects::direct_plus_indirect, &Effects::proportion_mediated};
    const std::array expected{2 * 0.9 * 0.7, 0.3 + 2 * 0.9 * 0.7, 2 * 0.9 * 0.7 / (0.3 + 2 * 0.9 * 0.7)};
    std::array<double, fields.size()> squares{};
    for (std::uint64_t seed = 0; seed < study_count; ++seed) {
        const PlantedStudy planted(300, 13, seed);
        const PlantedSearch scan(planted);
        const Effects effects =
            decompose_effect(scan.fit_model({0, 1, 2}), 0, scan.search.alpha(), std::array{0UZ, 1UZ}).effects;
        for (std::size_t i = 0; i < fields.size(); ++i) {
            const Estimate& estimate = (effects.*fields.at(i)).estimate;
            squares.at(i) += std::pow((estimate.value - expected.at(i)) / estimate.se, 2) / study_count;
        }
    }
    for (const double mean_square : squares) EXPECT_NEAR(mean_square, 1, 0.25);  // three standard errors
}

TEST(Effects, IndirectSumsSignificantMediatorsAndIsNanWithoutAny) {
    const ExposureResult result = PlantedStudy(300, 60, 2).analyse();
    ASSERT_EQ(result.mediators.size(), 3);
    ASSERT_EQ(get_significant_probes(result).size(), 2);
    EXPECT_NEAR(result.effects.indirect.estimate.value,
                result.mediators[0].indirect.value + result.mediators[1].indirect.value, 1e-10);
    EXPECT_TRUE(std::isnan(result.mediators[2].proportion_mediated));

    const ExposureResult strict = PlantedStudy(300, 60, 2).analyse({.level = 1e-200});
    ASSERT_EQ(strict.mediators.size(), 3);
    EXPECT_TRUE(std::isnan(strict.effects.indirect.estimate.value));
    EXPECT_TRUE(std::isnan(strict.effects.proportion_mediated.estimate.value));
    EXPECT_NEAR(strict.effects.direct.estimate.value, result.effects.direct_plus_indirect.estimate.value, 1e-8);
}

TEST(Effects, BorderlineProbeIsShrunkAndInflatesIndirectStandardError) {
    const PlantedStudy planted(300, 60, 2);
    const ExposureResult baseline = planted.analyse();
    const Mediator& strong = baseline.mediators[1];
    EXPECT_NEAR(strong.adjusted.value / strong.indirect.value, 1, 0.05);

    const ExposureResult marginal = planted.analyse({.level = 1.05 * strong.joint_p_adj});
    const Mediator& weak = marginal.mediators[1];
    ASSERT_TRUE(weak.significant);
    EXPECT_LT(weak.adjusted.value, 0.5 * weak.indirect.value);
    EXPECT_GT(marginal.effects.indirect.estimate.se, 1.5 * baseline.effects.indirect.estimate.se);
}

TEST(Effects, BootstrapMatchesDeltaMethod) {
    const ExposureResult result = PlantedStudy(300, 16, 6).analyse({}, 200);
    EXPECT_EQ(result.bootstrap_sample_count, 200);
    for (const Effect& effect : {result.effects.total, result.effects.direct, result.effects.indirect}) {
        const Interval& interval = effect.bootstrap;
        EXPECT_NEAR((interval.low + interval.high) / 2, effect.estimate.value, 0.5 * effect.estimate.se);
        EXPECT_NEAR((interval.high - interval.low) / (2 * z_975), effect.estimate.se, 0.25 * effect.estimate.se);
    }
    for (const Mediator& mediator : result.mediators)
        EXPECT_NEAR(mediator.selection_frequency, mediator.probe < 2 ? 1 : 0, 0.2) << mediator.probe;
}

}  // namespace
}  // namespace coxmed::test
