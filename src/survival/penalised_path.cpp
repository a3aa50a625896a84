#include "coxmed/survival/penalised_path.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <ranges>
#include <utility>

#include "coxmed/stats/products.hpp"
#include "coxmed/stats/standardise.hpp"
#include "coxmed/survival/partial_likelihood.hpp"
#include "survival/coordinate_descent.hpp"
#include "survival/null_model.hpp"

namespace coxmed {

/// Each iteration computes the exact score of the working set and runs coordinate descent on a quadratic model, at
/// O(columns^2) per sweep. The model's information is recomputed only when it is stale, which affects the convergence
/// rate but not the solution.
class PenalisedPath::Solver {
public:
    Solver(const RiskSets& risk_sets, MatrixView unpenalised, MatrixView penalised, Penalty penalty, double tolerance)
        : null_(risk_sets, unpenalised),
          penalised_(penalised),
          penalty_(penalty),
          tolerance_(tolerance),
          n_(risk_sets.compute_total_weight()),
          likelihood_(risk_sets),
          reference_likelihood_(risk_sets),
          is_working_(penalised.rows()),
          x_(0, risk_sets.size()) {
        if (!null_.fit.has_converged()) return;
        const auto sample_count = static_cast<double>(risk_sets.size());
        Matrix column;
        for (std::size_t j = 0; j < penalised.rows(); ++j) {
            column = Matrix(penalised.slice(j, 1));
            const ProbeScale scale = standardise_probe(column.row(0));
            mean_.push_back(scale.mean);
            inverse_sd_.push_back(scale.sd > 0 ? std::sqrt(sample_count / (sample_count - 1)) / scale.sd : 0);
        }
        for (std::size_t j = 0; j < null_.directions.rows(); ++j) add_column(null_.directions.row(j), 0, std::sqrt(n_));
        likelihood_.evaluate(std::vector<double>(risk_sets.size()));
        saturated_loglik_ = 0.01 * likelihood_.compute_loglik() + 0.99 * compute_max_loglik(risk_sets);
        evaluate_likelihood();
        for (const double score : compute_all_scores()) max_score_ = std::max(max_score_, std::abs(score));
        update_information();
    }

    [[nodiscard]] std::vector<double> compute_lambdas() const {
        constexpr int count = 100;
        const bool is_overdetermined = x_.columns() > null_.fit.beta.size() + penalised_.rows();
        std::vector<double> grid;
        for (int i = 0; i < count && max_score_ > 0; ++i) {
            grid.push_back(max_score_ * std::pow(is_overdetermined ? 0.001 : 0.05, i / (count - 1.0)));
        }
        return grid;
    }

    bool solve(double lambda) {
        if (lambda >= max_score_ && working_.empty()) return true;
        if (penalty_.kind == PenaltyKind::lasso) extrapolate_coefficients(lambda);
        // The KKT conditions are checked when the working set has nearly converged, and again at convergence.
        double kkt_check_threshold = 0.02 * lambda;
        double previous_change = std::numeric_limits<double>::infinity();
        for (int iteration = 0; iteration < max_iterations; ++iteration) {
            const bool conservative = iteration >= max_accelerated_iterations;
            std::vector initial_b = b_;
            const double change = run_coordinate_descent(lambda, conservative);
            if (change <= std::max(kkt_check_threshold, tolerance_)) {
                const bool added_columns = add_kkt_violators(lambda);
                if (!added_columns && change <= tolerance_) {
                    b_ = std::move(initial_b);  // the point at which likelihood_ was evaluated
                    return true;
                }
                if (!added_columns) kkt_check_threshold = 0;
            }
            if (!evaluate_likelihood() || (iteration % 4 == 3 && compute_loglik() > saturated_loglik_)) return false;
            if (conservative ? iteration % 16 == 0 : is_information_stale(change > 0.5 * previous_change))
                update_information();
            previous_change = change;
        }
        return false;
    }

    [[nodiscard]] double compute_loglik() const { return likelihood_.compute_loglik(); }

    [[nodiscard]] std::vector<double> get_penalised_coefficients() const {
        std::vector<double> beta(penalised_.rows());
        for (std::size_t i = 0; i < working_.size(); ++i) {
            beta[working_[i]] = b_[null_.directions.rows() + i] * inverse_sd_[working_[i]];
        }
        return beta;
    }

