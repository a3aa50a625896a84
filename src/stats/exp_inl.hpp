// Included once for each instruction set, hence Highway's toggling guard.
#if defined(COXMED_STATS_EXP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef COXMED_STATS_EXP_INL
#undef COXMED_STATS_EXP_INL
#else
#define COXMED_STATS_EXP_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace coxmed::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

/// exp(x) = 2^k exp(r), with |r| <= log(2) / 2 and a relative error of |r|^(Degree + 1) / (Degree + 1)!.
/// Highway's Exp has one fixed degree and about twice the instructions. The results must be normal numbers.
/// Horner's rule is one dependency chain, so the steps of `Count` vectors are interleaved.
template <int Degree, class D, std::size_t Count>
HWY_INLINE std::array<hn::Vec<D>, Count> approximate_exp(D d, std::array<hn::Vec<D>, Count> x) {
    using T = hn::TFromD<D>;
    static constexpr auto inverse_factorials = [] {
        std::array<double, Degree + 1> values{1};
        for (int j = 1; j <= Degree; ++j) values[j] = values[j - 1] / j;
        return values;
    }();
    constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
    // Adding 1.5 * 2^fraction_bits rounds to the integer k and leaves it in the lowest bits.
    const auto rounding_constant = hn::Set(d, static_cast<T>(3LL << (fraction_bits - 1)));
    std::array<hn::Vec<D>, Count> rounded;
    std::array<hn::Vec<D>, Count> series;
    HWY_UNROLL(8) for (std::size_t i = 0; i < Count; ++i) {
        rounded[i] = hn::MulAdd(x[i], hn::Set(d, std::numbers::log2e_v<T>), rounding_constant);
        x[i] = hn::NegMulAdd(rounded[i] - rounding_constant, hn::Set(d, std::numbers::ln2_v<T>), x[i]);
        series[i] = hn::Set(d, static_cast<T>(inverse_factorials[Degree]));
    }
    HWY_UNROLL(16) for (int power = Degree - 1; power >= 0; --power) {
        const auto coefficient = hn::Set(d, static_cast<T>(inverse_factorials[power]));
        HWY_UNROLL(8) for (std::size_t i = 0; i < Count; ++i) series[i] = hn::MulAdd(series[i], x[i], coefficient);
    }
    const hn::RebindToUnsigned<D> bits_tag;
    HWY_UNROLL(8) for (std::size_t i = 0; i < Count; ++i) {
        const auto exponent = hn::ShiftLeft<fraction_bits>(hn::BitCast(bits_tag, rounded[i]));
        series[i] = hn::BitCast(d, hn::BitCast(bits_tag, series[i]) + exponent);
    }
    return series;
}

template <int Degree, class D>
HWY_INLINE hn::Vec<D> approximate_exp(D d, hn::Vec<D> x) {
    return approximate_exp<Degree>(d, std::array{x})[0];
}

}  // namespace coxmed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
