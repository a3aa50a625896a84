#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <csignal>
#include <map>
#include <ranges>
#include <thread>

#include "support/program.hpp"
#include "support/shared_data.hpp"

namespace coxmed::test {
namespace {

using StudyRow = std::map<std::string, std::string>;

class Simulate : public testing::Test {
protected:
    /// 240 fast replicates.
    const std::string study_command =
        "simulate --samples 80,120 --probes 200 --replicates 120 --method published --quiet ";

    [[nodiscard]] ProcessResult run_command(const std::string& line, std::size_t rank_count = 0) const {
        return run_coxmed(directory.path(), split_arguments(line), {.rank_count = rank_count});
    }

    void expect_success(const std::string& line, std::size_t rank_count = 0) const {
        const ProcessResult result = run_command(line, rank_count);
        ASSERT_EQ(result.exit_code, 0) << line << '\n' << result.err;
    }

    void expect_rejected(const std::string& line, const std::string& cause) const {
        const ProcessResult result = run_command(line);
        EXPECT_EQ(result.exit_code, 2) << line;
        EXPECT_TRUE(result.err.contains(cause)) << result.err;
    }

    [[nodiscard]] std::string read_text(const std::string& file) const { return read_file(directory / file); }

    [[nodiscard]] std::string read_tables(const std::string& out) const {
        return read_text(out + "/selection.tsv") + read_text(out + "/estimation.tsv") +
               read_text(out + "/replicates.tsv") + read_text(out + "/estimates.tsv") +
               read_text(out + "/failures.tsv");
    }

    [[nodiscard]] std::vector<StudyRow> read_rows(const std::string& file) const {
        const PlainTable table{directory / file};
        std::vector<StudyRow> parsed_rows;
        parsed_rows.reserve(table.rows.size());
        for (const auto& cells : table.rows)
            parsed_rows.emplace_back(std::from_range, std::views::zip(table.header, cells));
        return parsed_rows;
    }

    [[nodiscard]] std::uintmax_t get_checkpoint_bytes(const std::string& out) const {
        std::uintmax_t bytes = 0;
        std::error_code missing_directory;
        for (const auto& file :
             std::filesystem::directory_iterator{directory / out / "checkpoint", missing_directory}) {
            bytes += file.file_size();
        }
        return bytes;
    }

    /// Sends the signal once a few more replicates are saved.
    [[nodiscard]] ProcessResult interrupt_run(const std::string& line, const std::string& out, int signal,
                                              std::size_t rank_count = 0) const {
        const std::uintmax_t target_bytes = get_checkpoint_bytes(out) + 2000;
        // Ranks that outlived a killed mpirun would continue to write checkpoints.
        std::vector arguments = split_arguments(line + "--out " + out);
        arguments.insert(arguments.begin(), {"--pdeathsig", "KILL", COXMED_PROGRAM});
        Process process{directory.path(), arguments, {.rank_count = rank_count, .program = "setpriv"}};
        for (int elapsed_ms = 0; get_checkpoint_bytes(out) < target_bytes && elapsed_ms < 60'000; ++elapsed_ms) {
            std::this_thread::sleep_for(std::chrono::milliseconds{1});
        }
        process.send_signal(signal);
        return process.wait();
    }

