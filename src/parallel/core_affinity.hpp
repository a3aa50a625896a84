#pragma once

#include <sched.h>

#include <algorithm>
#include <array>
#include <span>

namespace coxmed {

/// A CPU affinity mask of up to 8,192 cores.
struct CoreSet {
    std::array<cpu_set_t, 8> bits{};

    [[nodiscard]] static CoreSet read_process_affinity() {
        CoreSet cores;
        sched_getaffinity(0, sizeof(cores.bits), cores.bits.data());
        return cores;
    }

    [[nodiscard]] bool contains(std::size_t core) const { return CPU_ISSET_S(core, sizeof(bits), bits.data()); }
};

/// Returns the core count of the rank with the mask `local_cores`, at least 1. Each core is divided equally among the
/// masks in `node_core_sets` that contain it, and `node_quota` equally among all ranks of the node.
inline std::size_t compute_cores_per_rank(const CoreSet& local_cores, std::span<const CoreSet> node_core_sets,
                                          double node_quota) {
    double core_count = 0;
    for (std::size_t core = 0; core < 8 * sizeof(local_cores.bits); ++core) {
        if (!local_cores.contains(core)) continue;
        core_count += 1 / static_cast<double>(std::ranges::count_if(
                              node_core_sets, [&](const CoreSet& set) { return set.contains(core); }));
    }
    core_count = std::min(core_count, node_quota / static_cast<double>(node_core_sets.size()));
    return std::max<std::size_t>(1, static_cast<std::size_t>(core_count + 1e-6));
}

}  // namespace coxmed
