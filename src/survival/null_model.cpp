#include "survival/null_model.hpp"

#include <algorithm>
#include <cmath>

#include "coxmed/stats/products.hpp"
#include "coxmed/stats/standardise.hpp"
#include "coxmed/stats/symmetric.hpp"
#include "coxmed/survival/partial_likelihood.hpp"

namespace coxmed {

NullModel::NullModel(const RiskSets& risk_sets, MatrixView covariates)
    : fit(fit_cox(risk_sets, covariates)), directions(0, risk_sets.size()), loadings(0, covariates.rows()) {
    if (!fit.has_converged()) return;
    PartialLikelihood likelihood(risk_sets);
    likelihood.evaluate(fit.eta);
    const double expected_event_total = dot(likelihood.expected(), std::vector(risk_sets.size(), 1.0));

    Matrix columns(covariates);
    std::vector<double> sd(columns.rows());
    for (std::size_t j = 0; j < columns.rows(); ++j) {
        sd[j] = standardise_probe(columns.row(j)).sd;
        // Centred on the mean weighted by expected events, which keeps the sums of the likelihood small.
        const double centre = dot(columns.row(j), likelihood.expected()) / expected_event_total;
        for (double& value : columns.row(j)) value -= centre;
    }

    const double min_information = std::ranges::contains(fit.infinite, 1) ? 1e-5 : 0;
    Eigensystem axes = compute_eigensystem(likelihood.compute_information(columns));
    for (std::size_t j = 0; j < columns.rows() && axes.values[j] > min_information; ++j) {
        const std::span axis = axes.vectors.row(j);
        for (double& value : axis) value /= std::sqrt(axes.values[j]);
        directions.append(combine_rows(axis, columns));
        for (std::size_t column = 0; column < axis.size(); ++column) axis[column] /= sd[column];
        loadings.append(axis);
    }
}

std::vector<double> NullModel::compute_coefficients(std::span<const double> delta) const {
    std::vector beta = fit.beta;
    for (std::size_t j = 0; j < delta.size(); ++j) {
        for (std::size_t column = 0; column < beta.size(); ++column) beta[column] += delta[j] * loadings[j, column];
    }
    return beta;
}

}  // namespace coxmed
