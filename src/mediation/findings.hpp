#pragma once

#include <vector>

#include "mediation/scan.hpp"

namespace coxmed {

/// Collective. Selects, tests and decomposes for each exposure. The results are on rank 0.
[[nodiscard]] std::vector<ExposureResult> find_mediators(const ScannedStudy& study, const SelectionOptions& options);

}  // namespace coxmed
