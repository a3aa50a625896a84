#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "coxmed/core/matrix.hpp"

namespace coxmed {

/// Follow-up and design, one element per sample. A field that the study does not use is empty.
struct Outcome {
    std::vector<double> time;  ///< Times are tied when they are exactly equal.
    std::vector<std::uint8_t> event;
    std::vector<double> entry;           ///< Delayed entry: a sample is at risk in (entry, time].
    std::vector<double> weight;          ///< Positive case weights.
    std::vector<std::uint32_t> stratum;  ///< Numbered from 0, without gaps.
    std::vector<std::uint32_t> cluster;  ///< Numbered from 0, without gaps. Implies robust variances.
    bool robust = false;                 ///< Use robust variances without clusters, as for sampling weights.

    [[nodiscard]] std::size_t size() const { return time.size(); }
    [[nodiscard]] std::size_t count_events() const;
    [[nodiscard]] bool requires_robust_variance() const { return robust || !cluster.empty(); }
};

/// One numeric column of a model.
struct Column {
    std::string name;  ///< "age", or "stage=II" for one level of a factor.
    std::string term;  ///< The variable that it codes: "age", "stage".
    std::vector<double> values;
};

/// The analysed samples and their variables: complete, coded, and of full rank in each model.
struct Study {
    std::vector<std::string> sample_ids;  ///< Sorted if read from files, so that row order affects no result.
    Outcome outcome;
    /// One column for each contrast to report, coded so that 1 unit is the contrast. Each is adjusted for the others.
    std::vector<Column> exposures;
    std::vector<Column> mediator_covariates;  ///< Z in the linear model of a probe.
    std::vector<Column> outcome_covariates;   ///< Z in the Cox models.
    std::vector<double> confounder;           ///< U of improvement screening.

    [[nodiscard]] std::size_t size() const { return outcome.size(); }
};

/// The columns as the rows of a matrix.
[[nodiscard]] Matrix to_matrix(std::span<const Column> columns, std::size_t sample_count);

/// The given samples, which may repeat, in the given order. Strata and clusters are renumbered.
[[nodiscard]] Outcome subset_samples(const Outcome& outcome, std::span<const std::size_t> samples);
[[nodiscard]] Study subset_samples(const Study& study, std::span<const std::size_t> samples);

}  // namespace coxmed
