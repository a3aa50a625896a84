#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <utility>

#include "coxmed/core/executor.hpp"
#include "coxmed/core/matrix.hpp"
#include "coxmed/core/progress.hpp"

namespace coxmed {

/// The probes first, first + 1, ..., first + count - 1.
struct ProbeRange {
    std::size_t first = 0;
    std::size_t count = 0;

    [[nodiscard]] std::size_t end() const { return first + count; }
    [[nodiscard]] bool contains(std::size_t probe) const { return probe >= first && probe < end(); }
};

/// Provides probes by index, from a file or a generator. Samples are in study order, and NaN means missing.
class ProbeSource {
public:
    virtual ~ProbeSource() = default;

    [[nodiscard]] virtual std::size_t probe_count() const = 0;
    [[nodiscard]] virtual std::size_t sample_count() const = 0;

    /// Unique. Rank 0 may request any probe, other ranks only those that they have loaded. Thread-safe.
    [[nodiscard]] virtual std::string name(std::size_t probe) const = 0;

    /// The preferred number of consecutive probes per read. The default fits a core's cache.
    [[nodiscard]] virtual std::size_t block_size() const;

    /// Collective. Returns this rank's partition: a range of probes, in rank order, possibly empty. A source that is
    /// expensive to decode does so here, once, so that later reads of the partition are cheap. A second call returns
    /// the cached partition.
    virtual ProbeRange load_partition(Executor& executor, Progress& progress);

    /// Collective. Like load_partition, but every rank may then read every probe.
    virtual void load_all_probes(Executor& /*executor*/, Progress& /*progress*/) {}

    /// Reads the loaded `probes` (ascending indices) into the rows of `out`. Thread-safe.
    virtual void read(std::span<const std::size_t> probes, Rows<double> out) const = 0;
};

/// A matrix in memory, with the probes named M1, M2 and so on.
class MemorySource final : public ProbeSource {
public:
    explicit MemorySource(Matrix values) : values_(std::move(values)) {}

    [[nodiscard]] std::size_t probe_count() const override { return values_.rows(); }
    [[nodiscard]] std::size_t sample_count() const override { return values_.columns(); }
    [[nodiscard]] std::string name(std::size_t probe) const override { return "M" + std::to_string(probe + 1); }
    void read(std::span<const std::size_t> probes, Rows<double> out) const override;

private:
    Matrix values_;
};

/// Receives the indices and the values of a batch of probes. It may overwrite `values`.
using BlockVisitor = std::function<void(std::span<const std::size_t> probes, Rows<double> values, std::size_t thread)>;

/// Reads the probes on this rank's threads and visits them in batches that fit a core's cache.
void for_each_block(const ProbeSource& source, ProbeRange range, Executor& executor, const BlockVisitor& visit);
void for_each_block(const ProbeSource& source, std::span<const std::size_t> sorted_probes, Executor& executor,
                    const BlockVisitor& visit);

/// Collective. Rank 0 requests `probes`, in any order, and receives their rows from the ranks that loaded them.
[[nodiscard]] Matrix fetch_probes(const ProbeSource& source, ProbeRange partition, std::span<const std::size_t> probes,
                                  Executor& executor);

}  // namespace coxmed
