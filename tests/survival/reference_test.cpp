// Compares with R's survival package; reference/make.R generated the expected values.
#include <gtest/gtest.h>

#include "coxmed/stats/standardise.hpp"
#include "coxmed/survival/batched_cox.hpp"
#include "coxmed/survival/kaplan_meier.hpp"
#include "coxmed/survival/proportional_hazards.hpp"
#include "support/shared_data.hpp"

namespace coxmed::test {
namespace {

class SurvivalReference : public testing::Test {
protected:
    static PlainTable read_table(const char* name) {
        return PlainTable(std::filesystem::path{COXMED_SOURCE_DIR} / "tests/survival/reference" / name);
    }

    SurvivalReference() {
        for (const char* column : {"x", "z", "m"}) x.append(study.get_numbers(column));
    }

    [[nodiscard]] RiskSets make_risk_sets(std::size_t design) const {
        const auto has_feature = [&](const char* feature) { return fits.get_number(design, feature) == 1; };
        Outcome outcome{.time = study.get_numbers("time"), .robust = has_feature("weights")};
        outcome.event.assign_range(study.get_numbers("event"));
        if (has_feature("entry")) outcome.entry = study.get_numbers("entry");
        if (has_feature("weights")) outcome.weight = study.get_numbers("weight");
        if (has_feature("strata")) outcome.stratum.assign_range(study.get_numbers("stratum"));
        if (has_feature("clusters")) outcome.cluster.assign_range(study.get_numbers("cluster"));
        return RiskSets(outcome, has_feature("breslow") ? Ties::breslow : Ties::efron);
    }

    [[nodiscard]] double get_expected(std::size_t design, const std::string& name, std::size_t index) const {
        return fits.get_number(design, name + std::to_string(index + 1));
    }

    PlainTable study = read_table("study.tsv");
    PlainTable fits = read_table("coxph.tsv");
    Matrix x{0, study.rows.size()};
};

TEST_F(SurvivalReference, ScalarFitAndProportionalHazardsTestMatchUnderEveryDesign) {
    ASSERT_EQ(fits.rows.size(), 32);
    for (std::size_t design = 0; design < fits.rows.size(); ++design) {
        SCOPED_TRACE(testing::Message() << "design " << design);
        const RiskSets risk_sets = make_risk_sets(design);
        const CoxFit fit = fit_cox(risk_sets, x);
        ASSERT_TRUE(fit.has_converged());
        EXPECT_NEAR(fit.loglik, fits.get_number(design, "loglik"), 1e-7);
        for (std::size_t j = 0; j < 3; ++j) {
            EXPECT_NEAR(fit.beta[j], get_expected(design, "beta", j), 1e-8);
            EXPECT_NEAR(std::sqrt(fit.variance[j, j]), get_expected(design, "se", j), 1e-8);
        }
        const std::vector tests = test_proportional_hazards(risk_sets, x, fit, std::vector<std::size_t>{0, 1, 2});
        ASSERT_EQ(tests.size(), 4);
        for (std::size_t j = 0; j < 4; ++j) EXPECT_NEAR(tests[j].chi_squared, get_expected(design, "zph", j), 1e-7);
        EXPECT_EQ(tests.back().df, 3);
    }
}

TEST_F(SurvivalReference, BatchedFitMatchesUnderEveryDesign) {
    Matrix marker(x.slice(2, 1));
    const double sd = standardise_probe(marker.row(0)).sd;
    for (std::size_t design = 0; design < fits.rows.size(); ++design) {
        SCOPED_TRACE(testing::Message() << "design " << design);
        const RiskSets risk_sets = make_risk_sets(design);
        MarkerFits fit;
        BatchedCox(risk_sets, x.slice(0, 2)).fit(marker, fit);
        const double se = get_expected(design, "se", 2);
        EXPECT_NEAR((fit.beta[0, 0]) / sd, get_expected(design, "beta", 2), 1e-6 * se);
        EXPECT_NEAR(std::sqrt(fit.variance[0, 0]) / sd, se, 1e-6 * se);
    }
}

TEST_F(SurvivalReference, KaplanMeierMatchesWithWeightsAndDelayedEntry) {
    constexpr std::size_t entry_and_weights_design = 12;
    const std::vector curve = compute_kaplan_meier(make_risk_sets(entry_and_weights_design).outcome());
    const PlainTable reference = read_table("survfit.tsv");
    ASSERT_GT(reference.rows.size(), 10);
    for (std::size_t row = 0; row < reference.rows.size(); ++row) {
        const auto step = std::ranges::find(curve, reference.get_number(row, "time"), &SurvivalStep::time);
        ASSERT_NE(step, curve.end());
        EXPECT_NEAR(step->survival, reference.get_number(row, "survival"), 1e-10);
        EXPECT_NEAR(step->at_risk, reference.get_number(row, "at_risk"), 1e-10);
        EXPECT_EQ(find_survival_before(curve, step->time + 0.5), step->survival);
    }
    EXPECT_EQ(find_survival_before(curve, curve.front().time), 1);
}

}  // namespace
}  // namespace coxmed::test
