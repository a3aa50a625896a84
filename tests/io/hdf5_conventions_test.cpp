#include <functional>

#include "matrix_fixture.hpp"
#include "support/shared_data.hpp"

namespace coxmed::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Hdf5Conventions : public MatrixFixture {
protected:
    using Edit = std::function<void(Hdf5File&)>;

    /// Writes `stored` as /beta, with /probes and /samples.
    void write_file(const SyntheticMatrix& stored, const StorageOptions& storage, const Edit& edit = {}) {
        options.files.clear();
        Hdf5File file{add_file_path()};
        stored.write_dataset(file, "beta", storage);
        file.write_names("probes", stored.probes);
        file.write_names("samples", stored.samples);
        if (edit) edit(file);
    }

    /// `matrix` times `factor`, with missing values replaced by `code`.
    [[nodiscard]] SyntheticMatrix encode_matrix(double code, double factor = 1) const {
        SyntheticMatrix stored = matrix;
        for (double& value : stored.values) value = std::isnan(value) ? code : value * factor;
        return stored;
    }

    static Edit make_scaling(double factor, const Edit& edit = {}) {
        return [=](Hdf5File& file) {
            file.add_attribute("beta", "scale_factor", 1 / factor);
            if (edit) edit(file);
        };
    }

    /// Sets an unsupported version in the layout message of the contiguous dataset of `byte_count` bytes.
    void raise_layout_version(std::uint64_t byte_count) {
        std::string bytes = read_file(options.files.back());
        const std::string size{reinterpret_cast<const char*>(&byte_count), sizeof byte_count};
        for (std::size_t i = 0; i + 18 <= bytes.size(); ++i) {  // version, class, address, size
            if (bytes[i] == 3 && bytes[i + 1] == 1 && bytes.compare(i + 10, 8, size) == 0) bytes[i] = 99;
        }
        directory.write_file(options.files.back(), bytes);
    }

    SyntheticMatrix matrix{30, 8};
};

TEST_F(Hdf5Conventions, NonzeroFillValueIsMissing) {
    write_file(encode_matrix(-0.1), {.type = H5T_IEEE_F32LE, .fill_value = -0.1});
    expect_matrix(matrix);
    matrix.values[1] = 0;
    write_file(matrix, {.fill_value = 0});
    expect_matrix(matrix);
}

TEST_F(Hdf5Conventions, UnwrittenChunksAreMissingOnlyWithFillValue) {
    std::fill(matrix.values.begin() + 8, matrix.values.end(), no_value);
    for (const double fill : {-1.0, no_value, 0.0}) {
        options.files.clear();
        {
            Hdf5File file{add_file_path()};
            const hid_t values = file.create_dataset("beta", {30, 8}, {.chunk = {10, 8}, .fill_value = fill});
            file.write_row(values, 0, {matrix.values.begin(), matrix.values.begin() + 8});
            file.write_names("probes", matrix.probes);
            file.write_names("samples", matrix.samples);
        }
        if (fill == 0) break;
        expect_matrix(matrix);
        EXPECT_THAT(open_files()->get_notices(), ElementsAre(HasSubstr("2 chunks of /beta were never written")));
    }
    EXPECT_THAT(get_input_error(), HasSubstr("never written"));
}

TEST_F(Hdf5Conventions, NetcdfDefaultFillsAreMissing) {
    for (const hid_t type : {H5T_IEEE_F32LE, H5T_IEEE_F64LE}) {
        write_file(encode_matrix(9.9692099683868690e+36), {type});
        expect_matrix(matrix);
    }
    for (const auto& [type, fill] :
         {std::pair{H5T_STD_I16LE, -32767.0}, {H5T_STD_U16LE, 65535}, {H5T_STD_I32LE, -2147483647}}) {
        write_file(encode_matrix(fill, 1024), {type},
                   make_scaling(1024, [](Hdf5File& file) { file.add_attribute("/", "_NCProperties", {"version=2"}); }));
        expect_matrix(matrix);
    }
}

TEST_F(Hdf5Conventions, ValuesOutsideValidRangeAreMissing) {
    const auto add_limit = [](const char* name, const std::vector<double>& limits, hid_t type) {
        return [=](Hdf5File& file) { file.add_number_attribute("beta", name, limits, type); };
    };
    write_file(encode_matrix(-5), {H5T_IEEE_F32LE}, add_limit("valid_min", {0}, H5T_IEEE_F32LE));
    expect_matrix(matrix);
    write_file(encode_matrix(5), {}, add_limit("valid_max", {1}, H5T_STD_I32LE));
    expect_matrix(matrix);
    for (const auto& [limit, type] : {std::pair{1024.0, H5T_STD_I16LE}, {1, H5T_IEEE_F64LE}, {1024, H5T_IEEE_F64LE}}) {
        write_file(encode_matrix(1025, 1024), {H5T_STD_I16LE},
                   make_scaling(1024, add_limit("valid_range", {0, limit}, type)));
        expect_matrix(matrix);
    }
}

