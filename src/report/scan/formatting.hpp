#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "coxmed/report/scan_report.hpp"
#include "report/plot/panel.hpp"

// Formatting and marker styles common to the text, tables and figures of a scan report.
namespace coxmed::report {

/// exp(log_ratio) with at least `decimals` decimals, and up to 4 if it would otherwise round to 1.
[[nodiscard]] std::string format_ratio(double log_ratio, int decimals = 2);

/// "1.32 (1.02 to 1.72)" for a log hazard ratio.
[[nodiscard]] std::string format_hazard_ratio(const Estimate& estimate);
[[nodiscard]] std::string format_hazard_ratio(double log_ratio, const Interval& interval);

/// `adjusted` if it is not NaN, otherwise `estimate` with its Wald interval.
[[nodiscard]] AdjustedEffect select_reported_effect(const Estimate& estimate, const AdjustedEffect& adjusted);

/// The top-ranked probes, which the figures label. Empty if any probe is significant.
[[nodiscard]] std::vector<std::size_t> get_labeled_top_probes(const ExposureResult& result);
inline constexpr Marker top_probe_marker{Shape::diamond, colour::green, false, 3.5};

/// "chip (R² 0.41) and age (R² 0.05)", or an empty string.
[[nodiscard]] std::string describe_factor_phenotypes(const ScanRun& run, std::size_t factor);

/// The probe's name, with its first gene if the annotation has one: "cg05575921 (AHRR)".
[[nodiscard]] std::string format_probe_label(const ScanRun& run, std::size_t probe);

[[nodiscard]] std::string format_probe_list(const ScanRun& run, std::span<const std::size_t> probes,
                                            std::size_t max_count);

/// In the order of result.mediators (ascending joint_p).
[[nodiscard]] std::vector<const Mediator*> get_significant_mediators(const ExposureResult& result);

/// "a nominal family-wise error rate of 0.05", with its scope if there are multiple exposures.
[[nodiscard]] std::string describe_error_rate(const ScanRun& run);

[[nodiscard]] Marker get_mediator_marker(bool significant);

/// One entry per marker style that occurs in `result`.
[[nodiscard]] std::vector<Legend::Entry> make_mediator_legend(const ExposureResult& result);

}  // namespace coxmed::report
