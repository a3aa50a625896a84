#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>

namespace coxmed {

/// The minimum limits over this process's control group and its ancestors (cgroup v1 or v2).
struct CgroupLimits {
    std::optional<double> max_cores;
    std::optional<double> max_bytes;
};

/// Reads proc/self and sys/fs/cgroup below `root`.
[[nodiscard]] CgroupLimits read_cgroup_limits(const std::filesystem::path& root = "/");

/// The core limit on this node from the job's control group and SLURM. The affinity mask may allow fewer cores.
[[nodiscard]] double read_core_quota();

struct MemoryLimit {
    double bytes = 0;
    std::string source;  ///< For messages, e.g. "the job's control group".
};

/// The limit on the total memory of the job's processes on this node.
[[nodiscard]] MemoryLimit read_node_memory_limit();

/// The memory limit of this process (ulimit -v and -d); infinite if none is set.
[[nodiscard]] MemoryLimit read_process_memory_limit();

/// The peak resident set size of this process.
[[nodiscard]] std::size_t read_peak_memory_bytes();

}  // namespace coxmed
