#include "cli/simulation/improvement_study.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <ranges>

#include "cli/improve_options.hpp"
#include "coxmed/core/error.hpp"

namespace coxmed::cli {
namespace {

std::vector<std::size_t> convert_to_counts(const GridAxis& axis) {
    std::vector<std::size_t> counts;
    for (const double value : axis.values) {
        if (value < 1 || value > 1e15 || value != std::floor(value)) {
            throw InputError(std::format("--{} is {:.15g}, but must be a whole number above 0", axis.parameter, value));
        }
        counts.push_back(static_cast<std::size_t>(value));
    }
    return counts;
}

/// --null replaces the cases by the one without effects, and --null=no,yes adds it to them.
void apply_null_switch(const GridAxis& axis, std::vector<EffectCase>& cases) {
    if (!std::ranges::contains(axis.values, 0)) cases.clear();
    if (std::ranges::contains(axis.values, 1)) cases.push_back(EffectCase::null);
}

double get_single_level(const Options& options) {
    const std::vector values = std::ranges::find(options.get_entries(), "level", &Option::name)->values();
    if (values.size() != 1) throw InputError("--design improvement takes one --level, not a list");
    return parse_real(values.front());
}

/// Estimated core seconds for one replicate of every scenario.
double estimate_improvement_seconds(const ImprovementGrid& grid) {
    const auto sum_counts = [](const auto& counts) { return std::ranges::fold_left(counts, 0.0, std::plus{}); };
    const auto combination_count = static_cast<double>(grid.cases.size() * grid.u_max.size() * grid.models.size());
    return combination_count * sum_counts(grid.sample_counts) * sum_counts(grid.marker_counts) *
           estimate_marker_seconds_per_sample(0);
}

}  // namespace

void ImprovementStudy::declare_options(Options& options) {
    constexpr auto shared_options =
        std::to_array<std::string_view>({"replicates", "part", "design", "samples", "probes", "null", "level"});
    for (const Option& option : options.get_entries()) {
        if (!std::ranges::contains(shared_options, option.name)) mediation_only_options_.push_back(option.name);
    }
    options.begin_section("--design improvement (with --samples 400, --probes 1000, --null and --level)");
    options.add("case", "", grid_.cases, make_enum_codec<EffectCase>(effect_case_names),
                "Which markers have an effect, and how their effects vary with the confounder.");
    options.add("u-max", "X", grid_.u_max, make_real_codec({.above = 0}), "The confounder is uniform from 0 to this.");
    options.add("model", "", grid_.models, make_enum_codec<EffectModel>(effect_model_names), "As in `improve`.");
}

bool ImprovementStudy::is_selected(const DesignGrid& designs, const Options& options) const {
    if (!std::ranges::contains(designs.names, design_name)) {
        for (const std::string_view name : {"case", "u-max", "model"}) {
            if (options.is_given(name)) throw InputError(std::format("--{} needs --design improvement", name));
        }
        return false;
    }
    if (designs.names.size() > 1) {
        throw InputError("--design improvement cannot be combined with other designs; run it separately");
    }
    for (const std::string& name : mediation_only_options_) {
        if (!options.is_given(name)) continue;
        throw InputError(std::format("--{} does not apply to --design improvement; remove it", name));
    }
    return true;
}

void ImprovementStudy::run(const DesignGrid& designs, const StudyScope& scope, Context& context) const {
    ImprovementGrid grid = grid_;
    grid.seed = context.common().seed;
    grid.level = get_single_level(context.options());
    for (const GridAxis& axis : designs.axes) {
        if (axis.parameter == "samples") grid.sample_counts = convert_to_counts(axis);
        if (axis.parameter == "probes") grid.marker_counts = convert_to_counts(axis);
        if (axis.parameter == "null") apply_null_switch(axis, grid.cases);
    }
    run_checkpointed_study(*make_improvement_experiment(grid), scope,
                           {.parallel_seconds = estimate_improvement_seconds(grid)}, context);
}

}  // namespace coxmed::cli
