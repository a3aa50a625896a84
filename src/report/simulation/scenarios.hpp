#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coxmed/simulation/summary.hpp"

// A label is identified by its index in SimulationSummary::label_names.
namespace coxmed::report {

/// NaN unless all of `text` parses as a number.
[[nodiscard]] double parse_number_or_nan(std::string_view text);

/// The distinct values of `label`, in order of first occurrence.
[[nodiscard]] std::vector<std::string> get_label_values(const SimulationSummary& summary, std::size_t label);

[[nodiscard]] bool are_all_numeric(std::span<const std::string> values);

/// The labels whose values differ between scenarios.
[[nodiscard]] std::vector<std::size_t> find_varying_labels(const SimulationSummary& summary);

/// "samples 300, method published"
[[nodiscard]] std::string format_scenario_name(const SimulationSummary& summary, const ScenarioSummary& scenario,
                                               std::span<const std::size_t> labels);

/// Empty if `summary` has no setting called `name`.
[[nodiscard]] std::string get_setting_value(const SimulationSummary& summary, std::string_view name);

/// "IDI 25%" for "idi_25".
[[nodiscard]] std::string get_criterion_title(std::string_view name);

}  // namespace coxmed::report
