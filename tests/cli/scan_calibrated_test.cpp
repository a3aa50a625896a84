// The default method against calibrated_reference/make.R, an independent implementation in R.

#include <nlohmann/json.hpp>

#include "cli/scan_fixture.hpp"

namespace coxmed::test {
namespace {

class ScanCalibrated : public ScanFixture {
protected:
    [[nodiscard]] static std::filesystem::path get_reference_path(const std::string& name) {
        return std::filesystem::path{COXMED_SOURCE_DIR} / "tests/cli/calibrated_reference" / name;
    }

    std::string scan_reference_study(const std::string& options, const LaunchOptions& launch = {}) {
        return run_successful_scan(
            "--time time --event event --exposure x --covariates age " + options,
            {"--matrix", get_reference_path("matrix.tsv"), "--pheno", get_reference_path("pheno.tsv")}, launch);
    }

    /// A reference row holds its case, the key of the first matching output row, and a subset of the output columns.
    /// The program's factors come from subspace iteration in single precision and R's from an exact SVD, which bounds
    /// the agreement at about 1e-4. R's adjusted effects come from two million random draws.
    void expect_reference_values(const std::string& file, const std::string& case_name) const {
        const PlainTable expected{get_reference_path(file)};
        const PlainTable actual = read_table(file);
        const std::vector keys = read_column(file, expected.header[1]);
        std::size_t compared_count = 0;
        for (std::size_t row = 0; row < expected.rows.size(); ++row) {
            if (expected.rows[row][0] != case_name) continue;
            const std::size_t actual_row = std::ranges::find(keys, expected.rows[row][1]) - keys.begin();
            ASSERT_LT(actual_row, keys.size()) << file << " lacks " << expected.rows[row][1];
            for (const std::string& column : expected.header | std::views::drop(2)) {
                SCOPED_TRACE(std::format("{}: {} of {} in {}", case_name, column, keys[actual_row], file));
                const double value = actual.get_number(actual_row, column);
                const double reference = expected.get_number(row, column);
                if (std::isnan(reference)) {
                    EXPECT_TRUE(std::isnan(value));
                } else if (column.contains("_p") || column == "q_value" || column == "posterior") {
                    EXPECT_NEAR(std::log(value), std::log(reference), 2e-3 * (1 - std::log(reference)));
                } else {
                    EXPECT_NEAR(value, reference, column.starts_with("hr_adj") ? 1e-2 * reference : 5e-4);
                }
            }
            ++compared_count;
        }
        EXPECT_GT(compared_count, 0) << file;
    }

    [[nodiscard]] std::string read_all_tables() const {
        std::string bytes = read_table_bytes();
        for (const char* name : {"top_probes.tsv", "credible_sets.tsv", "factors.tsv", "factor_scores.tsv"})
            bytes += read_file(directory / "out" / name);
        return bytes;
    }
};

TEST_F(ScanCalibrated, FactorsAndProbeTestsMatchROnEveryDesign) {
    for (const auto& [case_name, options] : {std::pair{"plain", ""},
                                             {"weights", "--weights weight"},
                                             {"clusters", "--cluster centre"},
                                             {"two_exposures", "--exposure dose"}}) {
        scan_reference_study(options);
        for (const char* file : {"factors.tsv", "probes.tsv"}) expect_reference_values(file, case_name);
    }
}

TEST_F(ScanCalibrated, PosteriorsAdjustedValuesAndEffectsMatchR) {
    scan_reference_study("");
    for (const char* file : {"mediators.tsv", "credible_sets.tsv", "effects.tsv"})
        expect_reference_values(file, "plain");
    for (const char* file : {"mediators.tsv", "credible_sets.tsv"})
        EXPECT_EQ(read_table(file).rows.size(), PlainTable{get_reference_path(file)}.rows.size()) << file;
}

TEST_F(ScanCalibrated, TablesAreTheSameOnAnyRanksAndThreads) {
    scan_reference_study("--threads 1");
    const std::string serial = read_all_tables();
    scan_reference_study("--threads 2", {.rank_count = 3});
    EXPECT_TRUE(read_all_tables() == serial);
}

TEST_F(ScanCalibrated, WithoutFactorsAlphaIsThatOfThePublishedMethod) {
    scan_reference_study("--method published");
    const std::vector expected = read_column("probes.tsv", "alpha");
    scan_reference_study("--factors 0");
    EXPECT_EQ(read_column("probes.tsv", "alpha"), expected);
}

TEST_F(ScanCalibrated, ANullResultListsTheBestProbesAndTheDetectableEffect) {
    EXPECT_THAT(scan_study(SyntheticStudy{300, 80, 0}), testing::HasSubstr("Smallest effect with 80% power"));
    ASSERT_THAT(read_significant_probes(), testing::IsEmpty());
    std::vector joint_p = read_table("probes.tsv").get_numbers("joint_p");
    std::ranges::sort(joint_p);
    joint_p.resize(50);
    EXPECT_EQ(read_table("top_probes.tsv").get_numbers("joint_p"), joint_p);
    EXPECT_EQ(read_table("effects.tsv").get_text(2, "log_hr"), "NA");

    // 150 samples a group, and a standard deviation of 1.
    const auto result = nlohmann::json::parse(read_file(directory / "out/run.json"))["results"][0];
    const double threshold = result["detectable_effect"]["joint_p_threshold"];
    const double z = result["detectable_effect"]["alpha_per_sd"].get<double>() / std::sqrt(2.0 / 150) - 1.2504;
    EXPECT_NEAR(std::log(std::erfc(z / std::sqrt(2))), std::log(threshold), 0.3);
    EXPECT_NEAR(result["alpha_inflation"].get<double>(), 1, 0.5);
}

TEST_F(ScanCalibrated, FewEventsReduceTheRequestedFactorsWithANotice) {
    SyntheticStudy study{100, 200};
    for (std::size_t row = 6; row < study.rows.size(); ++row) study.get_cell(row, "event") = "0";
    study.write_files(directory);
    for (const std::string method : {"calibrated", "published"}) {
        const ProcessResult result = run_scan(input_options + "--exposure x --factors 20 --method " + method);
        EXPECT_EQ(result.exit_code, 0) << result.err;
        EXPECT_THAT(result.err, testing::HasSubstr("--factors is 20, but")) << method;
    }
}

TEST_F(ScanCalibrated, BladderTumourStageActsThroughTheFactors) {
    SKIP_WITHOUT_SHARED_DATA();
    const auto data = get_shared_data_path("real/gse5479_bladder_competing");
    run_successful_scan("--time time --event event --event-value 1 --exposure exposure --covariates age,sex",
                        {"--matrix", data / "matrix.tsv.gz", "--pheno", data / "pheno.csv"});
    ASSERT_EQ(read_table("effects.tsv").get_text(4, "effect"), "via_factors");
    EXPECT_NEAR(read_table("effects.tsv").get_number(4, "hr"), 1.41, 0.02);
    EXPECT_GT(read_table("effects.tsv").get_number(4, "hr_low"), 1.1);
    EXPECT_THAT(read_table("factors.tsv").get_text(1, "follows"), testing::HasSubstr("high_grade"));
}

}  // namespace
}  // namespace coxmed::test
