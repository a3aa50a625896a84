#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "coxmed/simulation/summary.hpp"

namespace coxmed {

class RealProbes;

/// How the data of a mediation study are generated. The defaults are the design of Luo et al. (2020):
///   X ~ Bernoulli(exposure_rate), Z1 ~ Bernoulli(z1_rate), Z2 ~ U(0, 1), c_k ~ U(0, 1)
///   M_k    = c_k + alpha_k X + z1_probe_effect Z1 + z2_probe_effect Z2 + noise_sd e_k,  Var(e_k) = 1
///   hazard = baseline_hazard exp(exposure_effect X + z1_effect Z1 + z2_effect Z2 + sum_k beta_k M_k)
/// get_design_parameters() describes each parameter.
struct MediationDesign {
    std::string name = "mediation";
    std::size_t sample_count = 300;
    std::size_t probe_count = 10'000;
    double censoring = 0.15;
    bool null = false;

    /// The effects of the planted probes. The shorter list is padded with zeros.
    std::vector<double> alpha{0.5, 0.45, 0.5, 0.4, 0.45, 0.45, 0, 0};
    std::vector<double> beta{0.55, 0.6, 0.65, 0.7, 0, 0, 0.5, 0.5};
    std::size_t mediator_count = 4;
    double effect_scale = 1;
    double noise_sd = 1;
    double dependence = 0;

    double exposure_rate = 0.6;
    double exposure_effect = 0.5;
    double baseline_hazard = 0.5;
    double z1_rate = 0.3;
    double z1_effect = 0.3;
    double z2_effect = -0.2;
    double z1_probe_effect = 0.3;
    double z2_probe_effect = 0.2;

    double related_fraction = 0;
    double related_min = 0.2;
    double related_max = 0.6;

    double block_correlation = 0;
    bool shared_alpha = false;
    std::size_t block_size = 10;

    double factor_variance_fraction = 0;
    std::size_t hidden_factor_count = 10;
    std::size_t confounder_count = 0;
    double confounder_effect = 0.5;
    double confounder_shift = 0;
    double confounder_log_odds = 0;

    double exposed_noise_ratio = 1;
    double neighbour_correlation = 0;
    std::size_t prognostic_probe_count = 0;
    double prognostic_sd = 0.08;

    double subcohort_fraction = 1;
    std::size_t cluster_count = 0;

    std::shared_ptr<const RealProbes> real;  ///< If set, the e_k are these probes.

    [[nodiscard]] bool has_blocks() const { return block_correlation > 0 || shared_alpha; }
    /// The distance between generated planted probes, which leaves them nearly uncorrelated.
    [[nodiscard]] std::size_t get_spacing() const {
        return has_blocks() ? block_size : (neighbour_correlation > 0 ? 10 : 1);
    }
};

/// A numeric field of MediationDesign that users can set, or use as a grid axis.
struct DesignParameter {
    struct Range {
        double low;
        double high;
        bool open_low = false;
        bool open_high = false;
    };

    std::string_view name;  ///< The option.
    std::variant<double MediationDesign::*, std::size_t MediationDesign::*, bool MediationDesign::*> member;
    Range range;
    std::string_view help;
    /// Whether the parameter has any effect in a design, and that condition as text.
    bool (*is_applicable)(const MediationDesign&) = [](const MediationDesign&) { return true; };
    std::string_view precondition;
    /// Random streams and checkpoints are keyed by a design's parameters. So that a new parameter changes no existing
    /// key, it is keyed only at a non-default value, unless this is set.
    bool is_keyed_at_default = false;

    [[nodiscard]] bool is_keyed(const MediationDesign& design) const;
    [[nodiscard]] bool is_switch() const { return std::holds_alternative<bool MediationDesign::*>(member); }
    /// The value in `design`, or "NA" if the parameter does not apply.
    [[nodiscard]] std::string format_value(const MediationDesign& design) const;
    /// Throws InputError if `value` is invalid.
    void set_value(MediationDesign& design, double value) const;
};

[[nodiscard]] std::span<const DesignParameter> get_design_parameters();

/// The names of the designs, first those that generate their probes.
[[nodiscard]] std::span<const std::string_view> get_mediation_design_names();

/// The values of one parameter.
struct GridAxis {
    std::string parameter;
    std::vector<double> values;
};

/// Named designs, each with every combination of the axes' values.
struct DesignGrid {
    std::vector<std::string> names;  ///< By default "mediation", or "real" with real probes.
    std::optional<std::vector<double>> alpha;
    std::optional<std::vector<double>> beta;
    std::vector<GridAxis> axes;
    std::shared_ptr<const RealProbes> real;
};

/// The maximum number of leading components of real probes that a design of `grid` uses.
[[nodiscard]] std::size_t count_required_components(const DesignGrid& grid);

inline constexpr std::size_t max_design_count = 10'000;
inline constexpr std::size_t max_planted_probe_count = 1'000;

/// The distinct designs of a grid, the last axis varying fastest. Throws InputError if one is invalid.
[[nodiscard]] std::vector<MediationDesign> expand_grid(const DesignGrid& grid);

/// Alpha, beta and every parameter that is part of the design's key.
[[nodiscard]] std::vector<Setting> describe_design(const MediationDesign& design);

/// The true effects of a planted probe.
struct PlantedEffect {
    double direct_alpha = 0;  ///< The exposure's effect on the probe, conditional on the preceding mediators.
    double alpha = 0;         ///< The total effect, which a scan estimates.
    double beta = 0;
    bool dependent = false;  ///< A mediator unless `null` is set, so `dependence` applies to it.

    [[nodiscard]] bool is_mediator() const { return alpha != 0 && beta != 0; }
};

/// The design's alpha and beta, after `mediator_count`, `effect_scale`, `dependence` and `null`.
[[nodiscard]] std::vector<PlantedEffect> compute_planted_effects(const MediationDesign& design);

}  // namespace coxmed
