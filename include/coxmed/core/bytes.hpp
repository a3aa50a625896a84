#pragma once

#include <cstddef>
#include <cstring>
#include <ranges>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace coxmed {

/// A message between ranks.
using Bytes = std::vector<std::byte>;

template <class T>
concept TriviallyCopyable = std::is_trivially_copyable_v<T>;

template <TriviallyCopyable T>
void serialize_value(Bytes& bytes, const T& value) {
    bytes.append_range(std::as_bytes(std::span{&value, 1}));
}

/// Appends the length and then the values.
template <std::ranges::contiguous_range Range>
    requires TriviallyCopyable<std::ranges::range_value_t<Range>>
void serialize_range(Bytes& bytes, const Range& values) {
    serialize_value(bytes, std::ranges::size(values));
    bytes.append_range(std::as_bytes(std::span{values}));
}

/// Deserializes values in the order in which they were serialized.
class ByteReader {
public:
    explicit ByteReader(std::span<const std::byte> bytes) : remaining_(bytes) {}

    [[nodiscard]] bool is_at_end() const { return remaining_.empty(); }

    template <TriviallyCopyable T>
    [[nodiscard]] T read_value() {
        T value;
        std::memcpy(&value, consume_bytes(1, sizeof(T)), sizeof(T));
        return value;
    }

    template <TriviallyCopyable T>
    [[nodiscard]] std::vector<T> read_vector() {
        const auto count = read_value<std::size_t>();
        const std::byte* source = consume_bytes(count, sizeof(T));
        std::vector<T> values(count);
        if (count > 0) std::memcpy(values.data(), source, count * sizeof(T));
        return values;
    }

private:
    const std::byte* consume_bytes(std::size_t count, std::size_t size) {
        if (count > remaining_.size() / size)
            throw std::runtime_error("truncated record: a field extends past the end of the buffer");
        const std::byte* start = remaining_.data();
        remaining_ = remaining_.subspan(count * size);
        return start;
    }

    std::span<const std::byte> remaining_;
};

}  // namespace coxmed
