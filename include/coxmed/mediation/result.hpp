#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "coxmed/core/matrix.hpp"
#include "coxmed/core/probe_status.hpp"
#include "coxmed/mediation/options.hpp"
#include "coxmed/stats/estimate.hpp"
#include "coxmed/survival/kaplan_meier.hpp"

namespace coxmed {

/// The marginal fit of one probe, adjusted for the exposures and covariates.
struct ProbeResult {
    ProbeStatus status = ProbeStatus::ok;
    std::uint32_t missing_count = 0;
    Estimate beta;  ///< With the Wald p-value.
    double beta_p_lrt = no_value;
    double beta_p = no_value;  ///< For the joint test: the corrected p-value of a calibrated scan, else Wald's.
    double sd = no_value;
};

/// The per-probe statistics, in the matrix's order.
struct ProbeScan {
    std::vector<ProbeResult> probes;
    std::vector<std::vector<Estimate>> alpha;   ///< [exposure][probe]. A probe whose Cox fit failed still has one.
    std::size_t factor_count = 0;               ///< A calibrated scan has all latent factors in its linear models.
    std::size_t outcome_factor_count = 0;       ///< The number of leading factors in the Cox models.
    Matrix factor_scores;                       ///< [factor, sample], with variance 1 given exposures and covariates.
    std::vector<double> factor_variance;        ///< The mean fraction of a probe's variance; only if calibrated.
    std::vector<std::string> stratified_terms;  ///< Categories that are strata, not columns, of the Cox models.
};

/// A log hazard ratio and its 95% interval, conditional on the tests that the findings passed.
struct AdjustedEffect {
    double value = no_value;
    Interval interval;
};

struct CredibleSetMember {
    std::size_t probe = 0;
    double posterior = no_value;  ///< The probability that this is the probe that acts on survival.
};

/// A probe of the final model.
struct Mediator {
    std::size_t probe = 0;
    Estimate alpha;
    Estimate beta;      ///< Conditional on the other terms of the final model.
    Estimate indirect;  ///< alpha * beta, with Sobel's standard error and p-value.
    double sobel_p_adj = no_value;
    double joint_p = no_value;
    double joint_p_adj = no_value;
    double q_adafilter = no_value;
    double q_hdmt = no_value;
    bool significant = false;
    bool sobel_significant = false;                 ///< The call by the Sobel test instead of the joint test.
    std::vector<std::size_t> credible_set_members;  ///< The other probes of `credible_set`, and the duplicates.
    std::vector<std::size_t> duplicate_probes;      ///< Probes perfectly correlated with it.
    /// Not empty if the probe passed its test but is not significant: the members of its credible set that are
    /// unrelated to the exposure.
    std::vector<std::size_t> unresolved_by;
    std::vector<CredibleSetMember> credible_set;  ///< Most probable first, with this probe. Empty unless it passed.
    double mediator_probability = no_value;       ///< The posterior mass on probes that are related to the exposure.
    AdjustedEffect adjusted;                      ///< Of a significant probe.
    double proportion_mediated = no_value;        ///< indirect / direct_plus_indirect
    double importance = no_value;                 ///< Percent of the sum of |indirect| over the significant mediators.
    Interval bootstrap;                           ///< Of the indirect effect.
    double selection_frequency = no_value;  ///< Fraction of resamples that call it or a probe with it as a set member.
};

/// A log hazard ratio.
struct Effect {
    Estimate estimate;
    Interval bootstrap;
    AdjustedEffect adjusted;  ///< Only of the indirect effect.
};

struct Effects {
    Effect total;
    Effect direct;
    Effect indirect;
    Effect direct_plus_indirect;
    Effect proportion_mediated;  ///< indirect / direct_plus_indirect, not a log hazard ratio.
    Effect via_factors;
};

/// The path from an exposure to survival through one latent factor.
struct FactorEffect {
    Estimate alpha;  ///< The exposure's effect on the factor, delta.
    Estimate beta;   ///< Its log hazard ratio, paths through the final model's probes included. NaN if it has none.
    Estimate indirect;
};

/// Above this, the smallest detectable indirect effect is no useful bound: its hazard ratio is over 100.
inline constexpr double max_detectable_log_ratio = 4.6;

/// The smallest effects, per standard deviation of a probe, that pass the test with a probability of 80%.
struct DetectableEffect {
    double alpha = no_value;
    double beta = no_value;
    double p_threshold = no_value;  ///< The largest joint p-value that passes the test.
};

/// The summary of the marginal scan for one exposure, whether or not any probe is significant.
struct ScanSummary {
    static constexpr std::size_t top_probe_count = 50;

