#include <hdf5.h>

#include <cstdlib>

#include "scan_fixture.hpp"

namespace coxmed::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

/// COXMED_FORMATS names another directory with a manifest, made by the same writers in other sizes.
std::filesystem::path get_formats_directory() {
    const char* other = std::getenv("COXMED_FORMATS");
    return other != nullptr ? other : get_shared_data_path("formats");
}

/// /values of a native file, read by the HDF5 library.
std::vector<double> read_native_values(const std::filesystem::path& path) {
    const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, "values", H5P_DEFAULT);
    const hid_t space = H5Dget_space(dataset);
    std::vector<double> values(static_cast<std::size_t>(H5Sget_simple_extent_npoints(space)));
    H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
    for (const hid_t id : {space, dataset, file}) H5Idec_ref(id);
    return values;
}

class FormatFixtures : public ScanFixture {
protected:
    void SetUp() override { SKIP_WITHOUT_SHARED_DATA(); }

    ProcessResult run_on_matrix(const std::string& command, const std::string& matrix, const std::string& out,
                                std::size_t rank_count) {
        std::vector arguments = split_arguments(std::format("{} --overwrite --threads 2 --matrix {}", command, matrix));
        arguments.insert(arguments.end(), {"--out", directory / out});
        return run_coxmed(get_formats_directory(), arguments, {.rank_count = rank_count});
    }

    ProcessResult scan_matrix(const std::string& matrix, std::size_t rank_count = 0) {
        return run_on_matrix("scan --pheno pheno.csv --time time --event event --exposure smoker --covariates age",
                             matrix, "out", rank_count);
    }

    void expect_clean_values(const std::string& matrix, double tolerance) {
        const ProcessResult converted = run_on_matrix("convert --precision double", matrix, "native.h5", 0);
        ASSERT_EQ(converted.exit_code, 0) << converted.err;
        static const std::vector clean = [] {
            std::vector<double> cells;
            for (const auto& row : PlainTable{get_formats_directory() / "clean.tsv"}.rows) {
                for (const auto& cell : row | std::views::drop(1))
                    cells.push_back(cell == "NA" ? NAN : std::stod(cell));
            }
            return cells;
        }();
        EXPECT_TRUE(
            std::ranges::equal(read_native_values(directory / "native.h5"), clean, [&](double actual, double expected) {
                return std::isnan(expected) ? std::isnan(actual) : std::abs(actual - expected) <= tolerance;
            }));
    }
};

TEST_F(FormatFixtures, MatchManifestOnOneAndThreeRanks) {
    ASSERT_EQ(scan_matrix("clean.tsv").exit_code, 0);
    const std::string clean_tables = read_table_bytes();
    const PlainTable clean = read_table("probes.tsv");
    const PlainTable manifest{get_formats_directory() / "manifest.tsv"};
    ASSERT_GT(manifest.rows.size(), 20);
    for (std::size_t row = 0; row < manifest.rows.size(); ++row) {
        const std::string matrix = manifest.get_text(row, "file") + ' ' + manifest.get_text(row, "extra_options");
        SCOPED_TRACE(matrix);
        if (const std::string& expected = manifest.get_text(row, "expected"); expected != "same") {
            for (const ProcessResult& rejected : {scan_matrix(matrix), scan_matrix(matrix, 3)}) {
                EXPECT_EQ(rejected.exit_code, 2);
                EXPECT_THAT(rejected.err, HasSubstr(expected.substr(expected.find(' '))));
            }
            continue;
        }
        const double tolerance = manifest.get_number(row, "tolerance");
        expect_clean_values(matrix, tolerance);
        EXPECT_EQ(scan_matrix(matrix).exit_code, 0);
        const std::string serial_bytes = read_table_bytes();
        EXPECT_TRUE(tolerance > 0 || serial_bytes == clean_tables);
        EXPECT_EQ(read_column("probes.tsv", "probe").back(), clean.rows.back().front());
        // With a balanced exposure, alpha is about a difference of two means.
        EXPECT_THAT(
            read_table("probes.tsv").get_numbers("alpha"),
            testing::Pointwise(testing::NanSensitiveDoubleNear(2 * tolerance + 1e-11), clean.get_numbers("alpha")));
        EXPECT_EQ(scan_matrix(matrix, 3).exit_code, 0);
        EXPECT_TRUE(read_table_bytes() == serial_bytes);
    }
}

TEST_F(FormatFixtures, UnwrittenChunksAreRejected) {
    const ProcessResult result = scan_matrix("unwritten_chunks.h5");
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.err, HasSubstr("never written"));
}

using MatrixValues = ScanFixture;

TEST_F(MatrixValues, FailedArraysAreDroppedOnAnyRanksAndThreads) {
    SyntheticStudy study{120, 400};
    study.matrix_order.resize(80);
    scan_study(study, "--exposure x --method published");
    const std::string expected = read_table_bytes();

    study = SyntheticStudy{120, 400};
    for (std::vector<double>& probe : study.probes | std::views::drop(150))
        std::fill(probe.begin() + 80, probe.end(), NAN);
    for (const std::size_t rank_count : {0, 3}) {
        EXPECT_THAT(scan_study(study, "--exposure x --method published --threads 2", {.rank_count = rank_count}),
                    HasSubstr("40 missing most probes"));
        EXPECT_TRUE(read_table_bytes() == expected);
    }
    for (const char* command : {"improve --confounder age --perturbations 0 --out improved",
                                "simulate --replicates 1 --method published --out simulated", "inspect"}) {
        const ProcessResult result =
            run_coxmed(directory.path(), split_arguments(std::format("{} {}", command, input_options)));
        EXPECT_EQ(result.exit_code, 0) << result.err;
        EXPECT_THAT(result.out, AllOf(HasSubstr("80 used"), HasSubstr("40 missing most probes")));
    }
}

