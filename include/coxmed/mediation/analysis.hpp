#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "coxmed/core/probe_source.hpp"
#include "coxmed/core/study.hpp"
#include "coxmed/mediation/options.hpp"
#include "coxmed/mediation/result.hpp"
#include "coxmed/mediation/selection_method.hpp"

namespace coxmed {

struct ScannedStudy;

/// A mediation analysis: one scan of all probes, from which mediators can be selected in several ways.
/// The constructor, select and bootstrap are collective, and their results are on rank 0.
class MediationAnalysis {
public:
    /// Runs the scan. Keeps references to all arguments except `options`. Throws InputError if the model without probes
    /// cannot be fitted.
    MediationAnalysis(const Study& study, ProbeSource& source, const ScanOptions& options, Executor& executor,
                      Progress& progress);
    ~MediationAnalysis();

    [[nodiscard]] const ProbeScan& scan() const;

    /// One result for each of the study's exposures.
    [[nodiscard]] std::vector<ExposureResult> select(const SelectionOptions& options) const;

    /// Repeats the analysis on `resample_count` bootstrap samples, and adds intervals and selection frequencies to
    /// `results`, which select returned for the same `options`.
    void run_bootstrap(const SelectionOptions& options, std::size_t resample_count,
                       std::vector<ExposureResult>& results) const;

private:
    std::unique_ptr<const ScannedStudy> scanned_;
};

}  // namespace coxmed
