#pragma once

#include <cmath>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "coxmed/core/probe_source.hpp"

namespace coxmed::reading {

/// NC_FILL_FLOAT and NC_FILL_DOUBLE of netCDF.
inline constexpr double netcdf_real_fill = 0x1.ep122;

/// The maximum distance of a normalised beta value from [0, 1].
inline constexpr double beta_tolerance = 0.1;

struct MissingCodes {
    std::vector<double> numbers;
    std::vector<std::string> tokens;  ///< In lower case.
};

/// Parses the `entries` of --missing that specify no column.
[[nodiscard]] MissingCodes parse_missing_codes(std::span<const std::string> entries);

/// A common missing-value code <= `lower` or >= `upper` is an error, unless it is in `valid_values`.
struct CodeLimits {
    double lower = -HUGE_VAL;
    double upper = HUGE_VAL;
    std::vector<double> valid_values;

    [[nodiscard]] bool is_undeclared_code(double value) const;
};

/// Handles missing-value codes and clamping after decoding. A row that needs neither costs one SIMD comparison pass.
class ValueFilter {
public:
    struct Counts {
        std::size_t missing_count = 0;
        std::size_t clamped_count = 0;
    };

    /// The identity filter.
    ValueFilter() = default;
    /// `missing_codes` become NaN, as do R's integer NA and netCDF's fill value.
    /// With `clamps_beta_values`, values within beta_tolerance of [0, 1] are clamped to that range.
    explicit ValueFilter(std::span<const double> missing_codes, CodeLimits code_limits = {},
                         bool clamps_beta_values = false);

    /// Filters the rows of `probes` in place. `source` provides the probe name for an InputError.
    Counts apply(const ProbeSource& source, std::span<const std::size_t> probes,  // NOLINT(modernize-use-nodiscard)
                 Rows<double> values) const;

private:
    std::vector<double> missing_codes_;
    CodeLimits code_limits_;
    bool clamps_beta_values_ = false;
    double lower_ = -HUGE_VAL;  ///< Values in (lower_, upper_) are unchanged.
    double upper_ = HUGE_VAL;
};

/// Whether `row`, with its padding, has a value that is <= lower or >= upper. NaN is neither.
[[nodiscard]] bool has_value_outside(PaddedRow<const double> row, double lower, double upper);

}  // namespace coxmed::reading
