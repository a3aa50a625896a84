#include "coxmed/survival/debiased_lasso.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "coxmed/stats/products.hpp"
#include "coxmed/stats/random.hpp"
#include "coxmed/survival/partial_likelihood.hpp"
#include "coxmed/survival/penalised_path.hpp"
#include "survival/coordinate_descent.hpp"

namespace coxmed {
namespace {

constexpr Penalty lasso_penalty{.kind = PenaltyKind::lasso};

/// A fold only ranks the values of lambda, whose deviances differ by far more than the error of this tolerance.
constexpr double fold_tolerance = 2e-5;

/// The path on all samples but those of one fold.
struct Fold {
    Fold(const RiskSets& full_risk_sets, MatrixView x, std::span<const std::size_t> training_samples)
        : risk_sets(subset_samples(full_risk_sets.outcome(), training_samples), full_risk_sets.ties()),
          columns(subset_columns(x, training_samples)),
          path(risk_sets, Matrix(0, training_samples.size()), columns, lasso_penalty, fold_tolerance),
          full_likelihood(full_risk_sets) {}

    RiskSets risk_sets;
    Matrix columns;
    PenalisedPath path;
    PartialLikelihood full_likelihood;
};

}  // namespace

CrossValidatedLasso cross_validate_lasso(const RiskSets& risk_sets, MatrixView x, std::uint64_t seed,
                                         Executor& executor) {
    constexpr std::size_t fold_count = 10;
    constexpr std::size_t max_non_improving_steps = 10;
    std::vector<std::size_t> permutation(risk_sets.size());
    std::ranges::iota(permutation, 0);
    RandomStream(seed, {fold_count}).shuffle(permutation);
    std::vector<std::unique_ptr<Fold>> folds(fold_count);
    executor.for_each(fold_count, [&](std::size_t fold, std::size_t /*thread*/) {
        std::vector<std::size_t> training_samples;
        for (std::size_t i = 0; i < permutation.size(); ++i) {
            if (permutation[i] % fold_count != fold) training_samples.push_back(i);
        }
        folds[fold] = std::make_unique<Fold>(risk_sets, x, training_samples);
    });

    CrossValidatedLasso result;
    PenalisedPath path(risk_sets, Matrix(0, x.columns()), x, lasso_penalty);
    for (const double lambda : path.compute_lambdas()) {
        if (result.lambda.size() > result.best_index + max_non_improving_steps || !path.solve(lambda)) break;
        std::vector deviances(fold_count, no_value);
        executor.for_each(fold_count, [&](std::size_t index, std::size_t /*thread*/) {
            Fold& fold = *folds[index];
            if (fold.path.solve(lambda) &&
                fold.full_likelihood.evaluate(combine_rows(fold.path.get_penalised_coefficients(), x).row(0))) {
                deviances[index] = -2 * (fold.full_likelihood.compute_loglik() - fold.path.compute_loglik());
            }
        });
        const double deviance = std::ranges::fold_left(deviances, 0.0, std::plus{});
        if (std::isnan(deviance) && !result.lambda.empty()) break;
        result.lambda.push_back(lambda);
        result.deviance.push_back(deviance);
        result.coefficients.push_back(path.get_penalised_coefficients());
        if (deviance < result.deviance[result.best_index]) result.best_index = result.lambda.size() - 1;
    }
    return result;
}

std::vector<DebiasedCoefficient> debias_lasso(const RiskSets& risk_sets, MatrixView x, std::span<const double> b,
                                              std::size_t count) {
    std::vector<DebiasedCoefficient> estimates(count);
    PartialLikelihood likelihood(risk_sets);
    if (!likelihood.evaluate(combine_rows(b, x).row(0))) return estimates;
    const auto n = static_cast<double>(x.columns());
    const std::vector score = likelihood.compute_score(x);
    const Matrix information = likelihood.compute_information(x);
    const Matrix residuals = likelihood.compute_schoenfeld_residuals(x);
    const Matrix products = dot_rows(residuals, residuals);
    std::vector<double> scale(x.rows());
    for (std::size_t j = 0; j < x.rows(); ++j) scale[j] = std::max(products[j, j], 1e-12);

    const double lambda = n * std::sqrt(std::log(static_cast<double>(x.rows())) / n);
    for (std::size_t j = 0; j < count; ++j) {
        Matrix gradient(products.slice(j, 1));
        std::vector<double> w(x.rows());
        const PenalisedQuadratic problem{products, scale, 0, lasso_penalty, lambda};
        for (int sweep = 0; sweep < 10'000; ++sweep) {
            gradient[0, j] = no_value;  // excludes column j from the predictors
            if (sweep_coordinates(problem, w, gradient.row(0)) <= 1e-10 * n) break;
        }
        const double curvature = information[j, j] - dot(w, information.row(j));
        if (curvature > 0) estimates[j] = {b[j] + (score[j] - dot(w, score)) / curvature, 1 / std::sqrt(curvature)};
    }
    return estimates;
}

}  // namespace coxmed
