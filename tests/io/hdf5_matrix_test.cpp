#include <fstream>
#include <map>

#include "coxmed/io/h5ad_obs.hpp"
#include "coxmed/io/native_writer.hpp"
#include "coxmed/io/study_file.hpp"
#include "matrix_fixture.hpp"

namespace coxmed::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

StorageOptions make_gzip_storage(hsize_t rows, hsize_t columns, hid_t type = H5T_IEEE_F64LE) {
    return {type, {rows, columns}, {H5Z_FILTER_SHUFFLE, H5Z_FILTER_DEFLATE}};
}

void write_r_dataset(const SyntheticMatrix& r_matrix, Hdf5File& file, const std::string& path,
                     const StorageOptions& storage) {
    r_matrix.transpose().write_dataset(file, path, storage);
    file.add_attribute(path, "rhdf5-NA.OK", 1);
}

void write_anndata(const SyntheticMatrix& matrix, Hdf5File& file) {
    matrix.transpose().write_dataset(file, "X", {H5T_IEEE_F32LE});
    file.write_numbers("obsm/X_pca", {matrix.samples.size(), 2}, std::vector<double>(2 * matrix.samples.size()));
    file.write_names("obs/barcode", matrix.samples);
    file.add_attribute("obs", "_index", {"barcode"});
    file.write_names("var/_index", matrix.probes);
    file.add_attribute("var", "_index", {"_index"});
}

void write_pandas_table(const SyntheticMatrix& matrix, Hdf5File& file) {
    constexpr std::size_t name_size = 7;
    const hsize_t columns = matrix.samples.size();
    const hid_t record = file.register_handle(H5Tcreate(H5T_COMPOUND, name_size + columns * sizeof(double)));
    H5Tinsert(record, "index", 0, file.make_string_type(name_size));
    H5Tinsert(record, "values_block_0", name_size,
              file.register_handle(H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &columns)));
    std::string bytes;
    for (std::size_t probe = 0; probe < matrix.probes.size(); ++probe) {
        bytes += matrix.probes[probe] + std::string(name_size - matrix.probes[probe].size(), '\0');
        bytes.append(reinterpret_cast<const char*>(&matrix.values[probe * columns]), columns * sizeof(double));
    }
    Hdf5File::write_elements(file.create_dataset("beta/table", {matrix.probes.size()}, {record, {9}}), record,
                             bytes.data());
    file.write_names("ids", matrix.samples);
}

