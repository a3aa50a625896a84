#pragma once

#include <cstddef>

namespace coxmed {

// Input that exceeds these limits is rejected before anything is allocated for it.
inline constexpr std::size_t max_probes = 50'000'000;
inline constexpr std::size_t max_samples = 2'000'000;
inline constexpr std::size_t max_covariate_columns = 500;

}  // namespace coxmed
