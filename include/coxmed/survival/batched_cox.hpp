#pragma once

#include <memory>
#include <vector>

#include "coxmed/core/matrix.hpp"
#include "coxmed/core/probe_status.hpp"
#include "coxmed/survival/cox.hpp"

namespace coxmed {

/// The fits of a block of markers with k columns each, one marker per row. Numbers are NaN unless the status is ok.
struct MarkerFits {
    std::vector<ProbeStatus> status;    ///< ok, collinear or not_converged (which includes an infinite coefficient).
    Matrix beta;                        ///< The marker's k coefficients.
    Matrix variance;                    ///< Their k x k block of the model's variance, row-major.
    Matrix covariate_beta;              ///< The covariates' coefficients. Only with BatchOptions::exact.
    std::vector<double> loglik_gain;    ///< The maximum log-likelihood minus that of the null model.
    std::vector<double> design_effect;  ///< As in CoxFit, for the first column.
};

struct BatchOptions {
    /// With k rows here, a marker z enters as the k columns modifiers.row(j) * z. With none, as z itself.
    MatrixView modifiers;
    /// Converge to rounding error in every coefficient, and to about 1e-7 in p-values, with the full information.
    /// Otherwise the marker's coefficient is accurate to 1e-6 standard errors, and its standard error to 1e-5 relative.
    bool exact = false;
};

/// Fits one Cox model per marker, each with the same covariates and all coefficients free, one per SIMD lane.
/// A marker's result does not depend on the other markers in its block.
class BatchedCox {
public:
    /// Keeps a reference to `risk_sets`. If null_fit() has not converged, no marker does.
    BatchedCox(const RiskSets& risk_sets, MatrixView covariates, const BatchOptions& options = {});
    BatchedCox(BatchedCox&&) noexcept;
    ~BatchedCox();

    /// The model of the covariates alone.
    [[nodiscard]] const CoxFit& null_fit() const;

    /// Markers are standardised; a row of zeros is collinear, at no cost. Thread-safe.
    void fit(MatrixView markers, MarkerFits& out) const;

private:
    struct Model;
    std::unique_ptr<const Model> model_;
};

}  // namespace coxmed