    [[nodiscard]] std::vector<double> get_unpenalised_coefficients() const {
        std::vector<double> delta(null_.directions.rows());
        for (std::size_t j = 0; j < delta.size(); ++j) delta[j] = b_[j] * std::sqrt(n_);
        return null_.compute_coefficients(delta);
    }

private:
    static constexpr int max_accelerated_iterations = 100;
    static constexpr int max_iterations = 5000;

    /// The supremum, at which the risk of each group of tied events dominates its risk set.
    static double compute_max_loglik(const RiskSets& risk_sets) {
        const std::span terms = risk_sets.terms();
        double loglik = 0;
        for (std::size_t first = 0, end = 0; first < terms.size(); first = end) {
            while (end < terms.size() && terms[end].through == terms[first].through) ++end;
            for (const RiskSets::Term& term : terms.subspan(first, end - first)) {
                loglik -= term.weight * std::log(static_cast<double>(end - first) * term.weight * (1 - term.fraction));
            }
        }
        return loglik;
    }

    void add_column(std::span<const double> values, double centre, double factor) {
        x_.append(values);
        for (double& value : x_.row(x_.rows() - 1)) value = (value - centre) * factor;
        b_.push_back(0);
    }

    bool evaluate_likelihood() {
        eta_.reshape(1, x_.columns());
        std::ranges::copy(null_.fit.eta, eta_.row(0).begin());
        add_combinations(make_row_matrix(b_), x_, eta_);
        return likelihood_.evaluate(eta_.row(0));
    }

    [[nodiscard]] std::vector<double> compute_all_scores() const {
        std::vector scores = likelihood_.compute_score(penalised_);
        for (std::size_t j = 0; j < scores.size(); ++j) scores[j] *= inverse_sd_[j] / n_;
        return scores;
    }

    /// Whether the expected events have changed by over 12% (2% if `is_slow`) since information_ was computed.
    [[nodiscard]] bool is_information_stale(bool is_slow) const {
        const std::span expected = likelihood_.expected();
        double total_change = 0;
        double total = 0;
        for (std::size_t i = 0; i < expected.size(); ++i) {
            total_change += std::abs(expected[i] - reference_likelihood_.expected()[i]);
            total += expected[i];
        }
        return total_change > (is_slow ? 0.02 : 0.12) * total;
    }

    void update_information() {
        reference_likelihood_ = likelihood_;
        information_ = reference_likelihood_.compute_information(x_);
        for (std::size_t j = 0; j < x_.rows(); ++j) {
            for (double& value : information_.row(j)) value /= n_;
        }
    }

    /// An upper bound on the scores outside the working set: by Cauchy-Schwarz, a score changes by at most the norm of
    /// its column times the norm of the change in the residual.
    [[nodiscard]] double compute_score_bound() const {
        if (checked_residual_.empty()) return std::numeric_limits<double>::infinity();
        double squares = 0;
        for (const auto [current, previous] : std::views::zip(likelihood_.residual(), checked_residual_))
            squares += (current - previous) * (current - previous);
        return checked_score_ + std::sqrt(static_cast<double>(x_.columns()) * squares) / n_;
    }

    bool add_kkt_violators(double lambda) {
        if (compute_score_bound() <= lambda) return false;
        const std::size_t previous_count = x_.rows();
        const std::vector scores = compute_all_scores();
        checked_residual_.assign_range(likelihood_.residual());
        checked_score_ = 0;
        for (std::size_t j = 0; j < scores.size(); ++j) {
            if (is_working_[j] != 0) continue;
            if (std::abs(scores[j]) <= lambda) {
                checked_score_ = std::max(checked_score_, std::abs(scores[j]));
                continue;
            }
            is_working_[j] = 1;
            working_.push_back(j);
            add_column(penalised_.row(j), mean_[j], inverse_sd_[j]);
        }
        if (x_.rows() == previous_count) return false;

        const Matrix added =
            dot_rows(x_, reference_likelihood_.multiply_hessian(x_.slice(previous_count, x_.rows() - previous_count)));
        Matrix extended(x_.rows(), x_.rows());
        for (std::size_t i = 0; i < previous_count; ++i)
            std::ranges::copy(information_.row(i), extended.row(i).begin());
        for (std::size_t i = previous_count; i < x_.rows(); ++i) {
            for (std::size_t j = 0; j <= i; ++j) extended[i, j] = extended[j, i] = added[j, i - previous_count] / n_;
        }
        information_ = std::move(extended);
        return true;
    }

