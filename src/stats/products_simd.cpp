#include "coxmed/stats/products.hpp"

#include <algorithm>
#include <array>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/products_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "stats/exp_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace coxmed::HWY_NAMESPACE {
namespace {

/// The columns [first, end).
struct ColumnRange {
    std::size_t first;
    std::size_t end;
};

/// The contribution of `range` to the Height x Width entries of dot_rows at [row, column], summed in registers. In
/// single precision b is large and is read from main memory, so its next rows are prefetched.
template <std::size_t Height, std::size_t Width, class T>
void compute_dot_tile(Rows<const T> a, Rows<const T> b, Rows<T> out, std::size_t row, std::size_t column,
                      ColumnRange range) {
    const hn::CappedTag<T, 16> d;
    const std::size_t stride = a.stride();
    const T* left = a.row(row).data();
    const T* right = b.row(column).data();
    std::array<hn::Vec<decltype(d)>, Height * Width> sums;
    HWY_UNROLL(16) for (auto& sum : sums) sum = hn::Zero(d);
    for (std::size_t offset = range.first; offset < range.end; offset += hn::Lanes(d)) {
        if constexpr (std::is_same_v<T, float>) {
            HWY_UNROLL(4)
            for (std::size_t j = 0; j < Width; ++j) __builtin_prefetch(right + (2 * Width + j) * stride + offset);
        }
        HWY_UNROLL(4) for (std::size_t i = 0; i < Height; ++i) {
            const auto value = hn::Load(d, left + i * stride + offset);
            HWY_UNROLL(4) for (std::size_t j = 0; j < Width; ++j) {
                sums[i * Width + j] = hn::MulAdd(value, hn::Load(d, right + j * stride + offset), sums[i * Width + j]);
            }
        }
    }
    HWY_UNROLL(16) for (std::size_t i = 0; i < sums.size(); ++i) {
        T& entry = out[row + i / Width, column + i % Width];
        entry = (range.first == 0 ? 0 : entry) + hn::GetLane(hn::SumOfLanes(d, sums[i]));
    }
}

template <std::size_t Height, class T>
void compute_dot_band(Rows<const T> a, Rows<const T> b, Rows<T> out, std::size_t row, ColumnRange range) {
    std::size_t column = 0;
    for (; column + 3 <= b.rows() && column + 4 != b.rows(); column += 3)
        compute_dot_tile<Height, 3>(a, b, out, row, column, range);
    for (; column + 2 <= b.rows(); column += 2) compute_dot_tile<Height, 2>(a, b, out, row, column, range);
    if (column < b.rows()) compute_dot_tile<Height, 1>(a, b, out, row, column, range);
}

/// Blocks long rows by column range, so that consecutive tiles reuse cached values.
template <class T>
void compute_dot_products(Rows<const T> a, Rows<const T> b, Rows<T> out) {
    constexpr std::size_t max_range_length = 8192 / sizeof(T);
    for (std::size_t first = 0; first == 0 || first < a.columns(); first += max_range_length) {
        const ColumnRange range{first, std::min(first + max_range_length, a.columns())};
        std::size_t row = 0;
        for (; row + 4 <= a.rows(); row += 4) compute_dot_band<4>(a, b, out, row, range);
        for (; row < a.rows(); ++row) compute_dot_band<1>(a, b, out, row, range);
    }
}

/// The number of vectors per row that combine_band processes at once. They never extend past the row's padding.
template <class T>
constexpr std::size_t band_vector_count = std::min<std::size_t>(2, 16 / hn::MaxLanes(hn::CappedTag<T, 16>{}));

/// add_combinations for Height rows of the result from `row` on, and the rows [first, last) of b.
template <std::size_t Height, class T>
void combine_band(Rows<const T> weights, Rows<const T> b, Rows<T> out, std::size_t row, std::size_t first,
                  std::size_t last) {
    const hn::CappedTag<T, 16> d;
    constexpr std::size_t lane_count = hn::MaxLanes(d);
    constexpr std::size_t width = band_vector_count<T>;
    for (std::size_t offset = 0; offset < b.columns(); offset += width * lane_count) {
        std::array<hn::Vec<decltype(d)>, width * Height> sums;
        HWY_UNROLL(8) for (std::size_t i = 0; i < sums.size(); ++i) {
            sums[i] = hn::Load(d, &out[row + i / width, offset + i % width * lane_count]);
        }
        for (std::size_t j = first; j < last; ++j) {
            HWY_UNROLL(8) for (std::size_t i = 0; i < sums.size(); ++i) {
                sums[i] = hn::MulAdd(hn::Set(d, weights[row + i / width, j]),
                                     hn::Load(d, &b[j, offset + i % width * lane_count]), sums[i]);
            }
        }
        HWY_UNROLL(8) for (std::size_t i = 0; i < sums.size(); ++i) {
            hn::Store(sums[i], d, &out[row + i / width, offset + i % width * lane_count]);
        }
    }
}

template <class T>
void combine_bands(Rows<const T> weights, Rows<const T> b, Rows<T> out) {
    constexpr std::size_t stream_count = 8;  // concurrently read rows of b, limited by the prefetcher and the cache
    constexpr std::size_t height = 8 / band_vector_count<T>;
    for (std::size_t first = 0; first < b.rows(); first += stream_count) {
        const std::size_t last = std::min(first + stream_count, b.rows());
        std::size_t row = 0;
        for (; row + height <= out.rows(); row += height) combine_band<height>(weights, b, out, row, first, last);
        for (; row < out.rows(); ++row) combine_band<1>(weights, b, out, row, first, last);
    }
}

/// sum_i compute_term(a[i], b[i]), where `compute_term` accepts both vectors and scalars.
HWY_INLINE double sum_terms(std::span<const double> a, std::span<const double> b, auto compute_term) {
    const hn::ScalableTag<double> d;
    const std::size_t lane_count = hn::Lanes(d);
    auto even = hn::Zero(d);
    auto odd = hn::Zero(d);
    std::size_t offset = 0;
    for (; offset + 2 * lane_count <= a.size(); offset += 2 * lane_count) {
        even += compute_term(hn::LoadU(d, &a[offset]), hn::LoadU(d, &b[offset]));
        odd += compute_term(hn::LoadU(d, &a[offset + lane_count]), hn::LoadU(d, &b[offset + lane_count]));
    }
    double sum = hn::GetLane(hn::SumOfLanes(d, even + odd));
    for (; offset < a.size(); ++offset) sum += compute_term(a[offset], b[offset]);
    return sum;
}

}  // namespace

