#include <cstdint>

#include "io/matrix/cells.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/matrix/cells_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace coxmed::reading::HWY_NAMESPACE {

std::size_t widen_float_vectors(const std::byte* cells, std::span<double> out) {
    namespace hn = hwy::HWY_NAMESPACE;
    constexpr hn::CappedTag<double, 8> d;
    constexpr hn::Rebind<float, decltype(d)> float_tag;
    constexpr hn::Repartition<std::uint8_t, decltype(float_tag)> byte_tag;  // cells need not be aligned
    const auto* const bytes = reinterpret_cast<const std::uint8_t*>(cells);
    std::size_t i = 0;
    HWY_UNROLL(2) for (; i + hn::Lanes(d) <= out.size(); i += hn::Lanes(d)) {
        const auto value = hn::PromoteTo(d, hn::BitCast(float_tag, hn::LoadU(byte_tag, bytes + i * sizeof(float))));
        hn::StoreU(hn::MulAdd(hn::Zero(d), value, value), d, &out[i]);  // an infinity becomes NaN
    }
    return i;
}

}  // namespace coxmed::reading::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coxmed::reading {

HWY_EXPORT(widen_float_vectors);

std::size_t widen_contiguous_floats(const std::byte* cells, std::span<double> out) {
    return HWY_DYNAMIC_DISPATCH(widen_float_vectors)(cells, out);
}

}  // namespace coxmed::reading
#endif
