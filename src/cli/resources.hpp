#pragma once

#include <string>

#include "coxmed/cli/resource_estimate.hpp"
#include "coxmed/parallel/cluster.hpp"
#include "coxmed/parallel/machine.hpp"

namespace coxmed::cli {

/// A job's rank and thread counts, and this rank's node.
struct JobLayout {
    std::size_t rank_count = 1;
    std::size_t thread_count = 1;
    NodeResources node;
};

/// Throws InputError if this node's ranks would exceed the `node` or `process` limit.
void check_memory_limits(const ResourceEstimate& estimate, const JobLayout& layout, const MemoryLimit& node,
                         const MemoryLimit& process);

/// Formats the output of --dry-run.
[[nodiscard]] std::string describe_resource_estimate(const ResourceEstimate& estimate, const JobLayout& layout,
                                                     const MemoryLimit& node);

}  // namespace coxmed::cli
