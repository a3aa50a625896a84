#include "mediation/scan_summary.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/ranking.hpp"

namespace coxmed {
namespace {

/// The product of the effects is minimal when both paths have the same power, sqrt(0.8). Each effect is then its
/// critical value plus that normal quantile, in units of the median probe's standard error.
DetectableEffect compute_detectable_effect(const Search& search, double p_threshold) {
    if (std::isnan(p_threshold)) return {};
    const StudyModels& models = search.study.models;
    const std::vector<ProbeResult>& probes = search.study.scan.probes;
    const double margin = compute_normal_quantile(2 * (1 - std::sqrt(0.8)));
    const double alpha_se = compute_median(
        search.map_ok_probes([&](std::size_t probe) { return search.alpha()[probe].se / probes[probe].sd; }));
    const double beta_se = compute_median(
        search.map_ok_probes([&](std::size_t probe) { return probes[probe].beta.se * probes[probe].sd; }));
    const double alpha_critical = compute_student_quantile(p_threshold, models.linear.get_test_df(search.exposure));
    const double beta_critical = BetaTest(models, models.total_fit, models.base.rows()).compute_critical_z(p_threshold);
    return {(alpha_critical + margin) * alpha_se, (beta_critical + margin) * beta_se, p_threshold};
}

}  // namespace

ScanSummary summarise_scan(const Search& search, double p_threshold) {
    const ProbeScan& scan = search.study.scan;
    const StudyModels& models = search.study.models;
    const std::vector joint_p =
        search.map_ok_probes([&](std::size_t probe) { return search.pairs[probe].get_max_p(); });
    std::vector alpha_p(std::from_range, search.alpha() | std::views::transform(&Estimate::p));
    // A likelihood-ratio test does not allow for clusters or sampling weights.
    const bool uses_lrt = models.calibrated && !models.study->outcome.requires_robust_variance();
    ScanSummary summary{.q_values = compute_adafilter_q_values(joint_p, search.filter_count),
                        .top_probes = argsort(joint_p, ScanSummary::top_probe_count),
                        .beta_inflation_uses_lrt = uses_lrt,
                        .related_probe_count = count_discoveries(alpha_p, 0.05),
                        .detectable = compute_detectable_effect(search, p_threshold)};
    for (double& q : summary.q_values) q = std::min(q * static_cast<double>(scan.alpha.size()), 1.0);
    summary.alpha_inflation = compute_inflation_factor(std::move(alpha_p));
    summary.beta_inflation = compute_inflation_factor(search.map_ok_probes(
        [&](std::size_t probe) { return uses_lrt ? scan.probes[probe].beta_p_lrt : scan.probes[probe].beta.p; }));
    return summary;
}

}  // namespace coxmed
