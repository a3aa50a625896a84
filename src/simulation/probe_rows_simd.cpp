#include "coxmed/core/matrix.hpp"
#include "simulation/probe_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulation/probe_rows_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace coxmed::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void mix_floats(float* row, std::size_t length, float scale, std::span<const RowTerm> terms) {
    const hn::CappedTag<float, 8> d;
    const std::size_t lanes = hn::Lanes(d);
    for (std::size_t i = 0; i < length; i += 2 * lanes) {
        auto low = hn::Mul(hn::Load(d, row + i), hn::Set(d, scale));
        auto high = hn::Mul(hn::Load(d, row + i + lanes), hn::Set(d, scale));
        for (const RowTerm& term : terms) {
            low = hn::Add(low, hn::Mul(hn::Load(d, term.row.data() + i), hn::Set(d, term.weight)));
            high = hn::Add(high, hn::Mul(hn::Load(d, term.row.data() + i + lanes), hn::Set(d, term.weight)));
        }
        hn::Store(low, d, row + i);
        hn::Store(high, d, row + i + lanes);
    }
}

void widen_floats(const float* row, std::size_t length, double* out) {
    const hn::CappedTag<double, 8> d;
    const hn::Rebind<float, decltype(d)> half;
    for (std::size_t i = 0; i < length; i += hn::Lanes(d))
        hn::Store(hn::PromoteTo(d, hn::Load(half, row + i)), d, out + i);
}

}  // namespace
}  // namespace coxmed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coxmed {

HWY_EXPORT(mix_floats);
HWY_EXPORT(widen_floats);

void mix_row(PaddedRow<float> row, float scale, std::span<const RowTerm> terms) {
    for (const RowTerm& term : terms) require_shape(term.row.size() == row.size(), "mix_row");
    HWY_DYNAMIC_DISPATCH(mix_floats)(row.data(), compute_stride(row.size()), scale, terms);
}

void widen_row(PaddedRow<const float> row, PaddedRow<double> out) {
    require_shape(out.size() == row.size(), "widen_row");
    HWY_DYNAMIC_DISPATCH(widen_floats)(row.data(), compute_stride(row.size()), out.data());
}

}  // namespace coxmed
#endif
