#pragma once

#include "mediation/selection.hpp"

namespace coxmed {

/// `p_threshold` is the joint p-value that passes the method's test, or NaN if it has none.
[[nodiscard]] ScanSummary summarise_scan(const Search& search, double p_threshold);

}  // namespace coxmed
