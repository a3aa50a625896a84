#include "mediation/models.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <numeric>
#include <utility>

#include "coxmed/core/error.hpp"
#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/products.hpp"
#include "coxmed/stats/standardise.hpp"
#include "mediation/sparse_terms.hpp"

namespace coxmed {
namespace {

/// With fewer clusters than this, the normal interval of an effect undercovers.
constexpr double min_normal_cluster_count = 30;

/// Satterthwaite's (sum s_g)^2 / sum s_g^2, for s_g the sum of the squared weights in a cluster or of one sample,
/// less 1 for the scores' zero sum.
double compute_sandwich_df(const RiskSets& risk_sets) {
    const std::vector<std::uint32_t>& cluster = risk_sets.outcome().cluster;
    std::vector<double> squares(risk_sets.size());
    for (std::size_t i = 0; i < risk_sets.size(); ++i)
        squares[cluster.empty() ? i : cluster[i]] += std::pow(risk_sets.get_weight(i), 2);
    return std::max(1.0,
                    std::pow(std::reduce(squares.begin(), squares.end()), 2) / compute_sum_of_squares(squares) - 1);
}

/// Whether `fit` converged, with no infinite coefficient except those of `nested_fit`, which it extends.
bool is_finite_extension(const CoxFit& fit, const CoxFit& nested_fit) {
    if (!fit.has_converged()) return false;
    return std::ranges::count(fit.infinite, 1) <= std::ranges::count(nested_fit.infinite, 1) &&
           !std::ranges::contains(std::span{fit.infinite}.subspan(nested_fit.infinite.size()), 1);
}

}  // namespace

StudyModels::StudyModels(const Study& input_study, const ScanOptions& options)
    : study(&input_study),
      calibrated(options.calibrated),
      event_count(input_study.outcome.count_events()),
      stratified_terms(calibrated ? find_sparse_terms(input_study) : std::vector<std::string>{}),
      risk_sets(stratify_outcome(input_study, stratified_terms), options.ties),
      linear(to_matrix(input_study.exposures, input_study.size()),
             to_matrix(input_study.mediator_covariates, input_study.size()), input_study.outcome,
             calibrated ? CoefficientTest::conservative : CoefficientTest::standard),
      base(to_matrix(input_study.exposures, input_study.size())),
      adjustment_basis(OrthonormalBasis::make_with_intercept(base)),
      beta_df(std::numeric_limits<double>::infinity()) {
    for (const Column& exposure : input_study.exposures) base_terms.push_back(exposure.term);
    // A bootstrap sample or a simulated study can lack a level, whose column is then dropped.
    const Matrix covariates = standardise_rows(to_matrix(input_study.outcome_covariates, input_study.size()));
    for (std::size_t j = 0; j < covariates.rows(); ++j) {
        const std::string& term = input_study.outcome_covariates[j].term;
        if (!adjustment_basis.add(covariates.row(j)) || std::ranges::contains(stratified_terms, term)) continue;
        base.append(covariates.row(j));
        base_terms.push_back(term);
    }
    const Matrix mediator_covariates = standardise_rows(to_matrix(input_study.mediator_covariates, input_study.size()));
    for (std::size_t j = 0; j < mediator_covariates.rows(); ++j) adjustment_basis.add(mediator_covariates.row(j));

    const bool has_few_events = calibrated && base.rows() > 1 && event_count < 2 * base.rows();
    if (!has_few_events) total_fit = fit_cox(risk_sets, base);
    if (!total_fit.has_converged()) {
        const bool collinear = total_fit.status == FitStatus::collinear;
        throw UnfittableModel(std::format(
            "the Cox model of the exposure and covariates alone ({} columns, {} events) {}; use fewer covariates, "
            "merge their rare levels, or pass a categorical covariate to --strata",
            base.rows(), event_count,
            has_few_events ? "needs at least 2 events for each column"
                           : (collinear ? "has a column that is constant within the risk sets" : "does not converge")));
    }

    const Outcome& outcome = input_study.outcome;
    if (!calibrated || !outcome.requires_robust_variance()) return;
    beta_df = compute_sandwich_df(risk_sets);
    if (outcome.cluster.empty()) return;
    if (const double count = std::ranges::max(outcome.cluster) + 1.0; count < min_normal_cluster_count)
        effect_df = count - 1;
}

void StudyModels::add_factors(LatentFactors estimated) {
    factors = std::move(estimated);
    const MatrixView scores = factors.scores;
    outcome_factor_count = calibrated ? std::min(scores.rows(), event_count / events_per_factor) : scores.rows();
    for (; outcome_factor_count > 0; --outcome_factor_count) {
        Matrix extended = base;
        extended.append(scores.slice(0, outcome_factor_count));
        if (!is_finite_extension(fit_cox(risk_sets, extended, total_fit.beta), total_fit)) continue;
        base = std::move(extended);
        break;
    }
    for (std::size_t j = 0; j < outcome_factor_count; ++j) {
        adjustment_basis.add(scores.row(j));
        base_terms.emplace_back("latent factors");
    }
    if (!factors.loading_model) return;
    Matrix covariates = to_matrix(study->mediator_covariates, study->size());
    covariates.append(scores);
    unadjusted = std::exchange(linear, LinearModel(to_matrix(study->exposures, study->size()), covariates,
                                                   study->outcome, CoefficientTest::conservative));
}

Estimate StudyModels::make_effect_estimate(double value, double variance) const {
    if (!effect_df) return make_normal_estimate(value, variance);
    const double se = std::sqrt(variance * (1 + 1 / *effect_df));
    return {value, se * compute_student_quantile(0.05, *effect_df) / z_975,
            compute_student_p_value(value / se, *effect_df)};
}

}  // namespace coxmed
