#pragma once

#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "coxmed/core/annotation.hpp"
#include "coxmed/io/output_directory.hpp"
#include "coxmed/report/improvement_report.hpp"

namespace coxmed::cli {

/// The files that write_improvement_tables writes.
[[nodiscard]] std::vector<std::string> get_improvement_table_names();

void write_improvement_tables(const ImprovementRun& run, const Annotation& annotation, const OutputDirectory& directory,
                              Executor& executor);

/// For the terminal: the test first, and then the markers that the criteria agree on.
[[nodiscard]] std::string describe_improvement(const ImprovementRun& run, const Annotation& annotation);

/// Adds the markers' counts, the knots, the horizons and the baseline model to a run's record.
void record_improvement(nlohmann::ordered_json& record, const ImprovementRun& run);

}  // namespace coxmed::cli
