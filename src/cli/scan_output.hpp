#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "coxmed/cli/study_output.hpp"
#include "coxmed/io/output_directory.hpp"
#include "coxmed/report/scan_report.hpp"

namespace coxmed::cli {

/// A hazard ratio with its 95% confidence interval. One that is too large for a double is NaN.
struct HazardRatio {
    double value;
    double low;
    double high;

    HazardRatio(double log_ratio, const Interval& log_interval);
    explicit HazardRatio(const Estimate& log_ratio);
    explicit HazardRatio(const AdjustedEffect& effect) : HazardRatio(effect.value, effect.interval) {}
};

/// The probe names, comma-separated.
[[nodiscard]] std::string join_probe_names(const ProbeSource& source, std::span<const std::size_t> probes);

[[nodiscard]] StatusCounts count_statuses(const ProbeScan& scan);

/// Writes all of a scan's TSV files.
void write_scan_tables(const ScanRun& run, bool has_bootstrap, const OutputDirectory& directory, Executor& executor);

/// "Latent factors: 9, of which the Cox models hold 4"
[[nodiscard]] std::string describe_factor_counts(const ScanRun& run);

/// For the terminal: the probes, and for each exposure its mediators and effects.
[[nodiscard]] std::string describe_scan(const ScanRun& run);

/// Adds the probes by status, the latent factors and each exposure's findings to a run's record.
void record_scan(nlohmann::ordered_json& record, const ScanRun& run);

}  // namespace coxmed::cli
