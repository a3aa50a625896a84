#include <algorithm>
#include <atomic>
#include <cmath>
#include <format>
#include <mutex>
#include <set>

#include "io/matrix/chunk_codec.hpp"
#include "io/matrix/hdf5_layout.hpp"
#include "io/matrix/part.hpp"

namespace coxmed::reading {
namespace {

/// Larger chunks are streamed.
constexpr std::size_t max_buffered_chunk_bytes = std::size_t{32} << 20;
/// The budget for the chunks that a rank's threads decode concurrently.
constexpr std::size_t max_decoding_bytes = std::size_t{256} << 20;

std::size_t divide_rounding_up(std::size_t count, std::size_t unit) { return (count + unit - 1) / unit; }

/// The file that contains the dataset. After an external link it differs from the opened file.
std::filesystem::path get_containing_file(const Node& node) {
    std::string name(static_cast<std::size_t>(node.check_status(H5Fget_name(node.id(), nullptr, 0))), '\0');
    H5Fget_name(node.id(), name.data(), name.size() + 1);
    return name;
}

/// The base of contiguous and chunked storage: a dataset divided into tiles of shape `tile`.
class DatasetPart : public MatrixPart {
public:
    [[nodiscard]] std::size_t find_partition_start(double fraction) const override {
        const auto unit_count = static_cast<std::size_t>(
            std::ceil(fraction * static_cast<double>(divide_rounding_up(axes.probe_count, partition_granularity_))));
        return std::min(unit_count * partition_granularity_, axes.probe_count);
    }

protected:
    DatasetPart(ValuesDataset values, Axes resolved_axes, Shape tile)
        : values_(std::move(values)), disk_file_(get_containing_file(values_.node)) {
        file = values_.node.file();
        format = values_.format_description();
        axes = std::move(resolved_axes);
        const std::size_t row_bytes = has_records() ? values_.element_size : tile[1] * values_.cell.size;
        const Shape strides{row_bytes, values_.cell.size};
        grid = {.cell = values_.cell,
                .origin = values_.first_cell_offset,
                .tile_probe_count = tile.at(1 - axes.sample_axis),
                .tile_sample_count = tile.at(axes.sample_axis),
                .probe_stride = strides.at(1 - axes.sample_axis),
                .sample_stride = strides.at(axes.sample_axis),
                .tile_stride = tile[0] * row_bytes};
        grid.band_stride = grid.tile_stride * divide_rounding_up(axes.sample_count, grid.tile_sample_count);
    }

    [[nodiscard]] bool has_records() const { return values_.writer == Writer::pandas_table; }

    ValuesDataset values_;
    DiskFile disk_file_;
    std::size_t partition_granularity_ = 1;
};

/// Reads directly from the file, bypassing the library.
class ContiguousPart final : public DatasetPart {
public:
    ContiguousPart(ValuesDataset values, Axes resolved_axes, Shape shape)
        : DatasetPart(std::move(values), std::move(resolved_axes), shape) {
        const haddr_t offset = H5Dget_offset(values_.node.id());
        if (offset > disk_file_.size() || grid.tile_stride > disk_file_.size() - offset ||
            grid.tile_stride > H5Dget_storage_size(values_.node.id())) {
            values_.node.throw_error("is truncated: its values end beyond the file. Copy or write the file again");
        }
        grid.origin += offset;
        format += ", contiguous";
        is_read_in_place = true;
    }

    [[nodiscard]] bool is_loaded(ProbeRange /*probes*/) const override { return true; }
    void load(ProbeRange /*probes*/, std::span<const std::size_t> /*samples*/, Executor& /*executor*/,
              Progress& /*progress*/) override {}
    [[nodiscard]] std::size_t estimate_load_bytes(std::size_t /*thread_count*/) const override { return 0; }
    [[nodiscard]] const ByteSource& bytes() const override { return disk_file_; }
};

/// Partitions consist of complete bands of chunks, so each chunk is decoded once, by one rank, into a staging store.
class ChunkedPart final : public DatasetPart {
public:
    ChunkedPart(ValuesDataset values, Axes resolved_axes, Shape chunk, StagingArea& staging)
        : DatasetPart(std::move(values), std::move(resolved_axes), chunk), chunk_shape_(chunk), staging_(staging) {
        partition_granularity_ = grid.tile_probe_count;
        pipeline_ = {.element_size = values_.element_size, .size = grid.tile_stride};
        format += std::format(", chunks of {} x {}", chunk[0], chunk[1]);
        if (grid.tile_stride >> 32U != 0) throw_corrupt_chunk({0, 0});
        inspect_filters();
        if (values_.unwritten_chunk_count > 0) {
            notices.push_back(
                std::format("{}: {} chunks of {} were never written. Their fill value is treated as missing.", file,
                            values_.unwritten_chunk_count, values_.node.path()));
        }
    }

