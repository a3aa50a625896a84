#include "io/matrix/tiles.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

namespace coxmed::reading {
namespace {

/// Copying this many bytes costs about as much as one read system call.
constexpr std::size_t break_even_read_bytes = 4096;
constexpr std::size_t cache_line_bytes = 64;
/// The number of segments per gather, so that their cache lines stay resident from one probe to the next.
constexpr std::size_t strip_sample_count = 16;

std::atomic<std::size_t> tile_reader_count = 0;

/// Whether each sample's values are contiguous within a tile.
bool is_sample_major(const TileGrid& grid) {
    return grid.probe_stride < grid.sample_stride || grid.tile_sample_count == 1;
}

/// An odd number of cache lines, so that the segments map to different cache sets.
std::size_t compute_segment_pitch(std::size_t bytes) {
    return ((bytes + cache_line_bytes - 1) / cache_line_bytes | 1U) * cache_line_bytes;
}

}  // namespace

std::size_t compute_window_probe_count(const TileGrid& grid, std::size_t sample_count, Batch batch) {
    const std::size_t segment_count =
        is_sample_major(grid) ? sample_count : (sample_count + grid.tile_sample_count - 1) / grid.tile_sample_count;
    const std::size_t target_bytes = std::max(4 * break_even_read_bytes * segment_count, std::size_t{1} << 17);
    const std::size_t max_bytes =
        std::clamp(break_even_read_bytes / 4 * segment_count, (12UZ << 20) / batch.count, (64UZ << 20) / batch.count);
    return std::clamp<std::size_t>(std::min(target_bytes, max_bytes) / segment_count / grid.probe_stride, 1,
                                   grid.tile_probe_count);
}

TileReader::TileReader(TileGrid grid, const ByteSource& source, std::span<const std::size_t> samples, Batch batch)
    : grid_(std::move(grid)), source_(source), batch_(batch), id_(++tile_reader_count) {
    if (samples.empty()) return;
    if (is_sample_major(grid_)) {
        plan_by_sample(samples);
    } else {
        plan_by_tile(samples);
    }
    gather_ = select_gather(grid_.cell, cell_offsets_);
}

void TileReader::plan_by_sample(std::span<const std::size_t> samples) {
    max_window_probe_count_ = compute_window_probe_count(grid_, samples.size(), batch_);
    pitch_ = (max_window_probe_count_ - 1) * grid_.probe_stride + grid_.cell.size;
    if (pitch_ > cache_line_bytes) pitch_ = compute_segment_pitch(pitch_);
    for (const std::size_t sample : samples) {
        cell_offsets_.push_back(static_cast<std::uint32_t>(segments_.size() * pitch_));
        segments_.push_back({sample / grid_.tile_sample_count * grid_.tile_stride +
                                 sample % grid_.tile_sample_count * grid_.sample_stride,
                             grid_.cell.size});
    }
}

void TileReader::plan_by_tile(std::span<const std::size_t> samples) {
    std::map<std::size_t, std::size_t> segment_by_tile;
    for (const std::size_t sample : samples) segment_by_tile[sample / grid_.tile_sample_count];
    for (auto& [tile, segment] : segment_by_tile) {
        segment = segments_.size();
        segments_.push_back({tile * grid_.tile_stride, 0});
    }
    const std::size_t width = std::min(std::ranges::max(samples) + 1, grid_.tile_sample_count) * grid_.sample_stride;
    max_window_probe_count_ = compute_window_probe_count(grid_, segments_.size() * grid_.tile_sample_count, batch_);
    pitch_ = compute_segment_pitch((max_window_probe_count_ - 1) * grid_.probe_stride + width);
    for (const std::size_t sample : samples) {
        const std::size_t segment = segment_by_tile[sample / grid_.tile_sample_count];
        const std::size_t offset = sample % grid_.tile_sample_count * grid_.sample_stride;
        cell_offsets_.push_back(static_cast<std::uint32_t>(segment * pitch_ + offset));
        segments_[segment].size = std::max(segments_[segment].size, offset + grid_.cell.size);
    }
}

TileReader::Window& TileReader::get_thread_window() const {
    thread_local std::vector<Window> windows;
    windows.resize(std::max(windows.size(), batch_.count));
    Window& window = windows[batch_.index];
    if (std::exchange(window.reader_id, id_) != id_) window.probes = {};
    return window;
}

/// The window is within one band, and has no gap that is cheaper to skip than to read.
ProbeRange TileReader::plan_next_window(std::span<const std::size_t> probes, std::size_t read_ahead_end) const {
    const std::size_t first = probes.front();
    const std::size_t limit =
        first + std::min(max_window_probe_count_,
                         grid_.tile_probe_count - (first - grid_.first_probe) % grid_.tile_probe_count);
    std::size_t last = first;
    for (const std::size_t probe : probes.subspan(1)) {
        if (probe >= limit || (probe - last - 1) * grid_.probe_stride > break_even_read_bytes) break;
        last = probe;
    }
    return {first, std::clamp(read_ahead_end, last + 1, limit) - first};
}

void TileReader::read(std::span<const std::size_t> probes, Rows<double> out, std::size_t read_ahead_end) const {
    if (probes.size() < 8 || probes.back() - probes.front() > 4 * probes.size()) read_ahead_end = 0;
    Window& window = get_thread_window();
    for (std::size_t start_row = 0; start_row < probes.size();) {
        const std::span remaining = probes.subspan(start_row);
        if (!window.probes.contains(remaining.front()))
            fill_window(window, plan_next_window(remaining, read_ahead_end));
        const std::size_t length = std::ranges::lower_bound(remaining, window.probes.end()) - remaining.begin();
        gather_rows(window, remaining.first(length), out.slice(start_row, length));
        start_row += length;
    }
}

void TileReader::fill_window(Window& window, ProbeRange probes) const {
    const std::size_t probe = probes.first - grid_.first_probe;
    const std::size_t start = grid_.origin + probe / grid_.tile_probe_count * grid_.band_stride +
                              probe % grid_.tile_probe_count * grid_.probe_stride;
    const std::size_t span_bytes = (probes.count - 1) * grid_.probe_stride;
    // Kernel read-ahead handles one sequential stream, but not hundreds of streams or several threads.
    const std::size_t read_ahead_bytes = std::size_t{1} << (segments_.size() == 1 ? 20 : 17);
    window.probes = {};
    window.bytes.resize(segments_.size() * pitch_);
    std::byte* destination = window.bytes.data();
    for (const Segment& segment : segments_) {
        const std::size_t offset = start + segment.offset;
        const std::size_t size = span_bytes + segment.size;
        if (const std::size_t step = (offset + size) / read_ahead_bytes;
            span_bytes > 0 && step != offset / read_ahead_bytes) {
            source_.prefetch((step + (segments_.size() == 1 ? 4 : 1)) * read_ahead_bytes, read_ahead_bytes);
        }
        source_.read(offset, {destination, size});
        destination += pitch_;
    }
    window.probes = probes;
}

void TileReader::gather_rows(const Window& window, std::span<const std::size_t> probes, Rows<double> out) const {
    const auto get_probe_address = [&](std::size_t probe) {
        return window.bytes.data() + (probe - window.probes.first) * grid_.probe_stride;
    };
    const CellFormat& cell = grid_.cell;
    const bool has_adjacent_floats =
        cell.kind == CellKind::real && cell.size == 4 && cell.is_identity() && grid_.probe_stride == 4;
    const std::size_t strip_size = is_sample_major(grid_) ? strip_sample_count : cell_offsets_.size();
    const std::size_t line_count =
        std::min(probes.size(), (probes.back() - probes.front()) * grid_.probe_stride / cache_line_bytes + 1);
    for (std::size_t column = 0; column < cell_offsets_.size(); column += strip_size) {
        const std::span remaining = std::span{cell_offsets_}.subspan(column);
        const std::span cells = remaining.first(std::min(strip_size, remaining.size()));
        for (const std::uint32_t next_offset :
             remaining.subspan(cells.size(), std::min(strip_size, remaining.size() - cells.size()))) {
            for (std::size_t line = 0; line < line_count; ++line)
                __builtin_prefetch(get_probe_address(probes.front()) + next_offset + line * cache_line_bytes);
        }
        for (std::size_t i = 0; i < probes.size(); ++i) {
            double* const row = out.row(i).data() + column;
            if (has_adjacent_floats && cells.size() % 4 == 0 && i + 3 < probes.size() &&
                probes[i + 3] == probes[i] + 3) {
                gather_four_floats(get_probe_address(probes[i]), cells, row, out.stride());
                i += 3;
            } else {
                gather_(cell, get_probe_address(probes[i]), cells, row);
            }
        }
    }
}

}  // namespace coxmed::reading
