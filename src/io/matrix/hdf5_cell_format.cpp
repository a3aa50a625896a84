#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <format>

#include "coxmed/io/delimited.hpp"
#include "io/matrix/hdf5_layout.hpp"
#include "io/matrix/value_filter.hpp"

namespace coxmed::reading {
namespace {

bool is_ieee(hid_t type) {
    std::size_t sign = 0, exponent_position = 0, exponent_bits = 0, mantissa_position = 0, mantissa_bits = 0;
    H5Tget_fields(type, &sign, &exponent_position, &exponent_bits, &mantissa_position, &mantissa_bits);
    using Fields = std::array<std::size_t, 4>;  // size, exponent bits, mantissa bits, exponent bias
    constexpr std::array ieee_formats{Fields{2, 5, 10, 15}, Fields{4, 8, 23, 127}, Fields{8, 11, 52, 1023}};
    return std::ranges::contains(ieee_formats,
                                 Fields{H5Tget_size(type), exponent_bits, mantissa_bits, H5Tget_ebias(type)});
}

double read_scaling_attribute(const Node& node, const char* name, double default_value) {
    if (!node.has_attribute(name)) return default_value;
    const std::vector values = node.read_numeric_attribute(name);
    if (values.size() != 1 || !std::isfinite(values.front()))
        node.throw_error(std::format("has a {} that is not one finite number", name));
    return values.front();
}

/// 2^bits of an integer cell.
double count_integer_values(const CellFormat& cell) { return std::ldexp(1.0, static_cast<int>(8 * cell.size)); }

/// NC_FILL_BYTE to NC_FILL_UINT64 of netCDF.
double get_netcdf_integer_fill(const CellFormat& cell) {
    const double count = count_integer_values(cell);
    return cell.kind == CellKind::signed_integer ? 1 - count / 2 : count - 1;
}

/// Converts an attribute's `value` to the cell type: rounded to float32, or wrapped as _Unsigned requires.
double convert_to_stored(const CellFormat& cell, bool is_reinterpreted, double value) {
    if (cell.kind == CellKind::real) return cell.size == 4 ? static_cast<float>(value) : value;
    const double count = count_integer_values(cell);
    if (is_reinterpreted && cell.kind == CellKind::unsigned_integer && value < 0) return value + count;
    if (is_reinterpreted && cell.kind == CellKind::signed_integer && value >= count / 2) return value - count;
    return value;
}

/// The stored missing-value codes, in the dataset's declared type.
std::vector<double> find_missing_codes(const Node& node, const CellFormat& declared, bool is_reinterpreted) {
    std::vector codes = node.read_numeric_attribute("_FillValue");
    const bool has_default_fill = declared.kind != CellKind::real && codes.empty();
    const double default_fill = get_netcdf_integer_fill(declared);
    if (has_default_fill && declared.size > 1 && !is_reinterpreted && node.at("/").has_attribute("_NCProperties"))
        codes.push_back(default_fill);
    // Zero is valid data, and some writers set it for every dataset. With _Unsigned, netCDF's default is also valid.
    if (const double fill = node.get_fill_value().value_or(0);
        fill != 0 && !(has_default_fill && is_reinterpreted && fill == default_fill)) {
        codes.push_back(fill);
    }
    codes.append_range(node.read_numeric_attribute("missing_value"));
    if (!is_reinterpreted) codes.append_range(node.get_r_missing_codes());
    return codes;
}

/// valid_range, valid_min and valid_max are in stored units, unless they are reals and the cells are packed integers.
void set_valid_range(const Node& node, bool is_reinterpreted, CellFormat& cell) {
    for (const char* name : {"valid_range", "valid_min", "valid_max"}) {
        const std::vector limits = node.read_numeric_attribute(name);
        const bool is_range = std::string_view{name} == "valid_range";
        if (limits.size() != (is_range ? 2 : 1)) continue;
        const Handle attribute{H5Aopen(node.id(), name, H5P_DEFAULT)};
        const auto pack = [&](double limit) { return std::round((limit - cell.shift) / cell.scale); };
        const bool is_unpacked = cell.kind != CellKind::real &&
                                 H5Tget_class(Handle{H5Aget_type(attribute)}) == H5T_FLOAT && cell.scale != 1 &&
                                 std::ranges::all_of(limits, [&](double limit) {
                                     return std::abs(pack(limit)) < count_integer_values(cell);
                                 });
        for (std::size_t i = 0; i < limits.size(); ++i) {
            const bool is_max = is_range ? i == 1 : std::string_view{name} == "valid_max";
            (is_max != (is_unpacked && cell.scale < 0) ? cell.valid_max : cell.valid_min) =
                is_unpacked ? pack(limits[i]) : convert_to_stored(cell, is_reinterpreted, limits[i]);
        }
    }
}

}  // namespace

CellFormat read_cell_format(const Node& node, hid_t type, std::span<const double> user_codes) {
    const H5T_class_t kind = H5Tget_class(type);
    CellFormat cell{.size = H5Tget_size(type)};
    const bool has_supported_width =
        std::has_single_bit(cell.size) && cell.size <= 8 && H5Tget_precision(type) == 8 * cell.size;
    if (!has_supported_width || (kind != H5T_INTEGER && (kind != H5T_FLOAT || !is_ieee(type)))) {
        node.throw_error(
            "has values that are neither float16, float32 or float64 nor integers of 8 to 64 bits. Save them as one "
            "of these");
    }
    if (kind == H5T_INTEGER)
        cell.kind = H5Tget_sign(type) == H5T_SGN_NONE ? CellKind::unsigned_integer : CellKind::signed_integer;
    cell.is_byte_swapped = cell.size > 1 && H5Tget_order(type) != H5Tget_order(H5T_NATIVE_INT);
    node.check_status(H5Aexists(node.id(), "_FillValue"));  // one undecodable attribute hides all that follow it
    cell.scale = read_scaling_attribute(node, "scale_factor", 1);
    cell.shift = read_scaling_attribute(node, "add_offset", 0);
    const bool is_scaled = cell.scale != 1 || cell.shift != 0;

    const bool is_signed = cell.kind == CellKind::signed_integer;
    const bool is_reinterpreted =
        kind == H5T_INTEGER && to_lower_case(node.read_string_attribute("_Unsigned")) == (is_signed ? "true" : "false");
    std::vector codes = find_missing_codes(node, cell, is_reinterpreted);
    if (is_reinterpreted) cell.kind = is_signed ? CellKind::unsigned_integer : CellKind::signed_integer;
    // ValueFilter matches codes after scaling. Deferring to it keeps unscaled floats on the vectorised gathers.
    if (is_scaled) {
        codes.append_range(user_codes);
    } else {
        std::erase(codes, netcdf_real_fill);
    }
    for (const double code : codes) {
        const double stored = convert_to_stored(cell, is_reinterpreted, code);
        if (std::isfinite(stored) && !std::ranges::contains(cell.missing_codes, stored))
            cell.missing_codes.push_back(stored);
    }
    set_valid_range(node, is_reinterpreted, cell);
    return cell;
}

}  // namespace coxmed::reading
