#pragma once

#include <cstddef>
#include <optional>

#include "coxmed/cli/context.hpp"
#include "coxmed/simulation/experiment.hpp"

namespace coxmed::cli {

/// One of `count` equal partitions of a study's replicates, numbered from 1.
struct StudyPart {
    std::size_t number = 1;
    std::size_t count = 1;
};

struct StudyScope {
    std::size_t replicate_count = 500;  ///< Of each design.
    std::optional<StudyPart> part;
};

/// Collective. Runs the replicates that the checkpoint in --out lacks and, unless this is a part, writes the results.
/// `replicate_estimate` has the time of one replicate of every design, and the memory that a rank holds for any real
/// probes.
void run_checkpointed_study(const Experiment& experiment, const StudyScope& scope,
                            const ResourceEstimate& replicate_estimate, Context& context);

}  // namespace coxmed::cli
