#include "coxmed/improvement/cross_validation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "coxmed/stats/products.hpp"
#include "coxmed/stats/random.hpp"
#include "coxmed/stats/ranking.hpp"
#include "coxmed/survival/concordance.hpp"
#include "improvement/censoring.hpp"
#include "improvement/marker_model.hpp"
#include "improvement/reclassification.hpp"
#include "improvement/score_test.hpp"
#include "improvement/stream_keys.hpp"

namespace coxmed {
namespace {

constexpr std::size_t middle_horizon = horizon_count / 2;

/// Predictions for one fold from models fitted to the other folds. Model 0 is the baseline; the markers follow.
struct HeldOutFold {
    std::vector<std::size_t> samples;
    Matrix hazards;                         ///< [model, sample], cumulative, at the middle horizon.
    std::vector<double> concordant_weight;  ///< [model]; NaN if the fit failed.
    double pair_weight = 0;
};

HeldOutFold pool_folds(std::span<const HeldOutFold> folds) {
    HeldOutFold pooled{.concordant_weight = std::vector(folds.front().concordant_weight.size(), 0.0)};
    for (const HeldOutFold& fold : folds) {
        pooled.samples.append_range(fold.samples);
        pooled.pair_weight += fold.pair_weight;
        std::ranges::transform(pooled.concordant_weight, fold.concordant_weight, pooled.concordant_weight.begin(),
                               std::plus{});
    }
    pooled.hazards = Matrix(pooled.concordant_weight.size(), pooled.samples.size());
    for (std::size_t model = 0; model < pooled.concordant_weight.size(); ++model) {
        auto output = pooled.hazards.row(model).begin();
        for (const HeldOutFold& fold : folds) output = std::ranges::copy(fold.hazards.row(model), output).out;
    }
    return pooled;
}

/// Returns the indices of the `max_count` markers with the largest statistics in `fold`, in descending order.
std::vector<std::size_t> rank_fold_markers(std::span<const float> statistics, std::size_t fold, std::size_t fold_count,
                                           std::size_t max_count) {
    std::vector<double> keys(statistics.size() / fold_count);
    for (std::size_t marker = 0; marker < keys.size(); ++marker) keys[marker] = -statistics[marker * fold_count + fold];
    return argsort(keys, max_count);
}

}  // namespace

class CrossValidation::Fold {
public:
    Fold(const ImprovementDesign& design, const Outcome& outcome, std::vector<std::size_t> training,
         std::vector<std::size_t> held_out)
        : training_(std::move(training)),
          held_out_(std::move(held_out)),
          training_design_(subset_samples(design, training_)),
          model_(training_design_, subset_samples(outcome, training_)) {
        if (has_finite_maximum(model_.get_baseline_fit())) score_test_.emplace(training_design_, model_);
    }

    [[nodiscard]] bool has_baseline() const { return score_test_.has_value(); }

    /// min(Wald, likelihood ratio), which orders the markers as their p-values do. Below about its 92nd null percentile
    /// the score statistic is used instead, which avoids most fits and leaves the top ranks exact.
    [[nodiscard]] std::vector<double> compute_statistics(MatrixView markers) const {
        const auto df = static_cast<double>(training_design_.basis.rows());
        const double fit_threshold = df + 1.5 * std::sqrt(2 * df);
        std::vector statistics = score_test_->compute_statistics(markers, training_);
        std::vector<std::size_t> candidates;
        Matrix values(0, markers.columns());
        for (std::size_t marker = 0; marker < markers.rows(); ++marker) {
            if (statistics[marker] < fit_threshold) continue;
            candidates.push_back(marker);
            values.append(markers.row(marker));
        }
        MarkerFits fits;
        model_.fit(subset_columns(values, training_), fits);
        for (std::size_t i = 0; i < candidates.size(); ++i) {
            // A failed fit has NaN in both, and std::min returns its first argument if that is NaN.
            statistics[candidates[i]] =
                std::min(compute_wald_statistic(fits.beta.row(i), fits.variance.row(i)), 2 * fits.loglik_gain[i]);
        }
        return statistics;
    }

