#include "improvement/reclassification.hpp"

#include <cmath>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "improvement/reclassification_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "stats/exp_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace coxmed::HWY_NAMESPACE {
namespace {

constexpr int exp_degree = 10;  // Accurate to 3e-13.

/// <exp(-H)> and <1[H > H_old]>. Row padding has weight 0.
std::pair<double, double> compute_contrast_sums(const double* contrast, const double* old_hazards,
                                                PredictedHazards predicted) {
    const hn::ScalableTag<double> d;
    const auto max_hazard = hn::Set(d, 100.0);
    auto survival = hn::Zero(d);
    auto increased = hn::Zero(d);
    for (std::size_t i = 0; i < predicted.relative.size(); i += hn::Lanes(d)) {
        const auto hazard = hn::Load(d, predicted.relative.data() + i) * hn::Set(d, predicted.baseline);
        const auto weight = hn::Load(d, contrast + i);
        survival = hn::MulAdd(weight, approximate_exp<exp_degree>(d, hn::Neg(hn::Min(hazard, max_hazard))), survival);
        increased += hn::IfThenElseZero(hazard > hn::Load(d, old_hazards + i), weight);
    }
    return {hn::GetLane(hn::SumOfLanes(d, survival)), hn::GetLane(hn::SumOfLanes(d, increased))};
}

}  // namespace
}  // namespace coxmed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coxmed {

HWY_EXPORT(compute_contrast_sums);

Reclassification::Reclassification(const Outcome& outcome, std::span<const double> censoring_weights, double horizon,
                                   PredictedHazards old_hazards)
    : contrast_(compute_stride(outcome.size()), 0.0), old_hazards_(contrast_) {
    require_shape(old_hazards.relative.size() == outcome.size(), "Reclassification");
    double case_weight = 0;
    double control_weight = 0;
    for (std::size_t i = 0; i < outcome.size(); ++i) {
        const EventStatus status = get_event_status(outcome, i, horizon);
        if (status == EventStatus::had_event) {
            contrast_[i] = censoring_weights[i];
            case_weight += contrast_[i];
        } else if (status == EventStatus::event_free) {
            contrast_[i] = outcome.weight.empty() ? -1 : -outcome.weight[i];
            control_weight -= contrast_[i];
        }
        old_hazards_[i] = old_hazards.relative[i] * old_hazards.baseline;
    }
    if (case_weight == 0 || control_weight == 0) return;
    for (double& weight : contrast_) weight /= weight > 0 ? case_weight : control_weight;
    old_survival_ =
        HWY_DYNAMIC_DISPATCH(compute_contrast_sums)(contrast_.data(), old_hazards_.data(), old_hazards).first;
}

RiskGain Reclassification::operator()(PredictedHazards predicted) const {
    if (std::isnan(old_survival_)) return {};
    require_shape(compute_stride(predicted.relative.size()) == contrast_.size(), "Reclassification");
    const auto [survival, increased] =
        HWY_DYNAMIC_DISPATCH(compute_contrast_sums)(contrast_.data(), old_hazards_.data(), predicted);
    return {.idi = old_survival_ - survival, .nri = increased};
}

}  // namespace coxmed
#endif
