#pragma once

#include <span>

#include "coxmed/core/matrix.hpp"

// Matrix products on the CPU's widest vectors. Each entry is summed in an order fixed by the length of the sum alone,
// so a probe's results do not depend on the block that contains it.
namespace coxmed {

[[nodiscard]] double dot(std::span<const double> a, std::span<const double> b);
[[nodiscard]] inline double compute_sum_of_squares(std::span<const double> values) { return dot(values, values); }
[[nodiscard]] double compute_sum_of_squares(std::span<const double> values, std::span<const double> weights);

/// out[i, j] = a.row(i) . b.row(j)
void dot_rows(Rows<const double> a, Rows<const double> b, Rows<double> out);
void dot_rows(Rows<const float> a, Rows<const float> b, Rows<float> out);
[[nodiscard]] Matrix dot_rows(MatrixView a, MatrixView b);

/// out.row(i) += sum_j weights[i, j] * b.row(j)
void add_combinations(Rows<const double> weights, Rows<const double> b, Rows<double> out);
void add_combinations(Rows<const float> weights, Rows<const float> b, Rows<float> out);

/// sum_j weights[j] * b.row(j), as a matrix of one row.
[[nodiscard]] Matrix combine_rows(std::span<const double> weights, MatrixView b);

/// out[i, j] = rows[i, j] * factors[j]. `out` may be `rows`.
void multiply_rows(MatrixView rows, std::span<const double> factors, Rows<double> out);

/// out[i] = factor * values[i]
void scale_to_floats(std::span<const double> values, double factor, std::span<float> out);

/// Replaces each value by its exponential. Arguments are clamped to [-700, 700].
void exponentiate(std::span<double> values);

}  // namespace coxmed
