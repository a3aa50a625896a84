#include <gtest/gtest.h>
#include <hdf5.h>

#include <filesystem>
#include <map>
#include <string>

#include "support/program.hpp"
#include "support/shared_data.hpp"

namespace coxmed::test {
namespace {

class InputProtection : public testing::Test {
protected:
    void SetUp() override { ASSERT_EQ(run_command("generate --samples 60 --probes 20 --out study").exit_code, 0); }

    [[nodiscard]] ProcessResult run_command(const std::string& line, std::size_t rank_count = 0) const {
        return run_coxmed(directory.path(), split_arguments(line), {.rank_count = rank_count});
    }

    [[nodiscard]] std::map<std::filesystem::path, std::string> read_all_files() const {
        std::map<std::filesystem::path, std::string> files;
        for (const auto& entry : std::filesystem::recursive_directory_iterator{directory.path()}) {
            if (entry.is_regular_file() && entry.path().extension() != ".checkpoint")
                files[entry.path()] = read_file(entry.path());
        }
        return files;
    }

    /// With and without --overwrite, the command exits with 2 and changes no file.
    void expect_rejected(const std::string& line, std::size_t rank_count = 0) const {
        const auto expected_files = read_all_files();
        for (const char* overwrite : {" --overwrite", ""}) {
            const ProcessResult result = run_command(line + overwrite, rank_count);
            EXPECT_EQ(result.exit_code, 2) << line << overwrite;
            EXPECT_TRUE(result.err.contains("which is its own input")) << line << '\n' << result.err;
            EXPECT_TRUE(read_all_files() == expected_files) << line << overwrite;
        }
    }

    void copy_file(const std::string& from, const std::string& to) {
        directory.write_file(to, read_file(directory / from));
    }

    TemporaryDirectory directory;
    const std::string scan_command = "scan --time time --event event --exposure exposure --out out ";
    const std::string matrix_option = "--matrix study/matrix.h5 ";
    const std::string pheno_option = "--pheno study/pheno.csv ";
};

TEST_F(InputProtection, ConvertRejectsItsInputUnderAnyName) {
    std::filesystem::create_symlink("study/matrix.h5", directory / "symbolic.h5");
    std::filesystem::create_directory_symlink("study", directory / "alias");
    std::filesystem::create_hard_link(directory / "study/matrix.h5", directory / "hard.h5");
    for (const std::string& output : split_arguments("study/matrix.h5 symbolic.h5 hard.h5 alias/../study/matrix.h5")) {
        expect_rejected("convert " + matrix_option + "--out " + output);
    }
    expect_rejected("convert --matrix symbolic.h5 --out alias/matrix.h5", 2);
    expect_rejected("convert " + matrix_option + pheno_option + "--out study/pheno.csv");
}

TEST_F(InputProtection, ConvertRejectsTheFilesOfASummarizedExperiment) {
    copy_file("study/matrix.h5", "experiment/assays.h5");
    directory.write_file("experiment/se.rds", "names");
    expect_rejected("convert --matrix experiment --out experiment/assays.h5");
    expect_rejected("convert --matrix experiment/assays.h5 --out experiment/se.rds");
}

TEST_F(InputProtection, ConvertRejectsTheTargetOfAnExternalLink) {
    const hid_t file = H5Fcreate((directory / "links.h5").c_str(), H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    for (const char* name : {"values", "probes", "samples"}) {
        ASSERT_GE(H5Lcreate_external("study/matrix.h5", name, file, name, H5P_DEFAULT, H5P_DEFAULT), 0);
    }
    H5Fclose(file);
    const auto expected_files = read_all_files();
    const ProcessResult result = run_command(
        "convert --matrix links.h5 --dataset values --probe-names probes "
        "--sample-names samples --samples-in columns --out study/matrix.h5 --overwrite");
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_TRUE(result.err.contains("another input links to it")) << result.err;
    EXPECT_TRUE(read_all_files() == expected_files);
}

TEST_F(InputProtection, EveryCommandRejectsAnInputWithTheNameOfAResult) {
    copy_file("study/pheno.csv", "out/effects.tsv");
    expect_rejected(scan_command + matrix_option + "--pheno out/effects.tsv");
    directory.write_file("out/probes.tsv", "M1\n");
    for (const std::string& option : split_arguments("--annotation --exclude-probes --keep-samples --probe-names")) {
        expect_rejected(scan_command + matrix_option + pheno_option + option + " out/probes.tsv");
    }
    copy_file("study/matrix.h5", "out/markers.tsv");
    expect_rejected("improve --matrix out/markers.tsv --time time --event event --confounder z2 --out out " +
                    pheno_option);
    directory.write_file("generated/truth.tsv", "samples = 30\nprobes = 20\n");
    expect_rejected("generate --config generated/truth.tsv --out generated");
    directory.write_file("simulated/estimates.tsv", "samples = 60\nprobes = 20\nreplicates = 2\n");
    expect_rejected("simulate --config simulated/estimates.tsv --out simulated");
}

TEST_F(InputProtection, AnEarlierResultThatIsAnInputIsNotRemoved) {
    ASSERT_EQ(run_command(scan_command + matrix_option + pheno_option).exit_code, 0);
    expect_rejected("improve --time time --event event --confounder z2 --exclude-probes out/mediators.tsv --out out " +
                    matrix_option + pheno_option);
}

TEST_F(InputProtection, ResultsMayShareADirectoryWithTheInputs) {
    const std::string line = "scan --time time --event event --exposure exposure --scratch study --out study ";
    EXPECT_EQ(run_command(line + matrix_option + pheno_option).exit_code, 0);
    EXPECT_EQ(run_command(line + matrix_option + pheno_option + "--overwrite").exit_code, 0);
}

}  // namespace
}  // namespace coxmed::test