/// Reproduces each writer's layout and metadata.
const std::map<std::string, void (*)(const SyntheticMatrix&, Hdf5File&)> hdf5_writers{
    {"HDF5Array",
     [](const SyntheticMatrix& matrix, Hdf5File& file) {
         write_r_dataset(matrix, file, "beta", make_gzip_storage(7, 50));
         file.write_fixed_names(".beta_dimnames/1", matrix.probes);
         file.write_fixed_names(".beta_dimnames/2", matrix.samples);
         file.attach_scales("beta", ".beta_dimnames/1", ".beta_dimnames/2");
     }},
    {"rhdf5",
     [](const SyntheticMatrix& matrix, Hdf5File& file) {
         write_r_dataset(matrix, file, "beta", make_gzip_storage(matrix.samples.size(), matrix.probes.size()));
         file.write_fixed_names("rownames", matrix.probes);
         file.write_fixed_names("colnames", matrix.samples);
     }},
    {"recountmethylation",
     [](const SyntheticMatrix& matrix, Hdf5File& file) {
         write_r_dataset(matrix.transpose(), file, "noobbeta", {H5T_IEEE_F64LE, {5000, 5}, {H5Z_FILTER_DEFLATE}});
         file.write_fixed_names("noobbeta.colnames", matrix.probes);
         file.write_fixed_names("noobbeta.rownames", matrix.samples);
     }},
    {"AnnData", write_anndata},
    {"pandas_fixed",
     [](const SyntheticMatrix& matrix, Hdf5File& file) {
         matrix.write_dataset(file, "beta/block0_values");
         file.add_attribute("beta", "pandas_type", {"frame"});
         file.write_fixed_names("beta/axis1", matrix.probes);
         for (const char* path : {"beta/axis0", "beta/block0_items"}) file.write_fixed_names(path, matrix.samples);
     }},
    {"pandas_table", write_pandas_table},
    {"loom",
     [](const SyntheticMatrix& matrix, Hdf5File& file) {
         matrix.write_dataset(file, "matrix", {H5T_IEEE_F32LE, {64, 64}, {H5Z_FILTER_DEFLATE}});
         file.write_names("row_attrs/Gene", matrix.probes);
         file.write_names("col_attrs/CellID", matrix.samples);
         file.write_names("col_attrs/Batch", std::vector<std::string>(matrix.samples.size(), "one"));
     }},
    {"h5py_index_and_columns",
     [](const SyntheticMatrix& matrix, Hdf5File& file) {
         matrix.transpose().write_dataset(file, "study/values", {H5T_IEEE_F32BE});
         file.write_names("study/index", matrix.samples);
         file.write_names("study/columns", matrix.probes);
     }},
    {"h5py_axis_labels",
     [](const SyntheticMatrix& matrix, Hdf5File& file) {
         matrix.transpose().write_dataset(file, "X", make_gzip_storage(3, 17, file.make_float16_type()));
         file.write_fixed_names("a", matrix.probes);
         file.write_fixed_names("b", matrix.samples);
         file.add_attribute("X", "DIMENSION_LABELS", {"b", "a"});
     }},
    {"h5py_scales", [](const SyntheticMatrix& matrix, Hdf5File& file) {
         matrix.transpose().write_dataset(file, "beta",
                                          {H5T_IEEE_F32LE, {1, matrix.probes.size()}, {H5Z_FILTER_FLETCHER32}});
         file.write_names("axes/a", matrix.probes);
         file.write_names("axes/b", matrix.samples);
         file.attach_scales("beta", "axes/b", "axes/a");
     }}};

using Hdf5Matrix = MatrixFixture;

TEST_F(Hdf5Matrix, ReadsEveryWriterLayoutAndShape) {
    for (const auto& [writer, write] : hdf5_writers) {
        for (const SyntheticMatrix& matrix : {SyntheticMatrix{1100, 13}, {11, 150}, {70, 70}, {1, 5}}) {
            SCOPED_TRACE(std::format("{}, {} probes", writer, matrix.probes.size()));
            options.files.clear();
            options.sample_names = writer == "pandas_table" ? "/ids" : "";
            {
                Hdf5File file{add_file_path()};
                write(matrix, file);
            }
            // h5write() does not record `native`, so only the list lengths determine the axes.
            const bool is_ambiguous =
                matrix.probes.size() == matrix.samples.size() && (writer == "rhdf5" || writer == "recountmethylation");
            options.sample_axis = SampleAxis::automatic;
            if (is_ambiguous) options.sample_axis = writer == "rhdf5" ? SampleAxis::rows : SampleAxis::columns;
            expect_matrix(matrix);
        }
    }
}

TEST_F(Hdf5Matrix, SquareMatrixWithoutAxisMetadataRequiresSampleAxis) {
    const SyntheticMatrix matrix{20, 20};
    for (const SampleAxis axis : {SampleAxis::columns, SampleAxis::rows}) {
        {
            Hdf5File file{add_file_path()};
            (axis == SampleAxis::rows ? matrix.transpose() : matrix).write_dataset(file, "beta");
            file.write_names("probes", matrix.probes);
            file.write_names("samples", matrix.samples);
        }
        options.sample_axis = axis;
        expect_matrix(matrix);
        options.sample_axis = SampleAxis::automatic;
        EXPECT_THAT(get_input_error(), HasSubstr("--samples-in"));
    }
}

