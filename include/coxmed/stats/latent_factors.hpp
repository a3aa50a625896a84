#pragma once

#include <cstddef>
#include <cstdint>

#include "coxmed/core/executor.hpp"
#include "coxmed/core/matrix.hpp"

namespace coxmed {

/// The factors of a larger matrix are estimated from this many evenly spaced probes.
inline constexpr std::size_t max_factor_probe_count = 10'000;

struct FactorOptions {
    std::size_t max_count = 20;
    bool is_count_fixed = false;  ///< Keep `max_count` factors, including those below the noise threshold.
    std::size_t residual_df = 0;  ///< The sample count minus the number of columns regressed out.
    std::uint64_t seed = 1;
    double noise_edge_multiple = 2;
};

/// The leading eigenvectors of the cross-product of standardised probes (one per row), as standardised rows.
/// With K kept of P probes, one more is kept while its eigenvalue exceeds a multiple of the Marchenko-Pastur edge,
/// v (sqrt(residual_df - K) + sqrt(P))^2, where v is the remaining variance per element.
/// Subspace iteration, on this rank's threads, makes the cost linear in the sample count.
[[nodiscard]] Matrix compute_latent_factors(Rows<const float> probes, const FactorOptions& options, Executor& executor);

}  // namespace coxmed
