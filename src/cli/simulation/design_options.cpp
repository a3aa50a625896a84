#include "cli/simulation/design_options.hpp"

#include <format>
#include <ranges>

namespace coxmed::cli {
namespace {

ValueCodec<double> make_design_value_codec(const DesignParameter& parameter) {
    if (!parameter.is_switch()) return make_real_codec();
    return {.parse = [](std::string_view text) { return parse_flag(text) ? 1. : 0.; },
            .format = [](const double& value) -> std::string { return value != 0 ? "true" : "false"; },
            .type = ValueType::flag};
}

}  // namespace

void DesignOptions::declare_options(Options& options, const std::vector<std::string>& other_names) {
    std::vector<std::pair<std::string, std::string>> names;
    for (const std::string_view name : get_mediation_design_names()) names.emplace_back(name, name);
    for (const std::string& name : other_names) names.emplace_back(name, name);

    options.begin_section("Design (each has defaults of its own; those of `mediation` are shown)");
    const std::string name_list(std::from_range,
                                names | std::views::keys | std::views::join_with(std::string_view{", "}));
    options.add("design", "NAME", names_, make_choice_codec(names),
                std::format("How the data are generated: {}. Default: mediation.", name_list));
    const std::vector<Setting> default_settings = describe_design({});
    options.add("alpha", "A1,A2,...", alpha_, make_real_codec(),
                std::format("The exposure's effect on each planted probe. Default: {}.", default_settings[0].value));
    options.add("beta", "B1,B2,...", beta_, make_real_codec(),
                std::format("Each planted probe's log hazard ratio. Default: {}.", default_settings[1].value));
    for (const auto [parameter, values] : std::views::zip(get_design_parameters(), values_)) {
        std::string help{parameter.help};
        if (!parameter.is_switch()) {
            help += std::visit([](auto field) { return std::format(" Default: {}.", MediationDesign{}.*field); },
                               parameter.member);
        }
        const bool is_count = std::holds_alternative<std::size_t MediationDesign::*>(parameter.member);
        options.add(std::string{parameter.name}, parameter.is_switch() ? "" : (is_count ? "N" : "X"), values,
                    make_design_value_codec(parameter), std::move(help));
    }
}

DesignGrid DesignOptions::make_grid() const {
    DesignGrid grid{.names = names_};
    if (!alpha_.empty()) grid.alpha = alpha_;
    if (!beta_.empty()) grid.beta = beta_;
    for (const auto [parameter, values] : std::views::zip(get_design_parameters(), values_)) {
        MediationDesign validation_design;  // rejects an invalid value before any file is read
        for (const double value : values) parameter.set_value(validation_design, value);
        if (!values.empty()) grid.axes.emplace_back(std::string{parameter.name}, values);
    }
    return grid;
}

}  // namespace coxmed::cli
