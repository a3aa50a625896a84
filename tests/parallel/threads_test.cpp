#include <gtest/gtest.h>

#include <atomic>
#include <latch>
#include <vector>

#include "coxmed/parallel/cluster.hpp"
#include "coxmed/parallel/machine.hpp"
#include "parallel/core_affinity.hpp"
#include "support/temporary_directory.hpp"

namespace coxmed {
namespace {

TEST(ThreadPool, RunsEachTaskOnceWithExclusiveThreadIndex) {
    const auto pool = start_threads(4);
    for (std::size_t count = 0; count < 300; ++count) {
        std::vector<int> run_counts(count);
        std::vector<std::atomic<int>> active_counts(4);
        pool->for_each(count, [&](std::size_t task, std::size_t thread) {
            EXPECT_EQ(++active_counts.at(thread), 1);
            ++run_counts[task];
            --active_counts[thread];
        });
        ASSERT_EQ(run_counts, std::vector(count, 1));
    }
}

TEST(ThreadPool, RethrowsExceptionOfLowestTaskIndexAndRemainsUsable) {
    const auto pool = start_threads(4);
    std::latch all_started{4};
    std::atomic<int> started_count = 0;
    try {
        pool->for_each(1000, [&](std::size_t task, std::size_t /*thread*/) {
            ++started_count;
            all_started.arrive_and_wait();
            throw std::runtime_error(std::to_string(task));
        });
        FAIL();
    } catch (const std::runtime_error& error) {
        EXPECT_STREQ(error.what(), "0");
    }
    pool->for_each(10, [&](std::size_t /*task*/, std::size_t /*thread*/) { ++started_count; });
    EXPECT_EQ(started_count, 14);
}

CoreSet make_core_range(std::size_t first, std::size_t count) {
    CoreSet cores;
    for (std::size_t core = first; core < first + count; ++core) CPU_SET_S(core, sizeof(cores.bits), cores.bits.data());
    return cores;
}

TEST(CoresPerRank, DividesCoresByAffinityMaskAndQuota) {
    const std::vector unbound(3, make_core_range(0, 12));
    EXPECT_EQ(compute_cores_per_rank(unbound[0], unbound, 100), 4);
    EXPECT_EQ(compute_cores_per_rank(unbound[0], unbound, 6), 2);
    EXPECT_EQ(compute_cores_per_rank(unbound[0], unbound, 0.5), 1);
    const std::vector by_socket{make_core_range(0, 8), make_core_range(0, 8), make_core_range(2000, 8)};
    EXPECT_EQ(compute_cores_per_rank(by_socket[0], by_socket, 100), 4);
    EXPECT_EQ(compute_cores_per_rank(by_socket[2], by_socket, 100), 8);
}

TEST(CgroupLimits, ReadsMinimumOverVersion2Ancestors) {
    test::TemporaryDirectory root;
    root.write_file("proc/self/cgroup", "0::/slurm/job_7/step_0\n");
    EXPECT_FALSE(read_cgroup_limits(root.path()).max_bytes);
    root.write_file("sys/fs/cgroup/slurm/memory.max", "8000\n");
    root.write_file("sys/fs/cgroup/slurm/cpu.max", "250000 100000\n");
    root.write_file("sys/fs/cgroup/slurm/job_7/memory.max", "3000\n");
    root.write_file("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
    root.write_file("sys/fs/cgroup/slurm/job_7/step_0/cpu.max", "max 100000\n");
    EXPECT_EQ(read_cgroup_limits(root.path()).max_bytes, 3000);
    EXPECT_EQ(read_cgroup_limits(root.path()).max_cores, 2.5);
}

TEST(CgroupLimits, ReadsVersion1ControllerDirectories) {
    test::TemporaryDirectory root;
    root.write_file("proc/self/cgroup", "5:cpuset:/other\n4:memory:/job\n3:cpu,cpuacct:/job\n0::/\n");
    root.write_file("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    root.write_file("sys/fs/cgroup/memory/job/memory.limit_in_bytes", "5000\n");
    root.write_file("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    root.write_file("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    root.write_file("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "300000\n");
    root.write_file("sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
    EXPECT_EQ(read_cgroup_limits(root.path()).max_bytes, 5000);
    EXPECT_EQ(read_cgroup_limits(root.path()).max_cores, 3);
}

}  // namespace
}  // namespace coxmed
