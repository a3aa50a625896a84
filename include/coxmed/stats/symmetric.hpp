#pragma once

#include <optional>
#include <vector>

#include "coxmed/core/matrix.hpp"

// Decompositions of small symmetric matrices. Only the lower triangle is read.
namespace coxmed {

/// The inverse, or nullopt if a pivot of the Cholesky factorisation is at most tolerance * max(1, largest diagonal).
[[nodiscard]] std::optional<Matrix> invert_positive_definite(MatrixView matrix, double tolerance = 1e-14);

struct Eigensystem {
    std::vector<double> values;  ///< Descending.
    Matrix vectors;              ///< One per row.
};

[[nodiscard]] Eigensystem compute_eigensystem(MatrixView matrix);

}  // namespace coxmed