    [[nodiscard]] HeldOutFold predict_held_out(const ImprovementDesign& design, const Outcome& outcome,
                                               MatrixView markers) const {
        const ImprovementDesign held_out_design = subset_samples(design, held_out_);
        const Concordance concordance(subset_samples(outcome, held_out_));
        HeldOutFold result{.samples = held_out_,
                           .hazards = Matrix(markers.rows() + 1, held_out_.size()),
                           .concordant_weight = std::vector(markers.rows() + 1, no_value),
                           .pair_weight = concordance.pair_weight()};
        const auto record_model = [&](std::size_t row, std::span<double> fitted, std::span<double> predicted) {
            result.concordant_weight[row] = concordance.compute_score(predicted);
            const double baseline = model_.compute_baseline_hazards(fitted)[middle_horizon];
            exponentiate(predicted);
            std::ranges::transform(predicted, result.hazards.row(row).begin(),
                                   [&](double relative) { return baseline * relative; });
        };
        record_model(0, model_.predict_baseline(training_design_).row(0),
                     model_.predict_baseline(held_out_design).row(0));

        const Matrix training_markers = subset_columns(markers, training_);
        MarkerFits fits;
        model_.fit(training_markers, fits);
        Matrix fitted;
        Matrix predicted;
        predict_markers(fits, training_design_, training_markers, fitted);
        predict_markers(fits, held_out_design, subset_columns(markers, held_out_), predicted);
        for (std::size_t i = 0; i < markers.rows(); ++i) {
            if (fits.status[i] == ProbeStatus::ok) record_model(i + 1, fitted.row(i), predicted.row(i));
        }
        return result;
    }

private:
    std::vector<std::size_t> training_;
    std::vector<std::size_t> held_out_;
    ImprovementDesign training_design_;
    MarkerModel model_;
    std::optional<ApproximateScoreTest> score_test_;
};

std::vector<std::uint8_t> draw_folds(const Outcome& outcome, std::size_t fold_count, std::uint64_t seed) {
    std::vector<std::size_t> order(outcome.size());
    std::ranges::iota(order, 0);
    RandomStream(seed, {fold_stream_key}).shuffle(order);
    std::ranges::stable_partition(order, [&](std::size_t i) { return outcome.event[i] != 0; });
    std::vector<std::uint8_t> folds(order.size());
    for (std::size_t i = 0; i < order.size(); ++i) folds[order[i]] = static_cast<std::uint8_t>(i % fold_count);
    return folds;
}

CrossValidation::CrossValidation(const ImprovementDesign& design, const Outcome& outcome, std::size_t fold_count,
                                 std::uint64_t seed)
    : design_(design), outcome_(outcome), folds_(fold_count) {
    if (fold_count == 0) return;
    const std::vector fold_of_sample = draw_folds(outcome, fold_count, seed);
    for (std::size_t index = 0; index < fold_count; ++index) {
        std::vector<std::size_t> training;
        std::vector<std::size_t> held_out;
        for (std::size_t i = 0; i < outcome.size(); ++i)
            (fold_of_sample[i] == index ? held_out : training).push_back(i);
        if (held_out.empty() || std::ranges::none_of(training, [&](std::size_t i) { return outcome.event[i] != 0; }))
            continue;
        auto fold = std::make_unique<const Fold>(design, outcome, std::move(training), std::move(held_out));
        if (fold->has_baseline()) folds_[index] = std::move(fold);
    }
}

CrossValidation::~CrossValidation() = default;

void CrossValidation::compute_training_statistics(MatrixView markers, std::span<float> training_statistics) const {
    for (std::size_t fold = 0; fold < fold_count(); ++fold) {
        const std::vector statistics =
            folds_[fold] ? folds_[fold]->compute_statistics(markers) : std::vector(markers.rows(), no_value);
        for (std::size_t i = 0; i < statistics.size(); ++i)
            training_statistics[i * fold_count() + fold] = static_cast<float>(statistics[i]);
    }
}

std::vector<ValidatedGain> CrossValidation::compute_gains(std::span<const std::size_t> ranks,
                                                          std::span<const float> training_statistics,
                                                          const FetchMarkers& fetch_markers) const {
    const std::size_t rank_limit = ranks.empty() ? 0 : std::ranges::max(ranks) + 1;
    std::vector<HeldOutFold> predictions;
    for (std::size_t fold = 0; fold < fold_count(); ++fold) {
        const std::vector order = rank_fold_markers(training_statistics, fold, fold_count(), rank_limit);
        std::vector<std::size_t> selected;
        for (const std::size_t rank : ranks) {
            if (rank < order.size()) selected.push_back(order[rank]);
        }
        const Matrix fetched = fetch_markers(selected);
        if (!folds_[fold] || ranks.empty()) continue;
        Matrix markers(ranks.size(), outcome_.size());  // A rank without a marker keeps a zero row, whose fit fails.
        for (std::size_t i = 0, fetched_row = 0; i < ranks.size(); ++i) {
            if (ranks[i] < order.size()) std::ranges::copy(fetched.row(fetched_row++), markers.row(i).begin());
        }
        predictions.push_back(folds_[fold]->predict_held_out(design_, outcome_, markers));
    }
    std::vector<ValidatedGain> gains(ranks.size());
    if (predictions.empty() || 2 * predictions.size() < fold_count()) return gains;

    const HeldOutFold pooled = pool_folds(predictions);
    const Outcome pooled_outcome = subset_samples(outcome_, pooled.samples);
    const Reclassification reclassification(pooled_outcome, compute_inverse_censoring_weights(pooled_outcome),
                                            design_.horizons[middle_horizon], {pooled.hazards.row(0)});
    for (std::size_t i = 0; i < gains.size(); ++i) {
        if (std::isnan(pooled.concordant_weight[i + 1])) continue;
        gains[i] = {.idi = reclassification({pooled.hazards.row(i + 1)}).idi,
                    .delta_c = (pooled.concordant_weight[i + 1] - pooled.concordant_weight[0]) / pooled.pair_weight};
    }
    return gains;
}

}  // namespace coxmed
