#include "coxmed/simulation/mediation_design.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <ranges>
#include <set>

#include "coxmed/core/error.hpp"
#include "coxmed/simulation/experiment.hpp"
#include "coxmed/simulation/real_probes.hpp"
#include "coxmed/simulation/simulated_study.hpp"

namespace coxmed {
namespace {

constexpr auto design_names = std::to_array<std::string_view>(
    {"mediation", "independent", "blocks", "regions", "factors", "confounded", "batch", "unequal-variance", "polygenic",
     "case-cohort", "few-clusters", "real", "real-confounded", "real-batch"});

MediationDesign make_generated_design(std::string_view name) {
    MediationDesign design{.name = std::string{name}};
    if (name == "mediation") return design;
    design.sample_count = 754;
    design.censoring = 0.6;
    design.alpha = {0.4, 0.4, 0.4, 0.4, 0, 0, 0, 0};
    design.beta.assign(8, 0.3);
    design.related_fraction = 0.05;
    if (name == "blocks") design.block_correlation = 0.6;
    if (name == "regions") design.block_correlation = 0.8;
    design.shared_alpha = name == "regions";
    if (name == "factors" || name == "confounded") design.factor_variance_fraction = 0.3;
    if (name == "confounded") design.confounder_count = 2;
    if (name == "batch") {
        design.factor_variance_fraction = 0.4;
        design.hidden_factor_count = 5;
        design.confounder_count = 2;
        design.confounder_effect = 0.3;
        design.confounder_shift = 1;
    } else if (name == "unequal-variance") {
        design.exposure_rate = 0.1;
        design.exposed_noise_ratio = 2;
        design.related_fraction = 0.005;
    } else if (name == "polygenic") {
        design.neighbour_correlation = 0.7;
        design.prognostic_probe_count = 100;
    }
    if (name == "case-cohort") design.subcohort_fraction = 0.1;
    if (name == "few-clusters") design.cluster_count = 8;
    return design;
}

bool has_confounders(std::string_view name) { return name.ends_with("confounded") || name.ends_with("batch"); }

/// Real probes replace the noise, including its blocks and factors.
MediationDesign make_real_design(std::string_view name, const std::shared_ptr<const RealProbes>& real) {
    const bool confounded = has_confounders(name);
    MediationDesign design = make_generated_design(confounded || name == "real" ? "independent" : name);
    if (design.get_spacing() > 1 || design.factor_variance_fraction > 0 || design.exposed_noise_ratio != 1) {
        throw InputError{
            std::format("--design {} generates its own probes, so it cannot take --matrix. Use --design real, "
                        "real-confounded or real-batch",
                        name)};
    }
    if (design.name == "independent") design.name = confounded ? "real-confounded" : "real";
    design.confounder_count = confounded ? 2 : 0;
    if (name.ends_with("batch")) {
        if (!real->variables().exposures.empty()) {
            throw InputError{std::format(
                "--design {} draws the exposure from the probes' leading components, so omit --exposure", name)};
        }
        design.name = "real-batch";
        design.confounder_effect = 0.3;
        design.confounder_log_odds = 1;
        design.exposure_rate = 0.5;
    }
    design.real = real;
    design.sample_count = real->sample_count();
    design.probe_count = real->probe_count();
    if (const auto event_count = static_cast<double>(real->variables().outcome.count_events()); event_count > 0) {
        design.censoring =
            std::min(std::round(1000 * (1 - event_count / static_cast<double>(design.sample_count))), 999.) / 1000;
    }
    return design;
}

void set_effects(MediationDesign& design, const DesignGrid& grid) {
    if (grid.alpha) design.alpha = *grid.alpha;
    if (grid.beta) design.beta = *grid.beta;
    for (const auto& [name, values] : {std::pair{"alpha", &design.alpha}, std::pair{"beta", &design.beta}}) {
        if (values->size() > max_planted_probe_count) {
            throw InputError{
                std::format("--{} has {} values, but takes at most {}", name, values->size(), max_planted_probe_count)};
        }
        for (const double value : *values) {
            if (!(std::abs(value) <= 100)) {
                throw InputError{
                    std::format("--{} contains {}, but effects must lie between -100 and 100", name, value)};
            }
        }
    }
    const std::size_t effect_count = std::max(design.alpha.size(), design.beta.size());
    design.alpha.resize(effect_count);
    design.beta.resize(effect_count);
    design.mediator_count = 0;
    for (const auto [alpha, beta] : std::views::zip(design.alpha, design.beta)) {
        design.mediator_count += alpha != 0 && beta != 0 ? 1 : 0;
    }
}

MediationDesign make_named_design(const std::string& name, const DesignGrid& grid) {
    if (!std::ranges::contains(design_names, name)) throw InputError{std::format("unknown --design '{}'", name)};
    if (!grid.real && name.starts_with("real")) {
        throw InputError{std::format("--design {} plants its effects in real probes: add --matrix and --pheno", name)};
    }
    MediationDesign design = grid.real ? make_real_design(name, grid.real) : make_generated_design(name);
    set_effects(design, grid);
    return design;
}

void validate_real_design(const MediationDesign& design) {
    const RealProbes& real = *design.real;
    if (design.sample_count > real.sample_count()) {
        throw InputError{
            std::format("--samples is {}, but the matrix has only {} usable samples. For a larger study, "
                        "omit --matrix and use a generated design such as --design confounded",
                        design.sample_count, real.sample_count())};
    }
    if (design.probe_count > real.probe_count()) {
        throw InputError{std::format("--probes is {}, but the matrix has only {} usable probes", design.probe_count,
                                     real.probe_count())};
    }
    if (design.confounder_count > real.components().rows()) {
        throw InputError{std::format("--confounders is {}, but the matrix has only {} leading components",
                                     design.confounder_count, real.components().rows())};
    }
}

void validate_design(const MediationDesign& design) {
    const std::size_t planted_count = compute_planted_effects(design).size();
    if (const std::size_t required_count = planted_count == 0 ? 0 : (planted_count - 1) * design.get_spacing() + 1;
        required_count > design.probe_count) {
        throw InputError{std::format(
            "the {} effects of --alpha and --beta need {} probes{}, but there are {}. Increase "
            "--probes or give fewer effects",
            planted_count, required_count, design.has_blocks() ? " (one block each)" : "", design.probe_count)};
    }
    if (design.prognostic_probe_count > design.probe_count - count_tracked_probes(design)) {
        throw InputError{std::format(
            "--prognostic-probes is {}, but only {} of the {} probes are available. Increase --probes",
            design.prognostic_probe_count, design.probe_count - count_tracked_probes(design), design.probe_count)};
    }
    if (design.cluster_count == 1 || design.cluster_count > design.sample_count) {
        throw InputError{std::format("--clusters is {}, but must be 0, or from 2 to the {} of --samples",
                                     design.cluster_count, design.sample_count)};
    }
    if (design.related_min > design.related_max) {
        throw InputError{
            std::format("--related-min ({}) is above --related-max ({})", design.related_min, design.related_max)};
    }
    if (design.real) {
        validate_real_design(design);
    } else if (const std::size_t factor_count = design.factor_variance_fraction > 0 ? design.hidden_factor_count : 0;
               design.confounder_count > factor_count) {
        throw InputError{
            std::format("--confounders is {}, but the design has {} hidden factors. Set --factor-share "
                        "and --hidden-factors, or use --design confounded",
                        design.confounder_count, factor_count)};
    }
}

std::vector<MediationDesign> expand_axis(std::span<const MediationDesign> designs, const DesignParameter& parameter,
                                         std::span<const double> values) {
    if (designs.size() * values.size() > max_design_count) {
        throw InputError{std::format("with --{} the grid has more than {} designs. Split it into several studies",
                                     parameter.name, max_design_count)};
    }
    if (std::ranges::none_of(designs, parameter.is_applicable)) {
        throw InputError{std::format("--{} would have no effect: it needs {}", parameter.name, parameter.precondition)};
    }
    std::vector<MediationDesign> expanded;
    for (const MediationDesign& design : designs) {
        for (const double value : values) parameter.set_value(expanded.emplace_back(design), value);
    }
    return expanded;
}

/// The listed effects. If mediator_count differs from the listed number, the mediators are cycled and placed first.
std::vector<PlantedEffect> get_listed_effects(const MediationDesign& design) {
    std::vector<PlantedEffect> listed;
    for (const auto [alpha, beta] : std::views::zip(design.alpha, design.beta)) {
        listed.push_back({.direct_alpha = alpha, .beta = beta, .dependent = alpha != 0 && beta != 0});
    }
    const auto count = static_cast<std::size_t>(std::ranges::count_if(listed, &PlantedEffect::dependent));
    if (count == design.mediator_count) return listed;
    if (count == 0) throw InputError{"--mediators needs a probe with non-zero --alpha and --beta to repeat"};
    const auto non_mediators = std::ranges::stable_partition(listed, &PlantedEffect::dependent);
    std::vector<PlantedEffect> effects;
    effects.reserve(design.mediator_count + non_mediators.size());
    for (std::size_t k = 0; k < design.mediator_count; ++k) effects.push_back(listed[k % count]);
    effects.append_range(non_mediators);
    return effects;
}

}  // namespace

std::span<const std::string_view> get_mediation_design_names() { return design_names; }

std::size_t count_required_components(const DesignGrid& grid) {
    const auto axis = std::ranges::find(grid.axes, "confounders", &GridAxis::parameter);
    if (axis != grid.axes.end()) return static_cast<std::size_t>(std::clamp(std::ranges::max(axis->values), 0., 100.));
    return std::ranges::any_of(grid.names, has_confounders) ? 2 : 0;
}

std::vector<MediationDesign> expand_grid(const DesignGrid& grid) {
    std::vector<MediationDesign> designs;
    designs.reserve(grid.names.size());
    for (const std::string& name : grid.names) designs.push_back(make_named_design(name, grid));
    if (designs.empty()) designs.push_back(make_named_design(grid.real ? "real" : "mediation", grid));
    for (const DesignParameter& parameter : get_design_parameters()) {
        const auto axis = std::ranges::find(grid.axes, parameter.name, &GridAxis::parameter);
        if (axis != grid.axes.end()) designs = expand_axis(designs, parameter, axis->values);
    }
    std::ranges::for_each(designs, validate_design);
    std::set<std::pair<std::string, std::uint64_t>> seen;
    std::vector<MediationDesign> distinct;
    for (MediationDesign& design : designs) {
        if (seen.emplace(design.name, compute_stream_key(describe_design(design))).second)
            distinct.push_back(std::move(design));
    }
    return distinct;
}

std::vector<PlantedEffect> compute_planted_effects(const MediationDesign& design) {
    std::vector<PlantedEffect> effects = get_listed_effects(design);
    double preceding_alpha_sum = 0;
    for (PlantedEffect& effect : effects) {
        effect.direct_alpha *= design.effect_scale;
        effect.beta *= design.effect_scale;
        effect.alpha = effect.direct_alpha;
        if (!effect.dependent) continue;
        effect.alpha += design.dependence * preceding_alpha_sum;
        preceding_alpha_sum += effect.alpha;
        if (design.null) effect.beta = 0;
    }
    return effects;
}

}  // namespace coxmed
