#pragma once

#include <cstddef>
#include <vector>

#include "coxmed/core/matrix.hpp"

namespace coxmed {

/// The indices of the standardised probes that remain when each local group is reduced to its first member, ascending.
/// In a small panel a group, such as a gene's CpGs, would otherwise be a latent factor and absorb its own effects.
///
/// A local group is a cluster by single linkage on |r| that is joined at least 0.15 more strongly than it is linked to
/// any other probe. It has at most 30 probes and a quarter of all, unless they are duplicates.
/// The time is quadratic in the number of probes.
[[nodiscard]] std::vector<std::size_t> select_group_representatives(Rows<const float> probes);

}  // namespace coxmed
