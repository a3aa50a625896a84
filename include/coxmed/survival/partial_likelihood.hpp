#pragma once

#include <span>
#include <vector>

#include "coxmed/core/matrix.hpp"
#include "coxmed/survival/risk_sets.hpp"

namespace coxmed {

/// Cox's log partial likelihood in the linear predictor eta. With risks w_i = weight_i exp(eta_i), and for each term t
/// of the risk sets its weight a_t and the sum S_t(v) of v over its risk set:
///   loglik     = sum_i weight_i event_i eta_i - sum_t a_t log S_t(w)
///   expected_i = w_i sum_{t at which i is at risk} a_t / S_t(w)
///   residual_i = weight_i event_i - expected_i, the gradient
///   (H x)_i    = expected_i x_i - w_i sum_{t at which i is at risk} a_t S_t(w x) / S_t(w)^2, for H = -Hessian
/// Adding a constant to eta changes none of them, so max(eta) is subtracted before exp.
class PartialLikelihood {
public:
    /// Keeps a reference to `risk_sets`. If `event_factors` is given, each event's contribution is multiplied by its
    /// sample's factor; tied events must have equal factors.
    explicit PartialLikelihood(const RiskSets& risk_sets, std::span<const double> event_factors = {});

    /// Evaluates at `eta`. Returns false if a risk set's sum underflows; all other results are then invalid.
    bool evaluate(std::span<const double> eta);

    [[nodiscard]] double compute_loglik() const;
    [[nodiscard]] std::span<const double> residual() const { return derivatives_.row(0); }
    [[nodiscard]] std::span<const double> expected() const { return derivatives_.row(1); }
    /// x * residual
    [[nodiscard]] std::vector<double> compute_score(MatrixView x) const;

    /// H times each row of x.
    [[nodiscard]] Matrix multiply_hessian(MatrixView x) const { return combine_residuals(x, 1, 0); }
    /// x H x'
    [[nodiscard]] Matrix compute_information(MatrixView x) const;
    /// weight_i event_i (x_i - the mean of x over the risk sets of i's tied events), for each row of x.
    [[nodiscard]] Matrix compute_schoenfeld_residuals(MatrixView x) const { return combine_residuals(x, 0, 1); }
    /// Each sample's contribution to the score: its Schoenfeld residual minus (H x)_i.
    [[nodiscard]] Matrix compute_score_residuals(MatrixView x) const { return combine_residuals(x, -1, 1); }

    /// The increment of the cumulative baseline hazard at each term.
    [[nodiscard]] std::vector<double> compute_hazard_increments() const;

private:
    /// Calls visit(t, S_t(v)) for each term t, where v_i = get_value(i). T is a scalar or a vector.
    template <class T, class GetValue, class Visit>
    void sum_over_risk_sets(std::span<T> slots, GetValue get_value, Visit visit) const;
    /// Calls visit(i, partial_sum) with the one or two partial sums of get_value(t) over the terms at which sample i is
    /// at risk.
    template <class T, class GetValue, class Visit>
    void sum_over_terms(std::span<T> slots, GetValue get_value, Visit visit) const;
    /// S_t(w x) / S_t(w) for each row of x and each term.
    [[nodiscard]] Matrix compute_term_means(MatrixView x) const;
    /// For each row of x, hessian_factor * H x + schoenfeld_factor * the Schoenfeld residuals.
    [[nodiscard]] Matrix combine_residuals(MatrixView x, double hessian_factor, double schoenfeld_factor) const;

    const RiskSets* risk_sets_;
    std::vector<double> event_weight_;
    std::vector<double> term_weight_;
    std::vector<double> risk_;
    std::vector<double> inverse_sum_;  ///< 1 / S_t(w)
    Matrix derivatives_;
    double max_eta_ = 0;
    double event_sum_ = 0;
    std::vector<double> slots_;
};

}  // namespace coxmed
