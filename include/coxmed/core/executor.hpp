#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "coxmed/core/bytes.hpp"

namespace coxmed {

/// Distributes tasks over ranks and threads and gathers the results on rank 0. Every rank makes the calls marked
/// collective, in the same order, from its main thread. An exception on one rank terminates all ranks, so callers need
/// not propagate it.
class Executor {
public:
    using Task = std::function<void(std::size_t task, std::size_t thread)>;
    using TaskHandler = std::function<Bytes(std::size_t task, std::size_t thread)>;
    /// Returns false to stop dispatching tasks. Results of running tasks are still collected.
    using ResultCollector = std::function<bool(std::size_t task, Bytes result)>;

    virtual ~Executor() = default;

    [[nodiscard]] virtual std::size_t rank() const = 0;
    [[nodiscard]] virtual std::size_t rank_count() const = 0;
    [[nodiscard]] virtual std::size_t thread_count() const = 0;
    [[nodiscard]] bool is_root() const { return rank() == 0; }

    /// Runs tasks 0 to count - 1 on this rank's threads, dispatched in order, with thread < thread_count().
    /// After a failure no new task starts, and the exception with the lowest task index is rethrown. Not reentrant.
    virtual void for_each(std::size_t count, const Task& task) = 0;

    /// Collective. Rank 0 receives every rank's message, in rank order; the others receive none.
    [[nodiscard]] virtual std::vector<Bytes> gather(Bytes message) = 0;

    /// Collective. Every rank receives rank 0's message.
    [[nodiscard]] virtual Bytes broadcast(Bytes message) = 0;

    /// Collective. Dispatches rank 0's `tasks`, in order, to idle threads of any rank.
    /// `collect` runs on rank 0, one call at a time, in the order of completion.
    virtual void distribute_tasks(std::span<const std::size_t> tasks, const TaskHandler& work,
                                  const ResultCollector& collect) = 0;
};

/// One rank with one thread: for an analysis that runs inside a task, such as a replicate.
class SerialExecutor final : public Executor {
public:
    [[nodiscard]] std::size_t rank() const override { return 0; }
    [[nodiscard]] std::size_t rank_count() const override { return 1; }
    [[nodiscard]] std::size_t thread_count() const override { return 1; }
    void for_each(std::size_t count, const Task& task) override;
    [[nodiscard]] std::vector<Bytes> gather(Bytes message) override;
    [[nodiscard]] Bytes broadcast(Bytes message) override { return message; }
    void distribute_tasks(std::span<const std::size_t> tasks, const TaskHandler& work,
                          const ResultCollector& collect) override;
};

/// Collective. Rank 0 receives all ranks' values, concatenated in rank order.
template <TriviallyCopyable T>
[[nodiscard]] std::vector<T> gather_values(Executor& executor, std::vector<T> values) {
    if (executor.rank_count() == 1) return values;
    Bytes message;
    if (!executor.is_root()) serialize_range(message, values);
    for (Bytes& received : executor.gather(std::move(message))) {
        if (!received.empty()) values.append_range(ByteReader{received}.read_vector<T>());
        received = Bytes{};
    }
    return executor.is_root() ? std::move(values) : std::vector<T>{};
}

/// Collective. Every rank receives rank 0's values.
template <TriviallyCopyable T>
[[nodiscard]] std::vector<T> broadcast_values(Executor& executor, std::vector<T> values) {
    if (executor.rank_count() == 1) return values;
    Bytes message;
    serialize_range(message, values);
    message = executor.broadcast(std::move(message));
    return ByteReader{message}.read_vector<T>();
}

}  // namespace coxmed
