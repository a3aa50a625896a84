// Bulk normal values: Philox4x32-10 across SIMD lanes, then the Box-Muller transform. No operation is fused, and the
// order of the values is fixed by groups of 16 counters, so every instruction set gives the same bits.
#include <Random123/philox.h>

#include <algorithm>
#include <array>
#include <numbers>

#include "coxmed/stats/random.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/random_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace coxmed::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t counters_per_group = 16;
constexpr std::size_t values_per_group = 4 * counters_per_group;
constexpr std::size_t groups_per_batch = 8;

constexpr hn::CappedTag<std::uint32_t, counters_per_group> du;
constexpr hn::RebindToSigned<decltype(du)> di;
constexpr hn::RebindToFloat<decltype(du)> df;
using Words = hn::Vec<decltype(du)>;
using Floats = hn::Vec<decltype(df)>;

HWY_INLINE Words multiply_high(Words x, Words factor) {
    const hn::RepartitionToWide<decltype(du)> uint64_tag;
    const auto even = hn::MulEven(x, factor);
    const auto odd = hn::MulEven(hn::BitCast(du, hn::ShiftRight<32>(hn::BitCast(uint64_tag, x))), factor);
    return hn::OddEven(hn::BitCast(du, odd), hn::BitCast(du, hn::ShiftRight<32>(even)));
}

/// One round on the counters in x[0], x[16], x[32] and x[48].
HWY_INLINE void apply_philox_round(std::uint32_t* x, Words key0, Words key1) {
    const Words m0 = hn::Set(du, PHILOX_M4x32_0);
    const Words m1 = hn::Set(du, PHILOX_M4x32_1);
    const Words x0 = hn::Load(du, x);
    const Words x1 = hn::Load(du, x + counters_per_group);
    const Words x2 = hn::Load(du, x + 2 * counters_per_group);
    const Words x3 = hn::Load(du, x + 3 * counters_per_group);
    hn::Store(hn::Xor(multiply_high(x2, m1), hn::Xor(x1, key0)), du, x);
    hn::Store(hn::Mul(x2, m1), du, x + counters_per_group);
    hn::Store(hn::Xor(multiply_high(x0, m0), hn::Xor(x3, key1)), du, x + 2 * counters_per_group);
    hn::Store(hn::Mul(x0, m0), du, x + 3 * counters_per_group);
}

/// Calls `visit` with the offset of each vector of counters in the groups.
template <class Visit>
HWY_INLINE void for_each_vector(std::size_t group_count, Visit visit) {
    for (std::size_t group = 0; group < group_count; ++group) {
        for (std::size_t lane = 0; lane < counters_per_group; lane += hn::Lanes(du)) visit(group, lane);
    }
}

/// `position` is a multiple of 16. Each round passes over all groups, which hides the multiplication latency.
void generate_philox_groups(const std::uint32_t* identity, std::uint64_t position, std::size_t group_count,
                            std::uint32_t* words) {
    for_each_vector(group_count, [&](std::size_t group, std::size_t lane) HWY_ATTR {
        const std::uint64_t first = position + group * counters_per_group + lane;
        std::uint32_t* x = words + group * values_per_group + lane;
        hn::Store(hn::Add(hn::Iota(du, 0), hn::Set(du, static_cast<std::uint32_t>(first))), du, x);
        hn::Store(hn::Set(du, static_cast<std::uint32_t>(first >> 32U)), du, x + counters_per_group);
        hn::Store(hn::Set(du, identity[2]), du, x + 2 * counters_per_group);
        hn::Store(hn::Set(du, identity[3]), du, x + 3 * counters_per_group);
    });
    for (std::uint32_t round = 0; round < 10; ++round) {
        const Words key0 = hn::Set(du, identity[0] + round * PHILOX_W32_0);
        const Words key1 = hn::Set(du, identity[1] + round * PHILOX_W32_1);
        for_each_vector(group_count, [&](std::size_t group, std::size_t lane) HWY_ATTR {
            apply_philox_round(words + group * values_per_group + lane, key0, key1);
        });
    }
}

/// c0 + c1 x + c2 x^2 + ...
template <class... Coefficients>
HWY_INLINE Floats evaluate_polynomial(Floats x, float c0, Coefficients... coefficients) {
    if constexpr (sizeof...(coefficients) == 0) {
        return hn::Set(df, c0);
    } else {
        return hn::Add(hn::Mul(evaluate_polynomial(x, coefficients...), x), hn::Set(df, c0));
    }
}

HWY_INLINE Floats to_float(Words x) { return hn::ConvertTo(df, hn::BitCast(di, x)); }

