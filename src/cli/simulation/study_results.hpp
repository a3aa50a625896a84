#pragma once

#include <cstddef>
#include <string>

#include "coxmed/cli/context.hpp"
#include "coxmed/simulation/experiment.hpp"

namespace coxmed::cli {

/// Writes the tables, the report and run.json, and warns of failed replicates. The caller commits `directory`.
/// `resumed_count` replicates came from a checkpoint.
SimulationSummary write_study_results(const Experiment& experiment, std::size_t replicate_count,
                                      std::size_t resumed_count, const std::string& revisions,
                                      const LoadReplicate& load, const OutputDirectory& directory, Context& context);

/// The main table, for a terminal.
[[nodiscard]] std::string format_study_summary(const SimulationSummary& summary);

}  // namespace coxmed::cli
