#include "coxmed/cli/mediation_options.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "coxmed/core/error.hpp"

namespace coxmed::cli {

ValueCodec<Method> make_method_codec(bool include_simulation_only) {
    std::vector<std::pair<std::string, Method>> methods;
    for (const SelectionMethod* method : get_selection_methods()) {
        const MethodTraits& traits = method->traits();
        if (include_simulation_only || !traits.simulation_only) methods.emplace_back(traits.name, traits.key);
    }
    return make_choice_codec(methods);
}

ValueCodec<Screen> make_screen_codec() {
    return make_choice_codec<Screen>(
        {{"outcome", Screen::outcome}, {"exposure", Screen::exposure}, {"correlation", Screen::correlation}});
}

ValueCodec<PenaltyKind> make_penalty_codec() {
    return make_choice_codec<PenaltyKind>(
        {{"mcp", PenaltyKind::mcp}, {"scad", PenaltyKind::scad}, {"lasso", PenaltyKind::lasso}});
}

ValueCodec<ErrorControl> make_control_codec() {
    return make_choice_codec<ErrorControl>({{"fwer", ErrorControl::fwer}, {"fdr", ErrorControl::fdr}});
}

ValueCodec<ErrorControl> make_fdr_method_codec() {
    return make_choice_codec<ErrorControl>({{"adafilter", ErrorControl::fdr}, {"hdmt", ErrorControl::fdr_hdmt}});
}

ValueCodec<Ties> make_ties_codec() {
    return make_choice_codec<Ties>({{"efron", Ties::efron}, {"breslow", Ties::breslow}});
}

ValueCodec<Transform> make_transform_codec() {
    return make_choice_codec<Transform>(
        {{"none", Transform::none}, {"m-value", Transform::m_value}, {"standardize", Transform::standardize}});
}

ValueCodec<std::optional<std::size_t>> make_factors_codec() {
    const auto parse = [](std::string_view text) -> std::optional<std::size_t> {
        if (text == "auto") return {};
        try {
            return parse_count(text, {.max = 100});
        } catch (const InputError&) {
            throw InputError("must be auto or a whole number from 0 to 100.");
        }
    };
    return {.parse = parse,
            .format = [](const std::optional<std::size_t>& count) { return count ? std::to_string(*count) : "auto"; },
            .choices = {"auto"}};
}

void check_penalty(const Penalty& penalty) {
    if (penalty.gamma && penalty.kind == PenaltyKind::lasso) {
        throw InputError("--gamma is incompatible with --penalty lasso, which has no concavity");
    }
    if (penalty.kind == PenaltyKind::scad && penalty.get_concavity() <= 2) {
        throw InputError(std::format("--gamma {} must be above 2 for --penalty scad", penalty.get_concavity()));
    }
}

void add_ties_option(Options& options, Ties& ties) {
    options.add("ties", "", ties, make_ties_codec(), "How the Cox models treat tied times.");
}

void add_max_missing_option(Options& options, double& max_fraction) {
    options.add("max-missing", "F", max_fraction, make_real_codec({.min = 0, .max = 1}),
                "Skip a probe that is missing in more than this fraction of the samples. Otherwise impute its mean.");
}

void add_transform_option(Options& options, Transform& transform) {
    options.add("transform", "", transform, make_transform_codec(),
                "Analyse beta values as M-values, or each probe per standard deviation.");
}

void MediationOptions::declare_options(Options& options) {
    options.add("screen", "", selection_.screen, make_screen_codec(), "What the published method ranks the probes by.");
    options.add("keep", "D", selection_.keep_count, make_count_codec({.min = 1}),
                "Probes kept by screening. Default: 2n / log n for n samples; 3n / log n for --screen exposure, and "
                "n / log n for hima; at most 500 for calibrated.");
    options.add(
        "factors", "auto|K", factors_, make_factors_codec(),
        "Latent factors, for unmeasured confounders such as batch and cell mixture. Default: auto for the calibrated "
        "method, else 0.");
    options.add("penalty", "", selection_.penalty.kind, make_penalty_codec(),
                "The penalty that selects among the screened probes.");
    options.add("gamma", "G", selection_.penalty.gamma, make_real_codec({.above = 1}),
                "The penalty's concavity: above 1 for mcp, above 2 for scad. Default: 3 and 3.7.");
    options.add("control", "", selection_.control, make_control_codec(),
                "Control the family-wise error rate or the false discovery rate. hima controls the latter.");
    options.add("fdr-method", "", fdr_method_, make_fdr_method_codec(),
                "The q-values that --control fdr uses. hima uses hdmt.");
    options.add("level", "A", selection_.level, make_real_codec({.above = 0, .below = 1}),
                "The error rate to control.");
    add_ties_option(options, scan_.ties);
    add_transform_option(options, scan_.cleaning.transform);
    add_max_missing_option(options, scan_.cleaning.max_missing);
}

void MediationOptions::validate_options(const Options& options, std::span<const Method> methods) const {
    const auto traits = methods | std::views::transform(get_method_traits);
    if (options.is_given("screen") && std::ranges::none_of(traits, &MethodTraits::uses_screen)) {
        throw InputError("--screen needs --method published: the other methods have fixed screening statistics");
    }
    check_penalty(selection_.penalty);
    if (std::ranges::any_of(traits, [](const MethodTraits& method) { return !method.fixed_control; })) {
        if (options.is_given("fdr-method") && selection_.control == ErrorControl::fwer) {
            throw InputError("--fdr-method needs --control fdr");
        }
        return;
    }
    const MethodTraits& method = traits.front();
    for (const std::string_view name : {"penalty", "gamma"}) {
        if (!options.is_given(name) || method.uses_penalty) continue;
        throw InputError(
            std::format("--{} is incompatible with --method {}, whose penalty is fixed", name, method.name));
    }
    if (options.is_given("control") && selection_.control == ErrorControl::fwer) {
        throw InputError(std::format(
            "--control fwer is incompatible with --method {}, which controls the false discovery rate", method.name));
    }
    if (options.is_given("fdr-method") && fdr_method_ != method.fixed_control) {
        throw InputError(std::format("--fdr-method {} is incompatible with --method {}, which uses {}",
                                     make_fdr_method_codec().format(fdr_method_), method.name,
                                     make_fdr_method_codec().format(*method.fixed_control)));
    }
}

ScanOptions MediationOptions::make_scan_options(Method method, std::uint64_t seed) const {
    ScanOptions options = scan_;
    options.factor_count = factors_.value_or(ScanOptions::make_defaults(method).factor_count);
    options.seed = seed;
    options.calibrated = get_method_traits(method).calibrated;
    return options;
}

SelectionOptions MediationOptions::make_selection_options(Method method) const {
    SelectionOptions options = selection_;
    options.method = method;
    if (options.control == ErrorControl::fdr) options.control = fdr_method_;
    options.control = get_method_traits(method).fixed_control.value_or(options.control);
    return options;
}

}  // namespace coxmed::cli
