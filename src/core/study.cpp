#include "coxmed/core/study.hpp"

#include <algorithm>
#include <unordered_map>

namespace coxmed {
namespace {

template <class T>
std::vector<T> subset_values(const std::vector<T>& values, std::span<const std::size_t> samples) {
    std::vector<T> subset;
    if (values.empty()) return subset;
    subset.reserve(samples.size());
    for (const std::size_t sample : samples) subset.push_back(values[sample]);
    return subset;
}

std::vector<Column> subset_column_values(const std::vector<Column>& columns, std::span<const std::size_t> samples) {
    std::vector<Column> subset;
    subset.reserve(columns.size());
    for (const Column& column : columns)
        subset.push_back({column.name, column.term, subset_values(column.values, samples)});
    return subset;
}

std::vector<std::uint32_t> renumber_groups(std::vector<std::uint32_t> groups) {
    std::unordered_map<std::uint32_t, std::uint32_t> new_indices;
    for (std::uint32_t& group : groups) group = new_indices.try_emplace(group, new_indices.size()).first->second;
    return groups;
}

}  // namespace

std::size_t Outcome::count_events() const { return size() - std::ranges::count(event, 0); }

Matrix to_matrix(std::span<const Column> columns, std::size_t sample_count) {
    Matrix matrix(0, sample_count);
    for (const Column& column : columns) matrix.append(column.values);
    return matrix;
}

Outcome subset_samples(const Outcome& outcome, std::span<const std::size_t> samples) {
    return {.time = subset_values(outcome.time, samples),
            .event = subset_values(outcome.event, samples),
            .entry = subset_values(outcome.entry, samples),
            .weight = subset_values(outcome.weight, samples),
            .stratum = renumber_groups(subset_values(outcome.stratum, samples)),
            .cluster = renumber_groups(subset_values(outcome.cluster, samples)),
            .robust = outcome.robust};
}

Study subset_samples(const Study& study, std::span<const std::size_t> samples) {
    return {.sample_ids = subset_values(study.sample_ids, samples),
            .outcome = subset_samples(study.outcome, samples),
            .exposures = subset_column_values(study.exposures, samples),
            .mediator_covariates = subset_column_values(study.mediator_covariates, samples),
            .outcome_covariates = subset_column_values(study.outcome_covariates, samples),
            .confounder = subset_values(study.confounder, samples)};
}

}  // namespace coxmed
