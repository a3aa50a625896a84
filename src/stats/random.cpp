#include "coxmed/stats/random.hpp"

#include <Random123/philox.h>

#include <cmath>
#include <numbers>

namespace coxmed {

RandomStream::RandomStream(std::uint64_t seed, std::initializer_list<std::uint64_t> keys) {
    *this = split(seed);
    for (const std::uint64_t key : keys) *this = split(key);
}

RandomStream::Block RandomStream::generate_block(std::uint64_t position, std::uint32_t domain) const {
    const philox4x32_ctr_t counter{{static_cast<std::uint32_t>(position), static_cast<std::uint32_t>(position >> 32U),
                                    identity_[2], identity_[3] ^ domain}};
    return std::to_array(philox4x32_R(10, counter, {{identity_[0], identity_[1]}}).v);
}

RandomStream RandomStream::split(std::uint64_t key) const {
    RandomStream child = *this;
    child.identity_ = generate_block(key, 1);  // a separate domain, so that no draw equals a child's identity
    child.position_ = 0;
    return child;
}

std::uint64_t RandomStream::draw_bits() {
    const Block words = generate_block(position_++, 0);
    return std::uint64_t{words[1]} << 32U | words[0];
}

double RandomStream::draw_uniform() { return (static_cast<double>(draw_bits() >> 12U) + 0.5) * 0x1p-52; }

double RandomStream::draw_exponential() { return -std::log(draw_uniform()); }

double RandomStream::draw_normal() {
    const double radius = std::sqrt(2 * draw_exponential());
    return radius * std::cos(2 * std::numbers::pi * draw_uniform());
}

std::uint64_t RandomStream::draw_integer(std::uint64_t bound) {
    const std::uint64_t rejection_threshold = -bound % bound;  // 2^64 mod bound
    std::uint64_t value = draw_bits();
    while (value < rejection_threshold) value = draw_bits();
    return value % bound;
}

}  // namespace coxmed
