#pragma once

#include "coxmed/report/report.hpp"
#include "coxmed/simulation/summary.hpp"

namespace coxmed {

[[nodiscard]] Report make_simulation_report(const SimulationSummary& summary, const Provenance& provenance);

}  // namespace coxmed
