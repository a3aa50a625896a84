#include "coxmed/stats/standardise.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/standardise_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

HWY_BEFORE_NAMESPACE();
namespace coxmed::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<double, 8>;
using Vector = hn::Vec<Tag>;
constexpr Tag d;
constexpr std::size_t lane_count = hn::MaxLanes(d);

struct Moments {
    double count;
    double sum;
    double squares;
};

/// The moments of the finite values minus `origin`, over the padded row. Unless HasMissing, a non-finite value
/// propagates to the sums.
template <bool HasMissing>
Moments compute_moments(std::span<const double> row, double origin) {
    constexpr std::size_t accumulator_count =
        std::min<std::size_t>(4, 16 / lane_count);  // independent sums hide the latency
    std::array<Vector, 3 * accumulator_count> sums;
    HWY_UNROLL(12) for (Vector& sum : sums) sum = hn::Zero(d);
    for (std::size_t index = 0; index < row.size(); index += accumulator_count * lane_count) {
        HWY_UNROLL(4) for (std::size_t accumulator = 0; accumulator < accumulator_count; ++accumulator) {
            Vector value = hn::Load(d, &row[index + accumulator * lane_count]) - hn::Set(d, origin);
            if constexpr (HasMissing) {
                const auto finite = hn::IsFinite(value);
                value = hn::IfThenElseZero(finite, value);
                sums[accumulator] += hn::IfThenElseZero(finite, hn::Set(d, 1.0));
            }
            sums[accumulator_count + accumulator] += value;
            sums[2 * accumulator_count + accumulator] =
                hn::MulAdd(value, value, sums[2 * accumulator_count + accumulator]);
        }
    }
    std::array<double, 3> totals{};
    HWY_UNROLL(12) for (std::size_t i = 0; i < sums.size(); ++i) {
        totals.at(i / accumulator_count) += hn::GetLane(hn::SumOfLanes(d, sums[i]));
    }
    return {HasMissing ? totals[0] : static_cast<double>(row.size()), totals[1], totals[2]};
}

template <bool HasMissing>
void rescale_row(std::span<double> row, double origin, double offset, double factor) {
    HWY_UNROLL(2) for (std::size_t index = 0; index < row.size(); index += lane_count) {
        const Vector shifted = hn::Load(d, &row[index]) - hn::Set(d, origin);
        const Vector scaled = (shifted - hn::Set(d, offset)) * hn::Set(d, factor);
        hn::Store(HasMissing ? hn::IfThenElseZero(hn::IsFinite(shifted), scaled) : scaled, d, &row[index]);
    }
}

/// Returns a finite value outside [0, 1] if there is one, in which case `row` is partially transformed.
double convert_to_m_values(std::span<double> row) {
    const Vector one = hn::Set(d, 1.0);
    for (std::size_t index = 0; index < row.size(); index += lane_count) {
        const Vector value = hn::Load(d, &row[index]);
        const auto finite = hn::IsFinite(value);
        const auto out_of_range = hn::And(finite, hn::Or(value<hn::Zero(d), value> one));
        if (!hn::AllFalse(d, out_of_range)) return row[index + hn::FindFirstTrue(d, out_of_range)];
        const Vector clamp = hn::Set(d, m_value_clamp);
        const Vector beta_value = hn::Min(hn::Max(hn::IfThenElseZero(finite, value), clamp), one - clamp);
        const Vector m_value = hn::Log(d, beta_value / (one - beta_value)) * hn::Set(d, std::numbers::log2e);
        hn::Store(hn::IfThenElse(finite, m_value, value), d, &row[index]);
    }
    return no_value;
}

ProbeScale standardise_values(PaddedRow<double> row, double max_missing) {
    const std::span padded_row = row.with_padding();
    const auto first = std::ranges::find_if(row, [](double value) { return std::isfinite(value); });
    if (first == row.end())
        return {.status = ProbeStatus::missing, .missing_count = static_cast<std::uint32_t>(row.size())};

    // Differences from a value of the row are exactly 0 for a constant probe, and avoid cancellation under a large
    // mean.
    const double origin = *first;
    std::ranges::fill(padded_row.subspan(row.size()), origin);
    Moments sums = compute_moments<false>(padded_row, origin);
    if (!std::isfinite(sums.sum)) sums = compute_moments<true>(padded_row, origin);

    const auto size = static_cast<double>(row.size());
    const double missing_value_count = static_cast<double>(padded_row.size()) - sums.count;
    const double offset = sums.sum / (size - missing_value_count);
    const double sd = std::sqrt((sums.squares - offset * sums.sum) / (size - 1));
    ProbeScale scale{
        .missing_count = static_cast<std::uint32_t>(missing_value_count), .mean = origin + offset, .sd = sd};
    if (missing_value_count / size > max_missing) {
        scale.status = ProbeStatus::missing;
    } else if (!(sd > 0) || !std::isfinite(sd)) {
        scale.status = ProbeStatus::constant;
    } else if (missing_value_count > 0) {
        rescale_row<true>(padded_row, origin, offset, 1 / sd);
    } else {
        rescale_row<false>(padded_row, origin, offset, 1 / sd);
    }
    return scale;
}

}  // namespace

ProbeScale standardise_row(PaddedRow<double> row, const ProbeCleaning& cleaning) {
    const std::span padded_row = row.with_padding();
    const double invalid_value = cleaning.transform == Transform::m_value ? convert_to_m_values(padded_row) : no_value;
    ProbeScale scale = standardise_values(row, cleaning.max_missing);
    scale.out_of_range_value = invalid_value;
    if (cleaning.transform == Transform::standardize) scale.sd = 1;
    std::ranges::fill(scale.status == ProbeStatus::ok ? padded_row.subspan(row.size()) : padded_row, 0.0);
    return scale;
}

}  // namespace coxmed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coxmed {

HWY_EXPORT(standardise_row);

ProbeScale standardise_probe(PaddedRow<double> row, const ProbeCleaning& cleaning) {
    return HWY_DYNAMIC_DISPATCH(standardise_row)(row, cleaning);
}

}  // namespace coxmed
#endif
