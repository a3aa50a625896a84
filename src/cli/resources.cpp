#include "cli/resources.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "cli/terminal.hpp"
#include "coxmed/core/error.hpp"

namespace coxmed::cli {
namespace {

constexpr double program_bytes = 20e6;  // code, libraries and MPI's buffers

std::string format_memory_size(double bytes) {
    return bytes < 1e9 ? std::format("{:.0f} MB", bytes / 1e6) : std::format("{:.1f} GB", bytes / 1e9);
}

double compute_rank_bytes(const ResourceEstimate& estimate, const JobLayout& layout) {
    return program_bytes + estimate.rank_bytes + estimate.thread_bytes * static_cast<double>(layout.thread_count);
}

/// The additional memory of rank 0.
double compute_root_bytes(const ResourceEstimate& estimate, const JobLayout& layout) {
    return estimate.root_bytes + estimate.gathered_bytes * (1 - 1 / static_cast<double>(layout.rank_count));
}

double compute_node_bytes(const ResourceEstimate& estimate, const JobLayout& layout) {
    return compute_rank_bytes(estimate, layout) * static_cast<double>(layout.node.rank_count) +
           (layout.node.has_root_rank ? compute_root_bytes(estimate, layout) : 0);
}

double compute_wall_seconds(const ResourceEstimate& estimate, std::size_t core_count) {
    return estimate.serial_seconds + estimate.parallel_seconds / static_cast<double>(core_count);
}

/// Doubles the cores while the parallel part takes longer than both a minute and the serial part; one rank a node.
JobLayout recommend_layout(const ResourceEstimate& estimate) {
    constexpr std::size_t cores_per_node = 16;
    std::size_t core_count = 1;
    while (core_count < 1024 &&
           estimate.parallel_seconds / static_cast<double>(core_count) > std::max(60.0, estimate.serial_seconds)) {
        core_count *= 2;
    }
    return {.rank_count = std::max<std::size_t>(1, core_count / cores_per_node),
            .thread_count = std::min(core_count, cores_per_node)};
}

/// Requests 1.5 times the estimated memory and 3 times the time, since disks and cores differ.
std::string format_sbatch_lines(const ResourceEstimate& estimate) {
    const JobLayout layout = recommend_layout(estimate);
    const double seconds = compute_wall_seconds(estimate, layout.rank_count * layout.thread_count);
    const auto minutes = static_cast<std::uint64_t>(std::ceil(3 * seconds / 60)) + 10;
    return std::format(
        "A SLURM job of about {}, with a safety margin:\n#SBATCH --nodes={}\n#SBATCH --ntasks-per-node=1\n"
        "#SBATCH --cpus-per-task={}\n#SBATCH --mem={:.0f}M\n#SBATCH --time={:02}:{:02}:00\n",
        format_duration(seconds), layout.rank_count, layout.thread_count,
        100 * std::ceil(1.5 * compute_node_bytes(estimate, layout) / 0x1p20 / 100) + 200, minutes / 60, minutes % 60);
}

}  // namespace

void check_memory_limits(const ResourceEstimate& estimate, const JobLayout& layout, const MemoryLimit& node,
                         const MemoryLimit& process) {
    const auto check_limit = [](double bytes, const char* scope, const MemoryLimit& limit) {
        if (bytes <= limit.bytes) return;
        throw InputError(
            std::format("this job needs about {} of memory {}, but {} allows {}. Give it more memory, or "
                        "fewer ranks or --threads; --dry-run shows the estimate.",
                        format_memory_size(bytes), scope, limit.source, format_memory_size(limit.bytes)));
    };
    check_limit(compute_node_bytes(estimate, layout), "on this node", node);
    check_limit(
        compute_rank_bytes(estimate, layout) + (layout.node.has_root_rank ? compute_root_bytes(estimate, layout) : 0),
        "in one process", process);
}

std::string describe_resource_estimate(const ResourceEstimate& estimate, const JobLayout& layout,
                                       const MemoryLimit& node) {
    const double rank_bytes = compute_rank_bytes(estimate, layout) + estimate.cache_bytes;
    std::string text = std::format("Dry run of {}. The inputs can be opened; nothing was written.\n", estimate.job);
    text += std::format("Expected with {} rank(s) of {} thread(s):\n  time    {}\n  memory  {} on rank 0",
                        layout.rank_count, layout.thread_count,
                        format_duration(compute_wall_seconds(estimate, layout.rank_count * layout.thread_count)),
                        format_memory_size(rank_bytes + compute_root_bytes(estimate, layout)));
    if (layout.rank_count > 1) text += std::format(" and {} on each other rank", format_memory_size(rank_bytes));
    text += std::format("; {} allows {}{}\n\n", node.source, format_memory_size(node.bytes),
                        compute_node_bytes(estimate, layout) > node.bytes ? ", which is insufficient" : "");
    return text + format_sbatch_lines(estimate);
}

}  // namespace coxmed::cli
