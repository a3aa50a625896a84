#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

#include "coxmed/io/checkpoint.hpp"
#include "coxmed/simulation/experiment.hpp"

namespace coxmed::cli {

struct StudyCheckpoint {
    CheckpointLocation location;
    std::string revisions;     ///< Of the methods whose replicates it holds: "calibrated 2, published 1".
    bool is_outdated = false;  ///< These are not the program's revisions. It then holds every replicate.
};

/// The checkpoint in `directory` that the study continues, or else a new one. Unless `overwrite`, throws InputError
/// if the study was begun with other revisions of its methods and still lacks replicates.
[[nodiscard]] StudyCheckpoint find_study_checkpoint(const std::filesystem::path& directory,
                                                    const Experiment& experiment, std::size_t replicate_count,
                                                    bool overwrite);

}  // namespace coxmed::cli
