#include "coxmed/survival/batched_cox.hpp"

#include <gtest/gtest.h>

#include "coxmed/stats/products.hpp"
#include "coxmed/stats/standardise.hpp"
#include "support/random_study.hpp"

namespace coxmed::test {
namespace {

/// Markers that are normal, skewed, correlated with a covariate, prognostic, or have an outlier.
struct MarkerStudy {
    MarkerStudy(std::size_t sample_count, std::size_t covariate_count, std::size_t marker_count, Sampling sampling,
                std::uint64_t seed) {
        RandomStream random(seed);
        covariates = make_normal_rows(covariate_count, sample_count, random);
        markers = make_normal_rows(marker_count, sample_count, random);
        std::vector<double> eta(sample_count);
        for (std::size_t i = 0; i < sample_count; ++i) {
            if (covariate_count > 1) covariates[1, i] = covariates[1, i] > 1 ? 1 : 0;
            const double first_covariate = covariate_count > 0 ? covariates[0, i] : 0;
            eta[i] = 0.5 * first_covariate + 0.8 * markers[0, i] + 0.3 * markers[1, i];
            for (std::size_t j = 1; j < marker_count; j += 4) markers[j, i] = std::exp(1.5 * markers[j, i]);
            for (std::size_t j = 2; j < marker_count; j += 4) markers[j, i] += 3 * first_covariate;
        }
        for (std::size_t j = 3; j < marker_count; j += 8) markers[j, random.draw_integer(sample_count)] = 40;
        markers = standardise_rows(markers);
        outcome = make_random_outcome(eta, sampling, random);
    }