    [[nodiscard]] bool is_loaded(ProbeRange probes) const override { return contains_range(loaded_probes_, probes); }
    void select_samples(std::span<const std::size_t> samples) override {
        const auto is_staged = [&](std::size_t sample) {
            return staged_columns_.contains(sample / grid.tile_sample_count);
        };
        if (!std::ranges::all_of(samples, is_staged)) loaded_probes_ = {};
    }
    [[nodiscard]] std::size_t get_min_load_cell_count() const override { return grid.band_stride / grid.cell.size; }
    [[nodiscard]] const ByteSource& bytes() const override {
        return store_ ? static_cast<const ByteSource&>(*store_) : disk_file_;
    }

    [[nodiscard]] std::size_t estimate_load_bytes(std::size_t thread_count) const override {
        return compute_worker_count(thread_count) * estimate_worker_bytes();
    }

    void load(ProbeRange probes, std::span<const std::size_t> samples, Executor& executor,
              Progress& progress) override {
        const std::size_t first_band = probes.first / grid.tile_probe_count;
        const std::size_t band_count = divide_rounding_up(probes.end(), grid.tile_probe_count) - first_band;
        staged_columns_.clear();
        for (const std::size_t sample : samples) staged_columns_.insert(sample / grid.tile_sample_count);
        const std::vector<std::size_t> columns(staged_columns_.begin(), staged_columns_.end());
        loaded_probes_ = {};
        store_.emplace(staging_, band_count * grid.band_stride);
        grid.first_probe = first_band * grid.tile_probe_count;

        const std::size_t task_count = band_count * columns.size();
        const std::size_t steps_per_task = probes.count * axes.sample_count / std::max<std::size_t>(task_count, 1);
        std::atomic<std::size_t> next_task = 0;
        const std::size_t worker_count = compute_worker_count(executor.thread_count());
        executor.for_each(worker_count, [&](std::size_t /*worker*/, std::size_t /*thread*/) {
            WorkerState worker;
            try {
                for (std::size_t task = next_task++; task < task_count; task = next_task++) {
                    const std::size_t band = task / columns.size();
                    const std::size_t column = columns[task % columns.size()];
                    ChunkCoordinates origin{};
                    origin.at(axes.sample_axis) = column * grid.tile_sample_count;
                    origin.at(1 - axes.sample_axis) = (first_band + band) * grid.tile_probe_count;
                    stage_chunk(origin, band * grid.band_stride + column * grid.tile_stride, worker);
                    progress.advance(steps_per_task);
                }
            } catch (...) {
                next_task = task_count;
                disk_file_.check_size();
                throw;
            }
        });
        disk_file_.check_size();  // HDF5 reads zeros beyond the end of a file
        loaded_probes_ = {grid.first_probe, band_count * grid.tile_probe_count};
    }

private:
    using ChunkCoordinates = std::array<hsize_t, 2>;
    struct WorkerState {
        ChunkDecoder decoder;
        Buffer chunk;
    };

    void inspect_filters() {
        const Handle creation{H5Dget_create_plist(values_.node.id())};
        unsigned options = 0;
        uses_direct_read_ = H5Pget_layout(creation) == H5D_CHUNKED && H5Pget_chunk_opts(creation, &options) >= 0 &&
                            options == 0 && values_.unwritten_chunk_count == 0;
        for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
            const H5Z_filter_t filter =
                H5Pget_filter2(creation, static_cast<unsigned>(i), nullptr, nullptr, nullptr, 0, nullptr, nullptr);
            format += (i == 0 ? ", " : "+") + get_filter_name(filter);
            uses_direct_read_ = uses_direct_read_ && filter >= H5Z_FILTER_DEFLATE && filter <= H5Z_FILTER_FLETCHER32;
            if (uses_direct_read_) pipeline_.filters.push_back(static_cast<Filter>(filter));
        }
        // HDF5 versions differ on whether a chunk's address includes the user block.
        hsize_t user_block = 0;
        H5Pget_userblock(Handle{H5Fget_create_plist(Handle{H5Iget_file_id(values_.node.id())})}, &user_block);
        is_streamed_ = uses_direct_read_ && pipeline_.size > max_buffered_chunk_bytes && pipeline_.is_streamable() &&
                       user_block == 0 && has_reliable_chunk_addresses();
    }

    /// An extensible array index stores its unlimited axis first. H5Dget_chunk_info_by_coord does not undo that, and
    /// so returns another chunk's address unless the first axis is the unlimited one.
    [[nodiscard]] bool has_reliable_chunk_addresses() const {
        H5D_chunk_index_t index_type{};
        ChunkCoordinates max_shape{};
        values_.node.check_status(H5Dget_chunk_index_type(values_.node.id(), &index_type));
        H5Sget_simple_extent_dims(Handle{H5Dget_space(values_.node.id())}, nullptr, max_shape.data());
        return index_type != H5D_CHUNK_IDX_EARRAY || max_shape[0] == H5S_UNLIMITED;
    }

    [[nodiscard]] std::size_t estimate_worker_bytes() const {
        return is_streamed_ ? std::size_t{4} << 20 : 3 * pipeline_.size;
    }
    [[nodiscard]] std::size_t compute_worker_count(std::size_t thread_count) const {
        return std::clamp<std::size_t>(max_decoding_bytes / estimate_worker_bytes(), 1, thread_count);
    }