    /// Sweeps until the change falls to 5% of the first; only once if `conservative`, which is ncvreg's iteration.
    /// Returns the change of the first sweep, which measures the distance from stationarity.
    double run_coordinate_descent(double lambda, bool conservative) {
        Matrix gradient(0, x_.rows());
        gradient.append(likelihood_.compute_score(x_));
        std::vector<double> scale(x_.rows());
        for (std::size_t j = 0; j < x_.rows(); ++j) {
            gradient[0, j] /= n_;
            // Where the penalty's slope does not depend on v_j, the information itself gives the best step.
            const bool has_constant_slope =
                j < null_.directions.rows() || penalty_.kind == PenaltyKind::lasso ||
                (b_[j] == 0 && std::abs(gradient[0, j]) < 0.9 * lambda) ||
                information_[j, j] * std::abs(b_[j]) > 3 * penalty_.get_concavity() * lambda;
            scale[j] = has_constant_slope && !conservative
                           ? information_[j, j]
                           : compute_sum_of_squares(x_.row(j), likelihood_.expected()) / n_;
            scale[j] = std::max(scale[j], 1e-12);
        }
        const PenalisedQuadratic problem{information_, scale, null_.directions.rows(), penalty_, lambda};
        const double first_change = sweep_coordinates(problem, b_, gradient.row(0));
        const double target_change = std::max(0.05 * first_change, 0.5 * tolerance_);
        double change = first_change;
        for (int sweep = 0; !conservative && sweep < 30 && change > target_change; ++sweep) {
            change = sweep_coordinates(problem, b_, gradient.row(0));
        }
        return first_change;
    }

    /// The lasso's solution is unique and nearly linear in lambda, so the last two solutions give a warm start.
    void extrapolate_coefficients(double lambda) {
        const std::vector last_b = b_;
        if (second_last_lambda_ > last_lambda_) {
            const double step_ratio = (last_lambda_ - lambda) / (second_last_lambda_ - last_lambda_);
            second_last_b_.resize(b_.size());
            for (std::size_t j = 0; j < b_.size(); ++j) {
                const double prediction = last_b[j] + step_ratio * (last_b[j] - second_last_b_[j]);
                b_[j] = j < null_.directions.rows() || prediction * last_b[j] > 0 ? prediction : 0;
            }
            evaluate_likelihood();
        }
        second_last_b_ = last_b;
        second_last_lambda_ = std::exchange(last_lambda_, lambda);
    }

    NullModel null_;
    MatrixView penalised_;
    Penalty penalty_;
    double tolerance_;
    double n_;
    std::vector<double> mean_;
    std::vector<double> inverse_sd_;
    double max_score_ = 0;
    double saturated_loglik_ = 0;

    PartialLikelihood likelihood_;
    PartialLikelihood reference_likelihood_;  ///< The point at which information_ was computed.
    Matrix information_;

    std::vector<std::size_t> working_;  ///< The penalised columns that have ever violated their KKT condition.
    std::vector<std::uint8_t> is_working_;
    Matrix x_;  ///< The null model's directions, then the working columns.
    std::vector<double> b_;
    Matrix eta_;

    std::vector<double> checked_residual_;  ///< The residual at the last KKT check.
    double checked_score_ = 0;              ///< The maximum score outside the working set at that check.

    std::vector<double> second_last_b_;
    double second_last_lambda_ = 0;
    double last_lambda_ = 0;
};

PenalisedPath::PenalisedPath(const RiskSets& risk_sets, MatrixView unpenalised, MatrixView penalised, Penalty penalty,
                             double tolerance)
    : solver_(std::make_unique<Solver>(risk_sets, unpenalised, penalised, penalty, tolerance)) {}

PenalisedPath::PenalisedPath(PenalisedPath&&) noexcept = default;
PenalisedPath::~PenalisedPath() = default;

std::vector<double> PenalisedPath::compute_lambdas() const { return solver_->compute_lambdas(); }
bool PenalisedPath::solve(double lambda) { return solver_->solve(lambda); }
double PenalisedPath::compute_loglik() const { return solver_->compute_loglik(); }
std::vector<double> PenalisedPath::get_penalised_coefficients() const { return solver_->get_penalised_coefficients(); }
std::vector<double> PenalisedPath::get_unpenalised_coefficients() const {
    return solver_->get_unpenalised_coefficients();
}

}  // namespace coxmed
