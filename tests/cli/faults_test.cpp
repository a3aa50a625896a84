// Cluster faults: each must terminate the run with a message and leave earlier results unchanged.

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <format>
#include <map>
#include <thread>

#include <nlohmann/json.hpp>

#include "support/program.hpp"
#include "support/shared_data.hpp"

namespace coxmed {
namespace {

class ClusterRun : public testing::Test {
protected:
    static constexpr std::size_t probe_count = 4000;
    static constexpr std::size_t sample_count = 200;
    using Files = std::map<std::string, std::string>;

    void SetUp() override {
        ASSERT_EQ(run_command(std::format("generate --samples {} --probes {} --out study", sample_count, probe_count))
                      .exit_code,
                  0);
        ASSERT_EQ(run_command(scan_command).exit_code, 0);
        initial_results = read_results();
        ASSERT_TRUE(initial_results.contains("probes.tsv"));
    }

    [[nodiscard]] test::ProcessResult run_command(const std::string& line,
                                                  const test::LaunchOptions& launch = {}) const {
        return test::run_coxmed(directory.path(), test::split_arguments(line), launch);
    }

    /// Runs `script` in a shell in a private mount namespace, where the function `scan` runs scan_command.
    [[nodiscard]] test::ProcessResult run_with_mounts(const std::string& script) const {
        const std::string prelude = std::format("scan() {{ \"$0\" {}; }}; ", scan_command);
        return test::run_coxmed(directory.path(),
                                {"--map-root-user", "--mount", "sh", "-c", prelude + script, COXMED_PROGRAM},
                                {.program = "unshare"});
    }

    [[nodiscard]] bool can_mount() const { return run_with_mounts("mount -t tmpfs none out").exit_code == 0; }

    /// The contents of the non-hidden files.
    [[nodiscard]] Files read_results(const std::string& name = "out") const {
        Files files;
        for (const auto& entry : std::filesystem::directory_iterator{directory / name}) {
            const std::string file = entry.path().filename();
            if (!file.starts_with('.')) files[file] = test::read_file(entry.path());
        }
        return files;
    }

    void expect_clean_failure(const test::ProcessResult& result, int exit_code, const std::string& cause) const {
        EXPECT_EQ(result.exit_code, exit_code) << result.err;
        EXPECT_TRUE(result.err.contains(cause)) << result.err;
        EXPECT_EQ(result.err.find("coxmed: error"), result.err.rfind("coxmed: error")) << result.err;
        EXPECT_TRUE(read_results() == initial_results);
    }

    /// Starts the scan, and calls `inject_fault` when it has opened --out and --matrix and blocks on --annotation.
    test::ProcessResult interrupt_scan(std::size_t rank_count,
                                       const std::function<void(const test::Process&)>& inject_fault) const {
        const std::filesystem::path pipe = directory / "annotation.csv";
        mkfifo(pipe.c_str(), 0600);
        test::Process process{directory.path(),
                              test::split_arguments(scan_command + " --annotation annotation.csv"),
                              {.rank_count = rank_count}};
        int writer = -1;
        for (int attempt = 0; writer < 0 && attempt < 6000; ++attempt) {
            std::this_thread::sleep_for(std::chrono::milliseconds{10});
            writer = open(pipe.c_str(), O_WRONLY | O_NONBLOCK | O_CLOEXEC);
        }
        const std::string_view annotation = "probe,chromosome,position,gene\nM1,1,100,A\n";
        EXPECT_EQ(write(writer, annotation.data(), annotation.size()), std::ssize(annotation));
        inject_fault(process);
        close(writer);
        return process.wait();
    }

