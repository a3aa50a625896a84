#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "coxmed/cli/options.hpp"
#include "coxmed/mediation/selection_method.hpp"

namespace coxmed::cli {

/// With `include_simulation_only`, also accepts the simulation-only methods: one-step and naive.
[[nodiscard]] ValueCodec<Method> make_method_codec(bool include_simulation_only = false);
[[nodiscard]] ValueCodec<Screen> make_screen_codec();
[[nodiscard]] ValueCodec<PenaltyKind> make_penalty_codec();
[[nodiscard]] ValueCodec<ErrorControl> make_control_codec();     ///< fwer or fdr
[[nodiscard]] ValueCodec<ErrorControl> make_fdr_method_codec();  ///< adafilter or hdmt
[[nodiscard]] ValueCodec<Ties> make_ties_codec();
[[nodiscard]] ValueCodec<Transform> make_transform_codec();
[[nodiscard]] ValueCodec<std::optional<std::size_t>> make_factors_codec();  ///< auto, which is empty, or a count

/// Throws InputError if --gamma is invalid for penalty.kind.
void check_penalty(const Penalty& penalty);

// Single options, in the current section.
void add_ties_option(Options& options, Ties& ties);
void add_max_missing_option(Options& options, double& max_fraction);
void add_transform_option(Options& options, Transform& transform);

/// The options that tune a mediation analysis. The command adds --method itself, as one value or as a list.
class MediationOptions {
public:
    /// Adds --screen, --keep, --factors, --penalty, --gamma, --control, --fdr-method, --level, --ties, --transform and
    /// --max-missing to the current section.
    void declare_options(Options& options);

    /// Throws InputError if an option was given that none of `methods` accepts, or if two options conflict.
    void validate_options(const Options& options, std::span<const Method> methods) const;

    [[nodiscard]] ScanOptions make_scan_options(Method method, std::uint64_t seed) const;
    [[nodiscard]] SelectionOptions make_selection_options(Method method) const;

private:
    ScanOptions scan_;
    SelectionOptions selection_;
    std::optional<std::optional<std::size_t>> factors_;  ///< Empty if not given; holds an empty value for "auto".
    ErrorControl fdr_method_ = ErrorControl::fdr;
};

}  // namespace coxmed::cli
