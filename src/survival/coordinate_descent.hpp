#pragma once

#include <cstddef>
#include <span>

#include "coxmed/core/matrix.hpp"
#include "coxmed/survival/penalty.hpp"

namespace coxmed {

/// A penalised quadratic: the gain gradient' s - s' curvature s / 2 of a step s, minus the penalty.
struct PenalisedQuadratic {
    MatrixView curvature;
    std::span<const double> scale;      ///< v_j, which rescales MCP and SCAD and bounds the step of coordinate j.
    std::size_t unpenalised_count = 0;  ///< The number of leading coordinates without a penalty.
    Penalty penalty;
    double lambda = 0;
};

/// Updates each coefficient once, and the gradient with it. Returns max |change_j| v_j.
/// A penalised coefficient whose gradient is NaN stays at 0.
double sweep_coordinates(const PenalisedQuadratic& problem, std::span<double> coefficients, PaddedRow<double> gradient);

}  // namespace coxmed
