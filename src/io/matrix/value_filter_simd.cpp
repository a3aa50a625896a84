#include "io/matrix/value_filter.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/matrix/value_filter_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace coxmed::reading::HWY_NAMESPACE {

bool compare_with_bounds(const double* values, std::size_t padded_count, double lower, double upper) {
    namespace hn = hwy::HWY_NAMESPACE;
    constexpr hn::CappedTag<double, 8> d;
    const auto lower_bound = hn::Set(d, lower);
    const auto upper_bound = hn::Set(d, upper);
    auto outside = hn::FirstN(d, 0);
    HWY_UNROLL(2) for (std::size_t i = 0; i < padded_count; i += hn::Lanes(d)) {
        const auto value = hn::Load(d, values + i);
        outside = hn::Or(outside, hn::Or(hn::Le(value, lower_bound), hn::Ge(value, upper_bound)));
    }
    return !hn::AllFalse(d, outside);
}

}  // namespace coxmed::reading::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coxmed::reading {

HWY_EXPORT(compare_with_bounds);

bool has_value_outside(PaddedRow<const double> row, double lower, double upper) {
    return HWY_DYNAMIC_DISPATCH(compare_with_bounds)(row.data(), compute_stride(row.size()), lower, upper);
}

}  // namespace coxmed::reading
#endif
