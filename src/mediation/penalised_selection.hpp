#pragma once

#include <cstdint>

#include "mediation/selection.hpp"

namespace coxmed {

/// With k probes of p in the model: BIC = -2 loglik + k log n, and EBIC = BIC + 2 log C(p, k).
enum class PathCriterion : std::uint8_t { bic, ebic };

/// Computes the penalised path over `pool`, and refits the probes at the minimum of `criterion`. If that refit has no
/// finite maximum, the next lowest value is used. `full_path` disables early stopping.
[[nodiscard]] Selection select_on_path(const Search& search, const ProbeSet& pool, PathCriterion criterion,
                                       bool full_path = false);

/// Fills path.probes and path.coefficients from each lambda's coefficients of the probes of `pool`.
void record_coefficients(const ProbeSet& pool, std::span<const std::vector<double>> by_lambda, SelectionPath& path);

}  // namespace coxmed
