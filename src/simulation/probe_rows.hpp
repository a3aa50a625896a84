#pragma once

#include <span>

#include "coxmed/core/matrix.hpp"

// Loops over one row of a matrix, padding included. No FMA is used, so results are bit-identical on all CPUs.
namespace coxmed {

/// weight * row
struct RowTerm {
    float weight;
    PaddedRow<const float> row;
};

/// row = scale * row + sum of the terms
void mix_row(PaddedRow<float> row, float scale, std::span<const RowTerm> terms);

void widen_row(PaddedRow<const float> row, PaddedRow<double> out);

}  // namespace coxmed
