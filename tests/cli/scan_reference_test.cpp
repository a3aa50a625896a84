// The program against R's results on public studies.

#include <map>

#include "cli/scan_fixture.hpp"

namespace coxmed::test {
namespace {

class ScanReference : public ScanFixture {
protected:
    void SetUp() override { SKIP_WITHOUT_SHARED_DATA(); }

    std::string scan_real_study(const std::string& study, const std::string& options, const LaunchOptions& launch = {},
                                const std::string& matrix = "matrix.tsv.gz") {
        const auto data = get_shared_data_path("real") / study;
        return run_successful_scan("--time time --event event --exposure exposure " + options,
                                   {"--matrix", data / matrix, "--pheno", data / "pheno.csv"}, launch);
    }

    void expect_total_effect(const PlainTable& reference, std::size_t row, const std::string& standard_output) {
        const PlainTable effects = read_table("effects.tsv");
        EXPECT_NEAR(effects.get_number(0, "log_hr"), reference.get_number(row, "log_hr"),
                    1e-6 * reference.get_number(row, "se"));
        EXPECT_NEAR(effects.get_number(0, "se") / reference.get_number(row, "se"), 1, 1e-6);
        EXPECT_THAT(standard_output,
                    testing::HasSubstr(std::format("Samples: {} used ({} events)", reference.get_text(row, "n"),
                                                   reference.get_text(row, "events"))));
    }

