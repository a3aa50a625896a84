#include "coxmed/survival/batched_cox.hpp"

#include <algorithm>
#include <optional>

#include "survival/lane_model.hpp"
#include "survival/null_model.hpp"

namespace coxmed {

/// A marker passes through up to three solvers, each slower and more robust than the previous one. The SIMD solvers
/// either converge or leave the marker pending, so fit_cox classifies every failure.
struct BatchedCox::Model {
    Model(const RiskSets& sets, MatrixView all_covariates, const BatchOptions& options)
        : risk_sets(&sets),
          covariates(all_covariates),
          null(sets, all_covariates),
          column_count(std::max<std::size_t>(options.modifiers.rows(), 1)),
          exact(options.exact),
          use_quasi_newton((!options.exact || all_covariates.rows() == 0) && options.modifiers.rows() == 0) {
        if (null.fit.has_converged()) lane_model.emplace(sets, null, options.modifiers, exact);
    }

    void store_lane_fit(const LaneFits& fits, std::size_t marker, MarkerFits& out) const {
        const std::span coefficients = fits.coefficients.row(marker);
        out.status[marker] = ProbeStatus::ok;
        std::ranges::copy(coefficients.last(column_count), out.beta.row(marker).begin());
        std::ranges::copy(fits.variance.row(marker), out.variance.row(marker).begin());
        out.loglik_gain[marker] = fits.loglik_gain[marker];
        out.design_effect[marker] = fits.design_effect[marker];
        if (!exact) return;
        std::ranges::copy(null.compute_coefficients(coefficients.first(lane_model->direction_count)),
                          out.covariate_beta.row(marker).begin());
    }

    /// Whether `fit` has an infinite coefficient that is the marker's or is finite in the null model.
    [[nodiscard]] bool introduces_separation(const CoxFit& fit) const {
        for (std::size_t j = 0; j < fit.infinite.size(); ++j) {
            if (fit.infinite[j] != 0 && (j >= covariates.rows() || null.fit.infinite[j] == 0)) return true;
        }
        return false;
    }

    void fit_scalar(std::span<const double> values, std::size_t marker, MarkerFits& out) const {
        const std::size_t covariate_count = covariates.rows();
        Matrix x(0, values.size());
        x.append(covariates);
        x.append(lane_model->modifiers);
        for (std::size_t j = covariate_count; j < x.rows(); ++j) {
            for (std::size_t i = 0; i < values.size(); ++i) x[j, i] *= values[i];
        }
        const CoxFit fit = fit_cox(*risk_sets, x, null.fit.beta);
        if (!fit.has_converged() || introduces_separation(fit)) {
            const bool collinear = fit.status == FitStatus::collinear;
            out.status[marker] = collinear ? ProbeStatus::collinear : ProbeStatus::not_converged;
            return;
        }
        out.status[marker] = ProbeStatus::ok;
        for (std::size_t a = 0; a < column_count; ++a) {
            out.beta[marker, a] = fit.beta[covariate_count + a];
            for (std::size_t b = 0; b < column_count; ++b)
                out.variance[marker, a * column_count + b] = fit.variance[covariate_count + a, covariate_count + b];
        }
        out.loglik_gain[marker] = fit.loglik - null.fit.loglik;
        out.design_effect[marker] = fit.design_effect[covariate_count];
        if (exact)
            std::ranges::copy(std::span{fit.beta}.first(covariate_count), out.covariate_beta.row(marker).begin());
    }

    void reset_fits(std::size_t marker_count, MarkerFits& out) const {
        out.status.assign(marker_count, lane_model ? ProbeStatus::collinear : ProbeStatus::not_converged);
        out.loglik_gain.assign(marker_count, no_value);
        out.design_effect.assign(marker_count, no_value);
        out.beta.reshape(marker_count, column_count);
        out.variance.reshape(marker_count, column_count * column_count);
        out.covariate_beta.reshape(marker_count, exact ? covariates.rows() : 0);
        for (Matrix* matrix : {&out.beta, &out.variance, &out.covariate_beta}) {
            for (std::size_t marker = 0; marker < marker_count; ++marker)
                std::ranges::fill(matrix->row(marker), no_value);
        }
    }

    const RiskSets* risk_sets;
    Matrix covariates;
    NullModel null;
    std::optional<LaneModel> lane_model;
    std::size_t column_count;
    bool exact;
    bool use_quasi_newton;
};

BatchedCox::BatchedCox(const RiskSets& risk_sets, MatrixView covariates, const BatchOptions& options)
    : model_(std::make_unique<const Model>(risk_sets, covariates, options)) {}

BatchedCox::BatchedCox(BatchedCox&&) noexcept = default;
BatchedCox::~BatchedCox() = default;

const CoxFit& BatchedCox::null_fit() const { return model_->null.fit; }

void BatchedCox::fit(MatrixView markers, MarkerFits& out) const {
    const Model& model = *model_;
    const std::size_t marker_count = markers.rows();
    model.reset_fits(marker_count, out);
    if (!model.lane_model) return;

    std::vector<std::size_t> pending;
    pending.reserve(marker_count);
    for (std::size_t marker = 0; marker < marker_count; ++marker) {
        if (std::ranges::any_of(markers.row(marker), [](double value) { return value != 0; }))
            pending.push_back(marker);
    }
    LaneFits fits{.coefficients = Matrix(marker_count, model.lane_model->direction_count + model.column_count),
                  .variance = Matrix(marker_count, model.column_count * model.column_count),
                  .loglik_gain = std::vector<double>(marker_count),
                  .design_effect = std::vector(marker_count, 1.0),
                  .converged = std::vector<std::uint8_t>(marker_count)};
    const auto collect_converged = [&] {
        std::erase_if(pending, [&](std::size_t marker) {
            if (fits.converged[marker] != 0) model.store_lane_fit(fits, marker, out);
            return fits.converged[marker] != 0;
        });
    };

    if (model.use_quasi_newton && !pending.empty()) fit_lanes_quasi_newton(*model.lane_model, markers, pending, fits);
    collect_converged();
    if (!model.lane_model->robust && !pending.empty()) fit_lanes_newton(*model.lane_model, markers, pending, fits);
    collect_converged();
    for (const std::size_t marker : pending) model.fit_scalar(markers.row(marker), marker, out);
}

}  // namespace coxmed
