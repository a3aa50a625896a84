#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "coxmed/core/matrix.hpp"
#include "coxmed/survival/risk_sets.hpp"
#include "survival/null_model.hpp"

namespace coxmed {

/// The data shared by all lanes, in the order of RiskSets::by_time() (by *position*), padded with samples of weight 0.
template <class T>
struct LaneValues {
    std::vector<T> directions;  ///< The null model's, position-major.
    std::vector<T> null_risk;
    std::vector<T> event_weight;
    std::vector<T> term_fraction;
    std::vector<T> term_weight;
    std::vector<T> factors;  ///< The directions and then the modifiers, position-major.
};

/// The null model in the memory layout of the SIMD kernels.
struct LaneModel {
    static constexpr std::size_t position_group_size = 4;

    /// The positions [first, end): censorings, then tied events. The slots are those of their terms.
    struct TieGroup {
        std::uint32_t first;
        std::uint32_t end;
        std::uint32_t event_count;
        std::uint32_t through;
        std::uint32_t before;
        std::uint32_t not_entered;
        bool starts_stratum;
    };

    LaneModel(const RiskSets& sets, const NullModel& null, MatrixView marker_modifiers, bool is_exact);

    const RiskSets* risk_sets;
    std::size_t position_count;   ///< The sample count, rounded up to position_group_size.
    std::size_t direction_count;  ///< Of the null model.
    bool weighted;
    bool robust;
    bool exact;  ///< As in BatchOptions.
    std::vector<TieGroup> groups;
    std::vector<std::uint32_t> sample_positions;  ///< By sample.
    std::vector<RiskSets::Step> by_entry;         ///< With positions in place of samples.
    std::vector<std::uint32_t> cluster;           ///< By position; one cluster per sample if the outcome has none.
    std::size_t cluster_count = 0;
    LaneValues<float> float_values;
    LaneValues<double> double_values;
    std::vector<double> null_sum;   ///< S_t(null_risk), by term.
    double total_event_weight = 0;  ///< The sum of event_weight.
    /// By sample, at the null fit: the residual, the expected events, and H times each direction.
    Matrix null_derivatives;
    Matrix modifiers;  ///< By sample; at least one row.
};

/// The kernels' output for a block, one marker per row.
struct LaneFits {
    /// The coefficients of the null model's directions, then of the marker's columns. Those of a fit that has not
    /// converged are initial values for the next solver.
    Matrix coefficients;
    Matrix variance;
    std::vector<double> loglik_gain;
    std::vector<double> design_effect;
    std::vector<std::uint8_t> converged;
};

/// Quasi-Newton fits of the `selected` rows of `markers`, at O(samples * directions) per step. One column per marker.
void fit_lanes_quasi_newton(const LaneModel& model, MatrixView markers, std::span<const std::size_t> selected,
                            LaneFits& fits);

/// Newton fits with each marker's full information.
void fit_lanes_newton(const LaneModel& model, MatrixView markers, std::span<const std::size_t> selected,
                      LaneFits& fits);

}  // namespace coxmed