double compute_span_dot(std::span<const double> a, std::span<const double> b) {
    return sum_terms(a, b, [](auto x, auto y) HWY_ATTR { return x * y; });
}

double sum_weighted_squares(std::span<const double> values, std::span<const double> weights) {
    return sum_terms(values, weights, [](auto x, auto weight) HWY_ATTR { return x * x * weight; });
}

void compute_double_dots(MatrixView a, MatrixView b, Rows<double> out) { compute_dot_products(a, b, out); }
void compute_float_dots(Rows<const float> a, Rows<const float> b, Rows<float> out) { compute_dot_products(a, b, out); }
void combine_doubles(MatrixView weights, MatrixView b, Rows<double> out) { combine_bands(weights, b, out); }
void combine_floats(Rows<const float> weights, Rows<const float> b, Rows<float> out) { combine_bands(weights, b, out); }

void multiply_elements(MatrixView rows, std::span<const double> factors, Rows<double> out) {
    const hn::CappedTag<double, 8> d;
    for (std::size_t i = 0; i < rows.rows(); ++i) {
        const double* const source = rows.row(i).data();
        double* const destination = out.row(i).data();
        std::size_t offset = 0;
        for (; offset + hn::Lanes(d) <= factors.size(); offset += hn::Lanes(d))
            hn::Store(hn::Load(d, source + offset) * hn::LoadU(d, &factors[offset]), d, destination + offset);
        for (; offset < factors.size(); ++offset) destination[offset] = source[offset] * factors[offset];
    }
}

void demote_scaled(std::span<const double> values, double factor, std::span<float> out) {
    const hn::CappedTag<double, 8> d;
    const hn::Rebind<float, decltype(d)> float_tag;
    std::size_t offset = 0;
    for (; offset + hn::Lanes(d) <= values.size(); offset += hn::Lanes(d))
        hn::StoreU(hn::DemoteTo(float_tag, hn::LoadU(d, &values[offset]) * hn::Set(d, factor)), float_tag,
                   &out[offset]);
    for (; offset < values.size(); ++offset) out[offset] = static_cast<float>(values[offset] * factor);
}