TEST_F(Hdf5Conventions, UnsignedAttributeAppliesToValuesAndCodes) {
    matrix.values[1] = 0.5;              // stored as R's NA would be
    matrix.values[2] = 32769.0 / 65536;  // stored as netCDF's default fill value would be
    SyntheticMatrix stored = encode_matrix(65535, 65536);
    for (double& value : stored.values) value -= value >= 32768 ? 65536 : 0;
    write_file(stored, {.type = H5T_STD_I16LE, .fill_value = -32767}, make_scaling(65536, [](Hdf5File& file) {
                   file.add_attribute("beta", "_Unsigned", {"true"});
                   file.add_attribute("beta", "missing_value", -1);
               }));
    expect_matrix(matrix);
}

TEST_F(Hdf5Conventions, RMissingIntegerIsMissingAtEveryWidth) {
    for (double& value : matrix.values) value = std::floor(64 * value);
    for (const hid_t type : {H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE, H5T_IEEE_F32LE}) {
        write_file(encode_matrix(-0x1p31), {type});  // the library clips it, as it does for rhdf5
        expect_matrix(matrix);
    }
}

TEST_F(Hdf5Conventions, MissingOptionMatchesStoredAndScaledValues) {
    options.missing = {"-9,-99.9", "age=0.5"};
    matrix.values[1] = 0.5;
    write_file(encode_matrix(-99.9), {H5T_IEEE_F32LE});
    expect_matrix(matrix);
    for (const double code : {-9, -9 * 1024}) {
        write_file(encode_matrix(code, 1024), {H5T_STD_I16LE}, make_scaling(1024));
        expect_matrix(matrix);
    }
}

TEST_F(Hdf5Conventions, IgnoresUnreadableUnusedObjects) {
    write_file(matrix, {}, [](Hdf5File& file) {
        file.add_external_link("raw/idat", "absent.h5", "/idat");
        file.add_soft_link("raw/root", "/");
        file.add_soft_link("alias", "/beta");
        file.create_dataset("notes", {30}, {file.make_string_type(4), {30}, {40'000}});
        file.write_numbers("purity", {13}, std::vector<double>(13));
    });
    raise_layout_version(13 * sizeof(double));
    expect_matrix(matrix);
}

TEST_F(Hdf5Conventions, ReportsUnsupportedFormatVersionWithoutFallback) {
    write_file(matrix, {});
    raise_layout_version(matrix.values.size() * sizeof(double));
    EXPECT_THAT(get_input_error(), AllOf(HasSubstr("/beta has a format that is too new"), HasSubstr("libver")));
    write_file(matrix, {}, [&](Hdf5File& file) { matrix.write_dataset(file, "detection", {H5T_IEEE_F32LE}); });
    raise_layout_version(matrix.values.size() * sizeof(double));
    options.dataset = "/detection";
    expect_matrix(matrix);
    options.dataset = "";
    EXPECT_THAT(get_input_error(), AllOf(HasSubstr("too new"), HasSubstr("--dataset /detection")));
}

TEST_F(Hdf5Conventions, FollowsExternalLinksInsideGroups) {
    write_file(matrix, {});
    const std::string target = options.files.back().filename().string();
    options.files.clear();
    {
        Hdf5File file{add_file_path()};
        file.add_external_link("study/values", target, "/beta");
        file.add_external_link("study/cpg_ids", target, "/probes");
        file.write_names("study/sample_ids", matrix.samples);
    }
    for (const char* dataset : {"", "/study", "/study/values"}) {
        options.dataset = dataset;
        expect_matrix(matrix);
    }
    remove(directory / target);
    EXPECT_THAT(get_input_error(), HasSubstr("/study/values is a link to '" + target));
}

TEST_F(Hdf5Conventions, ReportsUnreadableOrAbsentProbeNames) {
    const auto write_without_probe_names = [&](const Edit& edit) {
        Hdf5File file{add_file_path()};
        matrix.write_dataset(file, "beta");
        file.write_names("samples", matrix.samples);
        edit(file);
    };
    write_without_probe_names([](Hdf5File& file) { file.add_external_link("probes", "absent.h5", "/probes"); });
    EXPECT_THAT(get_input_error(), AllOf(HasSubstr("absent.h5"), HasSubstr("--probe-names")));
    write_without_probe_names(
        [](Hdf5File& file) { file.create_dataset("probes", {30}, {file.make_string_type(4), {30}, {40'000}}); });
    EXPECT_THAT(get_input_error(), HasSubstr("filter (40000)"));
    write_without_probe_names([](Hdf5File& /*file*/) {});
    EXPECT_THAT(open_files()->get_notices(), ElementsAre(HasSubstr("No name was found for 30 of the 30 probes")));
}

}  // namespace
}  // namespace coxmed::test
