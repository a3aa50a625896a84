#pragma once

#include <cstdint>

namespace coxmed {

// The first keys of this module's random streams, which make them independent under one seed.
inline constexpr std::uint64_t perturbation_stream_key = 0x70657274;
inline constexpr std::uint64_t fold_stream_key = 0x666f6c64;

}  // namespace coxmed
