#include <nlohmann/json.hpp>

#include "cli/scan_fixture.hpp"

namespace coxmed::test {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

class Scan : public ScanFixture {
protected:
    [[nodiscard]] std::string read_header(const std::string& name) const {
        return read_table(name).header | std::views::join_with(' ') | std::ranges::to<std::string>();
    }
    [[nodiscard]] nlohmann::json read_run_record() const {
        return nlohmann::json::parse(read_file(directory / "out/run.json"));
    }
    [[nodiscard]] double read_total_log_hr() const { return read_table("effects.tsv").get_number(0, "log_hr"); }

    void expect_rejected(const std::string& options, const std::string& message, const LaunchOptions& launch = {}) {
        const ProcessResult result = run_scan(options, {}, launch);
        EXPECT_EQ(result.exit_code, 2) << options;
        EXPECT_THAT(result.err, HasSubstr(message)) << options;
        EXPECT_EQ(result.err.find(message), result.err.rfind(message)) << "duplicate message: " << result.err;
    }
};

TEST_F(Scan, WritesDocumentedFilesAndPrintsSummary) {
    SyntheticStudy study;
    study.get_cell(3, "age") = "NA";
    const std::string standard_output = scan_study(study, "--exposure x --covariates age,site");
    EXPECT_EQ(read_header("probes.tsv"),
              "probe status n_missing alpha alpha_se alpha_p beta beta_se beta_p_wald beta_p_lrt screened indirect "
              "indirect_se joint_p q_value");
    EXPECT_THAT(read_header("mediators.tsv"),
                StartsWith("probe alpha alpha_se alpha_p beta beta_se beta_p indirect indirect_se hr hr_low hr_high "
                           "sobel_p sobel_p_adj joint_p joint_p_adj significant stand_ins"));
    EXPECT_THAT(read_header("effects.tsv"), StartsWith("effect log_hr se hr hr_low hr_high p"));
    EXPECT_THAT(read_column("effects.tsv", "effect"),
                ElementsAre("total", "direct", "indirect", "direct_plus_indirect", "via_factors"));
    EXPECT_THAT(read_column("ph_test.tsv", "term"), testing::IsSupersetOf({"x", "age", "site", "M1", "GLOBAL"}));
    EXPECT_THAT(read_significant_probes(), ElementsAre("M1", "M2"));

    const PlainTable mediators = read_table("mediators.tsv");
    const double indirect = mediators.get_number(0, "alpha") * mediators.get_number(0, "beta");
    EXPECT_NEAR(mediators.get_number(0, "indirect"), indirect, 1e-10);
    EXPECT_NEAR(mediators.get_number(0, "hr_low"),
                std::exp(indirect - 1.959964 * mediators.get_number(0, "indirect_se")), 1e-6);

    EXPECT_EQ(read_run_record()["samples_used"], 299);
    EXPECT_EQ(read_run_record()["samples_dropped"]["missing age"], 1);
    EXPECT_EQ(read_run_record()["probes"]["ok"], 40);
    for (const char* text : {"Samples: 299 used", "1 missing age (s3)", "1 (n = 149) against 0 (n = 150)",
                             "Significant mediators of x: 2", "direct_plus_indirect"}) {
        EXPECT_THAT(standard_output, HasSubstr(text));
    }
    EXPECT_THAT(read_file(directory / "out/report.html"), HasSubstr("M2"));
}

TEST_F(Scan, ReportsInvalidInputAndPreservesEarlierResults) {
    SyntheticStudy study;
    scan_study(study);
    const std::string before = read_table_bytes();
    const std::string model = " --time time --event event --exposure x";
    const std::string matrix = read_file(directory / "matrix.tsv");
    directory.write_file("cut.tsv", matrix.substr(0, matrix.size() - 1000));
    directory.write_file("others.csv", "id,time,event,x\np1,1,1,0\np2,2,1,1\n");
    expect_rejected(input_options + "--exposure x --covariates aeg", "Did you mean 'age'?");
    expect_rejected(input_options + "--exposure x --where event=0", "no events");
    expect_rejected(input_options + "--exposure x --where event=0", "no events", {.rank_count = 3});
    expect_rejected(input_options + "--exposure x --annotation others.csv", "an annotation needs");
    expect_rejected(input_options + "--exposure x --start-date age --end-date time", "but not both");
    expect_rejected("--matrix matrix.tsv --pheno others.csv" + model, "no sample in common");
    expect_rejected("--matrix absent.h5 --pheno pheno.csv" + model, "absent.h5");
    expect_rejected("--matrix cut.tsv --pheno pheno.csv" + model, "cut.tsv");
    expect_rejected("--matrix matrix.tsv" + model, "--pheno is required");
    for (const std::string out : {"out", "pheno.csv/results"}) {
        const ProcessResult result =
            run_coxmed(directory.path(), split_arguments("scan " + input_options + "--exposure x --out " + out));
        EXPECT_EQ(result.exit_code, 2);
        EXPECT_THAT(result.err, HasSubstr(out == "out" ? "--overwrite" : out));
    }
    EXPECT_TRUE(read_table_bytes() == before);
}

TEST_F(Scan, RejectsIncompatibleOptionsBeforeReadingFiles) {
    for (const auto& [options, message] : std::vector<std::pair<std::string, std::string>>{
             {"--screen exposure", "--screen needs --method published"},
             {"--method hima --strata site", "--strata is incompatible with --method hima"},
             {"--method hima --penalty scad", "--penalty is incompatible with --method hima"},
             {"--method hima --control fwer", "--control fwer is incompatible with"},
             {"--penalty lasso --gamma 3", "--gamma is incompatible with"},
             {"--penalty scad --gamma 2", "must be above 2"},
             {"--gamma 1", "--gamma"},
             {"--fdr-method hdmt", "--fdr-method needs --control fdr"}}) {
        expect_rejected(input_options + "--exposure x " + options, message);
    }
    EXPECT_FALSE(std::filesystem::exists(directory / "out"));
}

TEST_F(Scan, ReportsRowOfInvalidEntryTimeOrWeight) {
    SyntheticStudy study;
    for (std::size_t row = 0; row < study.rows.size(); ++row) study.get_cell(row, "dose") = "0";
    study.get_cell(7, "dose") = "9999";
    study.get_cell(11, "age") = "-2.5";
    study.write_files(directory);
    expect_rejected(input_options + "--exposure x --entry dose", "pheno.csv:9");
    expect_rejected(input_options + "--exposure x --weights age", "pheno.csv:13", {.rank_count = 2});
    expect_rejected(input_options + "--exposure site --contrast a,z", "--contrast 'a,z'");
}

TEST_F(Scan, ADryRunChecksTheInputsAndWritesNothing) {
    EXPECT_THAT(scan_study(SyntheticStudy{}, "--exposure x --dry-run"),
                testing::AllOf(HasSubstr("300 used"), HasSubstr("#SBATCH")));
    EXPECT_FALSE(std::filesystem::exists(directory / "out"));
}

TEST_F(Scan, EveryMethodScreenPenaltyAndControlFindsThePlantedMediators) {
    for (const std::string options :
         {"--method published", "--method published --screen exposure --penalty scad", "--method hima",
          "--method published --screen correlation --penalty lasso", "--control fdr", "--control fdr --fdr-method hdmt",
          "--transform standardize --factors 2", "--strata site --cluster id --weights age"}) {
        scan_study(SyntheticStudy{}, "--exposure x " + options);
        EXPECT_THAT(read_significant_probes(), testing::IsSupersetOf({"M1", "M2"})) << options;
    }
}

TEST_F(Scan, AContrastScalesTheEffects) {
    scan_study(SyntheticStudy{}, "--exposure dose");
    const PlainTable per_unit = read_table("effects.tsv");
    scan_study(SyntheticStudy{}, "--exposure dose --contrast 12,2");
    for (std::size_t row = 0; row < 4; ++row) {
        EXPECT_NEAR(read_table("effects.tsv").get_number(row, "log_hr"), -10 * per_unit.get_number(row, "log_hr"),
                    1e-7);
    }
}

TEST_F(Scan, WritesSeparateRowsPerExposure) {
    scan_study(SyntheticStudy{}, "--exposure site --contrast a,c --covariates x");
    const double c_against_a = read_total_log_hr();
    scan_study(SyntheticStudy{}, "--exposure x --exposure site");
    const PlainTable effects = read_table("effects.tsv");
    ASSERT_EQ(effects.rows.size(), 15);
    EXPECT_EQ(effects.get_text(10, "exposure"), "site=c");
    EXPECT_NEAR(effects.get_number(10, "log_hr"), c_against_a, 1e-8);
    EXPECT_EQ(read_table("probes.tsv").get_text(40, "probe"), "M1");
    EXPECT_EQ(read_table("probes.tsv").get_text(40, "exposure"), "site=b");
    EXPECT_THAT(read_column("mediators.tsv", "exposure"), Contains("x"));
}

TEST_F(Scan, AppliesModelSpecificCovariates) {
    const auto fit_first_probe = [&](const std::string& options) {
        scan_study(SyntheticStudy{}, "--exposure x " + options);
        return std::pair{read_table("probes.tsv").get_number(0, "alpha"),
                         read_table("probes.tsv").get_number(0, "beta")};
    };
    const auto [alpha, beta] = fit_first_probe("--mediator-covariates age --outcome-covariates site");
    EXPECT_NEAR(alpha, fit_first_probe("--covariates age").first, 1e-9);
    EXPECT_NEAR(beta, fit_first_probe("--covariates site").second, 1e-7);
}

TEST_F(Scan, TheBootstrapAddsIntervalsThatDoNotDependOnRanks) {
    scan_study(SyntheticStudy{}, "--exposure x --bootstrap 40");
    const PlainTable mediators = read_table("mediators.tsv");
    EXPECT_LT(mediators.get_number(0, "hr_boot_low"), mediators.get_number(0, "hr"));
    EXPECT_GT(mediators.get_number(0, "hr_boot_high"), mediators.get_number(0, "hr"));
    EXPECT_GT(mediators.get_number(0, "selection_frequency"), 0.8);
    const std::string serial_bytes = read_table_bytes();
    scan_study(SyntheticStudy{}, "--exposure x --bootstrap 40", {.rank_count = 2});
    EXPECT_TRUE(read_table_bytes() == serial_bytes);
}

TEST_F(Scan, ClusterBootstrapMatchesRobustIntervalWidth) {
    SyntheticStudy study{320, 2};
    for (std::size_t row = 0; row < study.rows.size(); ++row) {  // 80 clusters of four identical samples
        const std::string id = study.get_cell(row, "id");
        study.rows[row] = study.rows[row % 80];
        study.get_cell(row, "id") = id;
        study.get_cell(row, "site") = std::to_string(row % 80);
        for (auto& probe : study.probes) probe[row] = probe[row % 80];
    }
    scan_study(study, "--exposure x --cluster site --bootstrap 200");
    const PlainTable effects = read_table("effects.tsv");
    const double width = std::log(effects.get_number(0, "hr_boot_high") / effects.get_number(0, "hr_boot_low"));
    EXPECT_NEAR(width / (2 * 1.96 * effects.get_number(0, "se")), 1, 0.25);  // 0.5 if samples were drawn singly
}

TEST_F(Scan, ImportanceIsPercentageOfAbsoluteIndirectEffects) {
    SyntheticStudy study;
    for (std::size_t i = 1; i < study.rows.size(); i += 2)
        study.probes[1][i] -= 2;  // makes its indirect effect negative
    scan_study(study, "--exposure x --method published");
    const PlainTable mediators = read_table("mediators.tsv");
    ASSERT_THAT(read_significant_probes(), ElementsAre("M1", "M2"));
    const double sum = std::abs(mediators.get_number(0, "indirect")) + std::abs(mediators.get_number(1, "indirect"));
    for (const std::size_t row : {0, 1}) {
        EXPECT_NEAR(mediators.get_number(row, "importance"),
                    100 * std::abs(mediators.get_number(row, "indirect")) / sum, 1e-8);
    }
}

TEST_F(Scan, TheLevelAppliesToTheColumnThatTheControlNames) {
    const SyntheticStudy study{300, 40, 0.5};
    for (const auto& [options, column] : {std::pair{"--control fwer", "joint_p_adj"},
                                          {"--control fdr", "q_adafilter"},
                                          {"--control fdr --fdr-method hdmt", "q_hdmt"}}) {
        const std::string model = std::format("--exposure x --method published {}", options);
        EXPECT_THAT(scan_study(study, model), HasSubstr(column));
        const double second_value = read_table("mediators.tsv").get_number(1, column);
        scan_study(study, std::format("{} --level {}", model, 1.001 * second_value));
        EXPECT_EQ(read_significant_probes().size(), 2U) << options;
        scan_study(study, std::format("{} --level {}", model, 0.999 * second_value));
        EXPECT_EQ(read_significant_probes().size(), 1U) << options;
    }
}

TEST_F(Scan, NamesStayTextAndRepeatedProbesAreAnnotated) {
    SyntheticStudy study;
    study.probe_names[0] = "=1+1";
    study.probe_names[1] = study.probe_names[2] = "<script>";
    study.columns[4] = "=2+2";
    directory.write_file("sites.tsv", "probe\tchr\tpos\tgene\n=1+1\tchr2\t17\t@SUM(1)\n<script>\tchrX\t5\t\n");
    scan_study(study, "--exposure x --covariates =2+2 --annotation sites.tsv");
    EXPECT_THAT(read_significant_probes(), ElementsAre("'=1+1", "<script>"));
    EXPECT_THAT(read_column("ph_test.tsv", "term"), Contains("'=2+2"));
    const PlainTable probes = read_table("probes.tsv");
    const auto get_site_cells = [&](std::size_t row) { return std::span{probes.rows[row]}.subspan(11, 3); };
    EXPECT_THAT(get_site_cells(0), ElementsAre("chr2", "17", "'@SUM(1)"));
    EXPECT_THAT(get_site_cells(2), ElementsAre("chrX", "5", "NA"));
    EXPECT_THAT(get_site_cells(3), Each("NA"));
    EXPECT_NE(probes.get_text(1, "probe"), probes.get_text(2, "probe"));
}

class ScanEdgeCase : public Scan, public testing::WithParamInterface<std::string> {
protected:
    void run_analysis(const SyntheticStudy& study, const std::string& options = "", const LaunchOptions& launch = {}) {
        scan_study(study, "--exposure x --method " + GetParam() + " " + options, launch);
    }
};

INSTANTIATE_TEST_SUITE_P(Methods, ScanEdgeCase, testing::Values("calibrated", "published"),
                         [](const auto& method) { return method.param; });

TEST_P(ScanEdgeCase, HandlesProbeCountBelowKeepCount) {
    run_analysis(SyntheticStudy{300, 3});
    EXPECT_THAT(read_significant_probes(), ElementsAre("M1", "M2"));
    run_analysis(SyntheticStudy{300, 1});
    EXPECT_THAT(read_significant_probes(), ElementsAre("M1"));

    SyntheticStudy study;
    std::ranges::reverse(study.probes);
    run_analysis(study, "--keep 1");
    EXPECT_THAT(read_significant_probes(), testing::AllOf(testing::Not(IsEmpty()), Each(AnyOf("M39", "M40"))));
}

TEST_P(ScanEdgeCase, EmptySelectionWritesOnlyHeader) {
    run_analysis(SyntheticStudy{300, 3, 0});
    EXPECT_THAT(read_table("mediators.tsv").rows, IsEmpty());
    EXPECT_EQ(read_table("mediators.tsv").header.front(), "probe");
    EXPECT_NEAR(read_table("effects.tsv").get_number(1, "log_hr"), read_total_log_hr(), 1e-8);
}

TEST_P(ScanEdgeCase, IsInvariantToSampleOrder) {
    SyntheticStudy study;
    run_analysis(study, "--covariates age,site");
    const std::string original = read_table_bytes();
    std::mt19937 random{3};
    std::ranges::shuffle(study.rows, random);
    std::ranges::shuffle(study.matrix_order, random);
    run_analysis(study, "--covariates age,site");
    EXPECT_TRUE(read_table_bytes() == original);
}

TEST_P(ScanEdgeCase, IsInvariantToProbeOrder) {
    SyntheticStudy study;
    run_analysis(study);
    const PlainTable original = read_table("mediators.tsv");
    std::ranges::reverse(study.probes);
    std::ranges::reverse(study.probe_names);
    run_analysis(study);
    ASSERT_EQ(read_table("mediators.tsv").rows.size(), original.rows.size());
    EXPECT_EQ(read_table("mediators.tsv").get_text(0, "probe"), original.get_text(0, "probe"));
    EXPECT_NEAR(read_table("mediators.tsv").get_number(0, "indirect"), original.get_number(0, "indirect"), 1e-8);
}

TEST_P(ScanEdgeCase, SelectsOneDuplicateProbeAndListsOthers) {
    SyntheticStudy study;
    study.probes[10] = study.probes[0];
    std::ranges::transform(study.probes[0], study.probes[20].begin(), [](double value) { return 3 - 2 * value; });
    run_analysis(study);
    EXPECT_THAT(read_significant_probes(), ElementsAre("M1", "M2"));
    EXPECT_THAT(read_column("mediators.tsv", "twins"), Contains("M11,M21"));
    EXPECT_THAT(read_column("mediators.tsv", "stand_ins"), Contains("M11,M21"));
}

TEST_P(ScanEdgeCase, OutliersAndHugePredictorsGiveAFitOrAStatus) {
    SyntheticStudy study;
    study.probes[5][17] = 1e9;
    for (std::size_t i = 0; i < study.rows.size(); ++i) {
        study.probes[6][i] = 0.3 * study.probes[6][i] - std::stod(study.get_cell(i, "time"));
    }
    run_analysis(study);
    const PlainTable probes = read_table("probes.tsv");
    for (const std::size_t row : {5, 6}) {
        EXPECT_THAT(probes.get_text(row, "status"), AnyOf("ok", "not_converged"));
        EXPECT_EQ(std::isfinite(probes.get_number(row, "beta") / probes.get_number(row, "beta_se")),
                  probes.get_text(row, "status") == "ok");
    }
    EXPECT_THAT(read_table("effects.tsv").get_numbers("log_hr") | std::views::take(2) | std::ranges::to<std::vector>(),
                Each(testing::Truly([](double x) { return std::isfinite(x); })));
}

TEST_P(ScanEdgeCase, BetaValuesOfZeroAndOneHaveFiniteMValues) {
    SyntheticStudy betas;
    SyntheticStudy m_values;
    for (auto& probe : betas.probes) {
        for (double& value : probe) value = 1 / (1 + std::exp2(-value));
    }
    betas.probes[4][0] = 0;
    betas.probes[4][1] = 1;
    m_values.probes[4][1] = std::log2((1 - 1e-6) / 1e-6);
    m_values.probes[4][0] = -m_values.probes[4][1];
    run_analysis(m_values);
    const std::vector expected = read_table("probes.tsv").get_numbers("beta");
    run_analysis(betas, "--transform m-value");
    EXPECT_THAT(read_table("probes.tsv").get_numbers("beta"), testing::Pointwise(testing::DoubleNear(1e-7), expected));
    m_values.write_files(directory);
    expect_rejected(input_options + "--exposure x --transform m-value", "m-value");
}

TEST_P(ScanEdgeCase, PValuesAreInvariantToScaleAndMean) {
    run_analysis(SyntheticStudy{});
    const PlainTable baseline = read_table("probes.tsv");
    for (const auto& [scale, mean] : {std::pair{1e-8, 0.0}, {1e8, 0.0}, {1.0, 1e6}}) {
        SyntheticStudy study;
        for (auto& probe : study.probes) {
            for (double& value : probe) value = scale * value + mean;
        }
        run_analysis(study);
        EXPECT_THAT(read_significant_probes(), ElementsAre("M1", "M2"));
        for (const std::string column : {"alpha_p", "beta_p_wald", "beta_p_lrt"}) {
            for (const auto [p, expected] :
                 std::views::zip(read_table("probes.tsv").get_numbers(column), baseline.get_numbers(column))) {
                EXPECT_NEAR(p / expected, 1, 1e-5) << column << " at " << scale << ", " << mean;
            }
        }
    }
}

TEST_P(ScanEdgeCase, UnusableProbesGetAStatus) {
    SyntheticStudy study;
    for (std::size_t i = 0; i < study.rows.size(); ++i) {
        study.probes[2][i] = std::stod(study.get_cell(i, "x"));
        study.probes[3][i] = std::stod(study.get_cell(i, "age"));
        study.probes[4][i] = 0.1;
        if (i < 61) study.probes[5][i] = NAN;
        if (i < 60) study.probes[6][i] = NAN;
    }
    run_analysis(study, "--covariates age");
    const std::vector statuses = read_column("probes.tsv", "status");
    EXPECT_THAT(std::span{statuses}.subspan(2, 5), ElementsAre("collinear", "collinear", "constant", "missing", "ok"));
    EXPECT_EQ(read_table("probes.tsv").get_text(6, "n_missing"), "60");
}

// Such a level's coefficient tends to minus infinity, which takes its samples out of every risk set.
TEST_P(ScanEdgeCase, LevelWithoutEventsPreservesOtherEstimates) {
    SyntheticStudy study;
    for (std::size_t i = 0; i < 9; ++i) {
        study.get_cell(i, "site") = "quiet";
        study.get_cell(i, "event") = "0";
    }
    run_analysis(study, "--covariates site --where site!=quiet");
    const double expected_total = read_total_log_hr();
    const std::vector expected = read_table("probes.tsv").get_numbers("beta");
    run_analysis(study, "--covariates site");
    EXPECT_NEAR(read_total_log_hr(), expected_total, 1e-7);
    EXPECT_THAT(read_table("probes.tsv").get_numbers("beta"), testing::Pointwise(testing::DoubleNear(1e-7), expected));
    EXPECT_THAT(read_significant_probes(), ElementsAre("M1", "M2"));
}

TEST_P(ScanEdgeCase, HandlesMoreRanksThanProbes) {
    run_analysis(SyntheticStudy{300, 2});
    const std::string serial_bytes = read_table_bytes();
    run_analysis(SyntheticStudy{300, 2}, "", {.rank_count = 5});
    EXPECT_TRUE(read_table_bytes() == serial_bytes);
}

TEST_F(Scan, Handles180000Samples) {
    scan_study(SyntheticStudy{180'000, 3}, "--exposure x --covariates age");
    EXPECT_THAT(read_significant_probes(), ElementsAre("M1", "M2"));
    EXPECT_NEAR(read_table("probes.tsv").get_number(0, "alpha"), 1.3 * 0.7, 0.02);
}

}  // namespace
}  // namespace coxmed::test
