#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "coxmed/mediation/selection_method.hpp"
#include "coxmed/stats/multiple_testing.hpp"
#include "mediation/joint_model.hpp"
#include "mediation/selection_bias.hpp"

namespace coxmed {

/// The search, on rank 0, for the mediators of one exposure.
struct Search {
    Search(const ScannedStudy& scanned, const ProbeService& probe_service, const SelectionOptions& selection_options,
           std::size_t exposure_index);

    const ScannedStudy& study;
    const ProbeService& service;
    const SelectionOptions& options;
    std::size_t exposure;
    std::vector<PathPValues> pairs;  ///< The marginal p-values of each probe.
    FilterCount filter_count;

    [[nodiscard]] std::span<const Estimate> alpha() const { return study.scan.alpha[exposure]; }
    [[nodiscard]] std::size_t get_keep_count() const;

    /// get_value(probe) for every probe, or NaN if its status is not ok.
    template <class Function>
    [[nodiscard]] std::vector<double> map_ok_probes(Function get_value) const {
        std::vector<double> values(study.scan.probes.size());
        for (std::size_t probe = 0; probe < values.size(); ++probe)
            values[probe] = study.is_ok(probe) ? get_value(probe) : no_value;
        return values;
    }
};

/// The model and the tested mediators that a method selected.
struct Selection {
    JointModel model;
    std::vector<Mediator> mediators;
    std::vector<std::size_t> screened;
    SelectionPath path;
    bool refitted = true;           ///< False if the joint fit has no finite maximum, so that `model` has no mediator.
    double p_threshold = no_value;  ///< The joint p-value at which an additional probe would pass; NaN if unknown.
    SelectionBias bias;
};

[[nodiscard]] const SelectionMethod& get_calibrated_method();
[[nodiscard]] const SelectionMethod& get_published_method();
[[nodiscard]] const SelectionMethod& get_hima_method();
[[nodiscard]] const SelectionMethod& get_one_step_method();
[[nodiscard]] const SelectionMethod& get_naive_method();

/// ceil(multiple * n / log n), the size of a sure independence screen.
[[nodiscard]] std::size_t compute_screen_size(double multiple, std::size_t sample_count);

/// The probes that the indirect effect of `method` includes.
[[nodiscard]] std::vector<std::size_t> get_counted_probes(std::span<const Mediator> mediators, Method method);

/// Sets the mediators' q-values, times `multiplier`.
void add_q_values(std::span<Mediator> mediators, const FilterCount& filter_count,
                  const NullProportions& null_proportions, double multiplier = 1);

/// Sets `significant` and `sobel_significant` from the adjusted values.
void set_significance(std::span<Mediator> mediators, const SelectionOptions& options);

}  // namespace coxmed
