#include "coxmed/stats/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <utility>

#include "coxmed/core/error.hpp"
#include "coxmed/stats/products.hpp"
#include "coxmed/stats/standardise.hpp"

namespace coxmed {

OrthonormalBasis OrthonormalBasis::make_with_intercept(MatrixView rows) {
    OrthonormalBasis basis(rows.columns());
    basis.add(std::vector(rows.columns(), 1.0));
    const Matrix centred = standardise_rows(rows);
    for (std::size_t i = 0; i < centred.rows(); ++i) basis.add(centred.row(i));
    return basis;
}

bool OrthonormalBasis::add(std::span<const double> row) {
    Matrix residual(0, row.size());
    residual.append(row);
    const double initial_squares = compute_sum_of_squares(residual.row(0));
    residualise(residual);
    residualise(residual);  // one reorthogonalisation reaches rounding error
    const double residual_squares = compute_sum_of_squares(residual.row(0));
    if (!(residual_squares > collinearity_tolerance * initial_squares)) return false;
    for (double& value : residual.row(0)) value /= std::sqrt(residual_squares);
    rows_.append(residual);
    return true;
}

void OrthonormalBasis::residualise(Rows<double> rows) const {
    Matrix projections = dot_rows(rows, rows_);
    for (std::size_t i = 0; i < rows.rows(); ++i) {
        for (double& value : projections.row(i)) value = -value;
    }
    add_combinations(projections, rows_, rows);
}

LinearModel::LinearModel(MatrixView exposures, MatrixView covariates, const Outcome& sampling, CoefficientTest test)
    : cluster_(sampling.cluster),
      group_count_(cluster_.empty() ? sampling.size() : std::ranges::max(cluster_) + 1),
      basis_(sampling.size()),
      influence_(0, sampling.size()) {
    for (const double weight : sampling.weight) root_weight_.push_back(std::sqrt(weight));
    Matrix nuisance_columns(0, sampling.size());
    nuisance_columns.append(std::vector(sampling.size(), 1.0));
    nuisance_columns.append(standardise_rows(covariates));
    nuisance_columns = apply_weights(nuisance_columns);
    for (std::size_t i = 0; i < nuisance_columns.rows(); ++i) basis_.add(nuisance_columns.row(i));

    // By Frisch and Waugh, an exposure's estimate is r.y / r.x, with r its residual on all other columns.
    const Matrix x = apply_weights(exposures);
    const Matrix centred = apply_weights(standardise_rows(exposures));
    for (std::size_t exposure = 0; exposure < x.rows(); ++exposure) {
        OrthonormalBasis full_basis = basis_;
        for (std::size_t other = 0; other < x.rows(); ++other) {
            if (other != exposure) full_basis.add(centred.row(other));
        }
        if (!full_basis.add(centred.row(exposure))) {
            throw UnfittableModel(
                "the exposure is constant or collinear with the covariates; remove the covariates that determine it");
        }
        influence_.append(full_basis.rows().row(full_basis.rows().rows() - 1));
        const double normaliser = dot(influence_.row(exposure), x.row(exposure));
        for (double& value : influence_.row(exposure)) value /= normaliser;
    }
    for (std::size_t exposure = 0; exposure < x.rows(); ++exposure) basis_.add(centred.row(exposure));
    loadings_ = dot_rows(influence_, basis_.rows());

    residual_df_ = static_cast<double>(sampling.size()) - static_cast<double>(basis_.rows().rows());
    if (residual_df_ < 1 || group_count_ < 2) {
        throw UnfittableModel(std::to_string(sampling.size()) + " samples are too few for a linear model of " +
                              std::to_string(basis_.rows().rows()) + " columns; use fewer covariates");
    }
    const bool conservative = test == CoefficientTest::conservative;
    if (conservative || !sampling.requires_robust_variance()) model_tail_.emplace(residual_df_);
    if (!conservative && model_tail_) return;
    sandwiches_.reserve(x.rows());
    for (std::size_t exposure = 0; exposure < x.rows(); ++exposure)
        sandwiches_.push_back(conservative ? make_leverage_sandwich(exposure) : make_standard_sandwich(exposure));
}

double LinearModel::get_test_df(std::size_t exposure) const {
    return sandwiches_.empty() ? residual_df_ : std::min(sandwiches_[exposure].df, residual_df_);
}

Matrix LinearModel::apply_weights(MatrixView rows) const {
    Matrix result(rows);
    multiply_rows(result, root_weight_, result);
    return result;
}

LinearModel::Sandwich LinearModel::make_standard_sandwich(std::size_t exposure) const {
    const auto group_count = static_cast<double>(group_count_);
    const double factor =
        std::sqrt(group_count / (group_count - 1) * static_cast<double>(influence_.columns() - 1) / residual_df_);
    std::vector<double> weights(std::from_range, influence_.row(exposure));
    for (double& weight : weights) weight = cluster_.empty() ? std::pow(factor * weight, 2) : factor * weight;
    const double df = cluster_.empty() ? residual_df_ : group_count - 1;
    return {std::move(weights), df, StudentTail(df)};
}

LinearModel::Sandwich LinearModel::make_leverage_sandwich(std::size_t exposure) const {
    const std::span<const double> c = influence_.row(exposure);
    const auto get_group = [&](std::size_t sample) { return cluster_.empty() ? sample : cluster_[sample]; };
    std::vector<double> squares(group_count_);    // s_g
    std::vector<double> projected(group_count_);  // s_g h_g = |basis c_g|^2
    std::vector<double> sums(group_count_);
    for (std::size_t i = 0; i < c.size(); ++i) squares[get_group(i)] += c[i] * c[i];
    for (std::size_t j = 0; j < basis_.rows().rows(); ++j) {
        std::ranges::fill(sums, 0);
        for (std::size_t i = 0; i < c.size(); ++i) sums[get_group(i)] += c[i] * basis_.rows()[j, i];
        for (std::size_t group = 0; group < group_count_; ++group) projected[group] += sums[group] * sums[group];
    }

    std::vector<double> weights(c.size());
    for (std::size_t i = 0; i < c.size(); ++i) {
        const double residual_fraction = 1 - projected[get_group(i)] / squares[get_group(i)];
        if (!(residual_fraction > 1e-8)) continue;  // a group that is fitted exactly has no residual
        weights[i] = cluster_.empty() ? c[i] * c[i] / residual_fraction : c[i] / std::sqrt(residual_fraction);
    }
    if (compute_sum_of_squares(weights) == 0) {
        throw UnfittableModel("the exposure's effect cannot be told from the differences between the " +
                              std::to_string(group_count_) + " clusters; use smaller clusters, or none");
    }
    const double total = std::reduce(squares.begin(), squares.end());
    double df = total * total / compute_sum_of_squares(squares);
    if (!cluster_.empty()) df = std::max(1.0, df * (1 - std::reduce(projected.begin(), projected.end()) / total));
    return {std::move(weights), df, StudentTail(df)};
}

void LinearModel::compute_sandwich_errors(MatrixView responses, MatrixView projections, Matrix& errors) const {
    constexpr std::size_t tile_row_count = 4;  // so that the residuals stay in the L1 cache
    Matrix negated(projections);
    for (std::size_t i = 0; i < negated.rows(); ++i) {
        for (double& value : negated.row(i)) value = -value;
    }
    errors.reshape(responses.rows(), sandwiches_.size());
    Matrix residuals;
    std::vector<double> sums(cluster_.empty() ? 0 : group_count_);
    const auto compute_variance = [&](std::span<const double> residual, std::span<const double> weights) {
        if (cluster_.empty()) return compute_sum_of_squares(residual, weights);
        std::ranges::fill(sums, 0);
        for (std::size_t i = 0; i < residual.size(); ++i) sums[cluster_[i]] += weights[i] * residual[i];
        return compute_sum_of_squares(sums);
    };
    for (std::size_t first = 0; first < responses.rows(); first += tile_row_count) {
        residuals.reshape(std::min(tile_row_count, responses.rows() - first), responses.columns());
        std::copy_n(responses.row(first).data(), residuals.rows() * residuals.stride(), residuals.data());
        add_combinations(std::as_const(negated).slice(first, residuals.rows()), basis_.rows(), residuals);
        for (std::size_t i = 0; i < residuals.rows(); ++i) {
            for (std::size_t exposure = 0; exposure < sandwiches_.size(); ++exposure) {
                errors[first + i, exposure] =
                    std::sqrt(compute_variance(residuals.row(i), sandwiches_[exposure].weights));
            }
        }
    }
}

void LinearModel::fit(MatrixView probes, LinearFits& out) const {
    const Matrix weighted_probes = root_weight_.empty() ? Matrix{} : apply_weights(probes);
    const MatrixView y = root_weight_.empty() ? probes : weighted_probes.view();
    const Matrix projections = dot_rows(y, basis_.rows());
    out.estimate = dot_rows(projections, loadings_);
    out.model_se.reshape(y.rows(), loadings_.rows());
    out.residual_sd.resize(y.rows());
    out.collinear.resize(y.rows());
    std::vector<double> unit_variances(loadings_.rows());
    for (std::size_t exposure = 0; exposure < loadings_.rows(); ++exposure)
        unit_variances[exposure] = compute_sum_of_squares(loadings_.row(exposure));
    for (std::size_t i = 0; i < y.rows(); ++i) {
        const double total =
            root_weight_.empty() ? static_cast<double>(y.columns() - 1) : compute_sum_of_squares(y.row(i));
        const double unexplained = std::max(0.0, total - compute_sum_of_squares(projections.row(i)));
        out.collinear[i] = unexplained <= collinearity_tolerance * total ? 1 : 0;
        out.residual_sd[i] = std::sqrt(unexplained / residual_df_);
        for (std::size_t exposure = 0; exposure < loadings_.rows(); ++exposure)
            out.model_se[i, exposure] = std::sqrt(unit_variances[exposure] * unexplained / residual_df_);
    }
    if (!sandwiches_.empty()) compute_sandwich_errors(y, projections, out.sandwich_se);
}

Estimate LinearModel::test_coefficient(const LinearFits& fits, std::size_t row, std::size_t exposure) const {
    Estimate estimate{.value = fits.estimate[row, exposure], .se = 0, .p = 0};
    const auto apply_test = [&](double se, const StudentTail& tail) {
        estimate.se = std::max(estimate.se, se);
        estimate.p = std::max(estimate.p, tail(estimate.value / se));
    };
    if (model_tail_) apply_test(fits.model_se[row, exposure], *model_tail_);
    if (!sandwiches_.empty()) apply_test(fits.sandwich_se[row, exposure], sandwiches_[exposure].tail);
    return estimate;
}

std::vector<Estimate> LinearModel::regress(std::span<const double> response) const {
    Matrix row(0, response.size());
    row.append(response);
    const ProbeScale scale = standardise_probe(row.row(0));
    std::vector estimates(loadings_.rows(), Estimate{.value = 0, .se = 0});
    if (scale.status != ProbeStatus::ok) return estimates;
    LinearFits fits;
    fit(row, fits);
    for (std::size_t exposure = 0; exposure < estimates.size(); ++exposure)
        estimates[exposure] = test_coefficient(fits, 0, exposure).scale_by(scale.sd);
    return estimates;
}

}  // namespace coxmed
