#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <ranges>
#include <string>

#include <nlohmann/json.hpp>

#include "coxmed/stats/random.hpp"
#include "support/program.hpp"
#include "support/shared_data.hpp"

namespace coxmed::test {
namespace {

/// A directory with a study of 120 samples and 300 markers, of which g0 affects survival.
class Improve : public testing::Test {
protected:
    Improve() {
        RandomStream random(2);
        std::string pheno = "id,time,dead,age,group,decade,early\n";
        std::string matrix = "marker";
        std::vector<double> active_marker;
        for (int i = 0; i < 120; ++i) {
            active_marker.push_back(random.draw_normal());
            const double time = std::ceil(40 * random.draw_exponential() * std::exp(-1.2 * active_marker.back()));
            const auto age = 40 + random.draw_integer(40);
            pheno += std::format("s{},{},{},{},{},{},{}\n", i, time, i % 4 == 0 ? 0 : 1, age, i % 3 == 0 ? "a" : "b",
                                 age / 10, time > 30 ? 1 : 0);
            matrix += std::format("\ts{}", i);
        }
        for (int marker = 0; marker < 300; ++marker) {
            matrix += std::format("\ng{}", marker);
            for (const double value : active_marker)
                matrix += std::format("\t{:.3f}", marker == 0 ? value : random.draw_normal());
        }
        directory.write_file("pheno.csv", pheno);
        directory.write_file("matrix.tsv", matrix + "\n");
    }

    [[nodiscard]] ProcessResult run_improve(const std::string& options, const LaunchOptions& launch = {}) const {
        return run_coxmed(directory.path(),
                          split_arguments("improve --matrix matrix.tsv --pheno pheno.csv --time time " + options),
                          launch);
    }

    void expect_rejected(const std::string& options, const std::string& message) const {
        const ProcessResult result = run_improve(options + " --out rejected");
        EXPECT_EQ(result.exit_code, 2) << options;
        EXPECT_TRUE(result.err.contains(message)) << result.err;
        EXPECT_FALSE(std::filesystem::exists(directory / "rejected"));
    }

