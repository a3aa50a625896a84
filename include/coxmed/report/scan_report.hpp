#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "coxmed/core/annotation.hpp"
#include "coxmed/core/probe_source.hpp"
#include "coxmed/core/study.hpp"
#include "coxmed/core/study_summary.hpp"
#include "coxmed/mediation/factor_phenotypes.hpp"
#include "coxmed/mediation/result.hpp"
#include "coxmed/mediation/selection_method.hpp"
#include "coxmed/report/report.hpp"

namespace coxmed {

/// The inputs and results of a completed scan on rank 0.
struct ScanRun {
    Provenance provenance;
    const Study& study;
    const StudySummary& summary;
    const ProbeSource& source;  ///< Used only for probe names.
    const Annotation& annotation;
    const ScanOptions& scan_options;
    const SelectionOptions& selection_options;
    const ProbeScan& scan;
    std::span<const ExposureResult> results;                           ///< One per element of study.exposures.
    std::vector<std::vector<PhenotypeAssociation>> factor_phenotypes;  ///< By factor; may be empty.

    [[nodiscard]] const MethodTraits& get_traits() const { return get_method_traits(selection_options.method); }
};

/// A row of effects.tsv.
struct NamedEffect {
    std::string_view name;   ///< "via_factors"
    std::string_view title;  ///< "Via latent factors"
    Effect Effects::* member;
};
[[nodiscard]] std::span<const NamedEffect> get_named_effects(const ScanRun& run);

/// A warning if the default method had too few probes to estimate latent factors reliably, otherwise empty.
[[nodiscard]] std::string_view get_small_panel_warning(const ScanRun& run);

/// "factor1" for index 0.
[[nodiscard]] std::string get_factor_name(std::size_t index);

/// The adjusted p-value or q-value that determines whether a mediator is significant.
struct SignificanceCriterion {
    std::string column;           ///< "joint_p_adj"
    std::string heading;          ///< "Adjusted p"
    std::string error_rate_name;  ///< "family-wise error rate"
    double Mediator::* value = nullptr;
};
[[nodiscard]] SignificanceCriterion get_significance_criterion(const SelectionOptions& options);

/// Renders figures in parallel on the local threads of `executor`.
[[nodiscard]] Report make_scan_report(const ScanRun& run, Executor& executor);

}  // namespace coxmed
