#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <vector>

#include <nlohmann/json.hpp>

#include "cli/scan_output.hpp"

namespace coxmed::cli {
namespace {

constexpr std::size_t max_printed_mediator_count = 30;

std::string format_rounded(double value, int digits = 3) {
    std::string text = std::isnan(value) ? "NA" : std::format("{:#.{}g}", value, digits);
    if (text.ends_with('.')) text.pop_back();
    return text;
}

std::string describe_hazard_ratio(const HazardRatio& ratio) {
    if (std::isnan(ratio.value)) return "NA";
    return std::format("{} ({}, {})", format_rounded(ratio.value, 5), format_rounded(ratio.low, 5),
                       format_rounded(ratio.high, 5));
}

std::string format_first_probes(const ProbeSource& source, std::span<const std::size_t> probes) {
    if (probes.size() <= 3) return join_probe_names(source, probes);
    return std::format("{} and {} more", join_probe_names(source, probes.first(3)), probes.size() - 3);
}

std::string describe_mediators(const ScanRun& run, const ExposureResult& result) {
    const SignificanceCriterion criterion = get_significance_criterion(run.selection_options);
    const auto significant_count =
        static_cast<std::size_t>(std::ranges::count(result.mediators, true, &Mediator::significant));
    std::string text = std::format("\nSignificant mediators of {}: {} ({} method, {} {})\n", result.exposure,
                                   significant_count > 0 ? std::to_string(significant_count) : "none",
                                   run.get_traits().name, criterion.error_rate_name, run.selection_options.level);
    if (significant_count == 0) return text;
    const bool has_adjusted_column = run.get_traits().calibrated;
    std::vector<std::vector<std::string>> rows{{"probe", "alpha", "beta", "indirect HR (95% CI)", criterion.column}};
    if (has_adjusted_column) rows.front().insert(rows.front().begin() + 1, "HR adjusted for selection (95% CI)");
    const bool has_genes = run.annotation.genes.size() > 1;
    if (has_genes) rows.front().emplace_back("gene");
    for (const Mediator& mediator :
         result.mediators | std::views::filter(&Mediator::significant) | std::views::take(max_printed_mediator_count)) {
        auto& row = rows.emplace_back(std::vector{
            run.source.name(mediator.probe), format_rounded(mediator.alpha.value), format_rounded(mediator.beta.value),
            describe_hazard_ratio(HazardRatio{mediator.indirect}), format_rounded(mediator.*criterion.value, 2)});
        if (has_adjusted_column) row.insert(row.begin() + 1, describe_hazard_ratio(HazardRatio{mediator.adjusted}));
        if (has_genes) row.emplace_back(run.annotation.get_gene(mediator.probe));
        if (!mediator.credible_set_members.empty())
            row.push_back("or its stand-ins " + format_first_probes(run.source, mediator.credible_set_members));
    }
    text += align_columns(rows);
    if (significant_count > max_printed_mediator_count)
        text += std::format("  and {} more in mediators.tsv\n", significant_count - max_printed_mediator_count);
    if (!run.get_traits().corrects_for_screening) {
        text +=
            "  This method's correction ignores the screening, so it names false mediators more often than the level "
            "says.\n";
    }
    return text;
}

std::string describe_unresolved(const ScanRun& run, const ExposureResult& result) {
    std::vector<std::vector<std::string>> rows;
    for (const Mediator& mediator : result.mediators) {
        if (mediator.unresolved_by.empty()) continue;
        rows.push_back(
            {run.source.name(mediator.probe),
             std::format("its effect on survival may be that of {}, which the exposure does not clearly move",
                         format_first_probes(run.source, mediator.unresolved_by))});
    }
    return rows.empty() ? ""
                        : "\nUnresolved: these pass the test, but are not called significant\n" + align_columns(rows);
}

/// The top probes, inflation factors and detectable effect of an exposure with no significant mediator.
std::string describe_null_result(const ScanRun& run, std::size_t exposure) {
    const ExposureResult& result = run.results[exposure];
    const ScanSummary& summary = result.summary;
    if (summary.top_probes.empty() || std::ranges::contains(result.mediators, true, &Mediator::significant)) return "";
    std::vector<std::vector<std::string>> rows{{"probe", "indirect HR (95% CI)", "joint_p", "q_value"}};
    const bool has_genes = run.annotation.genes.size() > 1;
    if (has_genes) rows.front().emplace_back("gene");
    for (const std::size_t probe : summary.top_probes | std::views::take(5)) {
        const HazardRatio ratio{multiply_estimates(run.scan.alpha[exposure][probe], run.scan.probes[probe].beta)};
        rows.push_back({run.source.name(probe), describe_hazard_ratio(ratio),
                        format_rounded(get_joint_p(run.scan, exposure, probe), 2),
                        format_rounded(summary.q_values[probe], 2)});
        if (has_genes) rows.back().emplace_back(run.annotation.get_gene(probe));
    }
    std::string text = "\nBest probes, each fitted alone; none is a finding (top_probes.tsv)\n" + align_columns(rows);
    text +=
        std::format("  Probes that follow the exposure (false discovery rate 0.05): {}\n", summary.related_probe_count);
    text += std::format("  Inflation factors: {} for alpha, {} for beta\n", format_rounded(summary.alpha_inflation),
                        format_rounded(summary.beta_inflation));
    if (const auto [alpha, beta, threshold] = summary.detectable; alpha * beta > max_detectable_log_ratio) {
        text += "  The study had no power to find a mediator of any plausible size.\n";
    } else if (!std::isnan(alpha * beta)) {
        text +=
            std::format("  Smallest effect with 80% power: indirect HR {}, from alpha {} SD and HR {} per SD\n",
                        format_rounded(std::exp(alpha * beta)), format_rounded(alpha), format_rounded(std::exp(beta)));
    }
    return text;
}

std::string describe_effects(const ScanRun& run, const ExposureResult& result) {
    const bool calibrated = run.get_traits().calibrated;
    const auto significant_count = std::ranges::count(result.mediators, true, &Mediator::significant);
    const bool has_indirect = calibrated ? significant_count > 0 : !result.mediators.empty();
    std::vector<std::vector<std::string>> rows{{"effect", "HR (95% CI)", "p"}};
    if (result.bootstrap_sample_count > 0) rows.front().emplace_back("bootstrap 95% CI");
    for (const auto& [name, title, member] : get_named_effects(run)) {
        if (!has_indirect && name.ends_with("indirect")) continue;
        if (member == &Effects::via_factors && run.scan.outcome_factor_count == 0) continue;
        const Effect& effect = result.effects.*member;
        if (!std::isnan(effect.adjusted.value))
            rows.push_back(
                {std::format("{}, adjusted for selection", name), describe_hazard_ratio(HazardRatio{effect.adjusted})});
        rows.push_back({std::string{name}, describe_hazard_ratio(HazardRatio{effect.estimate}),
                        format_rounded(effect.estimate.p, 2)});
        if (result.bootstrap_sample_count == 0) continue;
        const HazardRatio bootstrap{0, effect.bootstrap};
        rows.back().push_back(
            std::format("({}, {})", format_rounded(bootstrap.low, 5), format_rounded(bootstrap.high, 5)));
    }
    std::string text =
        std::format("\nEffects of {}, with {} probe{} in the final model\n{}", result.exposure, result.mediators.size(),
                    result.mediators.size() == 1 ? "" : "s", align_columns(rows));
    if (calibrated) text += "  direct is all the rest of the effect, mediators that were missed included.\n";
    const bool has_factor_effect = !std::isnan(result.effects.via_factors.estimate.value);
    if (has_factor_effect)
        text += "  via_factors may be mediation (cell mixture) or confounding (batch): the data cannot tell which.\n";
    if (significant_count > 0 && std::isfinite(result.effects.direct_plus_indirect.estimate.value)) {
        const double proportion = result.effects.proportion_mediated.estimate.value;
        text += proportion >= 0 && proportion <= 1
                    ? std::format("  Proportion mediated: {:.0f}%{}\n", 100 * proportion,
                                  has_factor_effect ? " of the effect that is not via factors" : "")
                    : "  The direct and indirect effects have opposite signs, so no proportion is mediated.\n";
    }
    if (!result.hazards_tests.empty() && result.hazards_tests.back().p < 0.05) {
        text += std::format("  The hazards may not be proportional (global test: p = {}). See ph_test.tsv.\n",
                            format_rounded(result.hazards_tests.back().p, 2));
    }
    return text;
}

nlohmann::ordered_json make_exposure_record(const ScanRun& run, const ExposureResult& result) {
    nlohmann::ordered_json record;
    record["exposure"] = result.exposure;
    record["screened"] = result.screened.size();
    record["final_model"] = result.mediators.size();
    record["significant"] = record["unresolved"] = nlohmann::ordered_json::array();
    for (const Mediator& mediator : result.mediators) {
        if (!mediator.significant && mediator.unresolved_by.empty()) continue;
        record[mediator.significant ? "significant" : "unresolved"].push_back(run.source.name(mediator.probe));
    }
    if (result.path.selected_index < result.path.lambda.size()) {
        record["lambda"] = result.path.lambda[result.path.selected_index];
        record["lambda_criterion"] = result.path.criterion_name;
    }
    const Effect& proportion = result.effects.proportion_mediated;
    record["proportion_mediated"] = proportion.estimate.value;
    record["proportion_mediated_se"] = proportion.estimate.se;
    const ScanSummary& summary = result.summary;
    record["alpha_inflation"] = summary.alpha_inflation;
    record["beta_inflation"] = summary.beta_inflation;
    record["probes_following_exposure"] = summary.related_probe_count;
    if (const auto [alpha, beta, threshold] = summary.detectable; !std::isnan(threshold)) {
        record["detectable_effect"] = {
            {"power", 0.8},        {"joint_p_threshold", threshold}, {"alpha_per_sd", alpha},
            {"beta_per_sd", beta}, {"indirect", alpha * beta},       {"hr", std::exp(alpha * beta)}};
    }
    if (result.bootstrap_sample_count > 0) {
        record["proportion_mediated_bootstrap"] = std::vector{proportion.bootstrap.low, proportion.bootstrap.high};
        record["bootstrap_samples"] = result.bootstrap_sample_count;
    }
    return record;
}

}  // namespace

StatusCounts count_statuses(const ProbeScan& scan) {
    StatusCounts counts;
    for (const ProbeResult& probe : scan.probes) counts.add(probe.status);
    return counts;
}

std::string describe_factor_counts(const ScanRun& run) {
    const ProbeScan& scan = run.scan;
    if (!run.scan_options.calibrated)
        return std::format("Latent factors in the outcome models: {}", scan.outcome_factor_count);
    std::string text = std::format("Latent factors: {}", scan.factor_count);
    if (scan.outcome_factor_count == scan.factor_count) return text;
    return std::format("{}, of which the Cox models hold {}", text, scan.outcome_factor_count);
}

std::string describe_scan(const ScanRun& run) {
    std::string text = std::format("\nProbes: {}\n", count_statuses(run.scan).format_text());
    if (run.scan.factor_count > 0) text += describe_factor_counts(run) + "\n";
    if (const std::string_view warning = get_small_panel_warning(run); !warning.empty())
        text += std::format("{}\n", warning);
    for (const auto [exposure, result] : std::views::enumerate(run.results)) {
        text += describe_mediators(run, result) + describe_unresolved(run, result) +
                describe_null_result(run, exposure) + describe_effects(run, result);
    }
    return text;
}

void record_scan(nlohmann::ordered_json& record, const ScanRun& run) {
    record["probes"] = count_statuses(run.scan).to_json();
    if (!run.annotation.empty()) record["inputs"]["annotated_probes"] = run.annotation.matched_count;
    record["factors"] = run.scan_options.calibrated ? run.scan.factor_count : run.scan.outcome_factor_count;
    record["factors_in_cox_models"] = run.scan.outcome_factor_count;
    record["stratified_covariates"] = run.scan.stratified_terms;
    record["method_revision"] = run.get_traits().revision;
    for (const ExposureResult& result : run.results) record["results"].push_back(make_exposure_record(run, result));
}

}  // namespace coxmed::cli
