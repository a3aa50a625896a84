#include <cstddef>
#include <filesystem>
#include <utility>

#include "cli/improve_output.hpp"
#include "coxmed/cli/study_output.hpp"
#include "coxmed/io/tsv.hpp"
#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/ranking.hpp"

namespace coxmed::cli {
namespace {

using std::filesystem::path;

/// The criterion and the index in its list, for each row of a table of lists.
template <class Entry>
std::vector<std::pair<std::size_t, std::size_t>> enumerate_list_rows(const ByCriterion<std::vector<Entry>>& lists) {
    std::vector<std::pair<std::size_t, std::size_t>> rows;
    for (std::size_t criterion = 0; criterion < criterion_count; ++criterion) {
        for (std::size_t list_index = 0; list_index < lists[criterion].size(); ++list_index)
            rows.emplace_back(criterion, list_index);
    }
    return rows;
}

std::vector<std::string> make_annotated_header(std::vector<std::string> header, const Annotation& annotation) {
    add_annotation_header(header, annotation);
    return header;
}

void write_markers(const path& file, const ImprovementResult& result, const ProbeSource& names,
                   const Annotation& annotation, Executor& executor) {
    const auto fill_row = [&](std::size_t index, TsvRow& row) {
        using enum Criterion;
        const MarkerStatistics& marker = result.markers[index];
        row.add_text(names.name(index)).add_text(to_string(marker.status));
        for (const Criterion gain : {idi_25, idi_50, idi_75, nri_25, nri_50, nri_75}) row.add_number(marker[gain]);
        row.add_number(marker.c_index).add_number(marker[delta_c]).add_number(marker[l2_norm]);
        row.add_number(marker[wald])
            .add_number(compute_chi_squared_p_value(marker[wald], static_cast<double>(result.baseline.marker_df)));
        row.add_number(marker[marginal_wald])
            .add_number(compute_chi_squared_p_value(marker[marginal_wald]))
            .add_number(marker.loglik);
        add_annotation_cells(row, annotation, index);
    };
    write_tsv(file,
              make_annotated_header(
                  {"marker", "status", "idi_25", "idi_50", "idi_75", "nri_25", "nri_50", "nri_75", "c_index", "delta_c",
                   "l2_norm", "wald", "wald_p", "marginal_wald", "marginal_p", "loglik"},
                  annotation),
              result.markers.size(), fill_row, executor);
}

void write_significant(const path& file, const ImprovementResult& result, const ProbeSource& names,
                       const Annotation& annotation) {
    const std::vector sorted_markers = argsort(result.p, result.significant_count);
    write_tsv(file, make_annotated_header({"marker", "p", "p_adj"}, annotation), sorted_markers.size(),
              [&](std::size_t index, TsvRow& row) {
                  row.add_text(names.name(sorted_markers[index]))
                      .add_number(result.p[sorted_markers[index]])
                      .add_number(result.p_adj[sorted_markers[index]]);
                  add_annotation_cells(row, annotation, sorted_markers[index]);
              });
}

void write_screened(const path& file, const ImprovementResult& result, const ProbeSource& names) {
    const std::vector rows = enumerate_list_rows(result.screened);
    write_tsv(file, {"criterion", "rank", "marker", "value"}, rows.size(), [&](std::size_t index, TsvRow& row) {
        const auto [criterion, list_index] = rows[index];
        const std::size_t marker = result.screened[criterion][list_index];
        row.add_text(criterion_names[criterion]).add_integer(list_index + 1).add_text(names.name(marker));
        row.add_number(result.markers[marker].criteria[criterion]);
    });
}

void write_top(const path& file, const ImprovementResult& result, const ProbeSource& names,
               const Annotation& annotation) {
    const std::vector rows = enumerate_list_rows(result.top);
    const auto fill_row = [&](std::size_t index, TsvRow& row) {
        const auto [criterion, list_index] = rows[index];
        const TopEntry& entry = result.top[criterion][list_index];
        const TopMarker& marker = result.get_top_marker(entry.marker);
        row.add_text(criterion_names[criterion]).add_integer(list_index + 1).add_text(names.name(entry.marker));
        row.add_number(entry.value)
            .add_number(entry.low)
            .add_number(entry.high)
            .add_integer(entry.draw_count)
            .add_integer(marker.list_count);
        row.add_number(marker.p_adj)
            .add_integer(marker.significant)
            .add_number(marker.cv_idi)
            .add_number(marker.cv_delta_c);
        add_annotation_cells(row, annotation, entry.marker);
    };
    write_tsv(file,
              make_annotated_header({"criterion", "rank", "marker", "value", "low", "high", "draws", "lists", "p_adj",
                                     "significant", "cv_idi", "cv_delta_c"},
                                    annotation),
              rows.size(), fill_row);
}

void write_correlation(const path& file, const ImprovementResult& result) {
    std::vector<std::string> header{"criterion"};
    for (const std::string_view name : criterion_names) header.emplace_back(name);
    write_tsv(file, header, criterion_count, [&](std::size_t criterion, TsvRow& row) {
        row.add_text(criterion_names[criterion]);
        for (const double correlation : result.correlation[criterion]) row.add_number(correlation);
    });
}

void write_curves(const path& file, const ImprovementResult& result, const ProbeSource& names) {
    const auto fill_row = [&](std::size_t index, TsvRow& row) {
        const EffectCurve& curve = result.curves[index / curve_point_count];
        const std::size_t point_index = index % curve_point_count;
        const double margin = z_975 * curve.se[point_index];
        row.add_text(names.name(curve.marker))
            .add_number(curve.u[point_index])
            .add_number(curve.g[point_index])
            .add_number(curve.se[point_index]);
        row.add_number(curve.g[point_index] - margin).add_number(curve.g[point_index] + margin);
    };
    write_tsv(file, {"marker", "u", "g", "se", "low", "high"}, result.curves.size() * curve_point_count, fill_row);
}

}  // namespace

std::vector<std::string> get_improvement_table_names() {
    return {"markers.tsv", "significant.tsv", "screened.tsv", "top.tsv", "correlation.tsv", "curves.tsv"};
}

void write_improvement_tables(const ImprovementRun& run, const Annotation& annotation, const OutputDirectory& directory,
                              Executor& executor) {
    write_markers(directory.make_staging_path("markers.tsv"), run.result, run.source, annotation, executor);
    write_significant(directory.make_staging_path("significant.tsv"), run.result, run.source, annotation);
    write_screened(directory.make_staging_path("screened.tsv"), run.result, run.source);
    write_top(directory.make_staging_path("top.tsv"), run.result, run.source, annotation);
    write_correlation(directory.make_staging_path("correlation.tsv"), run.result);
    write_curves(directory.make_staging_path("curves.tsv"), run.result, run.source);
}

}  // namespace coxmed::cli
