#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "coxmed/core/error.hpp"
#include "coxmed/core/executor.hpp"
#include "coxmed/core/progress.hpp"
#include "coxmed/simulation/experiment.hpp"

namespace coxmed {

/// The maximum number of replicates over all designs of a study.
inline constexpr std::size_t max_task_count = 10'000'000;

/// An input file of the replicates can no longer be read.
class InputReadError : public InputError {
public:
    using InputError::InputError;
};

/// The design varies fastest, so that long task ranges of equal length have about the same cost.
[[nodiscard]] inline std::size_t compute_task_index(const Experiment& experiment, std::size_t design,
                                                    std::size_t replicate) {
    return replicate * experiment.design_count() + design;
}

/// Receives a task's result on rank 0, in the form that decode_replicate takes.
using SaveReplicate = std::function<void(std::size_t task, std::span<const std::byte> record)>;

/// Collective. Runs rank 0's tasks on idle threads, until `stop_requested` is true on some rank.
/// Returns, on every rank, whether all tasks completed.
[[nodiscard]] bool run_replicates(const Experiment& experiment, std::span<const std::size_t> tasks,
                                  const SaveReplicate& save, const std::function<bool()>& stop_requested,
                                  Executor& executor, Progress& progress);

/// The result of `work`, or the message of the InputError with which it rejects the replicate's data. InputReadError
/// and every other exception, such as std::bad_alloc or a bug's std::logic_error, propagate and abort the run.
[[nodiscard]] ReplicateRecord try_replicate(const std::function<Bytes()>& work);

[[nodiscard]] Bytes encode_replicate(ReplicateRecord record);
[[nodiscard]] ReplicateRecord decode_replicate(Bytes record);

}  // namespace coxmed
