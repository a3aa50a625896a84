#include "improvement/marker_model.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "coxmed/stats/products.hpp"

namespace coxmed {

bool has_finite_maximum(const CoxFit& fit) { return fit.has_converged() && !std::ranges::contains(fit.infinite, 1); }

double compute_quadratic_form(std::span<const double> matrix, std::span<const double> x) {
    double sum = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
        for (std::size_t j = 0; j < x.size(); ++j) sum += x[i] * matrix[i * x.size() + j] * x[j];
    }
    return sum;
}

double compute_wald_statistic(std::span<const double> theta, std::span<const double> variance) {
    const std::size_t size = theta.size();
    std::array<double, spline_basis_size> residual{};
    std::array<double, spline_basis_size * spline_basis_size> reduced_variance{};
    std::ranges::copy(theta, residual.begin());
    std::ranges::copy(variance, reduced_variance.begin());
    double sum = 0;
    for (std::size_t j = 0; j < size; ++j) {
        if (!(reduced_variance[j * size + j] > 0)) return no_value;
        const double precision = 1 / reduced_variance[j * size + j];
        sum += residual[j] * residual[j] * precision;
        for (std::size_t row = j + 1; row < size; ++row) {
            const double slope = reduced_variance[row * size + j] * precision;
            residual[row] -= slope * residual[j];
            for (std::size_t k = j + 1; k <= row; ++k)
                reduced_variance[row * size + k] -= slope * reduced_variance[k * size + j];
        }
    }
    return sum;
}

MarkerModel::MarkerModel(const ImprovementDesign& design, Outcome outcome)
    : horizons_(design.horizons),
      risk_sets_(std::move(outcome), design.ties),
      cox_(risk_sets_, design.baseline,
           {.modifiers = design.model == EffectModel::constant ? MatrixView{} : design.basis.view(), .exact = true}) {}

Matrix MarkerModel::predict_baseline(const ImprovementDesign& design) const {
    Matrix beta(0, get_baseline_fit().beta.size());
    beta.append(get_baseline_fit().beta);
    Matrix eta(1, design.baseline.columns());
    add_combinations(beta, design.baseline, eta);
    return eta;
}

HorizonTimes MarkerModel::compute_baseline_hazards(std::span<double> eta) const {
    exponentiate(eta);
    HorizonTimes hazards{};
    std::ranges::copy(compute_cumulative_hazard(risk_sets_, eta, horizons_), hazards.begin());
    return hazards;
}

void predict_markers(const MarkerFits& fits, const ImprovementDesign& design, MatrixView markers, Matrix& eta) {
    eta.reshape(markers.rows(), markers.columns());
    const std::span values{eta.data(), eta.rows() * eta.stride()};
    std::ranges::fill(values, 0.0);
    add_combinations(fits.beta, design.basis, eta);
    std::ranges::transform(values, std::span{markers.data(), values.size()}, values.begin(), std::multiplies{});
    add_combinations(fits.covariate_beta, design.baseline, eta);
}

}  // namespace coxmed
