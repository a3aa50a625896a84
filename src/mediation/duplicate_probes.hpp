#pragma once

#include "mediation/selection.hpp"

// Duplicates are perfectly correlated probes. They are found by their equal test statistics.
namespace coxmed {

/// The values of `probes`, omitting each that duplicates another of them with a lower index in the matrix.
[[nodiscard]] ProbeSet fetch_distinct_probes(const Search& search, std::vector<std::size_t> probes);

/// Adds each mediator's duplicates in the whole matrix to its `duplicate_probes` and `credible_set_members`.
void add_duplicate_probes(const Search& search, std::span<Mediator> mediators);

}  // namespace coxmed