    const std::string scan_command =
        "scan --matrix study/matrix.h5 --pheno study/pheno.csv --time time --event event "
        "--exposure exposure --covariates z1,z2 --out out --overwrite --quiet";
    test::TemporaryDirectory directory;
    Files initial_results;
};

TEST_F(ClusterRun, FailsWhenRankIsKilled) {
    const auto result = interrupt_scan(3, [](const test::Process& mpirun) {
        std::ifstream children{std::format("/proc/{0}/task/{0}/children", mpirun.id())};
        pid_t last_rank = 0;
        for (pid_t child = 0; children >> child;) last_rank = child;
        ASSERT_GT(last_rank, 0);
        kill(last_rank, SIGKILL);
    });
    expect_clean_failure(result, 128 + SIGKILL, "Killed");
    EXPECT_EQ(run_command(scan_command).exit_code, 0) << "the killed run must release the directory lock";
    EXPECT_FALSE(std::filesystem::exists(directory / "out/.coxmed-partial"));
}

TEST_F(ClusterRun, FailsWhenMatrixIsTruncatedDuringRun) {
    const std::filesystem::path matrix = directory / "study/matrix.h5";
    const std::string original_bytes = test::read_file(matrix);
    for (const std::size_t rank_count : {0, 3}) {
        directory.write_file("study/matrix.h5", original_bytes);
        const auto result =
            interrupt_scan(rank_count, [&](const auto&) { resize_file(matrix, original_bytes.size() * 3 / 4); });
        expect_clean_failure(result, 2, "matrix.h5");
    }
}

TEST_F(ClusterRun, LocksOutputDirectoryAgainstConcurrentRun) {
    const auto first = interrupt_scan(
        0, [&](const auto&) { expect_clean_failure(run_command(scan_command), 2, "another coxmed run"); });
    EXPECT_EQ(first.exit_code, 0) << first.err;
}

TEST_F(ClusterRun, FailsWhenDiskIsFull) {
    if (!can_mount()) GTEST_SKIP() << "cannot mount a small disk";
    std::size_t bytes = 150'000;  // for the files' last pages, and a part of the new probes.tsv
    for (const auto& [name, content] : initial_results) bytes += content.size();
    const auto result = run_with_mounts(
        std::format("cp -a out copy; mount -t tmpfs -o size={} none out; cp -a copy/. out; scan; code=$?; "
                    "cp -a out after; exit $code",
                    bytes));
    expect_clean_failure(result, 1, "No space left");
    EXPECT_TRUE(read_results("after") == initial_results);
}

TEST_F(ClusterRun, RejectsReadOnlyDirectory) {
    if (!can_mount()) GTEST_SKIP() << "cannot mount a read-only directory";
    expect_clean_failure(run_with_mounts("mount --bind -o ro out out; scan"), 2, "Read-only file system");
}

TEST_F(ClusterRun, RejectsJobAboveSlurmMemoryLimit) {
    expect_clean_failure(run_command(scan_command, {.rank_count = 3, .environment = {"SLURM_MEM_PER_NODE=50"}}), 2,
                         "SLURM's --mem allows 52 MB");
}

TEST_F(ClusterRun, ReadsCgroupLimits) {
    if (!can_mount()) GTEST_SKIP() << "cannot mount a mock control group";
    const std::string group = "mount -t tmpfs none /sys/fs/cgroup; echo 100000 100000 >/sys/fs/cgroup/cpu.max; ";
    expect_clean_failure(run_with_mounts(group + "echo 15000000 >/sys/fs/cgroup/memory.max; scan"), 2,
                         "control group allows 15 MB");
    ASSERT_EQ(run_with_mounts(group + "scan").exit_code, 0);
    EXPECT_EQ(nlohmann::json::parse(read_results()["run.json"])["threads"], 1);
}

TEST_F(ClusterRun, RejectsJobAboveUlimit) {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "the sanitizer cannot start under a cap";
#endif
    std::vector<std::string> arguments{"--data=15000000", COXMED_PROGRAM};
    arguments.append_range(test::split_arguments(scan_command));
    expect_clean_failure(test::run_coxmed(directory.path(), arguments, {.program = "prlimit"}), 2,
                         "ulimit allows 15 MB");
}

TEST_F(ClusterRun, RejectsUnconnectedProcesses) {
    expect_clean_failure(run_command(scan_command, {.environment = {"SLURM_STEP_NUM_TASKS=4", "SLURM_PROCID=0"}}), 2,
                         "srun --mpi=pmix");
    const auto second = run_command(scan_command, {.environment = {"PMI_SIZE=4", "PMI_RANK=1"}});
    EXPECT_EQ(second.exit_code, 2);
    EXPECT_EQ(second.err, "");
}

TEST_F(ClusterRun, DryRunPrintsSbatchLinesAndWritesNothing) {
    const auto result = run_command(scan_command + " --dry-run", {.rank_count = 2});
    EXPECT_EQ(result.exit_code, 0) << result.err;
    EXPECT_TRUE(result.out.contains("4000 probes x 200 samples")) << result.out;
    EXPECT_TRUE(result.out.contains("#SBATCH --mem=")) << result.out;
    EXPECT_EQ(result.out.find("#SBATCH --mem="), result.out.rfind("#SBATCH --mem="));
    EXPECT_TRUE(read_results() == initial_results);
}

TEST_F(ClusterRun, ManyRanksGiveIdenticalTablesAndSendOnlyResults) {
#ifdef __SANITIZE_ADDRESS__
    GTEST_SKIP() << "the sanitizer's own memory would hide the program's";
#endif
    std::map<std::size_t, nlohmann::json> records;
    const std::string published = scan_command + " --method published --keep 50";
    ASSERT_EQ(run_command(published).exit_code, 0);
    Files serial_results = read_results();
    for (const std::size_t rank_count : {16, 64}) {
        const auto result = run_command(published, {.rank_count = rank_count});
        ASSERT_EQ(result.exit_code, 0) << result.err;
        Files parallel_results = read_results();
        for (const char* table : {"probes.tsv", "mediators.tsv", "effects.tsv"})
            EXPECT_TRUE(parallel_results[table] == serial_results[table]);
        records[rank_count] = nlohmann::json::parse(parallel_results["run.json"]);
        // The matrix itself has 800 bytes a probe.
        EXPECT_GT(records[rank_count]["rank_0_received_bytes"], 50 * probe_count);
        EXPECT_LT(records[rank_count]["rank_0_received_bytes"], 80 * probe_count + 2UZ * 50 * sample_count * 8);
    }
    EXPECT_LT(records[64]["rank_0_peak_memory_mb"], records[16]["rank_0_peak_memory_mb"].get<double>() + 10);
}

}  // namespace
}  // namespace coxmed