    /// Writes a random matrix for the samples of a clinical table, whose ids are its first field.
    void write_random_matrix(const std::filesystem::path& clinical, char separator) {
        std::vector<std::string> ids;
        for (const auto& row : PlainTable{clinical, separator}.rows) ids.push_back(row.front());
        std::mt19937 random{1};
        std::string matrix = "probe";
        for (const std::string& id : ids) matrix += '\t' + id;
        for (int probe = 0; probe < 5; ++probe) {
            matrix += std::format("\ncg{}", probe);
            for (std::size_t i = 0; i < ids.size(); ++i) matrix += std::format("\t0.{:03}", random() % 1000);
        }
        directory.write_file("matrix.tsv", matrix + '\n');
    }
};

struct RealStudy {
    std::string name;
    std::string covariates;
};

void PrintTo(const RealStudy& study, std::ostream* out) { *out << study.name; }

class ScanRealStudy : public ScanReference, public testing::WithParamInterface<RealStudy> {};

void expect_same_estimate(const PlainTable& actual, const PlainTable& expected, std::size_t row,
                          const std::string& name, const std::vector<std::string>& p_values) {
    const double se = expected.get_number(row, name + "_se");
    EXPECT_NEAR(actual.get_number(row, name), expected.get_number(row, name), 1e-6 * se);
    EXPECT_NEAR(actual.get_number(row, name + "_se") / se, 1, 1e-5);
    for (const std::string& p : p_values)
        EXPECT_NEAR(actual.get_number(row, p) / expected.get_number(row, p), 1, 1e-4) << p;
}

TEST_P(ScanRealStudy, EveryProbeAndTheTotalEffectMatchR) {
    const auto& [name, covariates] = GetParam();
    const std::string standard_output = scan_real_study(name, "--method published --covariates " + covariates);
    expect_total_effect(PlainTable{get_shared_data_path("real") / name / "reference_total.tsv"}, 0, standard_output);

    const PlainTable actual = read_table("probes.tsv");
    const PlainTable expected{get_shared_data_path("real") / name / "reference_probes.tsv.gz"};
    ASSERT_EQ(actual.rows.size(), expected.rows.size());
    for (std::size_t row = 0; row < actual.rows.size() && !HasFailure(); ++row) {
        SCOPED_TRACE(expected.get_text(row, "probe"));
        EXPECT_EQ(actual.get_text(row, "probe"), expected.get_text(row, "probe"));
        const std::string& status = actual.get_text(row, "status");
        if (std::isnan(expected.get_number(row, "alpha"))) {
            EXPECT_THAT(status, testing::AnyOf("missing", "constant"));
            continue;
        }
        expect_same_estimate(actual, expected, row, "alpha", {"alpha_p"});
        if (expected.get_text(row, "probe") == "cg07172280") {  // coxph warns that its coefficient may be infinite
            EXPECT_EQ(status, "not_converged");
            continue;
        }
        EXPECT_EQ(status, "ok");
        expect_same_estimate(actual, expected, row, "beta", {"beta_p_wald", "beta_p_lrt"});
    }
}

INSTANTIATE_TEST_SUITE_P(Public, ScanRealStudy,
                         testing::Values(RealStudy{"tcga_lusc_450k", "age,sex,stage"},
                                         RealStudy{"gse50081_lung_expr", "age,sex,stage"},
                                         RealStudy{"hima_survivaldata", "age,sex"},
                                         RealStudy{"tcga_glioma_chr9", "age"},
                                         RealStudy{"nki70", "age,diameter,nodes,grade"}));

TEST_F(ScanReference, EveryMethodFindsTheMediatorsOfHimasExample) {
    for (const std::string method : {"calibrated", "published", "hima"}) {
        scan_real_study("hima_survivaldata", "--covariates age,sex --method " + method);
        EXPECT_THAT(read_significant_probes(), testing::IsSupersetOf({"M1", "M2", "M3"})) << method;
    }
}

TEST_F(ScanReference, TablesAreIndependentOfRanksThreadsAndBarcodeLength) {
    for (const std::string method : {"calibrated", "published"}) {
        const std::string options = "--covariates age,sex,stage --method " + method;
        scan_real_study("tcga_lusc_450k", options + " --threads 1");
        const std::string serial_bytes = read_table_bytes();
        scan_real_study("tcga_lusc_450k", options + " --threads 3", {}, "matrix_barcodes.tsv.gz");
        EXPECT_TRUE(read_table_bytes() == serial_bytes) << method;
        for (const std::size_t rank_count : {2, 5}) {
            scan_real_study("tcga_lusc_450k", options + " --threads 2", {.rank_count = rank_count});
            EXPECT_TRUE(read_table_bytes() == serial_bytes) << method << " on " << rank_count;
        }
    }
}

TEST_F(ScanReference, ThePapersClinicalTableGivesCoxphsFiveFits) {
    const auto data = get_shared_data_path("real/tcga_lung_clinical");
    write_random_matrix(data / "clinical_754.csv", ',');
    const std::map<std::string, std::string> options{{"paper", ""},
                                                     {"breslow", ""},
                                                     {"stage_strata", "--strata pathologic_stage"},
                                                     {"patient_cluster", "--cluster sampleID:12"},
                                                     {"primary_tumours", "--tcga-sample-type 01"}};
    const PlainTable reference{data / "reference_total.tsv"};
    ASSERT_EQ(reference.rows.size(), options.size());
    for (std::size_t row = 0; row < reference.rows.size(); ++row) {
        SCOPED_TRACE(reference.get_text(row, "model"));
        const std::string standard_output = run_successful_scan(
            "--matrix matrix.tsv --time OS --event Death " + options.at(reference.get_text(row, "model")),
            {"--pheno", data / "clinical_754.csv", "--exposure", reference.get_text(row, "exposure_column"),
             "--covariates", reference.get_text(row, "covariates"), "--ties", reference.get_text(row, "ties")});
        expect_total_effect(reference, row, standard_output);
        const PlainTable effects = read_table("effects.tsv");
        EXPECT_NEAR(effects.get_number(0, "hr_low"), reference.get_number(row, "ci_low"), 1e-6);
        EXPECT_NEAR(effects.get_number(0, "hr_high"), reference.get_number(row, "ci_high"), 1e-6);
        EXPECT_NEAR(effects.get_number(0, "p"), reference.get_number(row, "p_wald"), 1e-6);
    }
}

TEST_F(ScanReference, ReadsUnmodifiedXenaClinicalMatrix) {
    const auto clinical = get_shared_data_path("real/tcga_lung_clinical/LUNG_clinicalMatrix_1299.gz");
    write_random_matrix(clinical, '\t');
    const std::string standard_output = run_successful_scan(
        "--matrix matrix.tsv --time OS.time --event OS --exposure tobacco_smoking_history --categorical "
        "tobacco_smoking_history --contrast 1,2 --covariates "
        "age_at_initial_pathologic_diagnosis,gender,pathologic_stage",
        {"--pheno", clinical});
    // coxph(Surv(OS.time, OS) ~ factor(tobacco_smoking_history) + age + gender + pathologic_stage)
    EXPECT_THAT(standard_output, testing::HasSubstr("Samples: 1152 used (489 events)"));
    EXPECT_NEAR(read_table("effects.tsv").get_number(0, "log_hr"), -0.0100433002, 1e-7);
}

TEST_F(ScanReference, ReadsPhenotypesFromH5adObs) {
    const auto formats = get_shared_data_path("formats");
    const std::string model = "--time time --event event --exposure smoker --covariates age,sex,stage";
    run_successful_scan(model, {"--matrix", formats / "anndata_x.h5ad", "--pheno", formats / "pheno.csv"});
    const std::string from_csv = read_table_bytes();
    run_successful_scan(model, {"--matrix", formats / "anndata_x.h5ad"});
    EXPECT_TRUE(read_table_bytes() == from_csv);
}

}  // namespace
}  // namespace coxmed::test
