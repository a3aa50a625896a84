#include "coxmed/parallel/machine.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <vector>

#include "parallel/environment.hpp"

namespace coxmed {
namespace {

namespace fs = std::filesystem;

/// Reads the leading positive numbers of `file`: none for "max" or "-1".
std::vector<double> read_limit_values(const fs::path& file) {
    std::vector<double> numbers;
    std::ifstream stream{file};
    for (double number = 0; stream >> number && number > 0;) numbers.push_back(number);
    return numbers;
}

void apply_upper_bound(std::optional<double>& limit, double bound) { limit = std::min(limit.value_or(bound), bound); }

void apply_cgroup_limits(const fs::path& cgroup_directory, CgroupLimits& limits) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
        for (const double bytes : read_limit_values(cgroup_directory / file))
            apply_upper_bound(limits.max_bytes, bytes);
    }
    for (const auto& files : {std::vector{"cpu.max"}, std::vector{"cpu.cfs_quota_us", "cpu.cfs_period_us"}}) {
        std::vector<double> quota_and_period;
        for (const char* file : files) quota_and_period.append_range(read_limit_values(cgroup_directory / file));
        if (quota_and_period.size() == 2)
            apply_upper_bound(limits.max_cores, quota_and_period[0] / quota_and_period[1]);
    }
}

}  // namespace

CgroupLimits read_cgroup_limits(const fs::path& root) {
    CgroupLimits limits;
    std::ifstream cgroup_file{root / "proc/self/cgroup"};
    // Lines are "id:controllers:path", with no controllers in version 2.
    for (std::string id, controllers, path;
         std::getline(std::getline(std::getline(cgroup_file, id, ':'), controllers, ':'), path);) {
        if (!controllers.empty() && controllers != "memory" && !(',' + controllers + ',').contains(",cpu,")) continue;
        // In a container the mount may start at the group itself; the mount's root directory then contains its limits.
        fs::path cgroup_directory = root / "sys/fs/cgroup" / controllers;
        apply_cgroup_limits(cgroup_directory, limits);
        for (const fs::path& component : fs::path{path}.relative_path())
            apply_cgroup_limits(cgroup_directory /= component, limits);
    }
    return limits;
}

double read_core_quota() {
    std::optional<double> cores = read_cgroup_limits().max_cores;
    if (const auto allocated_count = read_environment_count("SLURM_CPUS_ON_NODE"))
        apply_upper_bound(cores, static_cast<double>(*allocated_count));
    return cores.value_or(HUGE_VAL);
}

MemoryLimit read_node_memory_limit() {
    MemoryLimit limit{static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), "the machine's memory"};
    const auto apply_limit = [&](double bytes, const char* source) {
        if (bytes > 0 && bytes < limit.bytes) limit = {bytes, source};
    };
    const auto read_slurm_value = [](const char* name) {
        return static_cast<double>(read_environment_count(name).value_or(0));
    };
    apply_limit(read_slurm_value("SLURM_MEM_PER_NODE") * 0x1p20, "SLURM's --mem");
    apply_limit(read_slurm_value("SLURM_MEM_PER_CPU") * read_slurm_value("SLURM_CPUS_ON_NODE") * 0x1p20,
                "SLURM's --mem-per-cpu");
    apply_limit(read_cgroup_limits().max_bytes.value_or(0), "the job's control group");
    return limit;
}

MemoryLimit read_process_memory_limit() {
    MemoryLimit limit{HUGE_VAL, "ulimit"};
    for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
        rlimit bound{};
        if (getrlimit(resource, &bound) == 0 && bound.rlim_cur != RLIM_INFINITY) {
            limit.bytes = std::min(limit.bytes, static_cast<double>(bound.rlim_cur));
        }
    }
    return limit;
}

std::size_t read_peak_memory_bytes() {
    // Not getrusage(), whose value includes the parent's memory at the time of the fork.
    std::ifstream status{"/proc/self/status"};
    std::size_t kilobytes = 0;
    for (std::string token; status >> token && token != "VmHWM:";) continue;
    status >> kilobytes;
    return kilobytes * 1024;
}

}  // namespace coxmed
