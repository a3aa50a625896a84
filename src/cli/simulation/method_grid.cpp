#include "cli/simulation/method_grid.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <format>
#include <ranges>

#include "coxmed/core/error.hpp"

namespace coxmed::cli {
namespace {

constexpr std::size_t max_method_combinations = 200;

/// The first four always name a scenario, and the others if they have several values.
constexpr auto method_labels =
    std::to_array<std::string_view>({"method", "screen", "penalty", "control", "keep", "factors", "gamma", "level"});

/// Validates a value by assigning it to `scalar_option`, and returns it in that option's canonical format.
ValueCodec<std::string> make_forwarding_codec(const Option& scalar_option) {
    const auto parse = [&scalar_option](std::string_view text) {
        scalar_option.assign(text);
        return scalar_option.values().front();
    };
    return {parse, std::identity{}, scalar_option.type, scalar_option.choices};
}

std::string format_control_label(ErrorControl control) {
    return control == ErrorControl::fwer ? "fwer" : "fdr-" + make_fdr_method_codec().format(control);
}

/// In the order of method_labels.
std::vector<std::string> make_variant_labels(const AnalysisVariant& variant) {
    const SelectionOptions& selection = variant.selection;
    const MethodTraits& traits = get_method_traits(selection.method);
    const bool uses_penalty = traits.uses_penalty;
    return {std::string{traits.name},
            traits.uses_screen ? make_screen_codec().format(selection.screen) : "NA",
            uses_penalty ? make_penalty_codec().format(selection.penalty.kind) : "NA",
            format_control_label(selection.control),
            traits.uses_keep && selection.keep_count ? std::to_string(*selection.keep_count) : "NA",
            make_factors_codec().format(variant.factor_count),
            uses_penalty && selection.penalty.kind != PenaltyKind::lasso
                ? format_real(selection.penalty.get_concavity())
                : "NA",
            format_real(selection.level)};
}

/// Records each label's values as a setting, and drops the labels that distinguish no scenarios.
void label_variants(MethodComparison& comparison, const Options& options) {
    std::vector<std::vector<std::string>> kept_labels(comparison.variants.size());
    for (const auto [index, name] : std::views::enumerate(method_labels)) {
        std::vector<std::string> values;
        for (const AnalysisVariant& variant : comparison.variants) {
            const std::string& value = variant.labels[index];
            if (value != "NA" && !std::ranges::contains(values, value)) values.push_back(value);
        }
        if (!values.empty()) {
            comparison.settings.emplace_back(std::string{name},
                                             std::string{std::from_range, values | std::views::join_with(',')});
        }
        if (index >= 4 && (values.size() < 2 || !options.is_given(name))) continue;
        comparison.label_names.emplace_back(name);
        for (auto [labels, variant] : std::views::zip(kept_labels, comparison.variants))
            labels.push_back(variant.labels[index]);
    }
    std::vector<Setting> all_labels;
    for (auto [labels, variant] : std::views::zip(kept_labels, comparison.variants)) {
        for (std::string& label : std::exchange(variant.labels, std::move(labels)))
            all_labels.emplace_back("", std::move(label));
    }
    comparison.settings.emplace_back("ties", make_ties_codec().format(comparison.ties));
    comparison.settings.emplace_back("fingerprint of the methods",
                                     std::format("{:016x}", compute_stream_key(all_labels)));
}

}  // namespace

void MethodGrid::declare_options(Options& options) {
    options.begin_section("Methods (all see the same data)");
    options.add("method", "", methods_, make_method_codec(true),
                "one-step is the published method without screening. naive tests each probe alone.");
    current_.declare_options(scalar_options_);
    for (const Option& scalar_option : scalar_options_.get_entries()) {
        std::vector<std::string>& values = axes_.emplace_back(&scalar_option, scalar_option.values()).values;
        Option& option = options.add(scalar_option.name, scalar_option.placeholder, values,
                                     make_forwarding_codec(scalar_option), scalar_option.help);
        if (scalar_option.name != "fdr-method" && !std::ranges::contains(method_labels, scalar_option.name)) {
            option.is_list = option.splits_at_commas = false;
            option.assign = scalar_option.assign;
            option.values = scalar_option.values;
            axes_.pop_back();
        }
    }
}

void MethodGrid::for_each_combination(std::size_t axis, const std::function<void()>& visit) {
    if (axis == axes_.size()) {
        visit();
    } else if (axes_[axis].values.empty()) {
        for_each_combination(axis + 1, visit);
    } else {
        for (const std::string& value : axes_[axis].values) {
            axes_[axis].scalar_option->assign(value);
            for_each_combination(axis + 1, visit);
        }
    }
}

AnalysisVariant MethodGrid::make_current_variant(Method method) const {
    AnalysisVariant variant{.factor_count = current_.make_scan_options(method, 1).factor_count,
                            .selection = current_.make_selection_options(method)};
    SelectionOptions& selection = variant.selection;
    if (!get_method_traits(method).uses_screen) selection.screen = Screen::outcome;
    if (selection.penalty.kind == PenaltyKind::lasso) selection.penalty.gamma.reset();
    check_penalty(selection.penalty);
    variant.labels = make_variant_labels(variant);
    return variant;
}

MethodComparison MethodGrid::make_comparison(const Options& options) {
    std::size_t combination_count = methods_.size();
    for (const Axis& axis : axes_) {
        combination_count *= std::max<std::size_t>(axis.values.size(), 1);
        if (combination_count <= max_method_combinations) continue;
        throw InputError{std::format("the method options have more than {} combinations", max_method_combinations)};
    }
    // An option may be unused in some combinations, as --fdr-method is beside `--control fwer,fdr`, but not in all.
    std::exception_ptr last_error;
    bool has_valid_combination = false;
    for_each_combination(0, [&] {
        try {
            current_.validate_options(options, methods_);
            has_valid_combination = true;
        } catch (const InputError&) {
            last_error = std::current_exception();
        }
    });
    if (!has_valid_combination) std::rethrow_exception(last_error);

    MethodComparison comparison{.ties = get_common_options().ties};
    for (const Method method : methods_) {
        for_each_combination(0, [&] {
            AnalysisVariant variant = make_current_variant(method);
            if (std::ranges::contains(comparison.variants, variant.labels, &AnalysisVariant::labels)) return;
            comparison.variants.push_back(std::move(variant));
        });
    }
    label_variants(comparison, options);
    return comparison;
}

}  // namespace coxmed::cli