/// -2 log u for u = 2^e m in (0, 1], with m in [sqrt(1/2), sqrt(2)): log m = 2 atanh((m - 1) / (m + 1)).
HWY_INLINE Floats compute_minus_two_log(Floats u) {
    const auto bits = hn::BitCast(di, u);
    const auto exponent = hn::ShiftRight<23>(hn::Sub(bits, hn::BitCast(di, hn::Set(df, 0.70710678F))));
    const Floats m = hn::BitCast(df, hn::Sub(bits, hn::ShiftLeft<23>(exponent)));
    const Floats s = hn::Div(hn::Sub(hn::Set(df, 1), m), hn::Add(hn::Set(df, 1), m));
    const Floats series = hn::Mul(s, evaluate_polynomial(hn::Mul(s, s), 4.F, 4.F / 3, 4.F / 5, 4.F / 7));
    return hn::Sub(series, hn::Mul(hn::ConvertTo(df, exponent), hn::Set(df, 2 * std::numbers::ln2_v<float>)));
}

/// The radius takes 31 bits of `a` and 8 of `b`. The angle, in (-pi/2, pi/2), takes 24 of `b`, and the last bit of `a`
/// mirrors it into the other half of the circle.
HWY_INLINE void apply_box_muller(Words a, Words b, float* first, float* second) {
    const Floats low_bits = hn::Add(to_float(hn::And(b, hn::Set(du, 255))), hn::Set(df, 0.5F));
    const Floats u = hn::Add(hn::Mul(to_float(hn::ShiftRight<1>(a)), hn::Set(df, 0x1p-31F)),
                             hn::Mul(low_bits, hn::Set(df, 0x1p-39F)));
    const Floats radius = hn::Sqrt(compute_minus_two_log(u));
    const Floats angle_index = hn::Add(hn::ConvertTo(df, hn::ShiftRight<8>(hn::BitCast(di, b))), hn::Set(df, 0.5F));
    const Floats angle = hn::Mul(angle_index, hn::Set(df, std::numbers::pi_v<float> * 0x1p-24F));
    const Floats square = hn::Mul(angle, angle);
    const Floats sine = hn::Mul(
        angle, evaluate_polynomial(square, 1.F, -1.F / 6, 1.F / 120, -1.F / 5040, 1.F / 362880, -1.F / 39916800.F));
    const Floats cosine = evaluate_polynomial(square, 1.F, -1.F / 2, 1.F / 24, -1.F / 720, 1.F / 40320, -1.F / 3628800,
                                              1.F / 479001600.F);
    hn::StoreU(hn::Mul(radius, sine), df, first);
    hn::StoreU(hn::Xor(hn::Mul(radius, cosine), hn::BitCast(df, hn::ShiftLeft<31>(a))), df, second);
}

/// Returns the position after the counters that it used.
template <class T>
std::uint64_t fill_normals(const std::uint32_t* identity, std::uint64_t position, std::span<T> values) {
    HWY_ALIGN std::array<std::uint32_t, groups_per_batch * values_per_group> words;
    HWY_ALIGN std::array<float, groups_per_batch * values_per_group> normals;
    position = hwy::RoundUpTo(position, counters_per_group);
    while (!values.empty()) {
        const std::size_t count = std::min(values.size(), normals.size());
        const std::size_t group_count = hwy::DivCeil(count, values_per_group);
        generate_philox_groups(identity, position, group_count, words.data());
        for_each_vector(group_count, [&](std::size_t group, std::size_t lane) HWY_ATTR {
            for (const std::size_t pair : {std::size_t{0}, 2 * counters_per_group}) {
                const std::size_t offset = group * values_per_group + pair + lane;
                apply_box_muller(hn::Load(du, &words[offset]), hn::Load(du, &words[offset + counters_per_group]),
                                 &normals[offset], &normals[offset + counters_per_group]);
            }
        });
        std::size_t converted_count = 0;
        if constexpr (std::is_same_v<T, double> && HWY_HAVE_FLOAT64) {
            const hn::CappedTag<T, counters_per_group> dd;
            const hn::Rebind<float, decltype(dd)> float_tag;
            for (; converted_count + hn::Lanes(dd) <= count; converted_count += hn::Lanes(dd)) {
                hn::StoreU(hn::PromoteTo(dd, hn::Load(float_tag, &normals[converted_count])), dd,
                           &values[converted_count]);
            }
        }
        std::copy(normals.data() + converted_count, normals.data() + count, values.data() + converted_count);
        position += group_count * counters_per_group;
        values = values.subspan(count);
    }
    return position;
}

std::uint64_t fill_float_normals(const std::uint32_t* identity, std::uint64_t position, std::span<float> values) {
    return fill_normals(identity, position, values);
}

std::uint64_t fill_double_normals(const std::uint32_t* identity, std::uint64_t position, std::span<double> values) {
    return fill_normals(identity, position, values);
}

}  // namespace
}  // namespace coxmed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coxmed {

HWY_EXPORT(fill_float_normals);
HWY_EXPORT(fill_double_normals);

void RandomStream::fill_normal(std::span<float> values) {
    position_ = HWY_DYNAMIC_DISPATCH(fill_float_normals)(identity_.data(), position_, values);
}

void RandomStream::fill_normal(std::span<double> values) {
    position_ = HWY_DYNAMIC_DISPATCH(fill_double_normals)(identity_.data(), position_, values);
}

}  // namespace coxmed
#endif
