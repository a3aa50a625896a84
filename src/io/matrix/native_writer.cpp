#include "coxmed/io/native_writer.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <format>
#include <functional>
#include <limits>

#include "coxmed/core/error.hpp"
#include "coxmed/io/matrix_file.hpp"
#include "coxmed/io/output_file.hpp"
#include "io/matrix/hdf5.hpp"

namespace coxmed {
namespace {

using reading::Handle;
using ProbeNameGetter = std::function<std::string(std::size_t probe)>;

/// Creates the file, writes the names and allocates the values dataset.
class NativeFileBuilder {
public:
    explicit NativeFileBuilder(const std::filesystem::path& path) : path_(path) {
        reading::prepare_hdf5();
        file_ =
            Handle{check_status(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, reading::make_lockless_access()))};
        const Handle scalar{H5Screate(H5S_SCALAR)};
        const Handle version{
            check_status(H5Acreate2(file_, "coxmed_format", H5T_STD_I32LE, scalar, H5P_DEFAULT, H5P_DEFAULT))};
        check_status(H5Awrite(version, H5T_NATIVE_INT, &native_format_version));
    }

    /// Fixed-length strings are several times faster to read, but all are padded to the longest name.
    void add_names(const char* dataset, const TextList& names) const {
        std::size_t width = 1;
        for (std::size_t i = 0; i < names.size(); ++i) width = std::max(width, names[i].size());
        const bool is_fixed_length = width <= 64;
        const Handle type{H5Tcopy(H5T_C_S1)};
        H5Tset_size(type, is_fixed_length ? width : H5T_VARIABLE);
        H5Tset_cset(type, H5T_CSET_UTF8);
        if (is_fixed_length) H5Tset_strpad(type, H5T_STR_NULLPAD);
        std::string text;
        std::vector<const char*> starts;
        text.reserve(is_fixed_length ? width * names.size() : names.count_bytes());  // so that `starts` stay valid
        for (std::size_t i = 0; i < names.size(); ++i) {
            if (!is_fixed_length) starts.push_back(text.data() + text.size());
            text.append(names[i]).append(is_fixed_length ? width - names[i].size() : 1, '\0');
        }
        const void* data =
            is_fixed_length ? static_cast<const void*>(text.data()) : static_cast<const void*>(starts.data());
        check_status(
            H5Dwrite(create_dataset(dataset, type, {names.size()}), type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    }

    /// Closes the file, and returns the offset of the values.
    std::size_t allocate_and_close(hid_t type, std::size_t probe_count, std::size_t sample_count) {
        const haddr_t offset = H5Dget_offset(create_dataset("values", type, {probe_count, sample_count}));
        check_status(H5Fclose(file_.release()));
        return offset;
    }

private:
    template <class Result>
    Result check_status(Result result) const {  // NOLINT(modernize-use-nodiscard): a status is only checked
        if (result >= 0) return result;
        throw std::runtime_error(std::format("{}: cannot be written: {}", path_.string(), reading::get_hdf5_error()));
    }

    [[nodiscard]] Handle create_dataset(const char* name, hid_t type, const std::vector<hsize_t>& shape) const {
        const Handle creation{H5Pcreate(H5P_DATASET_CREATE)};
        H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
        if (shape.size() == 2) H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
        H5Pset_obj_track_times(creation, false);  // makes the output byte-reproducible
        const Handle space{H5Screate_simple(static_cast<int>(shape.size()), shape.data(), nullptr)};
        return Handle{check_status(H5Dcreate2(file_, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT))};
    }

    std::filesystem::path path_;
    Handle file_;
};

std::size_t create_native_file(const std::filesystem::path& path, const ProbeSource& source,
                               const ProbeNameGetter& get_name, std::span<const std::string> sample_names,
                               Precision precision) {
    NativeFileBuilder builder{path};
    TextList probe_names;
    for (std::size_t probe = 0; probe < source.probe_count(); ++probe) probe_names.push_back(get_name(probe));
    builder.add_names("probes", probe_names);
    builder.add_names("samples", TextList{sample_names});
    return builder.allocate_and_close(precision == Precision::float32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE,
                                      source.probe_count(), source.sample_count());
}

template <class T>
void pack_native_rows(const ProbeSource& source, std::span<const std::size_t> probes, Rows<double> values,
                      std::byte* out) {
    for (std::size_t i = 0; i < probes.size(); ++i) {
        for (const double value : values.row(i)) {
            if (std::abs(value) > std::numeric_limits<T>::max() && std::isfinite(value)) {
                throw InputError(
                    std::format("probe {} has the value {}, which is too large for float32. Add --precision double",
                                quote_text(source.name(probes[i])), value));
            }
            const T stored = std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : static_cast<T>(value);
            std::memcpy(out, &stored, sizeof stored);
            out += sizeof stored;
        }
    }
}

// Only rank 0 writes, since writes from several nodes to one page are unsafe on NFS. In each iteration every rank packs
// a slab of its partition and sends it.
void stream_native_file(const std::filesystem::path& path, ProbeSource& source, const ProbeNameGetter& get_name,
                        std::span<const std::string> sample_names, Precision precision, Executor& executor,
                        Progress& progress) {
    const ProbeRange partition = source.load_partition(executor, progress);
    const std::vector partitions = broadcast_values(executor, gather_values(executor, std::vector{partition}));
    std::optional<OutputFile> file;
    std::size_t offset = 0;
    if (executor.is_root()) {
        file.emplace(path);  // first, because it empties the file
        offset = create_native_file(path, source, get_name, sample_names, precision);
    }
    const bool is_float32 = precision == Precision::float32;
    const std::size_t row_bytes = source.sample_count() * (is_float32 ? sizeof(float) : sizeof(double));
    const std::size_t slab_bytes = std::min(std::size_t{32} << 20, (std::size_t{128} << 20) / executor.rank_count());
    const std::size_t slab_probe_count = std::max<std::size_t>(slab_bytes / row_bytes, 1);
    const auto pack = is_float32 ? pack_native_rows<float> : pack_native_rows<double>;

    progress.begin_stage("writing", partition.count);
    Bytes packed;
    for (std::size_t written_count = 0; written_count < std::ranges::max(partitions, {}, &ProbeRange::count).count;
         written_count += slab_probe_count) {
        const ProbeRange range{partition.first + written_count,
                               std::min(slab_probe_count, partition.count - std::min(written_count, partition.count))};
        packed.resize(range.count * row_bytes);
        for_each_block(source, range, executor, [&](auto probes, Rows<double> values, std::size_t /*thread*/) {
            pack(source, probes, values, packed.data() + (probes.front() - range.first) * row_bytes);
            progress.advance(probes.size());
        });
        std::vector slabs = executor.gather(std::exchange(packed, {}));
        for (std::size_t rank = 0; rank < slabs.size(); ++rank) {
            file->write_at(offset + (partitions[rank].first + written_count) * row_bytes,
                           {reinterpret_cast<const char*>(slabs[rank].data()), slabs[rank].size()});
        }
        if (!slabs.empty()) packed = std::move(slabs.front());
    }
    if (file) file->close();
}

}  // namespace

void write_native(const std::filesystem::path& path, ProbeSource& source, std::span<const std::string> sample_names,
                  Precision precision, Executor& executor, Progress& progress) {
    stream_native_file(path, source, std::bind_front(&ProbeSource::name, &source), sample_names, precision, executor,
                       progress);
}

void write_native(const std::filesystem::path& path, MatrixFile& matrix, Precision precision, Executor& executor,
                  Progress& progress) {
    stream_native_file(path, matrix, std::bind_front(&MatrixFile::get_original_name, &matrix), matrix.sample_names(),
                       precision, executor, progress);
}

}  // namespace coxmed
