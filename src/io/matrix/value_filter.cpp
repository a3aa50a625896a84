#include "io/matrix/value_filter.hpp"

#include <algorithm>
#include <format>
#include <limits>
#include <utility>

#include "coxmed/core/error.hpp"
#include "coxmed/io/delimited.hpp"
#include "io/quoting.hpp"
#include "io/study/missing_codes.hpp"
#include "io/study/text.hpp"

namespace coxmed::reading {

MissingCodes parse_missing_codes(std::span<const std::string> entries) {
    MissingCodes codes;
    for (const std::string& entry : entries) {
        if (entry.contains('=')) continue;
        for (const std::string& code : pheno::split_list(entry)) {
            if (const auto number = parse_number(code)) {
                codes.numbers.push_back(*number);
            } else {
                codes.tokens.push_back(to_lower_case(code));
            }
        }
    }
    return codes;
}

bool CodeLimits::is_undeclared_code(double value) const {
    return (value <= lower || value >= upper) && pheno::is_common_missing_code(value) &&
           !std::ranges::contains(valid_values, value);
}

ValueFilter::ValueFilter(std::span<const double> missing_codes, CodeLimits code_limits, bool clamps_beta_values)
    : missing_codes_{-0x1p31, netcdf_real_fill},
      code_limits_(std::move(code_limits)),
      clamps_beta_values_(clamps_beta_values),
      lower_(code_limits_.lower),
      upper_(code_limits_.upper) {
    for (const double code : missing_codes)
        missing_codes_.insert(missing_codes_.end(), {code, static_cast<float>(code)});
    if (clamps_beta_values) {
        lower_ = -std::numeric_limits<double>::min();
        upper_ = std::nextafter(1.0, 2.0);
    }
    for (const double code : missing_codes_) {
        if (code <= 0) lower_ = std::max(lower_, code);
        if (code > 0) upper_ = std::min(upper_, code);
    }
}

ValueFilter::Counts ValueFilter::apply(const ProbeSource& source, std::span<const std::size_t> probes,
                                       Rows<double> values) const {
    Counts counts;
    if (missing_codes_.empty()) return counts;
    for (std::size_t row = 0; row < probes.size(); ++row) {
        if (!has_value_outside(values.row(row), lower_, upper_)) continue;
        for (double& value : values.row(row)) {
            if (value > lower_ && value < upper_) continue;
            if (std::ranges::contains(missing_codes_, value)) {
                value = no_value;
                ++counts.missing_count;
            } else if (code_limits_.is_undeclared_code(value)) {
                throw InputError(
                    std::format("probe {0} of the matrix has the value {1}, a common missing-value code far outside "
                                "the range of the other values. If it is a missing-value code, add --missing {1}; if "
                                "it is valid, add --not-missing {1}",
                                quote_text(source.name(probes[row])), value));
            } else if (clamps_beta_values_ && (value < 0 || value > 1) &&
                       std::abs(value - 0.5) <= 0.5 + beta_tolerance) {
                value = std::clamp(value, 0.0, 1.0);
                ++counts.clamped_count;
            }
        }
    }
    return counts;
}

}  // namespace coxmed::reading
