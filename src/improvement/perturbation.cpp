#include "coxmed/improvement/perturbation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "coxmed/improvement/criteria.hpp"
#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/random.hpp"
#include "improvement/stream_keys.hpp"

namespace coxmed {
namespace {

PerturbationInterval compute_interval(std::vector<double> values, std::size_t draw_count) {
    if (values.empty() || 2 * values.size() < draw_count) return {.draw_count = values.size()};
    std::ranges::sort(values);
    return {
        .low = compute_quantile(values, 0.025), .high = compute_quantile(values, 0.975), .draw_count = values.size()};
}

/// Collective. Returns a copy of rank 0's `rows` on every rank.
Matrix broadcast_rows(Executor& executor, MatrixView rows, std::size_t column_count) {
    const std::vector values =
        broadcast_values(executor, std::vector(rows.data(), rows.data() + rows.rows() * rows.stride()));
    Matrix copy(values.size() / compute_stride(column_count), column_count);
    std::ranges::copy(values, copy.data());
    return copy;
}

}  // namespace

Perturbations Perturbations::make_exponential(std::size_t draw_count, std::size_t sample_count, std::uint64_t seed) {
    return {draw_count, [=](std::size_t draw) {
                RandomStream random(seed, {perturbation_stream_key, draw});
                std::vector<double> weights(sample_count);
                std::ranges::generate(weights, [&] { return random.draw_exponential(); });
                return weights;
            }};
}

std::vector<PerturbationInterval> compute_perturbation_intervals(const ImprovementDesign& design,
                                                                 const Outcome& outcome, MatrixView markers,
                                                                 std::vector<PerturbedStatistic> requested,
                                                                 const Perturbations& perturbations, Executor& executor,
                                                                 Progress& progress) {
    requested = broadcast_values(executor, std::move(requested));
    if (requested.empty() || perturbations.draw_count == 0) return std::vector<PerturbationInterval>(requested.size());
    progress.begin_stage("perturbations", perturbations.draw_count);
    const Matrix values = broadcast_rows(executor, markers, outcome.size());
    markers = values;

    std::vector<CriterionSet> criteria(markers.rows());
    for (const auto [row, criterion] : requested) criteria.at(row).set(std::to_underlying(criterion));

    const auto refit = [&](std::size_t draw, std::size_t /*thread*/) {
        Outcome weighted = outcome;
        weighted.weight = perturbations.generate_weights(draw);
        std::vector<MarkerStatistics> statistics(markers.rows());
        MarkerCriteria(design, weighted).evaluate(markers, statistics, criteria);
        Bytes message;
        for (const auto [row, criterion] : requested) serialize_value(message, statistics[row][criterion]);
        return message;
    };
    std::vector<std::vector<double>> replicates_by_statistic(requested.size());
    const auto collect = [&](std::size_t /*draw*/, const Bytes& message) {
        ByteReader reader{message};
        for (std::vector<double>& replicates : replicates_by_statistic) {
            // Adding 0.0 converts -0 to +0.
            if (const auto value = reader.read_value<double>(); !std::isnan(value)) replicates.push_back(value + 0.0);
        }
        progress.advance(1);
        return true;
    };
    std::vector<std::size_t> draw_indices(perturbations.draw_count);
    std::ranges::iota(draw_indices, 0);
    executor.distribute_tasks(draw_indices, refit, collect);

    std::vector<PerturbationInterval> intervals;
    intervals.reserve(replicates_by_statistic.size());
    for (std::vector<double>& replicates : replicates_by_statistic)
        intervals.push_back(compute_interval(std::move(replicates), perturbations.draw_count));
    return intervals;
}

}  // namespace coxmed
