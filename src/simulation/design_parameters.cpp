#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include "coxmed/core/error.hpp"
#include "coxmed/core/limits.hpp"
#include "coxmed/simulation/mediation_design.hpp"
#include "coxmed/simulation/real_probes.hpp"

namespace coxmed {
namespace {

std::string format_range(const DesignParameter::Range& range) {
    return std::format("{} {} and {} {}", range.open_low ? "above" : "at least", range.low,
                       range.open_high ? "below" : "at most", std::llround(range.high));
}

bool is_in_range(const DesignParameter::Range& range, double value) {
    return (range.open_low ? value > range.low : value >= range.low) &&
           (range.open_high ? value < range.high : value <= range.high);
}

auto make_design_parameters() {
    using D = MediationDesign;
    using Range = DesignParameter::Range;
    constexpr Range boolean{0, 1};
    constexpr Range fraction{0, 1, false, true};
    constexpr Range rate{0, 1, true, true};
    constexpr Range effect{-100, 100};
    constexpr Range positive{0, 1000, true};

    const auto has_generated_probes = [](const D& d) { return !d.real; };
    const auto has_simulated_exposure = [](const D& d) { return !d.real || d.real->variables().exposures.empty(); };
    const auto uses_simulated_covariates = [](const D& d) { return !d.real || !d.real->has_covariates(); };
    const auto has_related_probes = [](const D& d) { return d.related_fraction > 0; };
    constexpr std::string_view needs_generated_probes = "generated probes, not --matrix";
    constexpr std::string_view needs_simulated_covariates = "simulated covariates, not --covariates";
    constexpr std::string_view needs_related_probes = "--related-share above 0";

    std::vector<DesignParameter> parameters({
        {"samples", &D::sample_count, {5, max_samples}, "Samples in a replicate."},
        {"probes", &D::probe_count, {1, max_probes}, "Probes in a replicate."},
        {"censoring", &D::censoring, fraction, "Expected fraction of censored samples."},
        {"null", &D::null, boolean, "Set the mediators' beta to 0; --null=no,yes runs both."},
        {"mediators",
         &D::mediator_count,
         {0, max_planted_probe_count},
         "Number of true mediators, which repeat the mediators' alpha and beta in turn."},
        {"effect-scale", &D::effect_scale, {0, 100}, "Multiplies every alpha and beta."},
        {"noise-sd", &D::noise_sd, positive, "Standard deviation of a probe's noise."},
        {"dependence", &D::dependence, {-10, 10}, "Each mediator gains this multiple of every mediator before it."},
        {"exposure-rate", &D::exposure_rate, rate, "Fraction of exposed samples.", has_simulated_exposure,
         "a simulated exposure, not --exposure"},
        {"exposure-effect", &D::exposure_effect, effect, "Direct effect of the exposure on the log hazard."},
        {"baseline-hazard", &D::baseline_hazard, positive, "Constant baseline hazard, which sets the unit of time."},
        {"z1-rate", &D::z1_rate, rate, "Fraction of samples with the binary covariate z1.", uses_simulated_covariates,
         needs_simulated_covariates},
        {"z1-effect", &D::z1_effect, effect, "Effect of z1 on the log hazard.", uses_simulated_covariates,
         needs_simulated_covariates},
        {"z2-effect", &D::z2_effect, effect, "Effect of the uniform covariate z2 on the log hazard.",
         uses_simulated_covariates, needs_simulated_covariates},
        {"z1-probe-effect", &D::z1_probe_effect, effect, "Effect of z1 on every probe.", uses_simulated_covariates,
         needs_simulated_covariates},
        {"z2-probe-effect", &D::z2_probe_effect, effect, "Effect of z2 on every probe.", uses_simulated_covariates,
         needs_simulated_covariates},
        {"related-share", &D::related_fraction, {0, 1}, "Probability that any other probe is related to the exposure."},
        {"related-min",
         &D::related_min,
         {0, 100},
         "Smallest |alpha| of such a probe.",
         has_related_probes,
         needs_related_probes},
        {"related-max",
         &D::related_max,
         {0, 100},
         "Largest |alpha| of such a probe.",
         has_related_probes,
         needs_related_probes},
        {"block-correlation", &D::block_correlation, fraction, "Correlation of the noise within a block of probes.",
         has_generated_probes, needs_generated_probes},
        {"shared-alpha", &D::shared_alpha, boolean, "The probes of a block share their alpha.", has_generated_probes,
         needs_generated_probes},
        {"block-size",
         &D::block_size,
         {1, max_probes},
         "Probes in a block.",
         [](const D& d) { return d.has_blocks(); },
         "--block-correlation or --shared-alpha"},
        {"factor-share", &D::factor_variance_fraction, fraction,
         "Fraction of the noise's variance that hidden factors give.", has_generated_probes, needs_generated_probes},
        {"hidden-factors",
         &D::hidden_factor_count,
         {1, 100},
         "Number of hidden factors.",
         [](const D& d) { return d.factor_variance_fraction > 0; },
         "--factor-share above 0"},
        {"confounders",
         &D::confounder_count,
         {0, 100},
         "Hidden factors, or leading components of real probes, that act on the hazard."},
        {"confounder-effect", &D::confounder_effect, effect,
         "Effect of each on the log hazard, per standard deviation.", [](const D& d) { return d.confounder_count > 0; },
         "--confounders above 0"},
    });
    for (DesignParameter& parameter : parameters) parameter.is_keyed_at_default = true;  // in released checkpoints

    parameters.append_range(std::to_array<DesignParameter>({
        {"confounder-shift", &D::confounder_shift, effect,
         "Standard deviations by which each such factor is higher in the exposed.",
         [](const D& d) { return d.confounder_count > 0 && !d.real; }, "--confounders above 0 and generated probes"},
        {"confounder-log-odds", &D::confounder_log_odds, effect,
         "Effect of each such component of real probes on the log odds of exposure.",
         [](const D& d) { return d.confounder_count > 0 && d.real && d.real->variables().exposures.empty(); },
         "--confounders above 0, --matrix and a simulated exposure"},
        {"exposed-noise-ratio", &D::exposed_noise_ratio, positive,
         "Standard deviation of a probe's idiosyncratic noise in the exposed, relative to the unexposed.",
         has_generated_probes, needs_generated_probes},
        {"neighbour-correlation", &D::neighbour_correlation, fraction,
         "Correlation of a probe's idiosyncratic noise with that of the preceding probe, in chains of 64.",
         has_generated_probes, needs_generated_probes},
        {"prognostic-probes",
         &D::prognostic_probe_count,
         {0, max_planted_probe_count},
         "Further probes, at random positions, that act on survival alone with a normal beta."},
        {"prognostic-sd", &D::prognostic_sd, positive, "Standard deviation of their beta.",
         [](const D& d) { return d.prognostic_probe_count > 0; }, "--prognostic-probes above 0"},
        {"subcohort-fraction",
         &D::subcohort_fraction,
         {0, 1, true},
         "Analyse all samples with an event and this fraction of the others, weighted by its inverse."},
        {"clusters",
         &D::cluster_count,
         {0, max_samples},
         "Analyse the samples as this many equal clusters; 0 for none."},
    }));
    return parameters;
}

}  // namespace

std::span<const DesignParameter> get_design_parameters() {
    static const auto parameters = make_design_parameters();
    return parameters;
}

std::string DesignParameter::format_value(const MediationDesign& design) const {
    if (!is_applicable(design)) return "NA";
    return std::visit([&](auto field) { return std::format("{}", +(design.*field)); }, member);
}

bool DesignParameter::is_keyed(const MediationDesign& design) const {
    static const MediationDesign defaults;
    return is_applicable(design) &&
           (is_keyed_at_default || std::visit([&](auto field) { return design.*field != defaults.*field; }, member));
}

void DesignParameter::set_value(MediationDesign& design, double value) const {
    const bool is_integer = !std::holds_alternative<double MediationDesign::*>(member);
    if (!is_in_range(range, value) || (is_integer && value != std::floor(value))) {
        throw InputError{std::format("--{} is {:.15g}, but must be {}{}", name, value, is_integer ? "an integer, " : "",
                                     format_range(range))};
    }
    std::visit([&]<class T>(T MediationDesign::* field) { design.*field = static_cast<T>(value); }, member);
}

std::vector<Setting> describe_design(const MediationDesign& design) {
    const auto format_list = [](std::span<const double> values) {
        std::string text;
        for (const double value : values) text += std::format("{}{}", text.empty() ? "" : ",", value);
        return text;
    };
    std::vector<Setting> settings{{"alpha", format_list(design.alpha)}, {"beta", format_list(design.beta)}};
    for (const DesignParameter& parameter : get_design_parameters()) {
        if (parameter.is_keyed(design))
            settings.emplace_back(std::string{parameter.name}, parameter.format_value(design));
    }
    return settings;
}

}  // namespace coxmed
