#pragma once

#include <vector>

#include "coxmed/simulation/summary.hpp"
#include "report/page/page.hpp"

namespace coxmed::report {

/// Power and error rates, or the coverage of each criterion, against one varying setting. The series are split across
/// figures if they exceed the limit per figure.
[[nodiscard]] std::vector<Figure> make_power_curves(const SimulationSummary& summary);

/// The estimates of indirect effects, or the minimum model sizes, with one panel for each scenario.
[[nodiscard]] std::vector<Figure> make_box_plots(const SimulationSummary& summary);

}  // namespace coxmed::report
