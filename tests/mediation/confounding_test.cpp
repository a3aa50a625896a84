#include <gmock/gmock.h>

#include "coxmed/core/error.hpp"
#include "coxmed/mediation/factor_phenotypes.hpp"
#include "mediation/planted_study.hpp"

namespace coxmed::test {
namespace {

/// A panel of 200 probes with no mediator. One latent factor is 1 higher in the exposed, affects every probe and has
/// the log hazard ratio 0.4. Probes 0 to 3 affect survival, and differ by exposure only through that factor.
struct ConfoundedStudy {
    explicit ConfoundedStudy(std::uint64_t seed)
        : random(seed),
          factor(make_normal_rows(1, sample_count, random)),
          values(make_normal_rows(200, sample_count, random)) {
        study.exposures = {{"smoker", "smoker", std::vector<double>(sample_count)}};
        std::vector<double> eta(sample_count);
        for (std::size_t i = 0; i < sample_count; ++i) {
            factor[0, i] += study.exposures[0].values[i] = static_cast<double>(i % 2);
            eta[i] = 0.4 * factor[0, i];
        }
        for (std::size_t probe = 0; probe < values.rows(); ++probe) {
            const double loading = probe < 4 ? 0.8 : random.draw_normal();
            for (std::size_t i = 0; i < sample_count; ++i) {
                values[probe, i] += loading * factor[0, i];
                eta[i] += probe < 4 ? (probe % 2 == 0 ? 0.5 : -0.5) * values[probe, i] : 0;
            }
        }
        study.outcome = make_random_outcome(eta, {}, random);
    }

    [[nodiscard]] std::pair<ProbeScan, ExposureResult> analyse(const ScanOptions& options = {}) const {
        MemorySource source(values);
        SerialExecutor executor;
        Progress progress;
        const MediationAnalysis analysis(study, source, options, executor, progress);
        return {analysis.scan(), analysis.select({}).front()};
    }

