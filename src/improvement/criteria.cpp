#include "coxmed/improvement/criteria.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "coxmed/stats/products.hpp"
#include "coxmed/survival/concordance.hpp"
#include "improvement/censoring.hpp"
#include "improvement/marker_model.hpp"
#include "improvement/reclassification.hpp"

namespace coxmed {
namespace {

/// Returns the row-major matrix M for which theta' M theta is the weighted mean of g(U)^2.
std::vector<double> compute_mean_products(MatrixView basis, std::span<const double> weights) {
    Matrix weighted(basis);
    double total_weight = static_cast<double>(basis.columns());
    if (!weights.empty()) {
        total_weight = std::reduce(weights.begin(), weights.end());
        for (std::size_t j = 0; j < basis.rows(); ++j) {
            std::ranges::transform(basis.row(j), weights, weighted.row(j).begin(), std::multiplies{});
        }
    }
    const Matrix sums = dot_rows(weighted, basis);
    std::vector<double> means;
    for (std::size_t j = 0; j < sums.rows(); ++j) {
        for (const double sum : sums.row(j)) means.push_back(sum / total_weight);
    }
    return means;
}

}  // namespace

class MarkerCriteria::Models {
public:
    Models(const ImprovementDesign& design, const Outcome& outcome)
        : design_(design),
          model_(design, outcome),
          marginal_(model_.risk_sets(), Matrix(0, outcome.size()), {.exact = true}),
          concordance_(outcome),
          mean_products_(compute_mean_products(design.basis, outcome.weight)) {
        if (!has_finite_maximum(model_.get_baseline_fit())) return;
        Matrix eta = model_.predict_baseline(design);
        baseline_c_ = concordance_(eta.row(0));
        const HorizonTimes hazards = model_.compute_baseline_hazards(eta.row(0));
        const std::vector censoring_weights = compute_inverse_censoring_weights(outcome);
        for (std::size_t h = 0; h < horizon_count; ++h) {
            horizons_.emplace_back(outcome, censoring_weights, design.horizons[h],
                                   PredictedHazards{eta.row(0), hazards[h]});
        }
    }

    [[nodiscard]] BaselineSummary summarise_baseline() const {
        BaselineSummary summary{.knots = design_.knots,
                                .loglik = model_.get_baseline_fit().loglik,
                                .c_index = baseline_c_,
                                .column_count = design_.baseline.rows(),
                                .marker_df = design_.basis.rows()};
        std::ranges::transform(design_.horizons, summary.horizons.begin(), [&](double time) {
            return count_cases_and_controls(model_.risk_sets().outcome(), time);
        });
        return summary;
    }

    void evaluate(MatrixView markers, std::span<MarkerStatistics> results,
                  std::span<const CriterionSet> requested) const {
        std::ranges::fill(results, MarkerStatistics{.status = ProbeStatus::not_converged});
        if (horizons_.empty()) return;
        constexpr std::size_t batch_size = 32;  // A batch's predictors stay in cache until they are evaluated.
        MarkerFits fits;
        MarkerFits marginal;
        Matrix eta;
        for (std::size_t first = 0; first < markers.rows(); first += batch_size) {
            const MatrixView batch = markers.slice(first, std::min(batch_size, markers.rows() - first));
            model_.fit(batch, fits);
            marginal_.fit(batch, marginal);
            predict_markers(fits, design_, batch, eta);
            for (std::size_t i = 0; i < batch.rows(); ++i) {
                if (fits.status[i] != ProbeStatus::ok) {
                    results[first + i].status = fits.status[i];
                } else if (marginal.status[i] == ProbeStatus::ok) {
                    results[first + i] = compute_statistics(fits, marginal, i, eta.row(i),
                                                            requested.empty() ? ~CriterionSet{} : requested[first + i]);
                }
            }
        }
    }

private:
    [[nodiscard]] MarkerStatistics compute_statistics(const MarkerFits& fits, const MarkerFits& marginal,
                                                      std::size_t marker, PaddedRow<double> eta,
                                                      CriterionSet requested) const {
        MarkerStatistics result{.loglik = model_.get_baseline_fit().loglik + fits.loglik_gain[marker]};
        if (requested[std::to_underlying(Criterion::delta_c)]) result.c_index = concordance_(eta);
        const HorizonTimes hazards = model_.compute_baseline_hazards(eta);
        for (std::size_t h = 0; h < horizon_count; ++h) {
            const std::size_t idi = std::to_underlying(Criterion::idi_25) + h;
            const std::size_t nri = std::to_underlying(Criterion::nri_25) + h;
            if (!requested[idi] && !requested[nri]) continue;
            const RiskGain gain = horizons_[h]({eta, hazards[h]});
            result.criteria[idi] = gain.idi;
            result.criteria[nri] = gain.nri;
        }
        const std::span theta = fits.beta.row(marker);
        result[Criterion::delta_c] = result.c_index - baseline_c_;
        result[Criterion::l2_norm] = std::sqrt(std::max(compute_quadratic_form(mean_products_, theta), 0.0));
        result[Criterion::wald] = compute_wald_statistic(theta, fits.variance.row(marker));
        result[Criterion::marginal_wald] = std::pow(marginal.beta[marker, 0], 2) / marginal.variance[marker, 0];
        if (std::isnan(result[Criterion::wald])) return {.status = ProbeStatus::not_converged};
        return result;
    }

    const ImprovementDesign& design_;
    MarkerModel model_;
    BatchedCox marginal_;
    Concordance concordance_;
    std::vector<double> mean_products_;
    std::vector<Reclassification> horizons_;  ///< Empty if the baseline fit failed.
    double baseline_c_ = no_value;
};

MarkerCriteria::MarkerCriteria(const ImprovementDesign& design, const Outcome& outcome)
    : models_(std::make_unique<Models>(design, outcome)) {}

MarkerCriteria::~MarkerCriteria() = default;

BaselineSummary MarkerCriteria::summarise_baseline() const { return models_->summarise_baseline(); }

void MarkerCriteria::evaluate(MatrixView markers, std::span<MarkerStatistics> results,
                              std::span<const CriterionSet> requested) const {
    models_->evaluate(markers, results, requested);
}

}  // namespace coxmed
