#pragma once

#include "parallel/mpi_transport.hpp"
#include "parallel/task_queue.hpp"
#include "parallel/thread_pool.hpp"

namespace coxmed {

// The two sides of Executor::distribute. On every rank the pool's threads run tasks, while the main thread only sends
// and polls for messages.

/// Runs on rank 0. `thread_counts` is indexed by rank.
void run_dispatcher(MpiTransport& transport, ThreadPool& pool, std::span<const std::size_t> thread_counts,
                    TaskQueue& tasks, const Executor::TaskHandler& work);

/// Runs on every rank except 0.
void run_worker(MpiTransport& transport, ThreadPool& pool, const Executor::TaskHandler& work);

}  // namespace coxmed
