#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "coxmed/core/matrix.hpp"
#include "coxmed/survival/penalty.hpp"
#include "coxmed/survival/risk_sets.hpp"

namespace coxmed {

/// Minimises -loglik / n + sum_j P(b_j) for decreasing lambda, each warm-started from the previous solution. The b_j
/// are the coefficients of the penalised columns, scaled to variance 1 with divisor n. As in ncvreg, MCP and SCAD are
/// rescaled by the curvature: with u_j the score / n and v_j = sum_i expected_i x_ij^2 / n, a solution has
///   u_j = sign(b_j) P'(v_j |b_j|) where b_j is not 0, and |u_j| <= lambda elsewhere.
/// With case weights, n is their sum.
class PenalisedPath {
public:
    /// Keeps references to `risk_sets` and `penalised`. The conditions above are met to about `tolerance`.
    PenalisedPath(const RiskSets& risk_sets, MatrixView unpenalised, MatrixView penalised, Penalty penalty,
                  double tolerance = 2e-8);
    PenalisedPath(PenalisedPath&&) noexcept;
    ~PenalisedPath();

    /// 100 values, log-spaced from the largest score of the unpenalised model down to 0.001 of it (0.05 unless there
    /// are more samples than columns). Empty if that model cannot be fitted or nothing is penalised.
    [[nodiscard]] std::vector<double> compute_lambdas() const;

    /// Returns false where the path ends: the model has saturated or does not converge.
    bool solve(double lambda);

    [[nodiscard]] double compute_loglik() const;
    /// On the original scale of each column.
    [[nodiscard]] std::vector<double> get_penalised_coefficients() const;
    [[nodiscard]] std::vector<double> get_unpenalised_coefficients() const;

private:
    class Solver;
    std::unique_ptr<Solver> solver_;
};

}  // namespace coxmed
