#include "coxmed/survival/penalised_path.hpp"

#include <gtest/gtest.h>

#include "coxmed/stats/products.hpp"
#include "coxmed/stats/standardise.hpp"
#include "coxmed/survival/partial_likelihood.hpp"
#include "support/path_study.hpp"
#include "support/random_study.hpp"

namespace coxmed::test {
namespace {

double compute_penalty_derivative(Penalty penalty, double lambda, double magnitude) {
    const double gamma = penalty.get_concavity();
    if (penalty.kind == PenaltyKind::mcp) return std::max(0.0, lambda - magnitude / gamma);
    if (penalty.kind == PenaltyKind::lasso || magnitude <= lambda) return lambda;
    return std::max(0.0, gamma * lambda - magnitude) / (gamma - 1);
}

std::vector<double> get_all_coefficients(const PenalisedPath& path) {
    std::vector beta = path.get_unpenalised_coefficients();
    beta.append_range(path.get_penalised_coefficients());
    return beta;
}

/// The maximum KKT violation of `beta`. The first `unpenalised_count` of `columns` have no penalty.
double compute_max_violation(const RiskSets& risk_sets, MatrixView columns, std::size_t unpenalised_count,
                             std::span<const double> beta, Penalty penalty, double lambda) {
    PartialLikelihood likelihood(risk_sets);
    likelihood.evaluate(combine_rows(beta, columns).row(0));
    const auto sample_count = static_cast<double>(risk_sets.size());
    const double sd_ratio = std::sqrt(sample_count / (sample_count - 1));
    Matrix x(columns);
    double max_violation = 0;
    for (std::size_t j = 0; j < x.rows(); ++j) {
        const double b = beta[j] * standardise_probe(x.row(j)).sd / sd_ratio;
        double u = 0;
        double v = 0;
        for (std::size_t i = 0; i < x.columns(); ++i) {
            u += likelihood.residual()[i] * sd_ratio * x[j, i] / risk_sets.compute_total_weight();
            v += likelihood.expected()[i] * std::pow(sd_ratio * x[j, i], 2) / risk_sets.compute_total_weight();
        }
        const double slope = j < unpenalised_count ? 0 : compute_penalty_derivative(penalty, lambda, v * std::abs(b));
        max_violation = std::max(max_violation, b == 0 ? std::abs(u) - slope : std::abs(u - std::copysign(slope, b)));
    }
    return max_violation;
}

using ReferencePath = testing::TestWithParam<std::tuple<std::string, std::string>>;

TEST_P(ReferencePath, MatchesNcvsurvWhereConvexAndIsStationaryEverywhere) {
    SKIP_WITHOUT_SHARED_DATA();
    const auto [input, kind] = GetParam();
    const PathStudy study(get_shared_data_path("real/penalized") / (input + "_input.tsv.gz"));
    const auto read_matching_rows = [&](const std::string& file) {
        PlainTable table(get_shared_data_path("real/penalized") / file);
        const std::size_t column = file == "summary.tsv" ? 1 : 0;
        std::erase_if(table.rows,
                      [&](const auto& row) { return row[column] != kind || (column == 1 && row[0] != input); });
        return table;
    };
    const PlainTable steps = read_matching_rows(input + "_path.tsv");
    const PlainTable coefficients = read_matching_rows(input + "_coefficients.tsv.gz");
    const double convex_step_count = read_matching_rows("summary.tsv").get_number(0, "convex_min");
    Matrix expected(steps.rows.size(), study.names.size());
    for (std::size_t row = 0; row < coefficients.rows.size(); ++row) {
        const std::size_t column =
            std::ranges::find(study.names, coefficients.get_text(row, "column")) - study.names.begin();
        expected[std::stoul(coefficients.get_text(row, "index")) - 1, column] =
            coefficients.get_number(row, "coefficient");
    }

    const Penalty penalty{kind == "MCP" ? PenaltyKind::mcp : kind == "SCAD" ? PenaltyKind::scad : PenaltyKind::lasso};
    const RiskSets risk_sets(study.outcome);
    PenalisedPath path(risk_sets, study.get_covariates(), study.get_markers(), penalty);
    const std::vector lambdas = path.compute_lambdas();
    ASSERT_EQ(lambdas.size(), steps.rows.size());
    for (std::size_t step = 0; step < lambdas.size(); ++step) {
        SCOPED_TRACE(testing::Message() << "index " << step + 1);
        EXPECT_NEAR(lambdas[step], steps.get_number(step, "lambda"), 1e-6 * lambdas[step]);
        ASSERT_TRUE(path.solve(lambdas[step]));
        const std::vector beta = get_all_coefficients(path);
        EXPECT_LT(compute_max_violation(risk_sets, study.columns, 3, beta, penalty, lambdas[step]), 1e-7);
        if (static_cast<double>(step) >= convex_step_count) continue;
        EXPECT_NEAR(-path.compute_loglik(), steps.get_number(step, "loss"), 1e-4);
        for (std::size_t j = 0; j < beta.size(); ++j) EXPECT_NEAR(beta[j], (expected[step, j]), 1e-4) << study.names[j];
    }
}

INSTANTIATE_TEST_SUITE_P(PenalisedPath, ReferencePath,
                         testing::Combine(testing::Values("synthetic", "lusc"),
                                          testing::Values("MCP", "SCAD", "lasso")));

TEST(PenalisedPath, IsStationaryUnderEveryDesignAndEndsWhenSaturated) {
    for (unsigned bits = 0; bits < 17; ++bits) {
        SCOPED_TRACE(testing::Message() << "design " << bits);
        RandomStream random(bits);
        const bool is_high_dimensional = bits == 16;
        const Matrix x = make_normal_rows(is_high_dimensional ? 90 : 14, is_high_dimensional ? 40 : 90, random);
        const RiskSets risk_sets(make_random_outcome(
            combine_rows(std::vector{0.4, 0.0, 0.8, -0.6}, x.slice(0, 4)).row(0), Sampling::from_bits(bits), random));
        const Penalty penalty{static_cast<PenaltyKind>(bits % 3)};
        PenalisedPath path(risk_sets, x.slice(0, 2), x.slice(2, x.rows() - 2), penalty);
        std::size_t solved_count = 0;
        for (const double lambda : path.compute_lambdas()) {
            if (!path.solve(lambda)) break;
            EXPECT_LT(compute_max_violation(risk_sets, x, 2, get_all_coefficients(path), penalty, lambda), 1e-7);
            ++solved_count;
        }
        EXPECT_GE(solved_count, 5);
        EXPECT_EQ(solved_count < 100, is_high_dimensional);
    }
}

}  // namespace
}  // namespace coxmed::test
