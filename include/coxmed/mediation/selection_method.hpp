#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "coxmed/mediation/options.hpp"
#include "coxmed/mediation/result.hpp"

namespace coxmed {

struct Search;
struct Selection;

/// The properties of a method that options, outputs and checkpoints depend on.
struct MethodTraits {
    Method key;
    std::string_view name;
    /// Increases with every change to the method's results, so that no checkpoint mixes two revisions.
    std::uint32_t revision = 1;
    /// The method scans with ScanOptions::calibrated, searches stepwise from the penalised model, controls its error
    /// rate over all exposures, and counts only the significant probes in the indirect effect.
    bool calibrated = false;
    bool corrects_for_screening = false;  ///< Its correction counts all probes, not only those that it selected.
    bool simulation_only = false;
    bool uses_screen = false;
    bool uses_keep = true;
    bool uses_penalty = true;
    bool supports_survival_designs = true;  ///< Strata, delayed entry, weights and clusters.
    std::optional<ErrorControl> fixed_control;
    std::size_t screened_copy_count = 1;  ///< Copies of the screened probes held in memory.
    std::string_view estimate_note;       ///< A sentence, if a probe's estimate is not that of the final model.
};

/// Phrases that a method's description may use.
struct MethodPhrases {
    std::string screened_probes;  ///< "228 probes"
    std::string penalised_model;  ///< "a Cox model with the lasso penalty on the probes, tuned by BIC"
};

/// For a methods paragraph. Each sentence is followed by a space.
struct MethodDescription {
    std::string selection;
    std::string family_wise_correction = "Bonferroni's correction over the probes of the final model";
    std::string after_tests;
};

/// A procedure that selects and tests mediators, given the marginal statistics of each probe.
class SelectionMethod {
public:
    explicit SelectionMethod(const MethodTraits& traits) : traits_(traits) {}
    virtual ~SelectionMethod() = default;

    [[nodiscard]] const MethodTraits& traits() const { return traits_; }

    /// The maximum number of screened probes if SelectionOptions::keep_count is unset.
    [[nodiscard]] virtual std::size_t get_default_keep_count(const SelectionOptions& options,
                                                             std::size_t sample_count) const = 0;

    /// Whether the selection reads every probe again.
    [[nodiscard]] virtual bool rereads_matrix(const SelectionOptions& /*options*/) const { return true; }

    /// Runs on rank 0.
    [[nodiscard]] virtual Selection select(const Search& search) const = 0;

    [[nodiscard]] virtual MethodDescription describe(const SelectionOptions& options,
                                                     const MethodPhrases& phrases) const = 0;

private:
    MethodTraits traits_;
};

/// All methods, the default first.
[[nodiscard]] std::span<const SelectionMethod* const> get_selection_methods();
[[nodiscard]] const SelectionMethod& get_selection_method(Method key);
[[nodiscard]] inline const MethodTraits& get_method_traits(Method key) { return get_selection_method(key).traits(); }

/// The adjusted value that is compared with the level.
[[nodiscard]] double Mediator::* get_controlled_value(const SelectionOptions& options);

/// The maximum number of screened probes for `sample_count` samples.
[[nodiscard]] std::size_t compute_keep_count(const SelectionOptions& options, std::size_t sample_count);

}  // namespace coxmed