TEST_F(Hdf5Matrix, AppliesScaleAndMissingCodesToIntegers) {
    const SyntheticMatrix matrix{30, 8};
    for (const auto& [type, missing] :
         {std::pair{H5T_STD_U16LE, 65535.0}, {H5T_STD_I16BE, -1}, {H5T_STD_I32LE, -0x1p31}}) {
        SyntheticMatrix counts = matrix;
        for (double& value : counts.values) value = std::isnan(value) ? missing : value * 1024;
        options.files.clear();
        {
            Hdf5File file{add_file_path()};
            counts.write_dataset(file, "beta", make_gzip_storage(16, 3, type));
            file.add_attribute("beta", "scale_factor", 1.0 / 1024);
            if (type != H5T_STD_I32LE) file.add_attribute("beta", "_FillValue", missing);  // R's NA has no attribute
            file.write_names("a", matrix.probes);
            file.write_names("b", matrix.samples);
        }
        expect_matrix(matrix);
    }
}

TEST_F(Hdf5Matrix, InfinitiesAreMissing) {
    const SyntheticMatrix matrix{9, 7};
    SyntheticMatrix stored = matrix;
    stored.values.front() = HUGE_VAL;
    stored.values.back() = -HUGE_VAL;
    for (const hid_t type : {H5T_IEEE_F32LE, H5T_IEEE_F64LE}) {
        options.files.clear();
        add_hdf5_file(stored, {type});
        expect_matrix(matrix);
    }
}

