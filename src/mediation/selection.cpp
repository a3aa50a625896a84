#include "mediation/selection.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace coxmed {

std::span<const SelectionMethod* const> get_selection_methods() {
    static const std::array methods{&get_calibrated_method(), &get_published_method(), &get_hima_method(),
                                    &get_one_step_method(), &get_naive_method()};
    return methods;
}

const SelectionMethod& get_selection_method(Method key) {
    return **std::ranges::find(get_selection_methods(), key, [](const auto* method) { return method->traits().key; });
}

ScanOptions ScanOptions::make_defaults(Method method) {
    return get_method_traits(method).calibrated ? ScanOptions{} : ScanOptions{.factor_count = 0, .calibrated = false};
}

double Mediator::* get_controlled_value(const SelectionOptions& options) {
    const ErrorControl control = get_method_traits(options.method).fixed_control.value_or(options.control);
    if (control == ErrorControl::fdr_hdmt) return &Mediator::q_hdmt;
    return control == ErrorControl::fdr ? &Mediator::q_adafilter : &Mediator::joint_p_adj;
}

std::size_t compute_screen_size(double multiple, std::size_t sample_count) {
    const auto n = static_cast<double>(std::max<std::size_t>(sample_count, 2));
    return static_cast<std::size_t>(std::ceil(multiple * n / std::log(n)));
}

std::size_t compute_keep_count(const SelectionOptions& options, std::size_t sample_count) {
    const SelectionMethod& method = get_selection_method(options.method);
    return options.keep_count && method.traits().uses_keep ? *options.keep_count
                                                           : method.get_default_keep_count(options, sample_count);
}

Search::Search(const ScannedStudy& scanned, const ProbeService& probe_service,
               const SelectionOptions& selection_options, std::size_t exposure_index)
    : study(scanned),
      service(probe_service),
      options(selection_options),
      exposure(exposure_index),
      pairs(std::from_range,
            std::views::zip_transform(
                [](const Estimate& alpha, const ProbeResult& probe) { return PathPValues{alpha.p, probe.beta_p}; },
                alpha(), study.scan.probes)),
      filter_count(pairs) {}

std::size_t Search::get_keep_count() const { return coxmed::compute_keep_count(options, study.source->sample_count()); }

std::vector<std::size_t> get_counted_probes(std::span<const Mediator> mediators, Method method) {
    std::vector<std::size_t> probes;
    for (const Mediator& mediator : mediators) {
        if (mediator.significant || !get_method_traits(method).calibrated) probes.push_back(mediator.probe);
    }
    return probes;
}

void add_q_values(std::span<Mediator> mediators, const FilterCount& filter_count,
                  const NullProportions& null_proportions, double multiplier) {
    if (mediators.empty()) return;
    std::vector<double> joint_p;
    for (const Mediator& mediator : mediators) joint_p.push_back(mediator.joint_p);
    const std::vector adafilter_q = compute_adafilter_q_values(joint_p, filter_count);
    const std::vector hdmt_q = compute_hdmt_q_values(joint_p, null_proportions);
    for (std::size_t i = 0; i < mediators.size(); ++i) {
        mediators[i].q_adafilter = std::min(multiplier * adafilter_q[i], 1.0);
        mediators[i].q_hdmt = std::min(multiplier * hdmt_q[i], 1.0);
    }
}

void set_significance(std::span<Mediator> mediators, const SelectionOptions& options) {
    for (Mediator& mediator : mediators) {
        mediator.significant = mediator.*get_controlled_value(options) <= options.level;
        mediator.sobel_significant = mediator.sobel_p_adj <= options.level;
    }
}

}  // namespace coxmed
