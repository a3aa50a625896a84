#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "coxmed/core/matrix.hpp"
#include "coxmed/core/study.hpp"

namespace coxmed {

enum class EventStatus : std::uint8_t { had_event, event_free, unknown };

/// Returns the status of `sample` at `horizon`. At tied times, events precede censorings.
[[nodiscard]] inline EventStatus get_event_status(const Outcome& outcome, std::size_t sample, double horizon) {
    const double time = outcome.time[sample];
    if (outcome.event[sample] != 0) return time <= horizon ? EventStatus::had_event : EventStatus::event_free;
    return time >= horizon ? EventStatus::event_free : EventStatus::unknown;
}

struct RiskGain {
    double idi = no_value;
    double nri = no_value;
};

/// A model's cumulative hazards at a horizon: H_i = baseline * relative_i. Its risks are r = 1 - exp(-H).
struct PredictedHazards {
    PaddedRow<const double> relative;
    double baseline = 1;
};

/// Compares new models with an old one at one horizon. With <v> the weighted mean over cases minus that over controls,
///   idi = <r_new - r_old>,    nri = <1[H_new > H_old]>,
/// where H is compared because r can round to 1.
class Reclassification {
public:
    /// Cases are weighted by `censoring_weights`, from compute_inverse_censoring_weights. The controls' censoring
    /// weight is a common factor, which cancels.
    Reclassification(const Outcome& outcome, std::span<const double> censoring_weights, double horizon,
                     PredictedHazards old_hazards);

    /// NaN if the horizon has no case or no control.
    [[nodiscard]] RiskGain operator()(PredictedHazards predicted) const;

private:
    AlignedVector<double> contrast_;     ///< <v> = contrast . v
    AlignedVector<double> old_hazards_;  ///< H_old
    double old_survival_ = no_value;     ///< <1 - r_old>
};

}  // namespace coxmed