TEST_F(Hdf5Matrix, StreamsChunksAboveBufferLimit) {
    const SyntheticMatrix matrix{3000, 9};
    add_hdf5_file(matrix, make_gzip_storage(70'000, 64));
    EXPECT_LT(open_files()->estimate_read_bytes(1), 20'000'000);
    options.max_staging_bytes = 1'000'000;
    expect_on_ranks(matrix, {8, 0, 3}, 2);
}

TEST_F(Hdf5Matrix, ReadsCellIndexesAboveInt32Range) {
    const SyntheticMatrix names{50'000, 1};
    const SyntheticMatrix last{1, 45'000};
    {
        Hdf5File file{add_file_path()};  // sparse on disk
        const hid_t values =
            file.create_dataset("beta", {50'000, 45'000}, {.type = H5T_IEEE_F32LE, .allocates_early = true});
        file.write_row(values, 49'999, last.values);
        file.write_fixed_names("a", names.probes);
        file.write_fixed_names("b", last.samples);
    }
    const auto matrix = open_files();
    EXPECT_LT(matrix->estimate_read_bytes(1), 20'000'000);
    matrix->select_samples({44'998, 1});
    matrix->load_partition(serial_executor, progress);
    Matrix values(1, 2);
    matrix->read(std::vector{49'999UZ}, values);
    EXPECT_THAT(values.row(0), ElementsAre(last.at(0, 44'998), last.at(0, 1)));
}

TEST_F(Hdf5Matrix, RejectsUnwrittenOrCorruptValues) {
    const SyntheticMatrix matrix{400, 50};
    const auto write_first_row_only = [&](const StorageOptions& storage) {
        Hdf5File file{add_file_path()};
        const hid_t values = file.create_dataset("beta", {400, 50}, storage);
        if (!storage.chunk.empty()) file.write_row(values, 0, std::vector<double>(50));
    };
    write_first_row_only(make_gzip_storage(100, 50));
    EXPECT_THAT(get_input_error(), HasSubstr("3 of its 4 chunks were never written"));
    write_first_row_only({});
    EXPECT_THAT(get_input_error(), HasSubstr("never written"));
    write_first_row_only({H5T_IEEE_F64LE, {400, 50}, {40'000}});
    EXPECT_THAT(get_input_error(), AllOf(HasSubstr("filter (40000)"), HasSubstr("not installed")));

    add_hdf5_file(matrix);
    resize_file(options.files[0], file_size(options.files[0]) - 100);
    EXPECT_THAT(get_input_error(), HasSubstr("truncated"));
    for (const H5Z_filter_t filter : {H5Z_FILTER_DEFLATE, H5Z_FILTER_FLETCHER32}) {
        add_hdf5_file(matrix, {H5T_IEEE_F64LE, {400, 50}, {filter}});
        std::fstream{options.files[0]}.seekp(20'000) << "damage";
        EXPECT_THAT(get_input_error(), HasSubstr("the chunk at row 1, column 1 cannot be decoded"));
    }
}

TEST_F(Hdf5Matrix, RejectsOversizedShapesBeforeReading) {
    Hdf5File{add_file_path()}.create_dataset("beta", {50'000'001, 10}, make_gzip_storage(10, 10));
    EXPECT_THAT(get_input_error(), HasSubstr("50000001 probes, and the limit is 50000000"));
    Hdf5File{add_file_path()}.create_dataset("beta", {3'000'000, 2'000'001}, make_gzip_storage(10, 10));
    EXPECT_THAT(get_input_error(), HasSubstr("2000001 samples, and the limit is 2000000"));
}

TEST_F(Hdf5Matrix, OptionsResolveAmbiguousDatasetAndNames) {
    const SyntheticMatrix matrix{12, 5};
    const std::filesystem::path path = add_file_path();
    {
        Hdf5File file{path};
        write_r_dataset(matrix, file, "assay001", {});
        write_r_dataset(matrix, file, "assay002", {});
    }
    EXPECT_THAT(get_input_error(), AllOf(HasSubstr("/assay001, /assay002"), HasSubstr("--dataset")));
    options = {.files = {path}, .dataset = "asay002"};
    EXPECT_THAT(get_input_error(), HasSubstr("is not in this file"));
    options = {.files = {path}, .dataset = "assay002"};
    EXPECT_THAT(get_input_error(), AllOf(HasSubstr("--sample-names"), HasSubstr("--match-by-position")));
    options = {.files = {path}, .dataset = "assay002", .sample_names = directory.write_file("few", "s0\ns1\n")};
    EXPECT_THAT(get_input_error(), HasSubstr("has 2 names, which do not match"));

    options = {.files = {path}, .dataset = "assay002", .match_by_position = true};
    EXPECT_THAT(open_files()->sample_names(), ElementsAre("1", "2", "3", "4", "5"));
    options.sample_names =
        directory.write_file("samples.csv", "\"\",\"x\"\r\n1,s0\r\n2,s1\r\n3,s2\r\n4,s3\r\n5,s4\r\n");
    options.probe_names = directory.write_file("probes.tsv", matrix.format_text());
    expect_matrix(matrix);
}

TEST_F(Hdf5Matrix, ReadsObsCategoriesAndMissingValues) {
    const std::filesystem::path path = add_file_path();
    {
        Hdf5File file{path};
        write_anndata(SyntheticMatrix{4, 3}, file);
        file.write_numbers("obs/age", {3}, {61, no_value, 0.1}, {H5T_IEEE_F32LE});
        file.write_numbers("obs/sex/codes", {3}, {1, -1, 0}, {H5T_STD_I8LE});
        file.write_names("obs/sex/categories", {"f", "m"});
        file.add_attribute("obs", "column-order", {"sex", "age"});
    }
    const std::vector obs = read_h5ad_obs(path);
    ASSERT_EQ(obs.size(), 3);
    EXPECT_THAT(obs[0].cells, ElementsAre("s0", "s1", "s2"));
    EXPECT_THAT(obs[1].cells, ElementsAre("m", "", "f"));
    EXPECT_THAT(obs[2].cells, ElementsAre("61", "", "0.1"));
}

TEST_F(Hdf5Matrix, NativeRLayoutRequiresSampleAxisOnlyIfSquare) {
    for (const SyntheticMatrix& matrix : {SyntheticMatrix{20, 9}, {20, 20}}) {
        options = {};
        {
            Hdf5File file{add_file_path()};
            write_r_dataset(matrix.transpose(), file, "beta", {});
            file.write_fixed_names("rownames", matrix.probes);
            file.write_fixed_names("colnames", matrix.samples);
        }
        if (matrix.samples.size() == 20) options.sample_axis = SampleAxis::columns;
        expect_matrix(matrix);
    }
    options.sample_axis = SampleAxis::automatic;
    EXPECT_THAT(get_input_error(), AllOf(HasSubstr("--samples-in"), HasSubstr("native = TRUE")));
}

TEST_F(Hdf5Matrix, ReadsLargeChunksWhenOnlySecondAxisIsUnlimited) {
    const SyntheticMatrix matrix{4, 5};
    {
        Hdf5File file{add_file_path(), H5F_LIBVER_V110};
        StorageOptions storage = make_gzip_storage(2, 2'100'000);  // above the 32 MB from which chunks are streamed
        storage.max_shape = {4, H5S_UNLIMITED};
        matrix.write_dataset(file, "beta", storage);
        file.write_names("probes", matrix.probes);
        file.write_names("samples", matrix.samples);
    }
    expect_on_ranks(matrix, {4, 0, 3}, 1);
}

TEST_F(Hdf5Matrix, ReadsCategoricalIndexAndMultiIndex) {
    const SyntheticMatrix matrix{4, 3};
    const auto write_categorical = [](Hdf5File& file, const std::string& codes, const std::string& categories) {
        file.write_numbers(codes, {4}, {2, 0, 3, 1}, {H5T_STD_I8LE});
        file.write_fixed_names(categories, {"p1", "p3", "p0", "p2"});
    };
    {
        Hdf5File file{add_file_path()};
        matrix.transpose().write_dataset(file, "X");
        file.write_names("obs/_index", matrix.samples);
        file.add_attribute("obs", "_index", {"_index"});
        write_categorical(file, "var/Name/codes", "var/Name/categories");
        file.add_attribute("var", "_index", {"Name"});
    }
    expect_matrix(matrix);
    options.files.clear();
    {
        Hdf5File file{add_file_path()};
        matrix.write_dataset(file, "beta/block0_values");
        file.add_attribute("beta", "pandas_type", {"frame"});
        file.write_numbers("beta/axis1_label0", {4}, {0, 0, 1, 1}, {H5T_STD_I8LE});
        file.write_fixed_names("beta/axis1_level0", {"chr1", "chr2"});
        write_categorical(file, "beta/axis1_label1", "beta/axis1_level1");
        file.write_fixed_names("beta/block0_items", matrix.samples);
    }
    expect_matrix(matrix);
    options.probe_names = "/beta/axis1_level0";
    EXPECT_EQ(open_files()->get_original_name(3), "chr2");
}

TEST_F(Hdf5Matrix, ObsHandlesSpacesInNamesRMissingValuesAndUnreadableColumns) {
    const std::filesystem::path path = add_file_path();
    {
        Hdf5File file{path};
        write_anndata(SyntheticMatrix{4, 3}, file);
        file.write_numbers("obs/age ", {3}, {61, -0x1p31, 70}, {H5T_STD_I32LE});
        file.write_numbers("obs/visits", {3}, {-0x1p31, 2, 3}, {H5T_STD_I64LE});
        file.add_external_link("obs/note", "absent.h5", "/note");
        file.add_attribute("obs", "column-order", {"age ", "visits", "note"});
    }
    const std::vector obs = read_h5ad_obs(path);
    ASSERT_EQ(obs.size(), 4);
    EXPECT_EQ(obs[1].name, "age");
    EXPECT_THAT(obs[1].cells, ElementsAre("61", "", "70"));
    EXPECT_THAT(obs[2].cells, ElementsAre("", "2", "3"));
    EXPECT_THAT(obs[3].error, HasSubstr("is a link to 'absent.h5'"));

    const auto load_with = [&](const std::string& covariate) {
        return load_study(options, {.covariates = {covariate}}, serial_executor, progress).study.size();
    };
    EXPECT_EQ(load_with("age"), 2);
    EXPECT_THAT([&] { return load_with("note"); }, testing::ThrowsMessage<InputError>(HasSubstr("absent.h5")));
}

TEST_F(Hdf5Matrix, NativeLayoutRoundTripsAndValidatesVersion) {
    SyntheticMatrix matrix{300, 300};
    for (const Precision precision : {Precision::float32, Precision::float64}) {
        add_text_file(matrix.format_text());
        const auto source = open_files();
        options.files.clear();
        write_native(add_file_path(), *source, matrix.samples, precision, serial_executor, progress);
        expect_matrix(matrix);
        options.files.clear();
        matrix.probes[1] = std::string(200, 'p') + "\u03B2";
        matrix.values[1] = 0.1;
    }
    Hdf5File{add_file_path()}.add_attribute("/", "coxmed_format", 2);
    EXPECT_THAT(get_input_error(), HasSubstr("Use a newer coxmed"));
}

}  // namespace
}  // namespace coxmed::test
