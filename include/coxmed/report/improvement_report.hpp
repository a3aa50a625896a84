#pragma once

#include "coxmed/core/probe_source.hpp"
#include "coxmed/core/study.hpp"
#include "coxmed/core/study_summary.hpp"
#include "coxmed/improvement/options.hpp"
#include "coxmed/improvement/result.hpp"
#include "coxmed/report/report.hpp"

namespace coxmed {

/// The inputs and results of a completed improvement screen on rank 0.
struct ImprovementRun {
    Provenance provenance;
    const Study& study;
    const StudySummary& summary;
    const ProbeSource& source;  ///< Used only for probe names.
    const ImprovementOptions& options;
    const ImprovementResult& result;
};

[[nodiscard]] Report make_improvement_report(const ImprovementRun& run);

}  // namespace coxmed
