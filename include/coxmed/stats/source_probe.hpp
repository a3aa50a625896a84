#pragma once

#include <cmath>
#include <cstddef>
#include <format>

#include "coxmed/core/error.hpp"
#include "coxmed/core/probe_source.hpp"
#include "coxmed/stats/standardise.hpp"

namespace coxmed {

/// standardise_probe for a row that was read from a source. Throws InputError if it cannot be transformed.
inline ProbeScale standardise_source_probe(const ProbeSource& source, std::size_t probe, PaddedRow<double> row,
                                           const ProbeCleaning& cleaning) {
    const ProbeScale scale = standardise_probe(row, cleaning);
    if (std::isnan(scale.out_of_range_value)) return scale;
    throw InputError(
        std::format("probe '{}' contains {:.6g}, but --transform m-value needs beta values from 0 to 1; if the matrix "
                    "already contains M-values, omit the option",
                    source.name(probe), scale.out_of_range_value));
}

}  // namespace coxmed
