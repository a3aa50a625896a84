#include "coxmed/stats/robust_regression.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "coxmed/stats/products.hpp"
#include "coxmed/stats/ranking.hpp"
#include "coxmed/stats/symmetric.hpp"

namespace coxmed {
namespace {

constexpr int huber_iteration_count = 10;
constexpr int max_tukey_iterations = 50;
constexpr double normal_upper_quartile = 0.6744897501960817;

/// `variables` holds the predictors and then the response.
std::optional<std::vector<double>> solve_weighted_least_squares(MatrixView variables, std::span<const double> weights) {
    const std::size_t predictor_count = variables.rows() - 1;
    Matrix weighted(variables.slice(0, predictor_count));
    multiply_rows(weighted, weights, weighted);
    const auto inverse = invert_positive_definite(dot_rows(weighted, variables.slice(0, predictor_count)));
    if (!inverse) return std::nullopt;
    const Matrix slopes = dot_rows(dot_rows(variables.slice(predictor_count, 1), weighted), *inverse);
    return std::vector<double>(std::from_range, slopes.row(0));
}

}  // namespace

std::vector<double> fit_robust_regression(MatrixView predictors, std::span<const double> response) {
    Matrix variables(predictors);
    variables.append(response);
    std::vector<double> slopes(predictors.rows());
    std::vector weights(response.size(), 1.0);
    for (int iteration = 0; iteration <= huber_iteration_count + max_tukey_iterations; ++iteration) {
        const auto solution = solve_weighted_least_squares(variables, weights);
        if (!solution) break;
        const bool converged = std::ranges::equal(
            slopes, *solution, [](double a, double b) { return std::abs(a - b) <= 1e-7 * std::abs(b); });
        slopes = *solution;
        if (converged && iteration > huber_iteration_count) break;

        const Matrix fitted = combine_rows(slopes, predictors);
        std::vector<double> abs_residuals(response.size());
        for (std::size_t i = 0; i < abs_residuals.size(); ++i) abs_residuals[i] = std::abs(response[i] - fitted[0, i]);
        const double scale = compute_median(abs_residuals) / normal_upper_quartile;
        if (!(scale > 0)) break;
        std::ranges::transform(abs_residuals, weights.begin(), [&](double abs_residual) {
            if (iteration < huber_iteration_count) return std::min(1.0, 1.345 * scale / abs_residual);
            const double ratio = std::min(1.0, abs_residual / (4.685 * scale));
            return (1 - ratio * ratio) * (1 - ratio * ratio);
        });
    }
    return slopes;
}

}  // namespace coxmed