    static constexpr std::size_t sample_count = 400;
    RandomStream random;
    Matrix factor;
    Matrix values;
    Study study;
};

// With delta left at 0, the factor is orthogonal to the exposure and nearly every study calls a false mediator.
TEST(LatentFactors, RemoveFalseMediatorsAndEstimateEffectViaFactors) {
    constexpr std::size_t study_count = 40;
    std::size_t false_study_count = 0;
    std::size_t covered_count = 0;
    double mean_delta = 0;
    for (std::uint64_t seed = 0; seed < study_count; ++seed) {
        const ExposureResult result = ConfoundedStudy(seed).analyse().second;
        ASSERT_EQ(result.factors.size(), 1);
        false_study_count += get_significant_probes(result).empty() ? 0 : 1;
        mean_delta += std::abs(result.factors[0].alpha.value) / study_count;
        const auto [low, high] = compute_confidence_interval(result.effects.via_factors.estimate);
        covered_count += low <= 0.4 && 0.4 <= high ? 1 : 0;
    }
    EXPECT_LE(false_study_count, 4);
    EXPECT_NEAR(mean_delta, 1, 0.05);
    EXPECT_GE(covered_count, 35);
    EXPECT_THAT(get_significant_probes(ConfoundedStudy(0).analyse({.factor_count = 0}).second),
                testing::Not(testing::IsEmpty()));
}

TEST(LatentFactors, RetainCovariateUsedByOnlyOneModelType) {
    for (const auto covariates : {&Study::outcome_covariates, &Study::mediator_covariates}) {
        ConfoundedStudy confounded(0);
        confounded.study.*covariates = {{"purity", "purity", {std::from_range, confounded.factor.row(0)}}};
        const auto [scan, result] = confounded.analyse();
        EXPECT_EQ(scan.outcome_factor_count, 1);
        EXPECT_THAT(get_significant_probes(result), testing::IsEmpty());
    }
}

TEST(LatentFactors, ExcludeCorrelatedRegionOfSmallPanel) {
    for (const double noise_sd : {0.5, 0.0}) {
        PlantedStudy planted(300, 100, 1);
        for (std::size_t probe = 20; probe < 32; ++probe) {
            for (std::size_t i = 0; i < 300; ++i)
                planted.values[probe, i] = planted.values[0, i] + noise_sd * planted.values[probe, i];
        }
        const ExposureResult result = planted.analyse();
        EXPECT_THAT(result.factors, testing::IsEmpty()) << noise_sd;
        EXPECT_EQ(get_significant_probes(result).size(), 2) << noise_sd;  // probe 1, and one of the region
    }
}

TEST(ClusterRobustVariance, UsesTTestForFewClustersAndRejectsExposureAsCluster) {
    PlantedStudy planted(300, 20, 1);
    Study& study = planted.study;
    for (std::uint32_t i = 0; i < 300; ++i) study.outcome.cluster.push_back(i % 8);
    const Estimate total = planted.analyse().effects.total.estimate;
    const Estimate unadjusted = planted.analyse({.method = Method::published}).effects.total.estimate;
    EXPECT_NEAR(total.se / unadjusted.se, std::sqrt(8.0 / 7) * 2.364624 / z_975, 1e-6);  // qt(0.975, 7)
    EXPECT_NEAR(total.p / compute_student_p_value(total.value / unadjusted.se / std::sqrt(8.0 / 7), 7), 1, 1e-9);

    study.mediator_covariates.clear();
    std::ranges::copy(study.exposures[0].values, study.outcome.cluster.begin());
    EXPECT_THROW(std::ignore = planted.analyse(), UnfittableModel);
}

TEST(LatentFactors, AreLimitedByEventCountOnlyInCoxModels) {
    ConfoundedStudy confounded(1);
    std::ranges::fill(std::span{confounded.study.outcome.event}.subspan(50), 0);
    const std::size_t event_count = confounded.study.outcome.count_events();
    const auto [scan, result] = confounded.analyse({.factor_count = 12});
    EXPECT_EQ(scan.factor_count, 12);
    EXPECT_EQ(scan.outcome_factor_count, event_count / 15);
    EXPECT_TRUE(std::isfinite(result.factors.front().beta.value));
    EXPECT_TRUE(std::isnan(result.factors.back().beta.value));
}

TEST(LatentFactors, AreMatchedToAssociatedPhenotypeColumns) {
    ConfoundedStudy confounded(2);
    PhenotypeColumn plate{"plate"};
    PhenotypeColumn noise{"noise"};
    for (const double score : confounded.factor.row(0)) {
        // Numbered so that the plates have no linear trend.
        plate.levels.push_back(score < -0.5 ? 0 : (score < 0.5 ? 3 : (score < 1.5 ? 2 : 1)));
        noise.numbers.push_back(confounded.random.draw_normal());
    }
    plate.numbers = plate.levels;
    plate.numbers[7] = plate.levels[7] = no_value;
    const auto associations =
        find_factor_phenotypes(confounded.analyse().first.factor_scores, std::array{noise, plate});
    ASSERT_EQ(associations.at(0).size(), 1);
    EXPECT_EQ(associations[0][0].column, "plate");
    EXPECT_GT(associations[0][0].r_squared, 0.8);
}

TEST(SparseTerms, StratifiesByBatchWithTooFewEvents) {
    ConfoundedStudy confounded(3);
    Study& study = confounded.study;
    std::ranges::fill(std::span{study.outcome.event}.subspan(80), 0);
    Outcome stratified = study.outcome;
    for (std::uint32_t i = 0; i < study.size(); ++i) stratified.stratum.push_back(i / 2 % 25);
    for (std::uint32_t level = 1; level < 25; ++level) {
        Column& indicator = study.outcome_covariates.emplace_back("batch=" + std::to_string(level), "batch");
        for (const std::uint32_t batch : stratified.stratum) indicator.values.push_back(batch == level ? 1 : 0);
    }
    const auto [scan, result] = confounded.analyse();
    EXPECT_THAT(scan.stratified_terms, testing::ElementsAre("batch"));
    EXPECT_NEAR(result.effects.total.estimate.value,
                fit_cox(RiskSets(stratified), to_matrix(study.exposures, study.size())).beta[0], 1e-9);

    for (Column& indicator : study.outcome_covariates) indicator.term = indicator.name;  // no longer one category
    std::ranges::fill(std::span{study.outcome.event}.subspan(45), 0);
    EXPECT_THROW(std::ignore = confounded.analyse(), UnfittableModel);
}

TEST(ClusterRobustVariance, SelectsFewNullProbesWithFewClusters) {
    std::size_t null_probe_count = 0;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
        PlantedStudy planted(300, 1000, seed, {}, 0);
        for (std::uint32_t i = 0; i < 300; ++i) planted.study.outcome.cluster.push_back(i % 8);
        null_probe_count += planted.analyse({.diagnostics = false}).mediators.size();
    }
    EXPECT_LE(null_probe_count, 3);
}

}  // namespace
}  // namespace coxmed::test
