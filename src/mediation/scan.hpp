#pragma once

#include <cstdint>
#include <vector>

#include "coxmed/core/probe_source.hpp"
#include "coxmed/mediation/options.hpp"
#include "coxmed/mediation/result.hpp"
#include "mediation/models.hpp"

namespace coxmed {

/// A study with the marginal fit of every probe. The statistics of all probes are on rank 0.
struct ScannedStudy {
    /// Collective.
    ScannedStudy(const Study& study, ProbeSource& probe_source, const ScanOptions& scan_options,
                 Executor& task_executor, Progress& stage_progress);

    [[nodiscard]] bool is_ok(std::size_t probe) const { return scan.probes[probe].status == ProbeStatus::ok; }

    ProbeSource* source;
    Executor* executor;
    Progress* progress;
    ScanOptions options;
    StudyModels models;
    ProbeRange partition;
    std::vector<std::uint8_t> local_is_ok;
    ProbeScan scan;
};

}  // namespace coxmed