TEST_F(MatrixValues, MissingCodeAndClampGiveTheCleanResult) {
    SyntheticStudy study;
    for (std::vector<double>& probe : study.probes) {
        for (double& value : probe) value = 1 / (1 + std::exp(-value));
    }
    const std::string model = "--exposure x --method published --transform m-value";
    study.probes[5][7] = NAN;
    study.probes[6][8] = 0;
    scan_study(study, model);
    const std::string expected = read_table_bytes();

    study.probes[5][7] = -9;
    study.probes[6][8] = -0.01;
    study.write_files(directory);
    const ProcessResult rejected = run_scan(input_options + model, {}, {.rank_count = 2});
    EXPECT_EQ(rejected.exit_code, 2);
    EXPECT_THAT(rejected.err, HasSubstr("add --missing -9"));
    EXPECT_THAT(run_scan(input_options + model + " --missing -9").err, HasSubstr("1 beta values are outside"));
    EXPECT_TRUE(read_table_bytes() == expected);
}

class Convert : public ScanFixture {
protected:
    void SetUp() override { SyntheticStudy{}.write_files(directory); }
    ProcessResult run_convert(const std::string& options, std::size_t rank_count = 0) {
        return run_coxmed(directory.path(), split_arguments("convert --out native.h5 " + options),
                          {.rank_count = rank_count});
    }
};

TEST_F(Convert, PreservesScanResultsAndIsIndependentOfRankCount) {
    const std::string model = " --pheno pheno.csv --time time --event event --exposure x";
    run_successful_scan("--matrix matrix.tsv" + model);
    const std::string from_text = read_table_bytes();
    EXPECT_THAT(run_convert("--matrix matrix.tsv --precision double").out, HasSubstr("40 probes of 300 samples"));
    run_successful_scan("--matrix native.h5" + model);
    EXPECT_TRUE(read_table_bytes() == from_text);

    ASSERT_EQ(run_convert("--matrix matrix.tsv --overwrite").exit_code, 0);
    EXPECT_EQ(read_native_values(directory / "native.h5").back(),
              static_cast<float>(SyntheticStudy{}.probes.back().back()));
    const std::string serial_bytes = read_file(directory / "native.h5");
    std::filesystem::copy_file(directory / "native.h5", directory / "copy.h5");
    ASSERT_EQ(run_convert("--matrix copy.h5 --overwrite", 3).exit_code, 0);
    EXPECT_TRUE(read_file(directory / "native.h5") == serial_bytes);
}

TEST_F(Convert, PreservesExistingFileOnFailure) {
    directory.write_file("native.h5", "earlier");
    EXPECT_THAT(run_convert("--matrix matrix.tsv").err, HasSubstr("--overwrite"));
    directory.write_file("huge.tsv", "id\ta\tb\np1\t0.5\t1e300\n");
    const ProcessResult failed = run_convert("--matrix huge.tsv --overwrite");
    EXPECT_EQ(failed.exit_code, 2);
    EXPECT_THAT(failed.err, AllOf(HasSubstr("'p1'"), HasSubstr("--precision double")));
    EXPECT_EQ(read_file(directory / "native.h5"), "earlier");
}

using Inspect = Convert;

TEST_F(Inspect, DescribesBothFilesAndPrintsACommandThatRuns) {
    const ProcessResult result =
        run_coxmed(directory.path(), split_arguments("inspect --matrix matrix.tsv --pheno pheno.csv --missing=-9"));
    ASSERT_EQ(result.exit_code, 0) << result.err;
    EXPECT_THAT(result.out, AllOf(HasSubstr("40 probes in rows x 300 samples"), HasSubstr("M1, M2, M3, ..."),
                                  HasSubstr("a (100), b (100), c (100)"), HasSubstr("300 used")));
    std::vector command = split_arguments(result.out.substr(result.out.rfind("scan --"), result.out.size()));
    std::erase(command, "\\");
    EXPECT_THAT(command, testing::IsSupersetOf({"--missing=-9", "time", "event", "x"}));
    EXPECT_EQ(run_coxmed(directory.path(), command).exit_code, 0);
}

TEST_F(Inspect, ReportsSkippedChecksOfLargeMatrix) {
    const auto run_inspect = [&](const std::string& file) {
        return run_coxmed(directory.path(), split_arguments("inspect --pheno pheno.csv --matrix " + file)).out;
    };
    EXPECT_THAT(run_inspect("matrix.tsv"), testing::Not(HasSubstr("not checked")));
    std::string text = "probe\ts0\ts1\n";
    for (int probe = 0; probe < 40'000; ++probe) text += std::format("{:p>1000}\t0.25\t0.5\n", probe);
    directory.write_file("large.tsv", text);
    EXPECT_THAT(run_inspect("large.tsv"), HasSubstr("its values are not checked"));
}

TEST_F(Inspect, ShowsBothFilesBeforeItReportsThatNoIdMatches) {
    directory.write_file("other.csv", "id,age\nq1,50\nq2,60\n");
    const ProcessResult result =
        run_coxmed(directory.path(), split_arguments("inspect --matrix matrix.tsv --pheno other.csv"));
    EXPECT_EQ(result.exit_code, 2);
    EXPECT_THAT(result.out, AllOf(HasSubstr("s0, s1"), HasSubstr("age")));
    EXPECT_THAT(result.err, HasSubstr("no sample in common"));
}

}  // namespace
}  // namespace coxmed::test