    Matrix covariates;
    Matrix markers;
    Outcome outcome;
};

void expect_matches_scalar_fits(const RiskSets& risk_sets, MatrixView covariates, MatrixView markers,
                                double se_tolerance) {
    const BatchedCox batched(risk_sets, covariates);
    MarkerFits fits;
    batched.fit(markers, fits);
    const std::size_t marker_column = covariates.rows();
    for (std::size_t j = 0; j < markers.rows(); ++j) {
        SCOPED_TRACE(testing::Message() << "marker " << j);
        Matrix x(covariates);
        x.append(markers.row(j));
        const CoxFit scalar_fit = fit_cox(risk_sets, x);
        ASSERT_EQ(fits.status[j] == ProbeStatus::ok,
                  scalar_fit.has_converged() && scalar_fit.infinite[marker_column] == 0);
        if (fits.status[j] != ProbeStatus::ok) continue;
        const double se = std::sqrt(scalar_fit.variance[marker_column, marker_column]);
        EXPECT_NEAR((fits.beta[j, 0]), scalar_fit.beta[marker_column], 1e-6 * se);
        EXPECT_NEAR(std::sqrt(fits.variance[j, 0]), se, se_tolerance * se);
        EXPECT_NEAR(fits.loglik_gain[j], scalar_fit.loglik - batched.null_fit().loglik, 1e-7);
        EXPECT_NEAR(fits.design_effect[j], scalar_fit.design_effect[marker_column],
                    1e-5 * scalar_fit.design_effect[marker_column]);
    }
}

TEST(BatchedCox, MatchesTheScalarFitForEveryDesignOnEveryTarget) {
    for_each_simd_target([](const char* target) {
        for (unsigned bits = 0; bits < 32; ++bits) {
            SCOPED_TRACE(testing::Message() << target << ", design " << bits);
            const MarkerStudy study(150 + bits, 3, 19, Sampling::from_bits(bits), bits);
            const RiskSets risk_sets(study.outcome, bits % 7 == 3 ? Ties::breslow : Ties::efron);
            expect_matches_scalar_fits(risk_sets, study.covariates, study.markers, bits < 2 ? 1e-5 : 1e-6);
        }
    });
}

TEST(BatchedCox, MatchesTheScalarFitAtManySizes) {
    for (const std::size_t sample_count : {21, 100, 755}) {
        for (const std::size_t covariate_count : {0, 1, 2, 5, 6, 12, 25}) {
            if (4 * covariate_count > sample_count) continue;
            SCOPED_TRACE(testing::Message() << sample_count << " samples, " << covariate_count << " covariates");
            const MarkerStudy study(sample_count, covariate_count, 40, {.ties = covariate_count % 2 == 0},
                                    sample_count + covariate_count);
            expect_matches_scalar_fits(RiskSets(study.outcome), study.covariates, study.markers, 1e-5);
        }
    }
}

TEST(BatchedCox, IsBitwiseIndependentOfBlockComposition) {
    const MarkerStudy study(203, 7, 45, {.ties = true}, 5);
    const RiskSets risk_sets(study.outcome);
    for_each_simd_target([&](const char* target) {
        for (const bool exact : {false, true}) {
            const BatchedCox batched(risk_sets, study.covariates, {.exact = exact});
            MarkerFits block_fits;
            MarkerFits single_fits;
            batched.fit(study.markers, block_fits);
            for (std::size_t j = 0; j < study.markers.rows(); ++j) {
                batched.fit(study.markers.slice(j, 1), single_fits);
                EXPECT_EQ((single_fits.beta[0, 0]), (block_fits.beta[j, 0])) << target << ' ' << j;
                EXPECT_EQ((single_fits.variance[0, 0]), (block_fits.variance[j, 0])) << target << ' ' << j;
                EXPECT_EQ(single_fits.loglik_gain[0], block_fits.loglik_gain[j]) << target << ' ' << j;
            }
        }
    });
}

TEST(BatchedCox, FitsSeveralColumnsPerMarkerToRoundingError) {
    for_each_simd_target([](const char* target) {
        for (const unsigned bits : {0U, 1U, 9U, 15U}) {
            const MarkerStudy study(180, 4, 11, Sampling::from_bits(bits), 40 + bits);
            RandomStream random(bits);
            const Matrix modifiers = make_normal_rows(3, 180, random);
            const RiskSets risk_sets(study.outcome);
            MarkerFits fits;
            BatchedCox(risk_sets, study.covariates, {.modifiers = modifiers, .exact = true}).fit(study.markers, fits);
            for (std::size_t j = 0; j < study.markers.rows(); ++j) {
                SCOPED_TRACE(testing::Message() << target << ", design " << bits << ", marker " << j);
                Matrix x = study.covariates;
                x.append(modifiers);
                for (std::size_t i = 0; i < 3 * x.columns(); ++i) x[4 + i % 3, i / 3] *= study.markers[j, i / 3];
                const CoxFit scalar_fit = fit_cox(risk_sets, x);
                ASSERT_EQ(fits.status[j], ProbeStatus::ok);
                for (std::size_t a = 0; a < 4; ++a) EXPECT_NEAR((fits.covariate_beta[j, a]), scalar_fit.beta[a], 1e-9);
                for (std::size_t a = 0; a < 3; ++a) EXPECT_NEAR((fits.beta[j, a]), scalar_fit.beta[4 + a], 1e-9);
                for (std::size_t a = 0; a < 9; ++a) {
                    EXPECT_NEAR((fits.variance[j, a]), (scalar_fit.variance[4 + a / 3, 4 + a % 3]), 1e-8);
                }
            }
        }
    });
}

TEST(BatchedCox, ReportsCollinearAndNonConvergentMarkers) {
    MarkerStudy study(60, 2, 5, {}, 3);
    for (std::size_t i = 0; i < 60; ++i) {
        study.markers[1, i] = study.covariates[0, i] - 2 * study.covariates[1, i];
        study.markers[2, i] = -study.outcome.time[i];  // orders the events perfectly
        study.markers[3, i] = study.outcome.event[i];  // no event where it is 0
        study.markers[4, i] = 0;
    }
    const RiskSets risk_sets(study.outcome);
    using enum ProbeStatus;
    for (const bool exact : {false, true}) {
        MarkerFits fits;
        BatchedCox(risk_sets, study.covariates, {.exact = exact}).fit(standardise_rows(study.markers), fits);
        EXPECT_EQ(fits.status, (std::vector{ok, collinear, not_converged, not_converged, collinear}));
        EXPECT_TRUE(std::isnan(fits.beta[2, 0]));
    }
}

TEST(BatchedCox, LevelWithoutEventsIsEquivalentToExcludingItsSamples) {
    MarkerStudy study(120, 3, 12, {.ties = true}, 8);
    std::vector<std::size_t> retained_samples;
    for (std::size_t i = 0; i < 120; ++i) {
        study.covariates[2, i] = study.outcome.event[i] == 0 && i % 3 == 0 ? 1 : 0;
        if (study.covariates[2, i] == 0) retained_samples.push_back(i);
    }
    const RiskSets risk_sets(study.outcome);
    const BatchedCox batched(risk_sets, study.covariates);
    EXPECT_EQ(batched.null_fit().infinite, (std::vector<std::uint8_t>{0, 0, 1}));
    MarkerFits fits;
    batched.fit(study.markers, fits);

    const RiskSets subset_risk_sets(subset_samples(study.outcome, retained_samples));
    for (std::size_t j = 0; j < study.markers.rows(); ++j) {
        Matrix x(3, retained_samples.size());
        for (std::size_t i = 0; i < retained_samples.size(); ++i) {
            for (std::size_t a = 0; a < 3; ++a)
                x[a, i] = a < 2 ? study.covariates[a, retained_samples[i]] : study.markers[j, retained_samples[i]];
        }
        const CoxFit scalar_fit = fit_cox(subset_risk_sets, x);
        const double se = std::sqrt(scalar_fit.variance[2, 2]);
        EXPECT_NEAR((fits.beta[j, 0]), scalar_fit.beta[2], 1e-6 * se);
        EXPECT_NEAR(std::sqrt(fits.variance[j, 0]), se, 1e-5 * se);
    }
}

}  // namespace
}  // namespace coxmed::test