    TemporaryDirectory directory;
};

TEST_F(Improve, ReportsSignificanceAndWritesEveryTable) {
    const ProcessResult result =
        run_improve("--event dead --confounder age --covariates group --perturbations 20 --out out");
    ASSERT_EQ(result.exit_code, 0) << result.err;
    EXPECT_TRUE(result.out.contains("Significant markers: 1")) << result.out;
    EXPECT_TRUE(result.out.contains("each fold ranks all markers again"));

    const PlainTable top(directory / "out/top.tsv");
    EXPECT_EQ(top.header,
              split_arguments("criterion rank marker value low high draws lists p_adj significant cv_idi cv_delta_c"));
    ASSERT_EQ(top.rows.size(), 200);
    std::map<std::string, double> lists;
    for (std::size_t row = 0; row < 200; ++row) ++lists[top.get_text(row, "marker")];
    for (std::size_t row = 0; row < 200; ++row) {
        EXPECT_EQ(top.get_number(row, "lists"), lists[top.get_text(row, "marker")]);
        EXPECT_EQ(top.get_text(row, "significant"), top.get_text(row, "marker") == "g0" ? "1" : "0");
        EXPECT_LE(top.get_number(row, "low"), top.get_number(row, "high"));
    }
    EXPECT_EQ(PlainTable(directory / "out/significant.tsv").get_text(0, "marker"), "g0");
    EXPECT_EQ(PlainTable(directory / "out/screened.tsv").rows.size(), 10 * 25);
    EXPECT_EQ(PlainTable(directory / "out/correlation.tsv").get_number(8, "wald"), 1);
    const PlainTable curves(directory / "out/curves.tsv");
    EXPECT_EQ(curves.rows.size() % 101, 0);
    EXPECT_NEAR(curves.get_number(50, "high") - curves.get_number(50, "g"), 1.959964 * curves.get_number(50, "se"),
                1e-6);

    const auto record = nlohmann::json::parse(read_file(directory / "out/run.json"));
    EXPECT_EQ(record["knots"].size(), 3);
    EXPECT_GT(record["horizons"][2]["cases"], record["horizons"][0]["cases"]);
    EXPECT_EQ(record["markers"]["ok"], 300);
    EXPECT_TRUE(read_file(directory / "out/report.html").contains("g0"));
}

TEST_F(Improve, IsIndependentOfRankAndThreadCounts) {
    const std::string options = "--event dead --confounder age --perturbations 12 ";
    ASSERT_EQ(run_improve(options + "--threads 1 --out one").exit_code, 0);
    ASSERT_EQ(run_improve(options + "--threads 3 --out threads").exit_code, 0);
    ASSERT_EQ(run_improve(options + "--threads 2 --out ranks", {.rank_count = 3}).exit_code, 0);
    for (const std::string& table : split_arguments("markers significant screened top correlation curves")) {
        const std::string expected = read_file(directory / "one" / (table + ".tsv"));
        EXPECT_EQ(read_file(directory / "threads" / (table + ".tsv")), expected) << table;
        EXPECT_EQ(read_file(directory / "ranks" / (table + ".tsv")), expected) << table;
    }
}

TEST_F(Improve, FoldsChangeOnlyTheCrossValidatedGains) {
    const std::string options = "--event dead --confounder age --perturbations 0 ";
    ASSERT_EQ(run_improve(options + "--out five").exit_code, 0);
    ASSERT_EQ(run_improve(options + "--folds 10 --out ten").exit_code, 0);
    ASSERT_EQ(run_improve(options + "--folds 0 --out none").exit_code, 0);
    const PlainTable five_folds(directory / "five/top.tsv");
    const PlainTable ten_folds(directory / "ten/top.tsv");
    ASSERT_EQ(five_folds.get_text(0, "marker"), "g0");
    EXPECT_GT(five_folds.get_number(0, "cv_delta_c"), 0.1);
    EXPECT_GT(ten_folds.get_number(0, "cv_delta_c"), 0.1);
    EXPECT_NE(five_folds.get_number(0, "cv_delta_c"), ten_folds.get_number(0, "cv_delta_c"));
    EXPECT_EQ(PlainTable(directory / "none/top.tsv").get_text(0, "cv_delta_c"), "NA");
    EXPECT_EQ(read_file(directory / "none/markers.tsv"), read_file(directory / "five/markers.tsv"));
    EXPECT_FALSE(read_file(directory / "none/report.html").contains("ross-validat"));
    expect_rejected(options + "--folds 1", "must be at least 2");
}

TEST_F(Improve, RejectsInvalidModelsAndSuggestsOptions) {
    expect_rejected("--event dead --confounder decade", "use --model constant");
    expect_rejected("--event dead --confounder group", "group");
    expect_rejected("--event dead --confounder age --horizons 5,3,9", "ascending");
    expect_rejected("--event dead --confounder age --transform m-value", "needs beta values");
    expect_rejected("--event early --confounder age", "use --horizons");
    EXPECT_EQ(run_improve("--event dead --confounder decade --model constant --perturbations 0 --out a").exit_code, 0);
    EXPECT_EQ(run_improve("--event early --confounder age --horizons 40,60,80 --perturbations 0 --out b").exit_code, 0);
    EXPECT_EQ(PlainTable(directory / "b/top.tsv").get_text(0, "low"), "NA");
}

/// `expected` may have only some of the markers.
void expect_same_markers(const PlainTable& actual, const PlainTable& expected) {
    ASSERT_EQ(actual.header, expected.header);
    ASSERT_FALSE(expected.rows.empty());
    for (std::size_t row = 0; row < expected.rows.size(); ++row) {
        const std::string& marker = expected.get_text(row, "marker");
        const std::size_t actual_row =
            std::ranges::find(actual.rows, marker, [](const auto& cells) { return cells[0]; }) - actual.rows.begin();
        for (const std::string& column : expected.header | std::views::drop(1)) {
            const double expected_value = expected.get_number(row, column);
            if (column == "status" || std::isnan(expected_value)) {
                EXPECT_EQ(actual.get_text(actual_row, column), expected.get_text(row, column)) << marker;
                continue;
            }
            const double scale = column.ends_with("_p") ? expected_value : std::max(1.0, std::abs(expected_value));
            EXPECT_NEAR(actual.get_number(actual_row, column), expected_value, 1e-6 * scale) << marker << ' ' << column;
        }
    }
}

/// The markers.tsv of a reference study, with age as the confounder.
PlainTable run_reference_study(const std::filesystem::path& matrix, const std::string& options) {
    const TemporaryDirectory directory;
    std::vector arguments =
        split_arguments("improve --time time --event event --confounder age --perturbations 0 --out out " + options);
    arguments.insert(arguments.end(), {"--matrix", matrix, "--pheno", matrix.parent_path() / "pheno.csv"});
    const ProcessResult result = run_coxmed(directory.path(), arguments);
    EXPECT_EQ(result.exit_code, 0) << result.err;
    return PlainTable(directory / "out/markers.tsv");
}

TEST(ImproveFixture, MarkersMatchTheOracle) {
    SKIP_WITHOUT_SHARED_DATA();
    for (const std::string& model : split_arguments("varying literal constant")) {
        SCOPED_TRACE(model);
        expect_same_markers(run_reference_study(get_shared_data_path("improvement/matrix.tsv"), "--model " + model),
                            PlainTable(get_shared_data_path("improvement/expected_" + model + ".tsv")));
    }
}

TEST(ImproveLungStudy, MatchesTheOracleInR) {
    SKIP_WITHOUT_SHARED_DATA();
    const std::filesystem::path matrix = get_shared_data_path("real/gse50081_lung_expr/matrix.tsv.gz");
    const PlainTable actual = run_reference_study(matrix, "");
    ASSERT_EQ(actual.rows.size(), 3577);
    std::string marker_option = "--markers=" + actual.get_text(0, "marker");
    for (std::size_t row = 60; row < actual.rows.size(); row += 60)
        marker_option += "," + actual.get_text(row, "marker");

    const TemporaryDirectory directory;
    const ProcessResult oracle =
        run_coxmed(directory.path(),
                   {get_shared_data_path("improvement/oracle.R"), matrix, matrix.parent_path() / "pheno.csv", "age",
                    "varying", "expected.tsv", marker_option},
                   {.program = "Rscript"});
    if (oracle.exit_code == 127) GTEST_SKIP() << "no Rscript";
    ASSERT_EQ(oracle.exit_code, 0) << oracle.err;
    expect_same_markers(actual, PlainTable(directory / "expected.tsv"));
}

TEST(SimulateImprovement, ControlsFamilyWiseErrorUnderNull) {
    const TemporaryDirectory directory;
    const ProcessResult result = run_coxmed(
        directory.path(),
        split_arguments("simulate --design improvement --null --samples 150 --probes 32 --replicates 500 --out out"));
    ASSERT_EQ(result.exit_code, 0) << result.err;
    EXPECT_TRUE(result.out.contains("fraction with a significant marker")) << result.out;
    const double error_rate = PlainTable(directory / "out/significance.tsv").get_number(0, "any_significant");
    EXPECT_GT(error_rate, 0);
    EXPECT_LE(error_rate, 0.07);
}

TEST(SimulateImprovement, WritesScreeningTablesAndRejectsMediationOptions) {
    const TemporaryDirectory directory;
    const auto run_simulate = [&](const std::string& options) {
        return run_coxmed(directory.path(),
                          split_arguments("simulate --samples 100 --probes 60 --replicates 3 " + options));
    };
    const ProcessResult result =
        run_simulate("--design improvement --case II,V --null=no,yes --model constant --out out");
    ASSERT_EQ(result.exit_code, 0) << result.err;
    const PlainTable screening(directory / "out/screening.tsv");
    ASSERT_EQ(screening.rows.size(), 20);
    EXPECT_EQ(screening.get_text(10, "case"), "V");
    EXPECT_GE(screening.get_number(10, "min_size_median"), 50);
    EXPECT_EQ(PlainTable(directory / "out/significance.tsv").get_text(2, "case"), "null");

    EXPECT_TRUE(
        run_simulate("--design improvement --censoring 0.2 --out a").err.contains("--censoring does not apply"));
    EXPECT_TRUE(run_simulate("--case II --out a").err.contains("--case needs --design improvement"));
    EXPECT_EQ(run_simulate("--design improvement,mediation --out a").exit_code, 2);
}

}  // namespace
}  // namespace coxmed::test
