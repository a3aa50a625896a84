#pragma once

#include "coxmed/core/probe_source.hpp"
#include "coxmed/mediation/options.hpp"
#include "mediation/models.hpp"

namespace coxmed {

/// Collective. The latent factors of up to 10,000 evenly spaced probes. For calibrated models they include the
/// estimated exposure effect delta; otherwise they are orthogonal to the exposures and covariates.
[[nodiscard]] LatentFactors estimate_factors(const StudyModels& models, const ProbeSource& source, ProbeRange partition,
                                             const ScanOptions& options, Executor& executor, Progress& progress);

}  // namespace coxmed
