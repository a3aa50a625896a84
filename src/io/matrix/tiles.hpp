#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "coxmed/core/probe_source.hpp"
#include "io/matrix/bytes.hpp"
#include "io/matrix/cells.hpp"

namespace coxmed::reading {

/// The offsets of the values in a ByteSource. The matrix is divided into equal tiles, and the tiles of the same
/// probes form a band. A contiguous dataset or parsed text is one tile; each decoded chunk is one tile.
struct TileGrid {
    CellFormat cell;
    std::size_t origin = 0;       ///< The offset of the first tile's first value.
    std::size_t first_probe = 0;  ///< The probe of that value.
    std::size_t tile_probe_count = 1;
    std::size_t tile_sample_count = 1;
    std::size_t probe_stride = 0;   ///< Bytes from one probe to the next within a tile.
    std::size_t sample_stride = 0;  ///< Bytes from one sample to the next within a tile.
    std::size_t tile_stride = 0;    ///< Bytes from one tile to the next within a band.
    std::size_t band_stride = 0;
};

/// Identifies one of the files that are joined by samples, and therefore read alternately.
struct Batch {
    std::size_t index = 0;
    std::size_t count = 1;
};

/// Reads selected samples from a TileGrid. Each thread buffers a window of probes with few large reads, and gathers
/// from that buffer until a probe outside the window is requested.
class TileReader {
public:
    TileReader(TileGrid grid, const ByteSource& source, std::span<const std::size_t> samples, Batch batch);

    /// Writes the ascending `probes` into the rows of `out`. Thread-safe.
    /// If `probes` is dense, the window may extend to `read_ahead_end`.
    void read(std::span<const std::size_t> probes, Rows<double> out, std::size_t read_ahead_end) const;

private:
    /// Bytes of one probe that are read together: a tile's row, or one sample's cell.
    struct Segment {
        std::size_t offset;  ///< From the probe's first cell in the band.
        std::size_t size;
    };
    struct Window {
        std::size_t reader_id = 0;
        ProbeRange probes;
        Buffer bytes;
    };

    void plan_by_tile(std::span<const std::size_t> samples);
    void plan_by_sample(std::span<const std::size_t> samples);
    [[nodiscard]] Window& get_thread_window() const;
    [[nodiscard]] ProbeRange plan_next_window(std::span<const std::size_t> probes, std::size_t read_ahead_end) const;
    void fill_window(Window& window, ProbeRange probes) const;
    void gather_rows(const Window& window, std::span<const std::size_t> probes, Rows<double> out) const;

    TileGrid grid_;
    const ByteSource& source_;
    Batch batch_;
    std::size_t id_;
    CellGather gather_ = nullptr;
    std::vector<Segment> segments_;
    std::vector<std::uint32_t> cell_offsets_;  ///< The window offset of each sample of the first probe.
    std::size_t max_window_probe_count_ = 1;
    std::size_t pitch_ = 0;  ///< Bytes from one segment to the next in a window.
};

/// The number of consecutive probes that amortises the cost of a read call, within a thread's memory budget.
[[nodiscard]] std::size_t compute_window_probe_count(const TileGrid& grid, std::size_t sample_count, Batch batch);

}  // namespace coxmed::reading
