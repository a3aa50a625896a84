// Files written by release 0.1.0 remain readable.

#include "cli/scan_fixture.hpp"

namespace coxmed::test {
namespace {

class ReleasedFiles : public testing::Test {
protected:
    void SetUp() override {
        SKIP_WITHOUT_SHARED_DATA();
        namespace fs = std::filesystem;
        for (const auto& entry : fs::recursive_directory_iterator{released_}) {
            const fs::path copy = directory_.path() / entry.path().lexically_relative(released_);
            if (entry.is_directory()) {
                fs::create_directories(copy);
            } else {
                fs::copy_file(entry, copy);
                fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
            }
        }
    }

    [[nodiscard]] ProcessResult run_command(const std::string& line) const {
        return run_coxmed(directory_.path(), split_arguments(line));
    }

    void expect_success(const std::string& line) const {
        const ProcessResult result = run_command(line);
        EXPECT_EQ(result.exit_code, 0) << line << '\n' << result.err;
    }

    /// Every released column is in its position, with its values. CPUs may differ in the last digits.
    void expect_released_table(const std::string& actual_file, const std::string& released_file) const {
        const PlainTable actual{directory_ / actual_file};
        const PlainTable expected{released_ / released_file};
        ASSERT_EQ(actual.rows.size(), expected.rows.size()) << actual_file;
        for (const auto [index, column] : std::views::enumerate(expected.header)) {
            ASSERT_EQ(actual.header.at(index), column) << actual_file;
            for (std::size_t row = 0; row < expected.rows.size(); ++row) {
                if (actual.get_text(row, column) == expected.get_text(row, column)) continue;
                EXPECT_NEAR(actual.get_number(row, column) / expected.get_number(row, column), 1, 1e-5)
                    << actual_file << ' ' << column;
            }
        }
    }

    void expect_released_study(const std::string& actual, const std::string& released) const {
        for (const char* file : {"/selection.tsv", "/estimation.tsv", "/replicates.tsv", "/estimates.tsv"})
            expect_released_table(actual + file, released + file);
    }

    [[nodiscard]] std::string read_copy(const std::string& file) const { return read_file(directory_ / file); }

private:
    std::filesystem::path released_ = get_shared_data_path("released/0.1.0");
    TemporaryDirectory directory_;
};

TEST_F(ReleasedFiles, GenerateAndThePublishedScanGiveTheSameValues) {
    expect_success("generate --samples 300 --probes 60 --seed 11 --out generated");
    EXPECT_EQ(read_copy("generated/truth.tsv"), read_copy("study/truth.tsv"));
    for (const std::string inputs : {"", " --matrix generated/matrix.h5 --pheno generated/pheno.csv"}) {
        expect_success("scan --config scan.ini --out again --overwrite" + inputs);
        for (const std::string file : {"/probes.tsv", "/mediators.tsv", "/effects.tsv", "/ph_test.tsv"})
            expect_released_table("again" + file, "scan" + file);
    }
}

TEST_F(ReleasedFiles, AnUnfinishedStudyOfAnUnchangedMethodResumes) {
    expect_success("simulate --config published.ini --out published-unfinished");
    EXPECT_THAT(read_copy("published-unfinished/run.json"), testing::HasSubstr("\"replicates_from_checkpoint\": 6"));
    expect_released_study("published-unfinished", "published-finished");
}

TEST_F(ReleasedFiles, FinishedStudiesRegenerateTables) {
    for (const std::string method : {"published", "calibrated"}) {
        expect_success(std::format("simulate --config {0}.ini --out {0}-finished", method));
        EXPECT_THAT(read_copy(method + "-finished/run.json"), testing::HasSubstr(method + " 1"));
        expect_released_study(method + "-finished", method + "-finished");
    }
}

TEST_F(ReleasedFiles, UnfinishedStudyOfRevisedMethodIsRejectedAndPreserved) {
    const std::string checkpoint = "calibrated-unfinished/checkpoint/983df22a4d349b9b-part-1-of-2.checkpoint";
    const std::string before = read_copy(checkpoint);
    const std::string command = "simulate --config calibrated.ini --out calibrated-unfinished";
    for (const std::string part : {"", " --part 2/2"}) {
        const ProcessResult result = run_command(command + part);
        EXPECT_EQ(result.exit_code, 2);
        EXPECT_THAT(result.err, testing::HasSubstr("6 of 12 replicates from another revision"));
    }
    EXPECT_TRUE(read_copy(checkpoint) == before);
    expect_success(command + " --overwrite");
    EXPECT_THAT(read_copy("calibrated-unfinished/run.json"), testing::HasSubstr("\"replicates_from_checkpoint\": 0"));
}

}  // namespace
}  // namespace coxmed::test
