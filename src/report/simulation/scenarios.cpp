#include "report/simulation/scenarios.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>

#include "report/improvement/figures.hpp"

namespace coxmed::report {

double parse_number_or_nan(std::string_view text) {
    double value = no_value;
    const auto parsed = std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), value);
    return parsed.ptr == std::to_address(text.end()) ? value : no_value;
}

std::vector<std::string> get_label_values(const SimulationSummary& summary, std::size_t label) {
    std::vector<std::string> values;
    for (const ScenarioSummary& scenario : summary.scenarios) {
        if (!std::ranges::contains(values, scenario.labels[label])) values.push_back(scenario.labels[label]);
    }
    return values;
}

bool are_all_numeric(std::span<const std::string> values) {
    return std::ranges::all_of(values,
                               [](const std::string& value) { return std::isfinite(parse_number_or_nan(value)); });
}

std::vector<std::size_t> find_varying_labels(const SimulationSummary& summary) {
    std::vector<std::size_t> labels;
    for (std::size_t label = 0; label < summary.label_names.size(); ++label) {
        std::vector<std::string> values = get_label_values(summary, label);
        std::erase(values, "NA");  // implied by another label, e.g. screen by method
        if (values.size() > 1) labels.push_back(label);
    }
    return labels;
}

std::string format_scenario_name(const SimulationSummary& summary, const ScenarioSummary& scenario,
                                 std::span<const std::size_t> labels) {
    std::string name;
    for (const std::size_t label : labels) {
        if (scenario.labels[label] == "NA") continue;
        name += std::format("{}{} {}", name.empty() ? "" : ", ", summary.label_names[label], scenario.labels[label]);
    }
    return name;
}

std::string get_setting_value(const SimulationSummary& summary, std::string_view name) {
    const auto setting = std::ranges::find(summary.settings, name, &Setting::name);
    return setting == summary.settings.end() ? "" : setting->value;
}

std::string get_criterion_title(std::string_view name) {
    return std::string{criterion_titles.at(std::ranges::find(criterion_names, name) - criterion_names.begin())};
}

}  // namespace coxmed::report
