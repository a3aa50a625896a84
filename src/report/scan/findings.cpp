#include <ranges>

#include "report/page/text_format.hpp"
#include "report/scan/formatting.hpp"
#include "report/scan/report_text.hpp"

namespace coxmed::report {
namespace {

constexpr std::size_t max_listed_mediators = 8;

std::string summarise_mediators(const ScanRun& run, const ExposureResult& result, std::size_t analysed_count) {
    std::vector<std::size_t> probes;
    for (const Mediator* mediator : get_significant_mediators(result)) probes.push_back(mediator->probe);
    if (probes.empty()) {
        return std::format("No significant mediator of the effect of {} on survival was found among {}.",
                           result.exposure, format_count(analysed_count, "probe"));
    }
    return std::format("{} of the effect of {} on survival {} found among {}: {}.",
                       format_count(probes.size(), "significant mediator"), result.exposure,
                       probes.size() == 1 ? "was" : "were", format_count(analysed_count, "probe"),
                       format_probe_list(run, probes, max_listed_mediators));
}

std::string describe_effect_estimates(const ScanRun& run, const ExposureResult& result) {
    const Effects& effects = result.effects;
    std::string text =
        std::format("In total, {} has a hazard ratio (95% confidence interval) of {}, {}.", result.exposure,
                    format_hazard_ratio(effects.total.estimate), format_p_clause(effects.total.estimate.p));
    const std::size_t significant_count = get_significant_mediators(result).size();
    if (run.get_traits().calibrated) {
        if (significant_count > 0) {
            const AdjustedEffect reported =
                select_reported_effect(effects.indirect.estimate, effects.indirect.adjusted);
            text += std::format(
                " The indirect effect through the {} has a hazard ratio of {}, adjusted for selection, or {} without "
                "that adjustment.",
                format_count(significant_count, "significant mediator"),
                format_hazard_ratio(reported.value, reported.interval), format_hazard_ratio(effects.indirect.estimate));
        }
        text += std::format(
            " The direct effect, which is all the rest and so includes any mediators that were missed, has a hazard "
            "ratio of {}.",
            format_hazard_ratio(effects.direct.estimate));
        if (significant_count == 0) return text;
    } else if (result.mediators.empty()) {
        text += " No probe entered the final model, so there is no indirect effect.";
        return run.scan.factor_count == 0
                   ? text
                   : text + " The direct effect differs only in allowing for the latent factors.";
    } else {
        text +=
            std::format(" The hazard ratio is {} for the indirect effect through the {} of the final model",
                        format_hazard_ratio(effects.indirect.estimate), format_count(result.mediators.size(), "probe"));
        if (significant_count < result.mediators.size())
            text += std::format(" ({} significant)", format_integer(significant_count));
        text += std::format(", and {} for the direct effect.", format_hazard_ratio(effects.direct.estimate));
        if (significant_count == 0)
            return text + " Without a significant mediator, this split is no evidence of mediation.";
    }

    const double proportion = effects.proportion_mediated.estimate.value;
    if (proportion >= 0 && proportion <= 1) {
        text += std::format(" On the log scale, the indirect effect is {} of their sum.", format_percent(proportion));
    } else if (!std::isnan(effects.direct_plus_indirect.estimate.value)) {
        text += " The two point in opposite directions, so the proportion mediated has no useful meaning.";
    }
    return text;
}

void add_factor_findings(Page& page, const ScanRun& run, const ExposureResult& result) {
    const Estimate& effect = result.effects.via_factors.estimate;
    if (std::isnan(effect.value)) return;
    std::string text = std::format(
        "The effect via {}, broad patterns that move many probes at once, has a hazard ratio of {}, {}. The data "
        "cannot say whether a factor mediates (a cell mixture that the exposure changes) or confounds (a batch).",
        format_count(run.scan.outcome_factor_count, "latent factor"), format_hazard_ratio(effect),
        format_p_clause(effect.p));
    const auto factors = std::span{result.factors}.first(run.scan.outcome_factor_count);
    const auto largest_index = static_cast<std::size_t>(
        std::ranges::max_element(factors, {}, [](const auto& factor) { return std::abs(factor.indirect.value); }) -
        factors.begin());
    const std::string phenotypes = describe_factor_phenotypes(run, largest_index);
    text += std::format(" The largest part is that of {}, which follows {}.", get_factor_name(largest_index),
                        phenotypes.empty() ? "no other column of the phenotype table" : phenotypes);
    page.add_paragraph(text);
}

void add_scan_findings(Page& page, const ScanRun& run, std::size_t exposure) {
    const ExposureResult& result = run.results[exposure];
    const ScanSummary& summary = result.summary;
    if (summary.top_probes.empty()) return;
    std::string text;
    if (get_significant_mediators(result).empty()) {
        const std::size_t top_probe = summary.top_probes.front();
        text = std::format(
            "The best probe is {}, with a joint {} and a q-value of {}. ", format_probe_label(run, top_probe),
            format_p_clause(get_joint_p(run.scan, exposure, top_probe)), format_p_value(summary.q_values[top_probe]));
    }
    text += std::format(
        "At a false discovery rate of 0.05, the exposure is related to {}. The inflation factor is {} for α and {} for "
        "β.",
        format_count(summary.related_probe_count, "probe"), format_rounded(summary.alpha_inflation),
        format_rounded(summary.beta_inflation));
    if (const auto [alpha, beta, threshold] = summary.detectable; alpha * beta > max_detectable_log_ratio) {
        text += " The study had no power to find a mediator of any plausible size.";
    } else if (!std::isnan(alpha * beta)) {
        text += std::format(
            " The study had 80% power to find a mediator with an indirect hazard ratio of {}: one that the exposure "
            "moves by {} standard deviations, with a hazard ratio of {} per standard deviation. Smaller effects, and "
            "those of closely correlated probes, may well have been missed.",
            format_ratio(alpha * beta), format_rounded(alpha, 2), format_ratio(beta));
    }
    page.add_paragraph(text);
}

void add_credible_set_findings(Page& page, const ScanRun& run, const ExposureResult& result) {
    std::size_t described_count = 0;
    for (const Mediator& mediator : result.mediators) {
        const bool has_other_members = mediator.significant && !mediator.credible_set_members.empty();
        if (!has_other_members && mediator.unresolved_by.empty()) continue;
        if (described_count++ == max_listed_mediators) {
            page.add_paragraph("The tables list the stand-ins of further probes.");
            return;
        }
        const std::string probe = format_probe_label(run, mediator.probe);
        page.add_paragraph(
            has_other_members
                ? std::format("The data cannot tell {} from {}. The finding is this probe or a stand-in.", probe,
                              format_probe_list(run, mediator.credible_set_members, 5))
                : std::format("{} is unresolved. It passed its test, but its link to survival may belong to {}, "
                              "which the exposure does not clearly affect.",
                              probe, format_probe_list(run, mediator.unresolved_by, 5)));
    }
}

void add_hazards_warning(Page& page, const ExposureResult& result) {
    if (result.hazards_tests.empty() || !(result.hazards_tests.back().p < 0.05)) return;
    page.add_warning(std::format(
        "The hazards in the final model for {} do not look proportional (global test, {}), so its hazard ratios are "
        "averages over the follow-up. If the table of tests points to a category, give that variable to --strata.",
        result.exposure, format_p_clause(result.hazards_tests.back().p)));
}

}  // namespace

void add_findings(Page& page, const ScanRun& run, const StatusCounts& statuses) {
    page.add_section("Findings");
    for (const auto [exposure, result] : std::views::enumerate(run.results)) {
        page.add_lead(summarise_mediators(run, result, statuses.front()));
        page.add_paragraph(describe_effect_estimates(run, result));
        add_credible_set_findings(page, run, result);
        add_factor_findings(page, run, result);
        add_scan_findings(page, run, exposure);
        add_hazards_warning(page, result);
    }

    std::string study_description =
        std::format("These results rest on {} with {}. ", format_count(run.study.size(), "sample"),
                    format_count(run.study.outcome.count_events(), "event"));
    for (const VariableCoding& coding : run.summary.variables) {
        if (coding.role == "exposure")
            study_description += std::format("Coding of {}: {}. ", coding.variable, coding.coding);
    }
    page.add_paragraph(study_description + std::format("Significance refers to {}.", describe_error_rate(run)));
    if (const std::string_view warning = get_small_panel_warning(run); !warning.empty()) page.add_warning(warning);
    if (!run.get_traits().corrects_for_screening) {
        page.add_warning(
            "This method corrects only for the probes that it selected, although it selected them from all probes on "
            "the same data. It can name false mediators far more often than the nominal rate. Use it to compare with "
            "published work, and --method calibrated for new findings.");
    }
    page.add_paragraph(
        "Mediation is a causal claim. It needs no unmeasured confounding of exposure and outcome, of probe and outcome "
        "or of exposure and probe, and no confounder of probe and outcome that the exposure affects. The split on the "
        "log hazard scale is an approximation, best when events are rare.");
}

}  // namespace coxmed::report
