#pragma once

#include <string>

#include "coxmed/report/scan_report.hpp"
#include "report/study_section.hpp"

namespace coxmed::report {

/// Adds the Findings section: a text summary per exposure, with the assumptions and warnings.
void add_findings(Page& page, const ScanRun& run, const StatusCounts& statuses);

/// A methods paragraph for publication, generated from the options of `run`.
[[nodiscard]] std::string describe_scan_methods(const ScanRun& run, const StatusCounts& statuses);

}  // namespace coxmed::report
