#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <span>
#include <utility>

namespace coxmed {

/// Counter-based random numbers (Philox4x32-10). A stream depends only on its seed and keys, so work that keys its
/// streams by task gives the same result on any rank or thread. Construction costs a few nanoseconds per key.
class RandomStream {
public:
    explicit RandomStream(std::uint64_t seed, std::initializer_list<std::uint64_t> keys = {});

    /// An independent stream with `key` appended to the keys, at position 0.
    [[nodiscard]] RandomStream split(std::uint64_t key) const;

    [[nodiscard]] std::uint64_t draw_bits();
    /// In the open interval (0, 1).
    [[nodiscard]] double draw_uniform();
    [[nodiscard]] double draw_uniform(double low, double high) { return low + (high - low) * draw_uniform(); }
    /// With mean 1.
    [[nodiscard]] double draw_exponential();
    [[nodiscard]] double draw_normal();
    /// Exactly uniform on 0, ..., bound - 1. `bound` must be positive.
    [[nodiscard]] std::uint64_t draw_integer(std::uint64_t bound);

    template <std::ranges::random_access_range Range>
    void shuffle(Range&& values) {
        const auto first = std::ranges::begin(values);
        for (auto remaining = std::ranges::ssize(values); remaining > 1; --remaining) {
            const auto index = static_cast<std::ptrdiff_t>(draw_integer(static_cast<std::uint64_t>(remaining)));
            std::ranges::iter_swap(first + (remaining - 1), first + index);
        }
    }

    /// Standard normal values in bulk, in single precision, with tails out to 7.4. They are the same on every CPU and
    /// for both types, and a shorter fill is a prefix of a longer one.
    void fill_normal(std::span<float> values);
    void fill_normal(std::span<double> values);

private:
    using Block = std::array<std::uint32_t, 4>;
    [[nodiscard]] Block generate_block(std::uint64_t position, std::uint32_t domain) const;

    Block identity_{};  ///< Philox's key, and the upper half of its counter.
    std::uint64_t position_ = 0;
};

}  // namespace coxmed
