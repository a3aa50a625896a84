#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include <nlohmann/json.hpp>

#include "cli/improve_output.hpp"
#include "coxmed/cli/study_output.hpp"

namespace coxmed::cli {
namespace {

StatusCounts count_marker_statuses(const ImprovementResult& result) {
    StatusCounts statuses;
    for (const MarkerStatistics& marker : result.markers) statuses.add(marker.status);
    return statuses;
}

std::string format_signed_gain(double gain) { return std::isnan(gain) ? "NA" : std::format("{:+.3f}", gain); }

std::string describe_baseline(const ImprovementRun& run) {
    const BaselineSummary& baseline = run.result.baseline;
    std::string horizons;
    for (const Horizon& horizon : baseline.horizons) {
        horizons += std::format("{}{:.6g} ({} cases, {} controls)", horizons.empty() ? "" : ", ", horizon.time,
                                horizon.case_count, horizon.control_count);
    }
    return std::format("\nMarkers: {}\nModel: {}; without a marker, C is {:.3f}\nHorizons: {}\n",
                       count_marker_statuses(run.result).format_text(), to_string(run.options.model), baseline.c_index,
                       horizons);
}

/// Formats up to `max_row_count` top markers that satisfy `predicate`, and the number omitted of `total_count`.
std::string format_marker_table(const ImprovementRun& run, const Annotation& annotation, auto predicate,
                                std::size_t max_row_count, std::size_t total_count, std::string_view file) {
    std::vector<std::vector<std::string>> rows{
        {"marker", "p_adj", "cv_idi", "cv_delta_c", "idi_50", "delta_c", "lists"}};
    if (!annotation.empty()) rows.front().emplace_back("gene");
    for (const TopMarker& top :
         run.result.top_markers | std::views::filter(predicate) | std::views::take(max_row_count)) {
        const MarkerStatistics& fitted = run.result.markers[top.marker];
        rows.push_back({run.source.name(top.marker), std::format("{:.2g}", top.p_adj), format_signed_gain(top.cv_idi),
                        format_signed_gain(top.cv_delta_c), format_signed_gain(fitted[Criterion::idi_50]),
                        format_signed_gain(fitted[Criterion::delta_c]), std::to_string(top.list_count)});
        if (!annotation.empty()) rows.back().emplace_back(annotation.get_gene(top.marker));
    }
    const std::size_t omitted_count = total_count - (rows.size() - 1);
    return align_columns(rows) + (omitted_count > 0 ? std::format("  and {} more in {}\n", omitted_count, file) : "");
}

}  // namespace

std::string describe_improvement(const ImprovementRun& run, const Annotation& annotation) {
    const ImprovementResult& result = run.result;
    std::string text = describe_baseline(run);
    if (result.top_markers.empty()) return text;
    text += std::format("\nSignificant markers: {} (family-wise error rate {}, over all markers)\n",
                        result.significant_count > 0 ? std::to_string(result.significant_count) : "none",
                        run.options.level);
    if (result.significant_count > 0) {
        text += format_marker_table(run, annotation, &TopMarker::significant, 20, result.significant_count,
                                    "significant.tsv");
    }
    const auto is_consensus_only = [](const TopMarker& top) {
        return !top.significant && top.list_count >= min_consensus_list_count;
    };
    if (const std::size_t consensus_count = std::ranges::count_if(result.top_markers, is_consensus_only);
        consensus_count > 0) {
        text += std::format("\nIn {} or more top lists but not significant, as noise often is:\n",
                            min_consensus_list_count);
        text += format_marker_table(run, annotation, is_consensus_only, 10, consensus_count, "top.tsv");
    }
    text += "\nOnly p_adj is a test; the intervals in top.tsv are not. idi_50 and delta_c are biased upwards.\n";
    if (run.options.fold_count == 0) return text;
    return text + "The cv_ gains are not: each fold ranks all markers again, and tests its marker of the same rank.\n";
}

void record_improvement(nlohmann::ordered_json& record, const ImprovementRun& run) {
    const BaselineSummary& baseline = run.result.baseline;
    record["markers"] = count_marker_statuses(run.result).to_json();
    record["significant"] = run.result.significant_count;
    record["knots"] = baseline.knots;
    for (const Horizon& horizon : baseline.horizons) {
        record["horizons"].push_back(
            {{"time", horizon.time}, {"cases", horizon.case_count}, {"controls", horizon.control_count}});
    }
    record["baseline"] = {
        {"loglik", baseline.loglik}, {"c_index", baseline.c_index}, {"columns", baseline.column_count}};
}

}  // namespace coxmed::cli
