#include "report/scan/formatting.hpp"

#include <ranges>

#include "report/page/text_format.hpp"

namespace coxmed::report {

std::string format_ratio(double log_ratio, int decimals) {
    const double ratio = std::exp(log_ratio);
    if (std::isinf(ratio)) return "NA";
    if (!(ratio >= 0.1 && ratio < 100)) return format_rounded(ratio, decimals + 1);
    while (decimals < 4 && log_ratio != 0 && std::abs(ratio - 1) < 0.5 * std::pow(10.0, -decimals)) ++decimals;
    return std::format("{:.{}f}", ratio, decimals);
}

std::string format_hazard_ratio(double log_ratio, const Interval& interval) {
    const auto [low, high] = interval;
    const int decimals = high - low < 0.0784 ? 3 : 2;  // a standard error below 0.02
    const std::string ratio = format_ratio(log_ratio, decimals);
    return std::isnan(low)
               ? ratio
               : std::format("{} ({} to {})", ratio, format_ratio(low, decimals), format_ratio(high, decimals));
}

std::string format_hazard_ratio(const Estimate& estimate) {
    return format_hazard_ratio(estimate.value, compute_confidence_interval(estimate));
}

AdjustedEffect select_reported_effect(const Estimate& estimate, const AdjustedEffect& adjusted) {
    return std::isnan(adjusted.value) ? AdjustedEffect{estimate.value, compute_confidence_interval(estimate)}
                                      : adjusted;
}

std::vector<std::size_t> get_labeled_top_probes(const ExposureResult& result) {
    constexpr std::size_t max_count = 8;
    if (!get_significant_mediators(result).empty()) return {};
    return {std::from_range, result.summary.top_probes | std::views::take(max_count)};
}

std::string describe_factor_phenotypes(const ScanRun& run, std::size_t factor) {
    if (factor >= run.factor_phenotypes.size()) return "";
    std::vector<std::string> names;
    names.reserve(run.factor_phenotypes[factor].size());
    for (const PhenotypeAssociation& association : run.factor_phenotypes[factor])
        names.push_back(std::format("{} (R² {:.2f})", association.column, association.r_squared));
    return format_list(names);
}

std::string format_probe_label(const ScanRun& run, std::size_t probe) {
    const std::string_view genes = run.annotation.empty() ? "" : run.annotation.get_gene(probe);
    const std::string name = run.source.name(probe);
    return genes.empty() ? name : std::format("{} ({})", name, genes.substr(0, genes.find(';')));
}

std::string format_probe_list(const ScanRun& run, std::span<const std::size_t> probes, std::size_t max_count) {
    std::vector<std::string> labels(probes.size());
    for (std::size_t i = 0; i < std::min(max_count, probes.size()); ++i) labels[i] = format_probe_label(run, probes[i]);
    return format_list(labels, max_count);
}

std::vector<const Mediator*> get_significant_mediators(const ExposureResult& result) {
    std::vector<const Mediator*> mediators;
    for (const Mediator& mediator : result.mediators) {
        if (mediator.significant) mediators.push_back(&mediator);
    }
    return mediators;
}

std::string describe_error_rate(const ScanRun& run) {
    const SelectionOptions& options = run.selection_options;
    std::string text = std::format("a nominal {} of {}", get_significance_criterion(options).error_rate_name,
                                   format_shortest(options.level));
    if (run.results.size() < 2) return text;
    return text + (run.get_traits().calibrated ? " over all exposure contrasts" : " for each exposure contrast");
}

Marker get_mediator_marker(bool significant) {
    return significant ? Marker{Shape::circle, colour::vermilion} : Marker{Shape::circle, colour::blue, false, 3};
}

std::vector<Legend::Entry> make_mediator_legend(const ExposureResult& result) {
    std::vector<Legend::Entry> entries;
    for (const bool significant : {true, false}) {
        if (!std::ranges::contains(result.mediators, significant, &Mediator::significant)) continue;
        entries.push_back({.label = significant ? "Significant mediator" : "Other probe of the final model",
                           .marker = get_mediator_marker(significant)});
    }
    if (!get_labeled_top_probes(result).empty())
        entries.push_back({.label = "Best probe, not significant", .marker = top_probe_marker});
    return entries;
}

}  // namespace coxmed::report
