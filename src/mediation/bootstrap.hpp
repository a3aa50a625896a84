#pragma once

#include <span>

#include "mediation/scan.hpp"

namespace coxmed {

/// Collective. Draws samples (or whole clusters) with replacement. Each draw refits the final model, for percentile
/// intervals, and repeats the whole search, for selection frequencies.
void add_bootstrap(const ScannedStudy& study, const SelectionOptions& options, std::size_t draw_count,
                   std::span<ExposureResult> results);

}  // namespace coxmed
