#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "coxmed/core/matrix.hpp"
#include "coxmed/core/study.hpp"
#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/estimate.hpp"

namespace coxmed {

/// A row whose residual has at most this fraction of its sum of squares is linearly dependent on the others.
inline constexpr double collinearity_tolerance = 1e-10;

/// Orthonormal rows that span a growing set of rows, by Gram-Schmidt.
class OrthonormalBasis {
public:
    explicit OrthonormalBasis(std::size_t sample_count) : rows_(0, sample_count) {}

    /// The basis of a constant and these rows.
    [[nodiscard]] static OrthonormalBasis make_with_intercept(MatrixView rows);

    /// Returns false, and adds nothing, if the row is linearly dependent on the basis.
    bool add(std::span<const double> row);

    /// Replaces each row by its residual.
    void residualise(Rows<double> rows) const;

    [[nodiscard]] MatrixView rows() const { return rows_; }

private:
    Matrix rows_;
};

/// The least-squares fits of a block of probes, one per row.
struct LinearFits {
    Matrix estimate;                      ///< One column per exposure.
    Matrix model_se;                      ///< Likewise, assuming independent errors of equal variance.
    Matrix sandwich_se;                   ///< Likewise. Empty unless the model's test needs it.
    std::vector<double> residual_sd;      ///< Of the weighted residuals.
    std::vector<std::uint8_t> collinear;  ///< The design explains the probe fully.
};

/// How a coefficient is tested. It is c . y for a row c of the least-squares inverse, e are the residuals, and g runs
/// over the G clusters, or over the samples if there are none.
enum class CoefficientTest : std::uint8_t {
    /// The t test or, where the sampling needs a robust variance, G/(G-1) (n-1)/(n-k) sum_g (c_g . e_g)^2 on G - 1
    /// degrees of freedom.
    standard,
    /// The larger standard error and the larger p-value of the t test and of sum_g (c_g . e_g)^2 / (1 - h_g), where h_g
    /// is the leverage of the direction c_g. Without clusters that is HC2. With s_g = |c_g|^2 it has
    /// (sum s_g)^2 / sum s_g^2 degrees of freedom, times 1 - sum s_g h_g / sum s_g if there are clusters.
    conservative
};

/// Regresses many probes on one design: a constant, the exposures and the covariates, with the weights and clusters of
/// `sampling`.
class LinearModel {
public:
    /// Throws UnfittableModel if an exposure is collinear with the other columns or the residual df is below 1.
    LinearModel(MatrixView exposures, MatrixView covariates, const Outcome& sampling,
                CoefficientTest test = CoefficientTest::standard);

    /// The smallest degrees of freedom that an exposure's test uses.
    [[nodiscard]] double get_test_df(std::size_t exposure) const;

    /// The probes are standardised.
    void fit(MatrixView probes, LinearFits& out) const;

    [[nodiscard]] Estimate test_coefficient(const LinearFits& fits, std::size_t row, std::size_t exposure) const;

    /// The tested coefficients of one response on any scale, by exposure. A constant response gives 0 with standard
    /// error 0.
    [[nodiscard]] std::vector<Estimate> regress(std::span<const double> response) const;

private:
    /// The robust variance of one exposure's coefficient.
    struct Sandwich {
        std::vector<double> weights;  ///< With clusters, c_i times the cluster's correction; without, its square.
        double df;
        StudentTail tail;
    };

    [[nodiscard]] Matrix apply_weights(MatrixView rows) const;
    [[nodiscard]] Sandwich make_standard_sandwich(std::size_t exposure) const;
    [[nodiscard]] Sandwich make_leverage_sandwich(std::size_t exposure) const;
    void compute_sandwich_errors(MatrixView responses, MatrixView projections, Matrix& errors) const;

    std::vector<double> root_weight_;     ///< Empty without weights.
    std::vector<std::uint32_t> cluster_;  ///< Empty without clusters.
    std::size_t group_count_;             ///< G
    OrthonormalBasis basis_;
    Matrix influence_;  ///< An exposure's estimate is its row here times the weighted probe.
    Matrix loadings_;   ///< The coordinates of influence_ in basis_.
    double residual_df_;
    std::optional<StudentTail> model_tail_;  ///< Empty if the t test is not used.
    std::vector<Sandwich> sandwiches_;       ///< By exposure, or empty.
};

}  // namespace coxmed
