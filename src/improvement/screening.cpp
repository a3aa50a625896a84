#include "coxmed/improvement/screening.hpp"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <tuple>

#include "coxmed/improvement/criteria.hpp"
#include "coxmed/improvement/cross_validation.hpp"
#include "coxmed/improvement/perturbation.hpp"
#include "coxmed/improvement/ranking.hpp"
#include "coxmed/stats/multiple_testing.hpp"
#include "coxmed/stats/ranking.hpp"
#include "coxmed/stats/source_probe.hpp"
#include "improvement/curves.hpp"

namespace coxmed {
namespace {

struct MatrixStatistics {
    std::vector<MarkerStatistics> markers;
    std::vector<float> training;  ///< From CrossValidation::compute_training_statistics.
};

/// Collective. Evaluates every marker on all samples and in every fold, in one pass. Rank 0 receives the result.
MatrixStatistics evaluate_matrix(const MarkerCriteria& criteria, const CrossValidation& validation, ProbeSource& source,
                                 const ProbeCleaning& cleaning, Executor& executor, Progress& progress) {
    const ProbeRange partition = source.load_partition(executor, progress);
    progress.begin_stage("markers", partition.count);
    std::vector<MarkerStatistics> markers(partition.count);
    std::vector<float> training(partition.count * validation.fold_count());
    for_each_block(source, partition, executor, [&](auto indices, Rows<double> values, std::size_t /*thread*/) {
        std::vector<ProbeStatus> statuses(indices.size());
        for (std::size_t i = 0; i < indices.size(); ++i) {
            statuses[i] = standardise_source_probe(source, indices[i], values.row(i), cleaning).status;
        }
        const std::span block_results = std::span{markers}.subspan(indices.front() - partition.first, indices.size());
        criteria.evaluate(values, block_results);
        for (std::size_t i = 0; i < indices.size(); ++i) {
            if (statuses[i] != ProbeStatus::ok) block_results[i] = {.status = statuses[i]};
        }
        validation.compute_training_statistics(
            values, std::span{training}.subspan((indices.front() - partition.first) * validation.fold_count()));
        progress.advance(indices.size());
    });
    return {gather_values(executor, std::move(markers)), gather_values(executor, std::move(training))};
}

void add_tests(ImprovementResult& result, std::size_t event_count, double level) {
    const BaselineSummary& baseline = result.baseline;
    result.p.reserve(result.markers.size());
    for (const MarkerStatistics& marker : result.markers) {
        result.p.push_back(marker.status != ProbeStatus::ok
                               ? no_value
                               : compute_conservative_p_value(
                                     marker[Criterion::wald], 2 * (marker.loglik - baseline.loglik),
                                     static_cast<double>(baseline.marker_df), baseline.column_count, event_count));
    }
    result.p_adj = compute_holm_p_values(result.p);
    result.significant_count = std::ranges::count_if(result.p_adj, [&](double p) { return p <= level; });
}

void add_lists(ImprovementResult& result, std::size_t sample_count, double level) {
    std::vector<std::size_t> listed_markers;
    for (std::size_t c = 0; c < criterion_count; ++c) {
        result.screened[c] =
            rank_markers(result.markers, static_cast<Criterion>(c), compute_screened_count(sample_count));
        for (const std::size_t marker : result.screened[c] | std::views::take(top_list_size)) {
            result.top[c].push_back({.marker = marker, .value = result.markers[marker].criteria[c]});
            listed_markers.push_back(marker);
        }
    }
    std::ranges::sort(listed_markers, {}, [&](std::size_t marker) {
        return std::tuple{result.p[marker], -result.markers[marker].loglik, marker};  // p can underflow
    });
    for (const auto occurrences : listed_markers | std::views::chunk_by(std::equal_to{})) {
        const std::size_t marker = occurrences.front();
        result.top_markers.push_back({.marker = marker,
                                      .list_count = occurrences.size(),
                                      .p = result.p[marker],
                                      .p_adj = result.p_adj[marker],
                                      .significant = result.p_adj[marker] <= level});
    }
}

std::size_t find_top_marker_row(const ImprovementResult& result, std::size_t marker) {
    return &result.get_top_marker(marker) - result.top_markers.data();
}

/// Each top marker's rank among all markers by min(Wald, likelihood ratio), the statistic from which p is computed.
std::vector<std::size_t> rank_top_markers(const ImprovementResult& result) {
    std::vector<double> keys;
    keys.reserve(result.markers.size());
    for (const MarkerStatistics& marker : result.markers) {
        keys.push_back(-std::min(marker[Criterion::wald], 2 * (marker.loglik - result.baseline.loglik)));
    }
    const std::vector order = argsort(keys);
    std::vector<std::size_t> ranks;
    ranks.reserve(result.top_markers.size());
    for (const TopMarker& top : result.top_markers)
        ranks.push_back(std::ranges::find(order, top.marker) - order.begin());
    return ranks;
}

/// Collective.
void add_cross_validation(ImprovementResult& result, const CrossValidation& validation,
                          std::span<const float> training_statistics,
                          const CrossValidation::FetchMarkers& fetch_markers) {
    const std::vector gains = validation.compute_gains(rank_top_markers(result), training_statistics, fetch_markers);
    for (auto [marker, gain] : std::views::zip(result.top_markers, gains)) {
        marker.cv_idi = gain.idi;
        marker.cv_delta_c = gain.delta_c;
    }
}

void add_curves(ImprovementResult& result, const ImprovementDesign& design, const Outcome& outcome,
                MatrixView top_values) {
    std::vector<std::size_t> curve_markers;
    Matrix values(0, top_values.columns());
    for (const std::vector<TopEntry>& list : result.top) {
        for (const TopEntry& entry : list | std::views::take(curves_per_criterion)) {
            if (std::ranges::contains(curve_markers, entry.marker)) continue;
            curve_markers.push_back(entry.marker);
            values.append(top_values.row(find_top_marker_row(result, entry.marker)));
        }
    }
    result.curves = compute_effect_curves(design, outcome, values);
    for (auto [curve, marker] : std::views::zip(result.curves, curve_markers)) curve.marker = marker;
}

/// Collective.
void add_intervals(ImprovementResult& result, const ImprovementDesign& design, const Outcome& outcome,
                   MatrixView top_values, const ImprovementOptions& options, Executor& executor, Progress& progress) {
    std::vector<PerturbedStatistic> requested;
    for (std::size_t c = 0; c < criterion_count; ++c) {
        for (const TopEntry& entry : result.top[c]) {
            requested.push_back({find_top_marker_row(result, entry.marker), static_cast<Criterion>(c)});
        }
    }
    const std::vector intervals = compute_perturbation_intervals(
        design, outcome, top_values, std::move(requested),
        Perturbations::make_exponential(options.perturbation_count, outcome.size(), options.seed), executor, progress);
    for (auto [entry, interval] : std::views::zip(result.top | std::views::join, intervals)) {
        entry.low = interval.low;
        entry.high = interval.high;
        entry.draw_count = interval.draw_count;
    }
}

}  // namespace

ImprovementResult test_markers(const ImprovementDesign& design, const Outcome& outcome, ProbeSource& source,
                               const ImprovementOptions& options, Executor& executor, Progress& progress) {
    const MarkerCriteria criteria(design, outcome);
    const CrossValidation no_folds(design, outcome, 0, options.seed);
    ImprovementResult result{
        .baseline = criteria.summarise_baseline(),
        .markers = evaluate_matrix(criteria, no_folds, source, options.cleaning, executor, progress).markers};
    add_tests(result, outcome.count_events(), options.level);
    return result;
}

ImprovementResult screen_markers(const ImprovementDesign& design, const Outcome& outcome, ProbeSource& source,
                                 const ImprovementOptions& options, Executor& executor, Progress& progress) {
    const MarkerCriteria criteria(design, outcome);
    const CrossValidation validation(design, outcome, options.fold_count, options.seed);
    MatrixStatistics statistics = evaluate_matrix(criteria, validation, source, options.cleaning, executor, progress);
    ImprovementResult result{.baseline = criteria.summarise_baseline(), .markers = std::move(statistics.markers)};
    add_tests(result, outcome.count_events(), options.level);
    progress.begin_stage("top lists");
    add_lists(result, outcome.size(), options.level);
    result.correlation = correlate_criteria(result.markers);
    const auto fetch_markers = [&](std::span<const std::size_t> indices) {
        Matrix values = fetch_probes(source, source.load_partition(executor, progress), indices, executor);
        for (std::size_t i = 0; i < values.rows(); ++i) standardise_probe(values.row(i), options.cleaning);
        return values;
    };
    if (options.fold_count > 0) add_cross_validation(result, validation, statistics.training, fetch_markers);
    const Matrix top_values =
        fetch_markers(std::vector(std::from_range, result.top_markers | std::views::transform(&TopMarker::marker)));
    if (!result.top_markers.empty()) add_curves(result, design, outcome, top_values);
    add_intervals(result, design, outcome, top_values, options, executor, progress);
    return result;
}

ScreeningMemory estimate_screening_memory(std::size_t marker_count, std::size_t sample_count,
                                          std::size_t covariate_count, std::size_t fold_count) {
    const std::size_t row_bytes = sample_count * sizeof(double);
    const std::size_t top_count = std::min(marker_count, criterion_count * top_list_size);
    // The batched fit's columns and sums, in float and double.
    const std::size_t batch_row_count = 48 * (covariate_count + 10);
    // One fold's design, batched model and score weights.
    const std::size_t fold_row_count = 9 * (covariate_count + 12);
    return {.root_bytes = 2 * (sizeof(MarkerStatistics) + fold_count * sizeof(float)) * marker_count +
                          (fold_count > 0 ? 4 : 2) * top_count * row_bytes,
            .rank_bytes = (2 * top_count + fold_count * fold_row_count) * row_bytes,
            .thread_bytes = (2 * top_count + batch_row_count) * row_bytes};
}

}  // namespace coxmed
