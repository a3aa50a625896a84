#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "coxmed/io/matrix_file.hpp"
#include "io/matrix/value_filter.hpp"

namespace coxmed::reading {

/// For each sample, the number of `probes` that its files store.
using StoredProbeCounter = std::function<std::vector<std::size_t>(std::span<const std::size_t> probes)>;

struct AuditResult {
    ValueAudit audit;
    ValueFilter filter;  ///< For all later reads.
};

/// Collective. Reads a fixed subset of the probes of `unfiltered`, whose local `partition` is loaded. Reads all
/// probes only for exact counts: if a sample has many missing values in the subset, or beta values are clamped.
/// The result does not depend on ranks or threads.
[[nodiscard]] AuditResult audit_probes(const ProbeSource& unfiltered, ProbeRange partition,
                                       const StoredProbeCounter& count_stored, const MatrixOptions& options,
                                       Executor& executor, Progress& progress);

}  // namespace coxmed::reading