    [[noreturn]] void throw_corrupt_chunk(ChunkCoordinates origin) const {
        values_.node.throw_error(
            std::format("is corrupt: the chunk at row {}, column {} cannot be decoded. Copy or write the file again",
                        origin[0] + 1, origin[1] + 1));
    }

    void stage_chunk(ChunkCoordinates origin, std::size_t offset, WorkerState& worker) {
        if (is_streamed_) {
            stream_into_store(origin, offset);
            return;
        }
        if (uses_direct_read_) {
            const std::uint32_t filter_mask = read_encoded_chunk(origin, worker.chunk);
            if (!worker.decoder.decode(pipeline_.get_applied_filters(filter_mask), worker.chunk))
                throw_corrupt_chunk(origin);
        } else {
            read_through_library(origin, worker.chunk);
        }
        store_->write(offset, worker.chunk);
    }

    /// HDF5 may be built without thread safety.
    [[nodiscard]] std::unique_lock<std::mutex> lock_library() {
        std::unique_lock lock{library_mutex_};
        prepare_hdf5();
        return lock;
    }

    /// Returns the mask of the filters that were skipped.
    std::uint32_t read_encoded_chunk(ChunkCoordinates origin, Buffer& chunk) {
        const auto lock = lock_library();
        const Node& node = values_.node;
        hsize_t size = 0;
        node.check_status(H5Dget_chunk_storage_size(node.id(), origin.data(), &size));
        if (size == 0 || size > disk_file_.size()) throw_corrupt_chunk(origin);
        chunk.clear();
        chunk.resize(size);
        std::uint32_t filter_mask = 0;
#if H5_VERSION_GE(2, 0, 0)
        std::size_t capacity = chunk.size();
        node.check_status(H5Dread_chunk2(node.id(), H5P_DEFAULT, origin.data(), &filter_mask, chunk.data(), &capacity));
        if (capacity != chunk.size()) throw_corrupt_chunk(origin);
#else
        node.check_status(H5Dread_chunk(node.id(), H5P_DEFAULT, origin.data(), &filter_mask, chunk.data()));
#endif
        return filter_mask;
    }

    void stream_into_store(ChunkCoordinates origin, std::size_t offset) {
        unsigned filter_mask = 0;
        haddr_t address = 0;
        hsize_t size = 0;
        {
            const auto lock = lock_library();
            values_.node.check_status(
                H5Dget_chunk_info_by_coord(values_.node.id(), origin.data(), &filter_mask, &address, &size));
        }
        if (address > disk_file_.size() || size > disk_file_.size() - address) throw_corrupt_chunk(origin);
        if (!stream_chunk(pipeline_.get_applied_filters(filter_mask), {disk_file_, address, size}, *store_, offset))
            throw_corrupt_chunk(origin);
    }

    /// For filters that only the library implements, unwritten chunks, and compact datasets.
    void read_through_library(ChunkCoordinates origin, Buffer& chunk) {
        const auto lock = lock_library();
        const Node& node = values_.node;
        const ChunkCoordinates extent{chunk_shape_[0], chunk_shape_[1]};
        const ChunkCoordinates count{std::min(extent[0], values_.shape[0] - origin[0]),
                                     std::min(extent[1], values_.shape[1] - origin[1])};
        const Handle source{H5Dget_space(node.id())};
        const Handle target{H5Screate_simple(has_records() ? 1 : 2, extent.data(), nullptr)};
        H5Sselect_hyperslab(source, H5S_SELECT_SET, origin.data(), nullptr, count.data(), nullptr);
        H5Sselect_hyperslab(target, H5S_SELECT_SET, ChunkCoordinates{}.data(), nullptr, count.data(), nullptr);
        chunk.assign(pipeline_.size, std::byte{});
        node.check_status(H5Dread(node.id(), node.type(), target, source, H5P_DEFAULT, chunk.data()));
    }

    Shape chunk_shape_;
    StagingArea& staging_;
    FilterPipeline pipeline_;
    bool uses_direct_read_ = false;
    bool is_streamed_ = false;
    std::mutex library_mutex_;
    std::optional<StagingStore> store_;
    ProbeRange loaded_probes_;
    std::set<std::size_t> staged_columns_;  ///< Chunk indexes along the sample axis.
};

}  // namespace

std::unique_ptr<MatrixPart> open_hdf5(const std::filesystem::path& path, const OpenContext& context) {
    const Node root{path};
    ValuesDataset values = find_values(root, context.options);
    Axes axes = resolve_axes(find_names(root, values, context.options), context.overlap);

    const Handle creation{H5Dget_create_plist(values.node.id())};
    std::array<hsize_t, 2> tile{values.shape[0], values.shape[1]};
    if (H5Pget_layout(creation) == H5D_CONTIGUOUS) {
        return std::make_unique<ContiguousPart>(std::move(values), std::move(axes), Shape{tile[0], tile[1]});
    }
    if (H5Pget_layout(creation) == H5D_CHUNKED) H5Pget_chunk(creation, 2, tile.data());
    return std::make_unique<ChunkedPart>(std::move(values), std::move(axes), Shape{tile[0], tile[1]}, context.staging);
}

}  // namespace coxmed::reading
