#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "coxmed/core/matrix.hpp"
#include "coxmed/core/probe_status.hpp"

namespace coxmed {

/// The ranking criteria. A larger value ranks higher.
enum class Criterion : std::uint8_t {
    idi_25,
    idi_50,
    idi_75,
    nri_25,
    nri_50,
    nri_75,
    delta_c,
    l2_norm,
    wald,
    marginal_wald
};

inline constexpr std::size_t criterion_count = 10;
inline constexpr std::array<std::string_view, criterion_count> criterion_names{
    "idi_25", "idi_50", "idi_75", "nri_25", "nri_50", "nri_75", "delta_c", "l2_norm", "wald", "marginal_wald"};

/// One value for each criterion, in the order of Criterion.
template <class T>
using ByCriterion = std::array<T, criterion_count>;

/// The default horizons, as quantiles of the observed times.
inline constexpr std::array horizon_quantiles{0.25, 0.5, 0.75};
inline constexpr std::size_t horizon_count = horizon_quantiles.size();
using HorizonTimes = std::array<double, horizon_count>;

inline constexpr std::size_t top_list_size = 20;
inline constexpr std::size_t curves_per_criterion = 3;
inline constexpr std::size_t curve_point_count = 101;
/// A marker in at least this number of top lists is reported as a consensus of the criteria.
inline constexpr std::size_t min_consensus_list_count = 3;

/// One marker's statistics relative to the baseline model. Every value is NaN unless `status` is ok.
struct MarkerStatistics {
    ProbeStatus status = ProbeStatus::ok;
    ByCriterion<double> criteria{no_value, no_value, no_value, no_value, no_value,
                                 no_value, no_value, no_value, no_value, no_value};
    double c_index = no_value;
    double loglik = no_value;

    [[nodiscard]] double operator[](Criterion criterion) const { return criteria[std::to_underlying(criterion)]; }
    double& operator[](Criterion criterion) { return criteria[std::to_underlying(criterion)]; }
};

/// A time at which predicted risks are compared with observed outcomes.
struct Horizon {
    double time = no_value;
    std::size_t case_count = 0;     ///< Events at or before `time`.
    std::size_t control_count = 0;  ///< Samples known to be event-free at `time`.
};

/// The model without any marker.
struct BaselineSummary {
    std::array<double, 3> knots{};  ///< The confounder's minimum, median and maximum.
    std::array<Horizon, horizon_count> horizons;
    double loglik = no_value;
    double c_index = no_value;
    std::size_t column_count = 0;  ///< The number of baseline coefficients.
    std::size_t marker_df = 0;     ///< The number of coefficients that a marker adds.
};

/// A marker in the top list of one criterion.
struct TopEntry {
    std::size_t marker = 0;  ///< Index in the matrix.
    double value = no_value;
    /// The 0.025 and 0.975 quantiles over the perturbations. This interval is not a test.
    double low = no_value;
    double high = no_value;
    std::size_t draw_count = 0;  ///< Perturbations whose fits succeeded.
};

/// The test and cross-validation results of a marker that is in at least one top list.
struct TopMarker {
    std::size_t marker = 0;
    std::size_t list_count = 0;  ///< The number of top lists that contain it.
    double p = no_value;         ///< From min(Wald, likelihood ratio).
    double p_adj = no_value;     ///< Holm's adjustment of p over all markers with status ok.
    bool significant = false;
    /// Cross-validated gains at this marker's rank by p, with the ranking repeated in each fold. cv_idi is evaluated at
    /// the middle horizon.
    double cv_idi = no_value;
    double cv_delta_c = no_value;
};

/// A marker's log hazard ratio per standard deviation, g(u), at confounder values u. Its band is g +- z_975 * se.
struct EffectCurve {
    std::size_t marker = 0;
    std::vector<double> u;
    std::vector<double> g;
    std::vector<double> se;
};

struct ImprovementResult {
    BaselineSummary baseline;
    std::vector<MarkerStatistics> markers;           ///< In matrix order.
    std::vector<double> p;                           ///< Per marker, as TopMarker::p. NaN unless status is ok.
    std::vector<double> p_adj;                       ///< Per marker, as TopMarker::p_adj.
    std::size_t significant_count = 0;               ///< Markers with p_adj <= level, in a top list or not.
    ByCriterion<std::vector<std::size_t>> screened;  ///< Indices of the retained markers, in rank order.
    ByCriterion<std::vector<TopEntry>> top;          ///< The first top_list_size entries of `screened`.
    std::vector<TopMarker> top_markers;              ///< The union of the top lists, by ascending p.
    ByCriterion<ByCriterion<double>> correlation{};  ///< Pearson's r over markers with status ok. NaN if undefined.
    std::vector<EffectCurve> curves;                 ///< For each criterion's top-ranked markers, deduplicated.

    /// Returns the entry of top_markers for the index `marker`, which must be in a top list.
    [[nodiscard]] const TopMarker& get_top_marker(std::size_t marker) const {
        return top_markers.at(std::ranges::find(top_markers, marker, &TopMarker::marker) - top_markers.begin());
    }
};

}  // namespace coxmed
