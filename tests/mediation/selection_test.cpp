#include <gmock/gmock.h>

#include "mediation/credible_sets.hpp"
#include "mediation/penalised_selection.hpp"
#include "mediation/planted_study.hpp"
#include "mediation/stepwise.hpp"

namespace coxmed::test {
namespace {

using testing::ElementsAre;

TEST(Selection, EveryMethodCallsThePlantedMediators) {
    const PlantedStudy planted(300, 200, 1);
    for (const Method method : {Method::calibrated, Method::published, Method::hima, Method::one_step, Method::naive}) {
        EXPECT_THAT(get_significant_probes(planted.analyse({.method = method})), ElementsAre(0, 1))
            << static_cast<int>(method);
    }
    for (const Screen screen : {Screen::exposure, Screen::correlation}) {
        EXPECT_THAT(get_significant_probes(planted.analyse({.method = Method::published, .screen = screen})),
                    ElementsAre(0, 1));
    }
    for (const PenaltyKind kind : {PenaltyKind::scad, PenaltyKind::lasso}) {
        EXPECT_THAT(get_significant_probes(planted.analyse({.penalty = {kind}})), ElementsAre(0, 1));
    }
    for (const ErrorControl control : {ErrorControl::fdr, ErrorControl::fdr_hdmt}) {
        EXPECT_THAT(get_significant_probes(planted.analyse({.control = control})), ElementsAre(0, 1));
    }
}

TEST(Selection, DefaultMethodCallsMediatorsUnderEverySurvivalDesign) {
    for (const unsigned bits : {1U, 2U, 4U, 8U, 16U, 31U}) {
        EXPECT_THAT(get_significant_probes(PlantedStudy(300, 60, 2, Sampling::from_bits(bits)).analyse()),
                    ElementsAre(0, 1))
            << bits;
    }
}

TEST(Selection, DefaultMethodControlsFwerUnderNull) {
    std::size_t false_study_count = 0;
    for (std::uint64_t seed = 0; seed < 100; ++seed) {
        false_study_count +=
            get_significant_probes(PlantedStudy(100, 64, seed, {}, 0).analyse({.diagnostics = false})).empty() ? 0 : 1;
    }
    EXPECT_LE(false_study_count, 9);
}

TEST(Selection, ScreenSizesMatchPublishedValues) {
    EXPECT_EQ(compute_keep_count({.method = Method::published}, 754), 228);
    EXPECT_EQ(compute_keep_count({.method = Method::published, .screen = Screen::exposure}, 754), 342);
    EXPECT_EQ(compute_keep_count({.method = Method::hima}, 754), 114);
    EXPECT_EQ(PlantedStudy(100, 60, 1).analyse({.method = Method::published, .keep_count = 7}).screened.size(), 7);
}

TEST(Selection, ReportsRescaledCopyAsDuplicate) {
    PlantedStudy planted(300, 60, 3);
    for (std::size_t i = 0; i < 300; ++i) planted.values[40, i] = 5 - 2 * planted.values[0, i];
    for (const Method method : {Method::calibrated, Method::published}) {
        const ExposureResult result = planted.analyse({.method = method});
        ASSERT_THAT(get_significant_probes(result), ElementsAre(0, 1));
        const Mediator& first = *std::ranges::find(result.mediators, 0, &Mediator::probe);
        EXPECT_THAT(first.duplicate_probes, ElementsAre(40));
        EXPECT_THAT(first.credible_set_members, ElementsAre(40));
    }
}

TEST(Selection, IncludesHighlyCorrelatedProbeInCredibleSet) {
    PlantedStudy planted(300, 60, 4);
    for (std::size_t i = 0; i < 300; ++i) planted.values[40, i] = planted.values[0, i] + 0.05 * planted.values[40, i];
    const ExposureResult result = planted.analyse();
    const auto found =
        std::ranges::find_if(result.mediators, [](const Mediator& mediator) { return mediator.probe % 40 == 0; });
    ASSERT_NE(found, result.mediators.end());
    EXPECT_TRUE(found->significant);
    EXPECT_THAT(found->credible_set_members, ElementsAre(40 - found->probe));
}

TEST(Selection, MarksProxyOfPrognosticProbeUnresolved) {
    PlantedStudy planted(300, 60, 1);
    // Probe 3 depends on the exposure, and its noise is nearly that of probe 2, which does not.
    for (std::size_t i = 0; i < 300; ++i) {
        planted.values[3, i] =
            planted.values[2, i] + 0.05 * planted.values[40, i] + 0.9 * planted.study.exposures[0].values[i];
    }
    EXPECT_THAT(get_significant_probes(planted.analyse()), ElementsAre(0, 1));

    const PlantedSearch scan(planted);
    const JointModel model = scan.fit_model({0, 1, 3});
    std::vector mediators = make_mediators(model, scan.search.alpha());
    for (Mediator& mediator : mediators) mediator.significant = true;
    add_credible_sets(scan.search, model, mediators);
    EXPECT_TRUE(mediators[0].significant);
    EXPECT_FALSE(mediators[2].significant);
    EXPECT_THAT(mediators[2].unresolved_by, ElementsAre(2));
}

TEST(StepwiseSearch, ConvergesToTrueModelFromIncorrectStart) {
    const PlantedStudy planted(300, 60, 2);
    const PlantedSearch scan(planted);
    StepwiseSearch stepwise(scan.search, scan.service.fetch({0, 1, 2, 3, 20, 21, 22}), 1e-3,
                            [](double /*joint_p*/, auto /*other_joint_p*/) { return false; });
    const JointModel model = stepwise.run_until_converged(scan.fit_model({20, 1, 3}));
    EXPECT_THAT(model.probes().probes, testing::UnorderedElementsAre(0, 1, 2));
    // The other probes remain selected without the probe at row 0.
    EXPECT_NEAR(stepwise.compute_leave_one_out_p(model, 0) / model.compute_corrected_beta_p(0, model.refit_without(0)),
                1, 1e-6);
}

TEST(StepwiseSearch, LeaveOneOutTestDropsConditionallySelectedProbes) {
    const PlantedStudy planted(300, 60, 2);
    const PlantedSearch scan(planted);
    const JointModel joint_model = scan.fit_model({0, 2});
    const JointModel marginal_model = scan.fit_model({0});
    const JointModel null_model = scan.fit_model({});
    // At this threshold probe 2 is prognostic only conditional on probe 0.
    const double conditional_p = joint_model.compute_wald_p_values()[1];
    const double marginal_p = scan.fit_model({2}).compute_wald_p_values()[0];
    ASSERT_LT(conditional_p, 0.1 * marginal_p);
    const StepwiseSearch stepwise(scan.search, scan.service.fetch({0, 2}), std::sqrt(conditional_p * marginal_p),
                                  [](double /*joint_p*/, auto /*other_joint_p*/) { return false; });
    const double leave_one_out_p = stepwise.compute_leave_one_out_p(joint_model, 0);
    EXPECT_NEAR(leave_one_out_p / marginal_model.compute_corrected_beta_p(0, null_model), 1, 1e-6);
    EXPECT_GT(leave_one_out_p, 2 * joint_model.compute_corrected_beta_p(0, joint_model.refit_without(0)));
}

TEST(Selection, EarlyStoppingSelectsSameModelAsFullPath) {
    std::size_t skipped_step_count = 0;
    for (std::uint64_t seed = 0; seed < 18; ++seed) {
        const PlantedStudy planted(150, seed % 12 < 6 ? 300 : 2000, seed, {.ties = seed % 2 == 0},
                                   seed % 18 < 9 ? 0.3 : 0.7);
        const PlantedSearch scan(planted,
                                 {.method = Method::published, .penalty = {static_cast<PenaltyKind>(seed % 3)}});
        const ProbeSet pool = scan.service.fetch(get_published_method().select(scan.search).screened);
        for (const PathCriterion criterion : {PathCriterion::bic, PathCriterion::ebic}) {
            const Selection early = select_on_path(scan.search, pool, criterion);
            const Selection full = select_on_path(scan.search, pool, criterion, true);
            EXPECT_EQ(early.model.probes().probes, full.model.probes().probes) << seed;
            skipped_step_count += full.path.lambda.size() - early.path.lambda.size();
        }
    }
    EXPECT_GT(skipped_step_count, 500);
}

}  // namespace
}  // namespace coxmed::test
