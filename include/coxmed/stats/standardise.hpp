#pragma once

#include <cstdint>
#include <span>

#include "coxmed/core/matrix.hpp"
#include "coxmed/core/probe_status.hpp"

namespace coxmed {

/// The scale on which probes are analysed and reported.
enum class Transform : std::uint8_t {
    none,
    m_value,     ///< log2(b / (1 - b)), with b clamped to [m_value_clamp, 1 - m_value_clamp].
    standardize  ///< Per standard deviation of the probe.
};

inline constexpr double m_value_clamp = 1e-6;

struct ProbeCleaning {
    double max_missing = 0.2;  ///< A probe missing in more than this fraction of the samples is skipped.
    Transform transform = Transform::none;
};

struct ProbeScale {
    ProbeStatus status = ProbeStatus::ok;  ///< ok, missing or constant.
    std::uint32_t missing_count = 0;
    double mean = no_value;
    double sd = no_value;  ///< After imputation, with divisor n - 1. It is 1 under Transform::standardize.
    double out_of_range_value = no_value;  ///< Under Transform::m_value, a value outside [0, 1] if there is one.
};

/// Transforms `row`, imputes its missing values (NaN, infinities) with the mean of the others, and scales it to mean 0
/// and standard deviation 1. A probe whose status is not ok becomes all zeros.
ProbeScale standardise_probe(PaddedRow<double> row, const ProbeCleaning& cleaning = {});

/// A copy with every row standardised; a constant one becomes zeros.
[[nodiscard]] inline Matrix standardise_rows(MatrixView rows) {
    Matrix copy(rows);
    for (std::size_t i = 0; i < copy.rows(); ++i) standardise_probe(copy.row(i));
    return copy;
}

}  // namespace coxmed
