#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <string>

#include "coxmed/core/executor.hpp"

namespace coxmed {

struct Failure {
    int exit_code = 1;
    std::string message;
};

/// Thrown to unwind a rank that was notified of another rank's failure.
class RemoteRankError : public std::exception {
public:
    [[nodiscard]] const char* what() const noexcept override { return "another rank has failed"; }
};

/// The layout of this rank's node and the cores allocated to the rank.
struct NodeResources {
    std::size_t rank_count = 1;  ///< Ranks on this node.
    bool has_root_rank = true;   ///< Whether rank 0 is on this node.
    std::size_t core_count = 1;  ///< Cores allocated to this rank; at least 1.
};

/// All processes of a run, with their startup, shutdown and failure handling.
class Cluster : public Executor {
public:
    /// Sets the number of threads of this rank, initially 1.
    virtual void set_thread_count(std::size_t thread_count) = 0;

    [[nodiscard]] virtual NodeResources get_node_resources() const = 0;

    /// Payload bytes that this rank has received from other ranks.
    [[nodiscard]] virtual std::size_t received_bytes() const = 0;

    /// Collective; the last call of a successful run. Blocks, without busy-waiting, until all ranks have called it.
    virtual void finalize() = 0;

    /// The last call on a rank that caught an exception; for RemoteRankError, pass an empty message. One rank calls
    /// `report` with the first failure that it received, and all ranks return that failure's exit code. If a rank does
    /// not acknowledge within a timeout of a few seconds, the job is aborted with that code.
    [[nodiscard]] virtual int handle_failure(Failure failure, const std::function<void(const Failure&)>& report) = 0;
};

/// Creates a single-process cluster with a thread pool. A `thread_count` of 0 uses all available cores.
[[nodiscard]] std::unique_ptr<Cluster> start_threads(std::size_t thread_count = 0);

/// Initialises MPI if a launcher started several processes; otherwise makes no MPI call. Call once per process.
/// Throws InputError if several processes were started that MPI cannot connect.
[[nodiscard]] std::unique_ptr<Cluster> start_cluster();

/// False in all but the first process of a launch, even where start_cluster() fails.
[[nodiscard]] bool is_first_process();

}  // namespace coxmed
