#include "io/matrix/chunk_codec.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <new>

namespace coxmed::reading {
namespace {

constexpr std::size_t checksum_size = 4;

using ByteVector [[gnu::vector_size(16)]] = std::uint8_t;

/// Processes 16 elements per iteration in log2(Size) rounds, each interleaving the two halves of the vectors.
template <std::size_t Size>
std::size_t unshuffle_vectors(const std::byte* planes, std::size_t count, std::byte* out) {
    std::size_t i = 0;
    for (; i + 16 <= count; i += 16) {
        std::array<ByteVector, Size> vectors;
#pragma GCC unroll 8
        for (std::size_t b = 0; b < Size; ++b) std::memcpy(&vectors[b], planes + b * count + i, 16);
#pragma GCC unroll 3
        for (std::size_t round = 1; round < Size; round *= 2) {
            const std::array previous = vectors;
#pragma GCC unroll 4
            for (std::size_t b = 0; b < Size / 2; ++b) {
                const ByteVector x = previous[b];
                const ByteVector y = previous[b + Size / 2];
                vectors[2 * b] = __builtin_shufflevector(x, y, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
                vectors[2 * b + 1] =
                    __builtin_shufflevector(x, y, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
            }
        }
#pragma GCC unroll 8
        for (std::size_t b = 0; b < Size; ++b) std::memcpy(out + i * Size + 16 * b, &vectors[b], 16);
    }
    return i;
}

/// Shuffled data store byte 0 of every element, then byte 1, and so on, followed by any trailing bytes.
void unshuffle(std::span<const std::byte> planes, std::size_t element_size, std::byte* out) {
    const std::size_t count = planes.size() / element_size;
    std::size_t vectorised_count = 0;
    if (element_size == 2) vectorised_count = unshuffle_vectors<2>(planes.data(), count, out);
    if (element_size == 4) vectorised_count = unshuffle_vectors<4>(planes.data(), count, out);
    if (element_size == 8) vectorised_count = unshuffle_vectors<8>(planes.data(), count, out);
    for (std::size_t i = vectorised_count; i < count; ++i) {
        for (std::size_t b = 0; b < element_size; ++b) out[i * element_size + b] = planes[b * count + i];
    }
    std::ranges::copy(planes.subspan(count * element_size), out + count * element_size);
}

/// Compares the Fletcher sums of the big-endian 16-bit words, modulo 65535, with the trailing little-endian checksum.
bool is_checksum_valid(std::span<const std::byte> chunk) {
    const auto get_byte = [&](std::size_t offset) { return std::to_integer<std::uint64_t>(chunk[offset]); };
    const std::size_t size = chunk.size() - checksum_size;
    std::uint64_t sum1 = 0;
    std::uint64_t sum2 = 0;
    for (std::size_t block = 0; block < size; block += 65536) {
        for (std::size_t offset = block; offset < std::min(block + 65536, size); offset += 2) {
            sum1 += get_byte(offset) << 8U | (offset + 1 < size ? get_byte(offset + 1) : 0);
            sum2 += sum1;
        }
        sum1 %= 65535;
        sum2 %= 65535;
    }
    return sum1 == (get_byte(size) | get_byte(size + 1) << 8U) % 65535 &&
           sum2 == (get_byte(size + 2) | get_byte(size + 3) << 8U) % 65535;
}

/// Reads a stored chunk sequentially, and inflates it if `is_deflated`.
class ChunkStream {
public:
    ChunkStream(const StoredChunk& stored, bool is_deflated)
        : stored_(stored), is_deflated_(is_deflated), input_(std::size_t{1} << 18) {
        if (inflateInit(&stream_) != Z_OK) throw std::bad_alloc();
    }
    ChunkStream(const ChunkStream&) = delete;
    ChunkStream& operator=(const ChunkStream&) = delete;
    ~ChunkStream() { inflateEnd(&stream_); }

    /// Returns false if the data are corrupt or truncated.
    bool read_decoded(std::span<std::byte> out) {
        if (!is_deflated_) return read_encoded(out) == out.size();
        stream_.next_out = reinterpret_cast<Bytef*>(out.data());
        stream_.avail_out = static_cast<uInt>(out.size());
        while (stream_.avail_out > 0 && status_ == Z_OK) {
            if (stream_.avail_in == 0) {
                stream_.avail_in = static_cast<uInt>(read_encoded(input_));
                stream_.next_in = reinterpret_cast<Bytef*>(input_.data());
            }
            status_ = inflate(&stream_, Z_NO_FLUSH);
        }
        return stream_.avail_out == 0;
    }

    /// Whether the stream ends here with a valid checksum.
    bool is_at_end() {
        std::byte extra_byte{};
        return !read_decoded({&extra_byte, 1}) && (!is_deflated_ || status_ == Z_STREAM_END);
    }

private:
    std::size_t read_encoded(std::span<std::byte> out) {
        const std::size_t size = std::min(out.size(), stored_.size - consumed_size_);
        stored_.source.read(stored_.offset + consumed_size_, out.first(size));
        consumed_size_ += size;
        return size;
    }

    const StoredChunk& stored_;
    bool is_deflated_;
    Buffer input_;
    z_stream stream_{};
    int status_ = Z_OK;
    std::size_t consumed_size_ = 0;
};

}  // namespace

FilterPipeline FilterPipeline::get_applied_filters(std::uint32_t mask) const {
    FilterPipeline applied{.element_size = element_size, .size = size};
    for (std::size_t i = 0; i < filters.size(); ++i) {
        if ((mask >> i & 1U) == 0) applied.filters.push_back(filters[i]);
    }
    return applied;
}

bool FilterPipeline::has_filter(Filter filter) const { return std::ranges::contains(filters, filter); }

bool FilterPipeline::is_streamable() const {
    std::span remaining{filters};
    if (!remaining.empty() && remaining.front() == Filter::shuffle) remaining = remaining.subspan(1);
    if (remaining.size() == 2 && remaining.back() == Filter::fletcher32) remaining = remaining.first(1);
    return remaining.empty() || (remaining.size() == 1 && remaining.front() == Filter::deflate);
}

ChunkDecoder::ChunkDecoder() : inflater_(libdeflate_alloc_decompressor(), libdeflate_free_decompressor) {
    if (!inflater_) throw std::bad_alloc();
}

bool ChunkDecoder::decode(const FilterPipeline& pipeline, Buffer& chunk) {
    for (auto filter = pipeline.filters.rbegin(); filter != pipeline.filters.rend(); ++filter) {
        if (*filter == Filter::fletcher32) {
            // A deflate stream has its own checksum, which the decompressor verifies.
            if (chunk.size() < checksum_size || (!pipeline.has_filter(Filter::deflate) && !is_checksum_valid(chunk)))
                return false;
            chunk.resize(chunk.size() - checksum_size);
            continue;
        }
        std::size_t size = *filter == Filter::shuffle ? chunk.size() : pipeline.size + checksum_size;
        scratch_buffer_.clear();
        scratch_buffer_.resize(size);
        if (*filter == Filter::shuffle) {
            unshuffle(chunk, pipeline.element_size, scratch_buffer_.data());
        } else if (libdeflate_zlib_decompress(inflater_.get(), chunk.data(), chunk.size(), scratch_buffer_.data(),
                                              scratch_buffer_.size(), &size) != LIBDEFLATE_SUCCESS) {
            return false;
        }
        scratch_buffer_.resize(size);
        chunk.swap(scratch_buffer_);
    }
    return chunk.size() == pipeline.size;
}

// The byte planes of a shuffled chunk are sequential. Each is split into blocks, which are written to the final byte
// range of their elements. A second pass unshuffles each block in place.
bool stream_chunk(const FilterPipeline& pipeline, const StoredChunk& stored, StagingStore& store, std::size_t offset) {
    const std::size_t plane_count = pipeline.has_filter(Filter::shuffle) ? pipeline.element_size : 1;
    const std::size_t element_count = pipeline.size / plane_count;
    const std::size_t block_size = std::max<std::size_t>((std::size_t{1} << 20) / plane_count / 4096 * 4096, 1);
    Buffer shuffled(block_size * plane_count);
    ChunkStream stream{stored, pipeline.has_filter(Filter::deflate)};
    for (std::size_t plane = 0; plane < plane_count; ++plane) {
        for (std::size_t first = 0; first < element_count; first += block_size) {
            const auto bytes = std::span{shuffled}.first(std::min(block_size, element_count - first));
            if (!stream.read_decoded(bytes)) return false;
            store.write(offset + first * plane_count + plane * bytes.size(), bytes);
        }
    }
    if (!stream.is_at_end()) return false;
    Buffer decoded(shuffled.size());
    for (std::size_t first = 0; plane_count > 1 && first < element_count; first += block_size) {
        const auto bytes = std::span{shuffled}.first(std::min(block_size, element_count - first) * plane_count);
        store.read(offset + first * plane_count, bytes);
        unshuffle(bytes, plane_count, decoded.data());
        store.write(offset + first * plane_count, std::span{decoded}.first(bytes.size()));
    }
    return true;
}

}  // namespace coxmed::reading