    TemporaryDirectory directory;
};

TEST_F(Simulate, IsIndependentOfRankThreadAndPartCounts) {
    expect_success(study_command + "--threads 1 --out alone");
    expect_success(study_command + "--threads 2 --out ranks", 3);
    Process first{directory.path(), split_arguments(study_command + "--part 1/3 --out parts")};
    expect_success(study_command + "--part 3/3 --out parts");
    EXPECT_EQ(first.wait().exit_code, 0);
    EXPECT_FALSE(exists(directory / "parts/selection.tsv"));
    expect_success(study_command + "--out parts");
    EXPECT_TRUE(read_text("parts/run.json").contains("\"replicates_from_checkpoint\": 160"));
    EXPECT_EQ(read_tables("alone"), read_tables("ranks"));
    EXPECT_EQ(read_tables("alone"), read_tables("parts"));
    EXPECT_EQ(read_rows("alone/selection.tsv").size(), 4);
    EXPECT_EQ(read_rows("alone/estimation.tsv").size(), 20);
}

TEST_F(Simulate, ResumesAfterSignalsToTheSameBytes) {
    const std::string long_command =
        "simulate --samples 100 --probes 2000 --replicates 300 --method published --threads 1 ";
    expect_success(long_command + "--out unbroken");
    EXPECT_EQ(interrupt_run(long_command, "broken", SIGKILL).exit_code, 128 + SIGKILL);
    EXPECT_EQ(interrupt_run(long_command, "broken", SIGKILL, 3).exit_code, 128 + SIGKILL);
    EXPECT_EQ(interrupt_run(long_command, "broken", SIGTERM).exit_code, 3);
    EXPECT_EQ(interrupt_run(long_command, "broken", SIGTERM, 2).exit_code, 1);  // mpirun's own exit code
    EXPECT_EQ(interrupt_run(long_command, "broken", SIGUSR1, 2).exit_code, 3);
    const ProcessResult stopped = interrupt_run(long_command, "broken", SIGUSR1);
    EXPECT_EQ(stopped.exit_code, 3);
    EXPECT_TRUE(stopped.err.contains("of 300 replicates saved")) << stopped.err;
    EXPECT_FALSE(exists(directory / "broken/selection.tsv"));
    expect_success(long_command + "--out broken", 2);
    EXPECT_EQ(read_tables("unbroken"), read_tables("broken"));
}

TEST_F(Simulate, ResumesAnImprovementStudyToTheSameBytes) {
    const std::string line = "simulate --design improvement --samples 100 --probes 500 --replicates 120 --threads 1 ";
    expect_success(line + "--out unbroken");
    EXPECT_EQ(interrupt_run(line, "broken", SIGKILL).exit_code, 128 + SIGKILL);
    EXPECT_FALSE(exists(directory / "broken/screening.tsv"));
    expect_success(line + "--out broken", 3);
    for (const std::string& table : split_arguments("screening.tsv significance.tsv replicates.tsv")) {
        EXPECT_EQ(read_text("unbroken/" + table), read_text("broken/" + table)) << table;
    }
}

// An implementation on R's ncvsurv gave a TPR of 0.701 (Sobel) and 0.782 (joint) in 400 replicates.
TEST_F(Simulate, PowerMatchesROnPublishedDesign) {
    expect_success("simulate --method published --replicates 40 --out out");
    ASSERT_EQ(read_rows("out/selection.tsv").size(), 2);
    for (const auto [row, expected_tpr] : std::views::zip(read_rows("out/selection.tsv"), std::array{0.701, 0.782})) {
        EXPECT_NEAR(std::stod(row.at("tpr")), expected_tpr, 3 * std::stod(row.at("tpr_se")) * std::sqrt(1 + 40. / 400));
        EXPECT_LT(std::stod(row.at("fp")), 0.15);
    }
}

TEST_F(Simulate, CheckpointsAndExitsWithCode3UnderMpirun) {
    EXPECT_EQ(interrupt_run("simulate --samples 100 --replicates 100000 --threads 1 ", "out", SIGUSR1, 2).exit_code, 3);
}

TEST_F(Simulate, IsIdempotentAndRejectsChangedConfiguration) {
    expect_success(study_command + "--out out");
    const std::string first = read_tables("out");
    expect_success(study_command + "--out out");
    EXPECT_TRUE(read_text("out/run.json").contains("\"replicates_from_checkpoint\": 240"));
    expect_rejected(study_command + "--seed 2 --out out", "'seed = 1' where this run has 'seed = 2'");
    expect_rejected(study_command + "--level 0.1 --part 1/2 --out out", "level");
    EXPECT_EQ(read_tables("out"), first);
    expect_success(study_command + "--seed 2 --overwrite --out out");
    EXPECT_NE(read_tables("out"), first);
    expect_success(study_command + "--seed 2 --out out");
}

TEST_F(Simulate, RejectsInvalidSettingsBeforeRunning) {
    const std::map<std::string, std::string> cases{{"--censoring 0.2,1", "--censoring"},
                                                   {"--samples -300", "--samples"},
                                                   {"--probes 2 --alpha 1,1,1 --beta 1", "--probes"},
                                                   {"--replicates 0", "--replicates"},
                                                   {"--part 4/3", "I/N"},
                                                   {"--design block", "blocks"},
                                                   {"--screen exposure", "--method published"},
                                                   {"--penalty mcp,scad --gamma 1.5", "scad"},
                                                   {"--pheno pheno.csv", "--matrix"}};
    for (const auto& [options, cause] : cases) expect_rejected("simulate --out out " + options, cause);
    EXPECT_FALSE(exists(directory / "out"));
}

TEST_F(Simulate, ExpandsOnlyCombinationsValidForEachMethod) {
    expect_success(
        "simulate --samples 80 --probes 50 --replicates 2 --null=no,yes --method calibrated,published,naive "
        "--screen outcome,exposure --penalty mcp,lasso --alpha -0.5 --beta 0.5 --out out");
    const std::vector selection = read_rows("out/selection.tsv");
    ASSERT_EQ(selection.size(), 2 * (2 + 4 + 1) * 2);
    EXPECT_EQ(selection.back().at("method"), "naive");
    EXPECT_EQ(selection.back().at("penalty"), "NA");
    EXPECT_EQ(selection.back().at("tpr"), "NA");
    EXPECT_EQ(read_rows("out/estimation.tsv").front().at("truth"), "-0.25");
}

TEST_F(Simulate, ReportsFailedReplicates) {
    const ProcessResult result =
        run_command("simulate --samples 40 --probes 20 --censoring 0.2,0.999 --replicates 10 --out out");
    EXPECT_EQ(result.exit_code, 0);
    EXPECT_TRUE(result.err.contains("failures.tsv")) << result.err;
    const StudyRow last = read_rows("out/selection.tsv").back();
    EXPECT_GT(std::stoi(last.at("failed")), 5);
    EXPECT_EQ(std::stoi(last.at("failed")) + std::stoi(last.at("replicates")), 10);
    expect_rejected("simulate --samples 5 --probes 20 --censoring 0.99999 --replicates 2 --out none",
                    "every replicate");
}

TEST_F(Simulate, AScanOfAGeneratedReplicateGivesItsEstimates) {
    const std::string design = " --design blocks --samples 300 --probes 500 --effect-scale 2 --seed 7 ";
    expect_success("generate --replicate 2 --out data" + design, 2);
    expect_success("simulate --replicates 2 --out study" + design);
    expect_success(
        "scan --matrix data/matrix.h5 --pheno data/pheno.csv --time time --event event --exposure exposure "
        "--covariates z1,z2 --seed 7 --out scan");
    std::map<std::string, double> scanned;
    for (const StudyRow& row : read_rows("scan/mediators.tsv"))
        scanned[row.at("probe")] = std::stod(row.at("indirect"));
    int compared_count = 0;
    for (const StudyRow& row : read_rows("study/estimates.tsv")) {
        if (row.at("replicate") != "2") continue;
        EXPECT_NEAR(scanned[row.at("probe")], std::stod(row.at("estimate")), 1e-9) << row.at("probe");
        ++compared_count;
    }
    EXPECT_GE(compared_count, 3);
    EXPECT_EQ(
        std::ranges::count_if(read_rows("data/truth.tsv"), [](const auto& row) { return row.at("mediator") == "1"; }),
        4);
    expect_rejected("generate --samples 100,200 --out two", "single value");
}

TEST_F(Simulate, SimulatesOnRealMatrixAndDetectsChangedInput) {
    const std::string real =
        "simulate --matrix data/matrix.h5 --pheno data/pheno.csv --design real,real-confounded "
        "--effect-scale 2 --censoring 0.2 --replicates 6 ";
    expect_success("generate --design factors --samples 200 --probes 300 --out data");
    expect_success(real + "--out alone");
    expect_success(real + "--out ranks", 2);
    EXPECT_EQ(read_tables("alone"), read_tables("ranks"));
    EXPECT_GT(std::stod(read_rows("alone/selection.tsv").at(1).at("tpr")), 0.5);
    expect_success(real + "--exposure exposure --covariates z2 --samples 150 --out observed");
    EXPECT_GT(std::stod(read_rows("observed/selection.tsv").at(1).at("tpr")), 0.3);
    expect_success("generate --design factors --samples 200 --probes 300 --seed 2 --overwrite --out data");
    expect_rejected(real + "--out alone", "input data");
}

TEST_F(Simulate, AcceptsEveryConfigurationFile) {
    expect_success("generate --samples 50 --probes 50 --out data");
    for (const auto& file : std::filesystem::directory_iterator{COXMED_SOURCE_DIR "/configs"}) {
        const bool real = file.path().stem() == "error-control-real";
        std::vector arguments =
            split_arguments(real ? "simulate --dry-run --out out --matrix data/matrix.h5 --pheno data/pheno.csv"
                                 : "simulate --dry-run --out out");
        arguments.insert(arguments.end(), {"--config", file.path()});
        const ProcessResult result = run_coxmed(directory.path(), arguments);
        EXPECT_EQ(result.exit_code, 0) << file.path() << result.err;
    }
}

}  // namespace
}  // namespace coxmed::test
