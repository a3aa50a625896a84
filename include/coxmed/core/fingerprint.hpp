#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <span>

#include "coxmed/core/bytes.hpp"

namespace coxmed {

/// A non-cryptographic 64-bit hash that is stable across runs and builds, as random stream keys and file names require.
class Fingerprint {
public:
    /// The mixing step of SplitMix64.
    Fingerprint& add(std::uint64_t word) {
        state_ = (state_ ^ word) + 0x9e3779b97f4a7c15;
        state_ = (state_ ^ state_ >> 30U) * 0xbf58476d1ce4e5b9;
        state_ = (state_ ^ state_ >> 27U) * 0x94d049bb133111eb;
        state_ ^= state_ >> 31U;
        return *this;
    }

    template <std::ranges::contiguous_range Range>
        requires TriviallyCopyable<std::ranges::range_value_t<Range>>
    Fingerprint& add(const Range& values) {
        const std::span<const std::byte> bytes = std::as_bytes(std::span{values});
        add(bytes.size());
        for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof(std::uint64_t)) {
            std::uint64_t word = 0;
            std::memcpy(&word, &bytes[offset], std::min(sizeof word, bytes.size() - offset));
            add(word);
        }
        return *this;
    }

    [[nodiscard]] std::uint64_t value() const { return state_; }

private:
    std::uint64_t state_ = 0;
};

}  // namespace coxmed
