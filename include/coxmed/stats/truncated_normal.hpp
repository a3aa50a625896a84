#pragma once

#include <cstddef>
#include <vector>

namespace coxmed {

/// The confidence distribution of the mean mu of Z ~ N(mu, 1), given that Z was observed only because |Z| >= threshold:
///   H(mu) = P(Z >= z | |Z| >= threshold) = Q(z - mu) / (Q(threshold - mu) + Q(threshold + mu)),
/// for z >= threshold >= 0 and the upper normal tail Q. Returns its quantiles at (i + 1/2) / count, ascending.
[[nodiscard]] std::vector<double> compute_truncated_mean_quantiles(double z, double threshold, std::size_t count);

}  // namespace coxmed
