#include "coxmed/survival/debiased_lasso.hpp"

#include <gtest/gtest.h>

#include "coxmed/stats/products.hpp"
#include "coxmed/stats/standardise.hpp"
#include "support/random_study.hpp"

namespace coxmed::test {
namespace {

struct LassoStudy {
    LassoStudy() {
        RandomStream random(4);
        x = make_normal_rows(6, 150, random);
        for (std::size_t i = 0; i < x.columns(); ++i) x[1, i] += 0.9 * x[0, i] - 0.7 * x[2, i];
        x = standardise_rows(x);
        outcome = make_random_outcome(combine_rows(true_beta, x).row(0), {.ties = true}, random);
    }

    std::vector<double> true_beta{0.7, 0, -0.5, 0, 0, 0};
    Matrix x;
    Outcome outcome;
};

/// Each event's z minus the mean over its risk set (by column), and the sum of the risk sets' covariances.
std::pair<Matrix, Matrix> compute_residuals_and_information(const LassoStudy& study, std::span<const double> b) {
    const Matrix& x = study.x;
    const Matrix eta = combine_rows(b, x);
    Matrix u(x.rows(), x.columns());
    Matrix information(x.rows(), x.rows());
    for (std::size_t i = 0; i < x.columns(); ++i) {
        if (study.outcome.event[i] == 0) continue;
        const auto compute_risk_set_mean = [&](auto get_value) {
            double sum = 0;
            double total = 0;
            for (std::size_t l = 0; l < x.columns(); ++l) {
                const double risk = study.outcome.time[l] >= study.outcome.time[i] ? std::exp(eta[0, l]) : 0;
                sum += risk * get_value(l);
                total += risk;
            }
            return sum / total;
        };
        for (std::size_t j = 0; j < x.rows(); ++j) {
            const double centre = compute_risk_set_mean([&](std::size_t l) { return x[j, l]; });
            u[j, i] = x[j, i] - centre;
            for (std::size_t k = 0; k < x.rows(); ++k)
                information[j, k] += compute_risk_set_mean([&](std::size_t l) { return (x[j, l] - centre) * x[k, l]; });
        }
    }
    return {u, information};
}

TEST(DebiasedLasso, MatchesTheReferenceFormulas) {
    const LassoStudy study;
    const std::vector b{0.5, 0.0, -0.3, 0.0, 0.05, 0.0};
    const auto [u, information] = compute_residuals_and_information(study, b);
    const double n = 150;
    const double lambda = std::sqrt(std::log(6.0) / n);
    const std::vector estimates = debias_lasso(RiskSets(study.outcome, Ties::breslow), study.x, b, 4);
    ASSERT_EQ(estimates.size(), 4);
    for (std::size_t j = 0; j < estimates.size(); ++j) {
        std::vector<double> w(6);
        std::vector<double> residual(u.row(j).begin(), u.row(j).end());
        for (std::size_t step = 0; step < 1200; ++step) {
            const std::size_t k = step % 6;
            if (k == j) continue;
            const double v = compute_sum_of_squares(u.row(k)) / n;
            const double z = dot(residual, u.row(k)) / n + v * w[k];
            const double updated = std::copysign(std::max(0.0, std::abs(z) - lambda), z) / v;
            for (std::size_t i = 0; i < residual.size(); ++i) residual[i] -= (updated - w[k]) * u[k, i];
            w[k] = updated;
        }
        const double h = (information[j, j] - dot(w, information.row(j))) / n;
        EXPECT_NEAR(estimates[j].beta, b[j] + std::ranges::fold_left(residual, 0.0, std::plus{}) / n / h, 1e-8);
        EXPECT_NEAR(estimates[j].se, 1 / std::sqrt(n * h), 1e-8);
    }
}

TEST(DebiasedLasso, CrossValidationSelectsAnInteriorLambdaAndRecoversTheCoefficients) {
    const LassoStudy study;
    SerialExecutor executor;
    const CrossValidatedLasso lasso = cross_validate_lasso(RiskSets(study.outcome), study.x, 1, executor);
    ASSERT_GT(lasso.best_index, 0);
    EXPECT_LT(lasso.best_index + 1, lasso.lambda.size());
    EXPECT_EQ(lasso.deviance[lasso.best_index], std::ranges::min(lasso.deviance));
    for (std::size_t j = 0; j < study.true_beta.size(); ++j)
        EXPECT_NEAR(lasso.coefficients[lasso.best_index][j], study.true_beta[j], 0.3);
}

}  // namespace
}  // namespace coxmed::test
