#include "io/matrix/cells.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <format>

#include "coxmed/core/matrix.hpp"

namespace coxmed::reading {
namespace {

/// IEEE 754 binary16. Its bits, shifted into the fields of a float, equal the value divided by 2^112.
struct Half {
    std::uint16_t bits;

    explicit operator double() const {
        const std::uint32_t magnitude = bits & 0x7FFFU;
        const double value = magnitude >= 0x7C00U ? no_value : std::bit_cast<float>(magnitude << 13U) * 0x1p112;
        return magnitude == bits ? value : -value;
    }
};

template <class T>
T load_cell(const std::byte* address, bool is_byte_swapped = false) {
    std::array<std::byte, sizeof(T)> bytes{};
    std::memcpy(bytes.data(), address, sizeof(T));
    if (is_byte_swapped) std::ranges::reverse(bytes);
    return std::bit_cast<T>(bytes);
}

template <class T>
void gather_generic(const CellFormat& format, const std::byte* row, std::span<const std::uint32_t> offsets,
                    double* out) {
    const bool is_byte_swapped = format.is_byte_swapped;
    const double scale = format.scale;
    const double shift = format.shift;
    const double valid_min = format.valid_min;
    const double valid_max = format.valid_max;
    for (const std::uint32_t offset : offsets) {
        const auto stored = static_cast<double>(load_cell<T>(row + offset, is_byte_swapped));
        double value = stored < valid_min || stored > valid_max ? no_value : stored * scale + shift;
        for (const double code : format.missing_codes) value = stored == code ? no_value : value;
        *out++ = std::isfinite(value) ? value : no_value;
    }
}

// The loops below process nearly all data. They use scalar loads, which are faster than a gather instruction on most
// processors, and convert infinities to NaN as v + 0 v.
using Float4 [[gnu::vector_size(16)]] = float;
using Double2 [[gnu::vector_size(16)]] = double;
using Double4 [[gnu::vector_size(32)]] = double;

void store_widened(Float4 values, double* out) {
    const Double4 widened = __builtin_convertvector(values + 0 * values, Double4);
    const Double2 low{widened[0], widened[1]};
    const Double2 high{widened[2], widened[3]};
    std::memcpy(out, &low, sizeof low);
    std::memcpy(out + 2, &high, sizeof high);
}

void gather_floats(const CellFormat& format, const std::byte* row, std::span<const std::uint32_t> offsets,
                   double* out) {
    const auto load_float = [&](std::size_t j) { return load_cell<float>(row + offsets[j]); };
    std::size_t j = 0;
    for (; j + 4 <= offsets.size(); j += 4)
        store_widened(Float4{load_float(j), load_float(j + 1), load_float(j + 2), load_float(j + 3)}, out + j);
    if (j < offsets.size()) gather_generic<float>(format, row, offsets.subspan(j), out + j);
}

void copy_floats(const CellFormat& format, const std::byte* row, std::span<const std::uint32_t> offsets, double* out) {
    const std::size_t j = widen_contiguous_floats(row + offsets.front(), {out, offsets.size()});
    if (j < offsets.size()) gather_generic<float>(format, row, offsets.subspan(j), out + j);
}

void gather_doubles(const CellFormat& format, const std::byte* row, std::span<const std::uint32_t> offsets,
                    double* out) {
    std::size_t j = 0;
    for (; j + 2 <= offsets.size(); j += 2) {
        Double2 values{load_cell<double>(row + offsets[j]), load_cell<double>(row + offsets[j + 1])};
        values += 0 * values;
        std::memcpy(out + j, &values, sizeof values);
    }
    if (j < offsets.size()) gather_generic<double>(format, row, offsets.subspan(j), out + j);
}

}  // namespace

void gather_four_floats(const std::byte* row, std::span<const std::uint32_t> offsets, double* out, std::size_t stride) {
    const auto load_vector = [&](std::size_t j) { return load_cell<Float4>(row + offsets[j]); };
    const auto interleave_low = [](Float4 x, Float4 y) -> Float4 { return __builtin_shufflevector(x, y, 0, 4, 1, 5); };
    const auto interleave_high = [](Float4 x, Float4 y) -> Float4 { return __builtin_shufflevector(x, y, 2, 6, 3, 7); };
    for (std::size_t j = 0; j < offsets.size(); j += 4) {
        const Float4 even_low = interleave_low(load_vector(j), load_vector(j + 2));
        const Float4 even_high = interleave_high(load_vector(j), load_vector(j + 2));
        const Float4 odd_low = interleave_low(load_vector(j + 1), load_vector(j + 3));
        const Float4 odd_high = interleave_high(load_vector(j + 1), load_vector(j + 3));
        store_widened(interleave_low(even_low, odd_low), out + j);
        store_widened(interleave_high(even_low, odd_low), out + stride + j);
        store_widened(interleave_low(even_high, odd_high), out + 2 * stride + j);
        store_widened(interleave_high(even_high, odd_high), out + 3 * stride + j);
    }
}

std::string CellFormat::format_type() const {
    constexpr std::array kinds{"float", "int", "uint"};
    std::string text = std::format("{}{}", kinds.at(static_cast<std::size_t>(kind)), 8 * size);
    if (scale != 1) text += std::format(" x {:g}", scale);
    if (shift != 0) text += std::format(" + {:g}", shift);
    return text;
}

CellGather select_gather(const CellFormat& format, std::span<const std::uint32_t> offsets) {
    const bool is_identity = format.is_identity();
    if (format.kind == CellKind::real) {
        const auto is_nonadjacent = [](std::uint32_t offset, std::uint32_t next_offset) {
            return next_offset != offset + sizeof(float);
        };
        if (format.size == 4 && is_identity && std::ranges::adjacent_find(offsets, is_nonadjacent) == offsets.end())
            return copy_floats;
        if (format.size == 4) return is_identity ? gather_floats : gather_generic<float>;
        if (format.size == 8) return is_identity ? gather_doubles : gather_generic<double>;
        return gather_generic<Half>;
    }
    constexpr std::array signed_gathers{gather_generic<std::int8_t>, gather_generic<std::int16_t>,
                                        gather_generic<std::int32_t>, gather_generic<std::int64_t>};
    constexpr std::array unsigned_gathers{gather_generic<std::uint8_t>, gather_generic<std::uint16_t>,
                                          gather_generic<std::uint32_t>, gather_generic<std::uint64_t>};
    return (format.kind == CellKind::signed_integer ? signed_gathers : unsigned_gathers)
        .at(std::countr_zero(format.size));
}

}  // namespace coxmed::reading