void exponentiate_values(std::span<double> values) {
    const hn::CappedTag<double, 8> d;
    const auto exponentiate_vector = [d](double* address) HWY_ATTR {
        const auto x = hn::LoadU(d, address);
        const auto clamped = hn::Min(hn::Max(x, hn::Set(d, -700.0)), hn::Set(d, 700.0));
        hn::StoreU(hn::IfThenElse(hn::IsNaN(x), x, approximate_exp<13>(d, clamped)), d, address);
    };
    std::size_t offset = 0;
    for (; offset + hn::Lanes(d) <= values.size(); offset += hn::Lanes(d)) exponentiate_vector(&values[offset]);
    std::array<double, 8> remainder{};
    std::ranges::copy(values.subspan(offset), remainder.begin());
    exponentiate_vector(remainder.data());
    std::ranges::copy(std::span{remainder}.first(values.size() - offset), values.subspan(offset).begin());
}

}  // namespace coxmed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coxmed {

HWY_EXPORT(compute_span_dot);
HWY_EXPORT(sum_weighted_squares);
HWY_EXPORT(compute_double_dots);
HWY_EXPORT(compute_float_dots);
HWY_EXPORT(combine_doubles);
HWY_EXPORT(combine_floats);
HWY_EXPORT(multiply_elements);
HWY_EXPORT(demote_scaled);
HWY_EXPORT(exponentiate_values);

namespace {

template <class T>
void check_dot_shapes(Rows<const T> a, Rows<const T> b, Rows<T> out) {
    if (a.rows() == 0 || b.rows() == 0) return;
    require_shape(a.columns() == b.columns() && out.rows() >= a.rows() && out.columns() >= b.rows(), "dot_rows");
}

template <class T>
void check_combination_shapes(Rows<const T> weights, Rows<const T> b, Rows<T> out) {
    if (b.rows() == 0 || out.rows() == 0) return;
    require_shape(out.columns() == b.columns() && weights.rows() >= out.rows() && weights.columns() >= b.rows(),
                  "add_combinations");
}

}  // namespace

double dot(std::span<const double> a, std::span<const double> b) {
    require_shape(b.size() >= a.size(), "dot");
    return HWY_DYNAMIC_DISPATCH(compute_span_dot)(a, b);
}

double compute_sum_of_squares(std::span<const double> values, std::span<const double> weights) {
    require_shape(weights.size() >= values.size(), "compute_sum_of_squares");
    return HWY_DYNAMIC_DISPATCH(sum_weighted_squares)(values, weights);
}

void dot_rows(Rows<const double> a, Rows<const double> b, Rows<double> out) {
    check_dot_shapes(a, b, out);
    HWY_DYNAMIC_DISPATCH(compute_double_dots)(a, b, out);
}

void dot_rows(Rows<const float> a, Rows<const float> b, Rows<float> out) {
    check_dot_shapes(a, b, out);
    HWY_DYNAMIC_DISPATCH(compute_float_dots)(a, b, out);
}

Matrix dot_rows(MatrixView a, MatrixView b) {
    Matrix out(a.rows(), b.rows());
    dot_rows(a, b, out);
    return out;
}

void add_combinations(Rows<const double> weights, Rows<const double> b, Rows<double> out) {
    check_combination_shapes(weights, b, out);
    HWY_DYNAMIC_DISPATCH(combine_doubles)(weights, b, out);
}

void add_combinations(Rows<const float> weights, Rows<const float> b, Rows<float> out) {
    check_combination_shapes(weights, b, out);
    HWY_DYNAMIC_DISPATCH(combine_floats)(weights, b, out);
}

Matrix combine_rows(std::span<const double> weights, MatrixView b) {
    Matrix sum(1, b.columns());
    add_combinations(make_row_matrix(weights), b, sum);
    return sum;
}

void multiply_rows(MatrixView rows, std::span<const double> factors, Rows<double> out) {
    require_shape(
        rows.rows() == 0 || (out.rows() >= rows.rows() && factors.size() <= std::min(rows.columns(), out.columns())),
        "multiply_rows");
    HWY_DYNAMIC_DISPATCH(multiply_elements)(rows, factors, out);
}

void scale_to_floats(std::span<const double> values, double factor, std::span<float> out) {
    require_shape(out.size() >= values.size(), "scale_to_floats");
    HWY_DYNAMIC_DISPATCH(demote_scaled)(values, factor, out);
}

void exponentiate(std::span<double> values) { HWY_DYNAMIC_DISPATCH(exponentiate_values)(values); }

}  // namespace coxmed
#endif
