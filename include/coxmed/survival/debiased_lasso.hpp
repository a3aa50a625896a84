#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "coxmed/core/executor.hpp"
#include "coxmed/survival/risk_sets.hpp"

namespace coxmed {

/// A Cox lasso path with every column penalised, up to the lambda at which cross-validation stopped.
struct CrossValidatedLasso {
    std::vector<double> lambda;
    std::vector<double> deviance;
    std::vector<std::vector<double>> coefficients;  ///< [lambda][column]
    std::size_t best_index = 0;
};

/// Ten seeded folds. A fold's deviance is -2 (loglik of all samples - loglik of its training samples).
/// The path ends once ten consecutive values of lambda have not lowered the minimum deviance.
[[nodiscard]] CrossValidatedLasso cross_validate_lasso(const RiskSets& risk_sets, MatrixView x, std::uint64_t seed,
                                                       Executor& executor);

struct DebiasedCoefficient {
    double beta = no_value;
    double se = no_value;
};

/// The decorrelated-score estimates (Fang, Ning and Liu, 2017) of the first `count` of the D standardised columns,
/// from their lasso coefficients b, as HIMA computes them. With u the Schoenfeld residuals and H the information / n:
///   w minimises |u_j - w' u_-j|^2 / 2n + sqrt(log D / n) |w|_1,   h = H_jj - w' H_-j,j,
///   beta_j = b_j + mean(u_j - w' u_-j) / h,   se = 1 / sqrt(n h).
/// A column whose h is not positive gets no estimate.
[[nodiscard]] std::vector<DebiasedCoefficient> debias_lasso(const RiskSets& risk_sets, MatrixView x,
                                                            std::span<const double> b, std::size_t count);

}  // namespace coxmed
