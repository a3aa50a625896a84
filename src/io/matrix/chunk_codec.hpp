#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "io/matrix/bytes.hpp"

struct libdeflate_decompressor;

namespace coxmed::reading {

/// The HDF5 filters that are decoded without the library and its lock. The values are HDF5's filter ids.
enum class Filter : std::uint8_t { deflate = 1, shuffle = 2, fletcher32 = 3 };

/// The filters and sizes of an encoded chunk.
struct FilterPipeline {
    std::vector<Filter> filters;  ///< In the order of writing.
    std::size_t element_size = 1;
    std::size_t size = 0;  ///< Of the decoded chunk, in bytes.

    /// A copy without the filters whose bit is set in `mask`, which the writer skipped for one chunk.
    [[nodiscard]] FilterPipeline get_applied_filters(std::uint32_t mask) const;
    [[nodiscard]] bool has_filter(Filter filter) const;

    /// Whether stream_chunk can decode it.
    [[nodiscard]] bool is_streamable() const;
};

/// Decodes entire chunks in memory. Use one instance per thread.
class ChunkDecoder {
public:
    ChunkDecoder();

    /// Decodes `chunk` in place. Returns false if it is corrupt.
    [[nodiscard]] bool decode(const FilterPipeline& pipeline, Buffer& chunk);

private:
    std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> inflater_;
    Buffer scratch_buffer_;
};

/// The byte range of an encoded chunk.
struct StoredChunk {
    const ByteSource& source;
    std::size_t offset;
    std::size_t size;
};

/// Decodes a chunk of any size into `store` at `offset`, with a few MB of buffers. Returns false if it is corrupt.
[[nodiscard]] bool stream_chunk(const FilterPipeline& pipeline, const StoredChunk& stored, StagingStore& store,
                                std::size_t offset);

}  // namespace coxmed::reading
