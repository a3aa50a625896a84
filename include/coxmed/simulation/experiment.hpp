#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <expected>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "coxmed/core/bytes.hpp"
#include "coxmed/simulation/summary.hpp"

namespace coxmed {

/// The result of Experiment::run_replicate, or the message of its exception.
using ReplicateRecord = std::expected<Bytes, std::string>;
using LoadReplicate = std::function<ReplicateRecord(std::size_t design, std::size_t replicate)>;

using TableCell = std::variant<std::string, double, std::size_t>;
/// Takes the labels of a scenario and the other cells of a row.
using RowWriter = std::function<void(std::span<const std::string> labels, const std::vector<TableCell>& cells)>;
/// Opens a table in the output directory, whose columns are `label_names` followed by `columns`.
using OpenTable = std::function<RowWriter(std::string_view file, std::span<const std::string> label_names,
                                          const std::vector<std::string>& columns)>;

/// A kind of simulation study: the designs that generate data, and the analysis of each replicate.
class Experiment {
public:
    virtual ~Experiment() = default;

    /// The number of data-generating designs. Each has the same number of replicates.
    [[nodiscard]] virtual std::size_t design_count() const = 0;

    /// Every setting that the results depend on, including the seed. A checkpoint with other settings is rejected.
    [[nodiscard]] virtual std::vector<Setting> get_settings() const = 0;

    /// The name and revision number of each method. Replicates of two revisions are never mixed.
    [[nodiscard]] virtual std::map<std::string, std::uint32_t> get_revisions() const = 0;

    /// The approximate number of bytes that one thread needs for the largest replicate.
    [[nodiscard]] virtual std::size_t estimate_replicate_memory() const = 0;

    /// Generates and analyses one replicate. Thread-safe and deterministic.
    /// An InputError marks the replicate as failed; any other exception aborts the run.
    [[nodiscard]] virtual Bytes run_replicate(std::size_t design, std::size_t replicate) const = 0;

    /// Loads every replicate and writes the tables that have rows for each, numbered from 1.
    [[nodiscard]] virtual SimulationSummary summarise_replicates(std::size_t replicate_count, const LoadReplicate& load,
                                                                 const OpenTable& open) const = 0;
};

/// Counts the failed replicates of scenarios and lists them in failures.tsv.
class FailureLog {
public:
    FailureLog(const OpenTable& open, std::span<const std::string> label_names);
    void add(ScenarioSummary& scenario, std::size_t replicate, const std::string& reason) const;

private:
    RowWriter write_;
};

/// Welford's running mean and variance.
class RunningMean {
public:
    void add(double value) {
        const double delta = value - mean_;
        mean_ += delta / static_cast<double>(++count_);
        sum_squares_ += delta * (value - mean_);
    }

    [[nodiscard]] std::size_t count() const { return count_; }
    [[nodiscard]] double compute_sd() const {
        return count_ > 1 ? std::sqrt(sum_squares_ / static_cast<double>(count_ - 1)) : no_value;
    }
    [[nodiscard]] MonteCarloMean compute_mean() const {
        return {count_ > 0 ? mean_ : no_value, compute_sd() / std::sqrt(static_cast<double>(count_))};
    }

private:
    std::size_t count_ = 0;
    double mean_ = 0;
    double sum_squares_ = 0;
};

/// The key of a design's random streams: a hash of `parameters`, so that a design has the same data in any grid.
[[nodiscard]] std::uint64_t compute_stream_key(std::span<const Setting> parameters);

/// Writes those of selection.tsv, estimation.tsv, indirect.tsv and screening.tsv that the summary has rows for.
void write_summary_tables(const SimulationSummary& summary, const OpenTable& open);

}  // namespace coxmed
