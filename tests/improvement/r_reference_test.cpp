// Compares the library with tables from an independent implementation in R.
#include <gtest/gtest.h>

#include <map>

#include "coxmed/improvement/criteria.hpp"
#include "coxmed/improvement/perturbation.hpp"
#include "coxmed/improvement/screening.hpp"
#include "coxmed/stats/distributions.hpp"
#include "support/shared_data.hpp"

namespace coxmed {
namespace {

using test::PlainTable;

struct ReferenceStudy {
    Study study;
    Matrix markers;

    ReferenceStudy() {
        const PlainTable pheno(test::get_shared_data_path("improvement/pheno.csv"), ',');
        const PlainTable matrix(test::get_shared_data_path("improvement/matrix.tsv"));
        study.outcome.time = pheno.get_numbers("time");
        study.confounder = pheno.get_numbers("age");
        markers = Matrix(matrix.rows.size(), pheno.rows.size());
        for (std::size_t i = 0; i < pheno.rows.size(); ++i) {
            study.sample_ids.push_back(pheno.get_text(i, "id"));
            study.outcome.event.push_back(pheno.get_number(i, "event") == 1 ? 1 : 0);
            for (std::size_t k = 0; k < markers.rows(); ++k)
                markers[k, i] = matrix.get_number(k, pheno.get_text(i, "id"));
        }
    }

    [[nodiscard]] std::vector<double> read_weights(std::size_t draw) const {
        static const PlainTable table(test::get_shared_data_path("improvement/weights.tsv"));
        std::map<std::string, double> weights_by_id;
        for (std::size_t i = 0; i < table.rows.size(); ++i) {
            weights_by_id[table.get_text(i, "id")] = table.get_number(i, "w" + std::to_string(draw + 1));
        }
        std::vector<double> ordered;
        ordered.reserve(weights_by_id.size());
        for (const std::string& id : study.sample_ids) ordered.push_back(weights_by_id.at(id));
        return ordered;
    }
};

void expect_matches_row(const MarkerStatistics& actual, const PlainTable& expected, std::size_t row) {
    SCOPED_TRACE(expected.get_text(row, "marker"));
    EXPECT_EQ(to_string(actual.status), expected.get_text(row, "status"));
    const auto expect_close = [&](double value, const std::string& column) {
        const double expected_value = expected.get_number(row, column);
        if (std::isnan(expected_value)) {
            EXPECT_TRUE(std::isnan(value)) << column;
        } else {
            EXPECT_NEAR(value, expected_value, 1e-6 * std::max(1.0, std::abs(expected_value))) << column;
        }
    };
    for (std::size_t c = 0; c < criterion_count; ++c) expect_close(actual.criteria[c], std::string{criterion_names[c]});
    expect_close(actual.c_index, "c_index");
    expect_close(actual.loglik, "loglik");
}

TEST(TestMarkers, MatchesRReferenceForEveryEffectModel) {
    SKIP_WITHOUT_SHARED_DATA();
    const ReferenceStudy reference;
    for (const EffectModel model : {EffectModel::varying, EffectModel::literal, EffectModel::constant}) {
        SCOPED_TRACE(to_string(model));
        const ImprovementOptions options{.model = model};
        MemorySource source(reference.markers);
        SerialExecutor executor;
        Progress progress;
        const ImprovementResult result = test_markers(make_improvement_design(reference.study, options),
                                                      reference.study.outcome, source, options, executor, progress);
        const PlainTable expected(
            test::get_shared_data_path("improvement/expected_" + std::string{to_string(model)} + ".tsv"));
        ASSERT_EQ(result.markers.size(), expected.rows.size());
        for (std::size_t k = 0; k < expected.rows.size(); ++k) expect_matches_row(result.markers[k], expected, k);

        const bool is_linear = model == EffectModel::constant;
        EXPECT_NEAR(result.baseline.loglik, is_linear ? -551.0653672 : -550.8347328, 1e-6);
        EXPECT_NEAR(result.baseline.c_index, is_linear ? 0.5252082420 : 0.5173900336, 1e-9);
        EXPECT_EQ(result.baseline.knots, (SplineKnots{37, 63.5, 83}));
        EXPECT_EQ(result.baseline.horizons[1].time, 13.5);
    }
}

TEST(MarkerCriteria, MatchesRReferenceWithPerturbationWeights) {
    SKIP_WITHOUT_SHARED_DATA();
    const ReferenceStudy reference;
    const ImprovementDesign design = make_improvement_design(reference.study, {});
    const Matrix markers = standardise_rows(reference.markers);
    const PlainTable expected(test::get_shared_data_path("improvement/expected_perturbed.tsv"));
    ASSERT_EQ(expected.rows.size(), 60);
    for (std::size_t row = 0; row < expected.rows.size(); ++row) {
        Outcome outcome = reference.study.outcome;
        outcome.weight = reference.read_weights(std::stoul(expected.get_text(row, "draw")) - 1);
        const std::size_t marker = std::stoul(expected.get_text(row, "marker").substr(1)) - 1;
        MarkerStatistics actual;
        MarkerCriteria(design, outcome).evaluate(markers.slice(marker, 1), {&actual, 1});
        expect_matches_row(actual, expected, row);
    }
}

TEST(PerturbationIntervals, EqualQuantilesOfPerturbedStatistics) {
    SKIP_WITHOUT_SHARED_DATA();
    const ReferenceStudy reference;
    const PlainTable expected(test::get_shared_data_path("improvement/expected_perturbed.tsv"));
    const Matrix markers = standardise_rows(reference.markers);
    SerialExecutor executor;
    Progress progress;
    const std::vector intervals = compute_perturbation_intervals(
        make_improvement_design(reference.study, {}), reference.study.outcome, markers.slice(0, 8),
        {{1, Criterion::idi_50}, {7, Criterion::wald}},
        {20, [&](std::size_t draw) { return reference.read_weights(draw); }}, executor, progress);

    std::vector<double> replicates;
    for (std::size_t row = 0; row < expected.rows.size(); ++row) {
        if (expected.get_text(row, "marker") == "m02") replicates.push_back(expected.get_number(row, "idi_50"));
    }
    std::ranges::sort(replicates);
    ASSERT_EQ(intervals.size(), 2);
    EXPECT_EQ(intervals[0].draw_count, 20);
    EXPECT_NEAR(intervals[0].low, compute_quantile(replicates, 0.025), 1e-6);
    EXPECT_NEAR(intervals[0].high, compute_quantile(replicates, 0.975), 1e-6);
    EXPECT_EQ(intervals[1].draw_count, 0);  // m08 cannot be fitted
    EXPECT_TRUE(std::isnan(intervals[1].low));
}

}  // namespace
}  // namespace coxmed
