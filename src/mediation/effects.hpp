#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "mediation/joint_model.hpp"

namespace coxmed {

struct Decomposition {
    Effects effects;
    std::vector<FactorEffect> factors;
};

/// The effect of the exposure in the model of the covariates alone.
[[nodiscard]] Effect estimate_total_effect(const StudyModels& models, std::size_t exposure);

/// Decomposes an exposure's effect in a usable model: `indirect` is the effect through `counted_probes`, `via_factors`
/// that through the model's latent factors, and `direct` the remainder. `alpha` is the scan's, for all probes.
/// Selection moves `selection_bias` from `direct` to `indirect`; their standard errors are root mean squared errors.
[[nodiscard]] Decomposition decompose_effect(const JointModel& model, std::size_t exposure,
                                             std::span<const Estimate> alpha,
                                             std::span<const std::size_t> counted_probes, double selection_bias = 0);

}  // namespace coxmed
