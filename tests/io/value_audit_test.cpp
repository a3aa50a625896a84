#include <ranges>

#include "matrix_fixture.hpp"

namespace coxmed::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class MatrixAudit : public MatrixFixture {
protected:
    /// Records the stage names.
    struct StageLog final : Progress {
        std::vector<std::string> stages;
        void begin_stage(std::string_view stage, std::size_t /*steps*/) override { stages.emplace_back(stage); }
    };

    double& get_cell(std::size_t probe, std::size_t sample) { return matrix.values.at(probe * 12 + sample); }

    ValueAudit run_audit() {
        file = open_files();
        options.files.clear();
        return file->audit_values(serial_executor, log);
    }

    /// The error from auditing and then reading all of `matrix`.
    std::string get_read_error() {
        add_hdf5_file(matrix);
        try {
            run_audit();
            for_each_block(*file, {0, file->probe_count()}, serial_executor,
                           [](auto /*probes*/, auto /*values*/, auto /*thread*/) {});
        } catch (const InputError& error) {
            return error.what();
        }
        return "";
    }

    SyntheticMatrix matrix{1000, 12};
    std::unique_ptr<MatrixFile> file;
    StageLog log;
};

TEST_F(MatrixAudit, SkipsFullPassForCleanMatrix) {
    add_hdf5_file(matrix);
    const ValueAudit audit = run_audit();
    EXPECT_THAT(audit.failed_samples, IsEmpty());
    EXPECT_THAT(audit.notices, IsEmpty());
    EXPECT_THAT(log.stages, IsEmpty());
}

TEST_F(MatrixAudit, SampleFailsExactlyWhenOverHalfOfProbesAreMissing) {
    for (std::size_t probe = 0; probe < 1000; ++probe) {
        get_cell(probe, 2) = no_value;
        if (probe >= 499) get_cell(probe, 5) = no_value;
        if (probe % 2 == 0) get_cell(probe, 7) = no_value;
    }
    add_hdf5_file(matrix, {H5T_IEEE_F32LE, {100, 4}, {H5Z_FILTER_DEFLATE}});
    EXPECT_THAT(run_audit().failed_samples, ElementsAre(2, 5));
    file->select_samples({11, 0});
    file->load_partition(serial_executor, log);
    EXPECT_THAT(log.stages, ElementsAre("decoding", "checking values"));  // decoded once
    Matrix values(1, 2);
    file->read(std::vector{500UZ}, values);
    EXPECT_THAT(values.row(0), ElementsAre(matrix.at(500, 11), matrix.at(500, 0)));
}

TEST_F(MatrixAudit, MaskedProbesAndSmallerPlatformsFailNoSample) {
    using std::views::iota;
    add_hdf5_file(matrix.make_submatrix(iota(0, 1000), iota(0, 6)));
    add_hdf5_file(matrix.make_submatrix(iota(0, 100), iota(6, 12)));
    EXPECT_THAT(run_audit().failed_samples, IsEmpty());
    std::fill_n(matrix.values.begin(), 700 * 12, no_value);
    add_hdf5_file(matrix);
    EXPECT_THAT(run_audit().failed_samples, IsEmpty());
}

TEST_F(MatrixAudit, UndeclaredCodeAmongBetaValuesIsAnErrorAtAnyProbe) {
    for (const auto& [probe, code] :
         {std::pair{3UZ, -9.0}, {3, -5}, {20, -1}, {20, 999.9}}) {  // probe 20 is not in the subset
        const double original = std::exchange(get_cell(probe, 4), code);
        EXPECT_THAT(get_read_error(),
                    AllOf(HasSubstr(std::format("'p{}'", probe)), HasSubstr(std::format("--missing {}", code))));
        options.missing = {std::format("{}", code)};
        EXPECT_EQ(get_read_error(), "");
        options.not_missing = std::exchange(options.missing, {});
        EXPECT_EQ(get_read_error(), "");
        options.not_missing.clear();
        get_cell(probe, 4) = original;
    }
}

TEST_F(MatrixAudit, AcceptsCodeNearRangeOfOtherValues) {
    for (double& value : matrix.values) value = 12 * value - 6;  // M-values
    get_cell(20, 1) = -9;
    get_cell(21, 1) = -1;
    EXPECT_EQ(get_read_error(), "");
    get_cell(20, 2) = -999;
    EXPECT_THAT(get_read_error(), HasSubstr("--missing -999"));

    for (double& value : matrix.values) value = std::round(std::abs(value));  // counts, one of them 999
    EXPECT_EQ(get_read_error(), "");
    get_cell(20, 1) = -9;
    EXPECT_THAT(get_read_error(), HasSubstr("--missing -9"));

    for (std::size_t i = 0; i < matrix.values.size(); ++i)
        matrix.values[i] = static_cast<double>(i % 21) - 10;  // scores
    EXPECT_EQ(get_read_error(), "");
}

TEST_F(MatrixAudit, CodeAmongPercentagesOrCountsIsAnError) {
    for (double& value : matrix.values) value *= 100;
    for (const double code : {999, -1}) {
        get_cell(3, 1) = code;
        EXPECT_THAT(get_read_error(), HasSubstr(std::format("--missing {}", code)));
    }
    for (double& value : matrix.values) value = std::round(value);
    EXPECT_THAT(get_read_error(), HasSubstr("--missing -1"));
    for (double& value : matrix.values) value = std::log2(std::abs(value) + 0.5);  // a count of 0 gives -1
    EXPECT_EQ(get_read_error(), "");
}

TEST_F(MatrixAudit, ClampsAndCountsBetaValuesWithinTolerance) {
    get_cell(20, 0) = -0.002;
    get_cell(20, 1) = 1.003;
    get_cell(20, 2) = 1;
    get_cell(20, 3) = 1.5;
    for (const bool clamps : {false, true}) {
        options.clamp_beta_values = clamps;
        add_hdf5_file(matrix);
        const ValueAudit audit = run_audit();
        Matrix values(1, 12);
        file->read(std::vector{20UZ}, values);
        EXPECT_THAT(std::span{values.row(0)}.first(4), ElementsAre(clamps ? 0 : -0.002, clamps ? 1 : 1.003, 1, 1.5));
        ASSERT_EQ(audit.notices.size(), clamps ? 1 : 0);
        if (clamps) {
            EXPECT_THAT(audit.notices.front(), testing::StartsWith("2 beta values"));
        }
    }
}

}  // namespace
}  // namespace coxmed::test
