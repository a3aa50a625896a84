#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "coxmed/improvement/design.hpp"
#include "improvement/marker_model.hpp"

namespace coxmed {

/// An approximate score test of a marker's columns B_j z at the baseline model, from two matrix products and no
/// iteration. With martingale residuals m, expected event counts e, and rows Q_l that are an orthonormal basis of
/// sqrt(e) and sqrt(e) times each baseline column:
///   U_j  = sum_i m_i B_ji z_i
///   V_jk = sum_i e_i B_ji B_ki z_i^2 - sum_l C_jl C_kl,    C_jl = sum_i sqrt(e_i) Q_li B_ji z_i
/// V is the information with the baseline hazard's shape held fixed, so U' V^-1 U is slightly below the exact
/// statistic.
class ApproximateScoreTest {
public:
    /// The baseline of `model` must have converged on the samples of `design`.
    ApproximateScoreTest(const ImprovementDesign& design, const MarkerModel& model);

    /// Returns U' V^-1 U for each row of `markers`, or NaN if V is singular. `sample_indices` selects the columns that
    /// correspond to the design's samples.
    [[nodiscard]] std::vector<double> compute_statistics(MatrixView markers,
                                                         std::span<const std::size_t> sample_indices) const;

private:
    std::size_t df_;
    std::size_t direction_count_ = 0;
    BasicMatrix<float> linear_weights_;     ///< Of z: U_j in row j, then C_jl in row df + j * direction_count + l.
    BasicMatrix<float> quadratic_weights_;  ///< Of z^2: the lower triangle of V, row by row.
};

}  // namespace coxmed
