#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace coxmed::reading {

enum class CellKind : std::uint8_t { real, signed_integer, unsigned_integer };

/// How one value is stored: value = stored * scale + shift.
struct CellFormat {
    CellKind kind = CellKind::real;
    std::size_t size = 8;          ///< In bytes: 1, 2, 4 or 8. Reals are IEEE 754, with 2, 4 or 8.
    bool is_byte_swapped = false;  ///< Not in native byte order.
    double scale = 1;
    double shift = 0;
    std::vector<double> missing_codes;  ///< Stored values that mean missing.
    double valid_min = -HUGE_VAL;       ///< Stored values outside [valid_min, valid_max] are missing too.
    double valid_max = HUGE_VAL;

    /// Whether stored values need no conversion.
    [[nodiscard]] bool is_identity() const {
        return !is_byte_swapped && scale == 1 && shift == 0 && missing_codes.empty() && valid_min == -HUGE_VAL &&
               valid_max == HUGE_VAL;
    }

    /// "float32", "uint16 x 0.0001".
    [[nodiscard]] std::string format_type() const;
};

/// out[j] is the value that starts at row + offsets[j]. Infinities and missing codes become NaN.
using CellGather = void (*)(const CellFormat& format, const std::byte* row, std::span<const std::uint32_t> offsets,
                            double* out);

/// Selects the fastest gather that is valid for `offsets` and any subrange of them.
[[nodiscard]] CellGather select_gather(const CellFormat& format, std::span<const std::uint32_t> offsets);

/// Gathers four rows that start at consecutive cells into rows of `out` that are `stride` apart.
/// Requires float32 cells with is_identity(), and a multiple of four `offsets`.
void gather_four_floats(const std::byte* row, std::span<const std::uint32_t> offsets, double* out, std::size_t stride);

/// Converts whole SIMD vectors of consecutive float32 cells, and returns how many values of `out` it wrote.
[[nodiscard]] std::size_t widen_contiguous_floats(const std::byte* cells, std::span<double> out);

}  // namespace coxmed::reading