    std::vector<double> q_values;         ///< AdaFilter's, of each probe's joint p-value.
    std::vector<std::size_t> top_probes;  ///< By ascending joint p-value.
    double alpha_inflation = no_value;
    double beta_inflation = no_value;
    bool beta_inflation_uses_lrt = false;  ///< Otherwise it comes from the Wald test.
    std::size_t related_probe_count = 0;   ///< Probes whose alpha is significant at a false discovery rate of 5%.
    DetectableEffect detectable;
};

/// max(p_alpha, p_beta) of a probe's marginal fit. NaN unless its status is ok.
[[nodiscard]] inline double get_joint_p(const ProbeScan& scan, std::size_t exposure, std::size_t probe) {
    return std::max(scan.probes[probe].beta_p, scan.alpha[exposure][probe].p);  // std::max keeps a NaN that is first
}

/// The computed part of the penalised path over the screened probes.
struct SelectionPath {
    std::string criterion_name;  ///< "BIC", "EBIC" or "cross-validated deviance".
    std::vector<double> lambda;
    std::vector<double> criterion;
    std::size_t selected_index = 0;
    std::vector<std::size_t> probes;                ///< Those with a non-zero coefficient at any lambda.
    std::vector<std::vector<double>> coefficients;  ///< [index in probes][lambda], per standard deviation.
};

/// A score test of proportional hazards, for one term of the final model or (the last, "GLOBAL") for all.
struct HazardsTest {
    std::string term;
    double chi_squared = no_value;
    std::size_t df = 0;
    double p = no_value;
};

/// The survival of the samples in the groups of one variable.
struct SurvivalCurves {
    struct Group {
        std::string label;
        std::size_t sample_count = 0;
        std::vector<SurvivalStep> steps;
    };
    std::string variable;
    std::vector<Group> groups;
};

/// The mediation result of one exposure contrast.
struct ExposureResult {
    std::string exposure;
    std::vector<std::size_t> screened;  ///< Ascending.
    std::vector<Mediator> mediators;    ///< By ascending joint p-value.
    Effects effects;
    std::vector<FactorEffect> factors;  ///< Empty unless the scan is calibrated.
    ScanSummary summary;
    SelectionPath path;
    std::vector<HazardsTest> hazards_tests;
    std::vector<SurvivalCurves> curves;      ///< By the exposure, then by each of the leading significant mediators.
    std::size_t bootstrap_sample_count = 0;  ///< Bootstrap samples whose analysis succeeded.

    [[nodiscard]] bool is_significant(std::size_t probe) const {
        const auto found = std::ranges::find(mediators, probe, &Mediator::probe);
        return found != mediators.end() && found->significant;
    }

    /// The members of all credible sets, each with its set's probe in the final model.
    [[nodiscard]] std::vector<std::pair<std::size_t, CredibleSetMember>> list_credible_sets() const {
        std::vector<std::pair<std::size_t, CredibleSetMember>> members;
        for (const Mediator& mediator : mediators) {
            for (const CredibleSetMember& member : mediator.credible_set) members.emplace_back(mediator.probe, member);
        }
        return members;
    }
};

}  // namespace coxmed
