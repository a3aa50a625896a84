#include "coxmed/stats/least_squares.hpp"

#include <gtest/gtest.h>

#include <Eigen/LU>

#include "coxmed/core/error.hpp"
#include "coxmed/stats/standardise.hpp"
#include "support/random_study.hpp"

namespace coxmed::test {
namespace {

/// Solves the normal equations. Returns the coefficients and their variance, a sandwich if `sampling` requires one.
std::pair<Eigen::VectorXd, Eigen::MatrixXd> fit_reference_model(MatrixView columns, std::span<const double> probe,
                                                                const Outcome& sampling) {
    const auto n = static_cast<Eigen::Index>(probe.size());
    const auto k = static_cast<Eigen::Index>(columns.rows() + 1);
    Eigen::MatrixXd design(n, k);
    Eigen::VectorXd y(n);
    for (Eigen::Index i = 0; i < n; ++i) {
        const double root_weight = sampling.weight.empty() ? 1 : std::sqrt(sampling.weight[i]);
        for (Eigen::Index j = 0; j < k; ++j) design(i, j) = root_weight * (j + 1 < k ? columns[j, i] : 1);
        y(i) = root_weight * probe[i];
    }
    const Eigen::MatrixXd inverse_gram = (design.transpose() * design).inverse();
    const Eigen::VectorXd estimate = inverse_gram * design.transpose() * y;
    const Eigen::VectorXd residual = y - design * estimate;
    const auto df = static_cast<double>(n - k);
    if (!sampling.requires_robust_variance()) return {estimate, inverse_gram * residual.squaredNorm() / df};

    Eigen::MatrixXd scores = Eigen::MatrixXd::Zero(sampling.cluster.empty() ? n : sampling.cluster.back() + 1, k);
    for (Eigen::Index i = 0; i < n; ++i)
        scores.row(sampling.cluster.empty() ? i : sampling.cluster[i]) += residual(i) * design.row(i);
    const auto group_count = static_cast<double>(scores.rows());
    return {estimate, group_count / (group_count - 1) * static_cast<double>(n - 1) / df * inverse_gram *
                          scores.transpose() * scores * inverse_gram};
}

TEST(LinearModel, MatchesTheNormalEquationsWithWeightsAndClusters) {
    for (unsigned bits = 0; bits < 8; ++bits) {
        SCOPED_TRACE(testing::Message() << "design " << bits);
        RandomStream random(bits);
        const Matrix columns = make_normal_rows(5, 53, random);
        const Matrix probes = standardise_rows(make_normal_rows(3, 53, random));
        Outcome sampling =
            make_random_outcome(columns.row(0), {.weights = (bits & 1U) != 0, .clusters = (bits & 2U) != 0}, random);
        sampling.robust = bits >= 4;
        const LinearModel model(columns.slice(0, 2), columns.slice(2, 3), sampling);
        EXPECT_EQ(model.get_test_df(0), sampling.cluster.empty() ? 47 : 26);
        LinearFits fits;
        model.fit(probes, fits);
        for (std::size_t probe = 0; probe < probes.rows(); ++probe) {
            const auto [estimate, variance] = fit_reference_model(columns, probes.row(probe), sampling);
            for (const int exposure : {0, 1}) {
                EXPECT_NEAR((fits.estimate[probe, exposure]), estimate(exposure), 1e-12);
                EXPECT_NEAR(model.test_coefficient(fits, probe, exposure).se, std::sqrt(variance(exposure, exposure)),
                            1e-12);
                EXPECT_NEAR(model.regress(probes.row(probe))[exposure].se, std::sqrt(variance(exposure, exposure)),
                            1e-12);
            }
        }
    }
}

TEST(LinearModel, ConservativeTestControlsTypeOneErrorUnderUnequalVariances) {
    constexpr std::size_t sample_count = 200;
    constexpr std::size_t probe_count = 4000;
    RandomStream random(5);
    Matrix exposure(1, sample_count);
    Matrix probes = make_normal_rows(probe_count, sample_count, random);
    for (std::size_t i = 0; i < sample_count / 10; ++i) {
        exposure[0, i] = 1;
        for (std::size_t probe = 0; probe < probe_count; ++probe) probes[probe, i] *= 3;
    }
    const auto compute_rejection_rate = [&](CoefficientTest test) {
        const LinearModel model(exposure, Matrix(0, sample_count), {.time = std::vector(sample_count, 1.0)}, test);
        LinearFits fits;
        model.fit(standardise_rows(probes), fits);
        double rate = 0;
        for (std::size_t probe = 0; probe < probe_count; ++probe)
            rate += model.test_coefficient(fits, probe, 0).p <= 0.05 ? 1.0 / probe_count : 0;
        return rate;
    };
    EXPECT_GT(compute_rejection_rate(CoefficientTest::standard), 0.25);
    EXPECT_NEAR(compute_rejection_rate(CoefficientTest::conservative), 0.05, 0.015);
}

TEST(LinearModel, FlagsCollinearProbesAndRejectsACollinearExposure) {
    RandomStream random(1);
    const Matrix columns = make_normal_rows(4, 30, random);
    const Outcome sampling = make_random_outcome(columns.row(0), {}, random);
    LinearFits fits;
    LinearModel(columns.slice(0, 1), columns.slice(1, 2), sampling).fit(standardise_rows(columns), fits);
    EXPECT_EQ(fits.collinear, (std::vector<std::uint8_t>{1, 1, 1, 0}));
    EXPECT_THROW(LinearModel(columns.slice(1, 1), columns, sampling), UnfittableModel);
}

}  // namespace
}  // namespace coxmed::test
