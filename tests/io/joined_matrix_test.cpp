#include <ranges>

#include "coxmed/io/native_writer.hpp"
#include "matrix_fixture.hpp"

namespace coxmed::test {
namespace {

using std::views::iota;
using std::views::reverse;
using testing::ElementsAre;
using testing::HasSubstr;

class JoinedMatrix : public MatrixFixture {
protected:
    SyntheticMatrix full_matrix{90, 14};
    StorageOptions chunked_storage{H5T_IEEE_F32LE, {8, 4}, {H5Z_FILTER_DEFLATE}};
};

TEST_F(JoinedMatrix, JoinsByProbesForAnyLayoutAndSampleOrder) {
    add_hdf5_file(full_matrix.make_submatrix(iota(0, 20), iota(0, 14)), chunked_storage);
    add_text_file(full_matrix.make_submatrix(iota(20, 21), iota(0, 14) | reverse).format_text());
    add_hdf5_file(full_matrix.make_submatrix(iota(21, 60), iota(0, 14) | reverse).transpose());
    add_text_file(full_matrix.make_submatrix(iota(60, 90), iota(0, 14)).transpose().format_text());
    expect_matrix(full_matrix);
    EXPECT_EQ(open_files()->compute_staged_bytes(), 14 * (20 * sizeof(float) + 31 * sizeof(double)));
}

TEST_F(JoinedMatrix, MatchesBatchesByProbeNameWithAbsentProbesMissing) {
    add_hdf5_file(full_matrix.make_submatrix(iota(0, 88), iota(0, 5)), chunked_storage);
    add_text_file(full_matrix.make_submatrix(iota(0, 89), iota(5, 6)).format_text());
    add_hdf5_file(full_matrix.make_submatrix(iota(0, 90) | reverse, iota(6, 14)), chunked_storage);
    for (const std::size_t sample : iota(0, 6)) {
        full_matrix.values[89UZ * 14 + sample] = no_value;
        if (sample < 5) full_matrix.values[88UZ * 14 + sample] = no_value;
    }
    expect_matrix(full_matrix);
    EXPECT_THAT(open_files()->get_notices(), ElementsAre(HasSubstr("2 probes are not in every file")));
}

TEST_F(JoinedMatrix, MapsEpicV2ReplicatesToUnsuffixedProbe) {
    std::copy_n(full_matrix.values.begin() + 14, 7, full_matrix.values.begin() + 28);  // probe 2 replicates probe 1
    SyntheticMatrix unsuffixed =
        full_matrix.make_submatrix(iota(0, 90) | std::views::filter([](int probe) { return probe != 2; }), iota(0, 7));
    for (std::string& name : full_matrix.probes) name += "_TC21";
    full_matrix.probes[2] = "p1_BO110";
    add_hdf5_file(unsuffixed.transpose(), {H5T_IEEE_F32LE});
    add_text_file(full_matrix.make_submatrix(iota(0, 90), iota(7, 14)).format_text());
    expect_matrix(full_matrix);
    EXPECT_THAT(open_files()->get_notices(), ElementsAre(HasSubstr("90 probes with an EPIC v2 suffix")));
}

TEST_F(JoinedMatrix, ExclusionListMatchesWithAndWithoutEpicV2Suffix) {
    SyntheticMatrix matrix{6, 3};
    matrix.probes = {"a_TC21", "a_BC11", "b", "c_TC21", "c_TC22", "a_long"};
    add_text_file(matrix.format_text());
    options.exclude_probes = directory.write_file("list", "a\nb_TC21\nc_TC21\n");
    expect_matrix(matrix.make_submatrix(iota(4, 6), iota(0, 3)));
}

TEST_F(JoinedMatrix, AllowsDuplicateSamplesWithoutPhenotypeRow) {
    full_matrix.samples[6] = full_matrix.samples[13] = "control";
    add_text_file(full_matrix.make_submatrix(iota(0, 90), iota(0, 7)).format_text());
    add_hdf5_file(full_matrix.make_submatrix(iota(0, 90), iota(7, 14)));
    expect_matrix(full_matrix);
    write_native(directory / "native", *open_files(), Precision::float32, serial_executor, progress);
    options.files = {directory / "native"};
    expect_matrix(full_matrix);
    overlap = [](std::span<const std::string> names) { return names.size(); };
    EXPECT_THAT(get_input_error(), HasSubstr("'control' is duplicated"));
}

TEST_F(JoinedMatrix, RejectsPartialOverlap) {
    const auto get_join_error = [&](const SyntheticMatrix& second) {
        add_text_file(full_matrix.make_submatrix(iota(0, 40), iota(0, 7)).format_text());
        add_text_file(second.format_text());
        return get_input_error();
    };
    EXPECT_THAT(get_join_error(full_matrix.make_submatrix(iota(39, 90), iota(0, 7))),
                HasSubstr("both contain the probe 'p39'"));
    EXPECT_THAT(get_join_error(full_matrix.make_submatrix(iota(40, 90), iota(0, 8))),
                HasSubstr("the sample 's7' is in"));
    EXPECT_THAT(get_join_error(full_matrix.make_submatrix(iota(40, 90), iota(7, 14))),
                HasSubstr("neither a sample nor a probe"));
}

TEST_F(JoinedMatrix, RemovesAndCountsExcludedProbes) {
    add_hdf5_file(full_matrix.make_submatrix(iota(0, 50), iota(0, 14)), chunked_storage);
    add_text_file(full_matrix.make_submatrix(iota(50, 90), iota(0, 14)).format_text());
    options.exclude_probes = directory.write_file("list", "probe\r\np0\r\n\r\n\"p50\"\r\np89\r\nother");
    expect_matrix(full_matrix.make_submatrix(iota(1, 89) | std::views::filter([](int probe) { return probe != 50; }),
                                             iota(0, 14)));
    EXPECT_EQ(open_files()->count_excluded_probes(), 3);
    options.exclude_probes = directory.write_file("list", "other\n");
    EXPECT_THAT(open_files()->get_notices(), ElementsAre(HasSubstr("lists none of the matrix's probes")));
}

}  // namespace
}  // namespace coxmed::test
