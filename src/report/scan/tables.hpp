#pragma once

#include "coxmed/report/scan_report.hpp"
#include "report/page/page.hpp"

namespace coxmed::report {

void add_effects_table(Page& page, const ScanRun& run, const ExposureResult& result);

/// Adds one table of tests and one of indirect effects for the probes of the final model.
void add_mediator_tables(Page& page, const ScanRun& run, const ExposureResult& result);

void add_credible_set_table(Page& page, const ScanRun& run, std::size_t exposure);
void add_top_probe_table(Page& page, const ScanRun& run, std::size_t exposure);
void add_factor_table(Page& page, const ScanRun& run, const ExposureResult& result);
void add_hazards_table(Page& page, const ExposureResult& result);

}  // namespace coxmed::report
