// Decodes arbitrary bytes as an HDF5 chunk, buffered and streamed. If both succeed, the results must be equal.
// The first three bytes select the filters, the element size and the element count.

#include <algorithm>
#include <cstdlib>

#include "io/matrix/chunk_codec.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace coxmed::reading;
    if (size < 4) return -1;
    FilterPipeline pipeline{.element_size = 1UZ + data[1] % 16};
    pipeline.size = pipeline.element_size * (1UZ + data[2]);
    for (unsigned filter_bits = data[0]; filter_bits % 4 != 0; filter_bits /= 4)
        pipeline.filters.push_back(static_cast<Filter>(filter_bits % 4));
    const std::span stored = std::as_bytes(std::span{data, size}).subspan(3);

    Buffer buffered(stored.begin(), stored.end());
    const bool is_decoded = ChunkDecoder{}.decode(pipeline, buffered);
    if (is_decoded && buffered.size() != pipeline.size) std::abort();
    if (!pipeline.is_streamable()) return 0;

    StagingArea area{.free_bytes = 1 << 20};
    StagingStore source{area, stored.size()};
    source.write(0, stored);
    StagingStore target{area, pipeline.size};
    if (!stream_chunk(pipeline, {source, 0, stored.size()}, target, 0) || !is_decoded) return 0;
    Buffer streamed(pipeline.size);
    target.read(0, streamed);
    if (streamed != buffered) std::abort();
    return 0;
}
