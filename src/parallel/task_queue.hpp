#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "coxmed/core/executor.hpp"

namespace coxmed {

/// Rank 0's state in Executor::distribute: the undispatched tasks and the callback that collects their results.
class TaskQueue {
public:
    TaskQueue(std::span<const std::size_t> tasks, const Executor::ResultCollector& collect)
        : tasks_(tasks), collect_(collect) {}

    [[nodiscard]] std::size_t count_remaining() const {
        return tasks_.size() - std::min(next_index_.load(), tasks_.size());
    }
    void close() { next_index_ = tasks_.size(); }

    [[nodiscard]] std::optional<std::size_t> pop_task() {
        const std::size_t index = next_index_++;
        return index < tasks_.size() ? std::optional{tasks_[index]} : std::nullopt;
    }

    void collect_result(std::size_t task, Bytes result) {
        const std::scoped_lock lock{collect_mutex_};
        if (has_collect_failed_) return;
        has_collect_failed_ = true;  // Remains set if collect_ throws.
        if (!collect_(task, std::move(result))) close();
        has_collect_failed_ = false;
    }

    /// Runs tasks on the calling thread until the queue is empty.
    void run_tasks(const Executor::TaskHandler& work, std::size_t thread) {
        try {
            while (const auto task = pop_task()) collect_result(*task, work(*task, thread));
        } catch (...) {
            close();
            throw;
        }
    }

private:
    std::span<const std::size_t> tasks_;
    const Executor::ResultCollector& collect_;
    std::atomic<std::size_t> next_index_ = 0;
    std::mutex collect_mutex_;
    bool has_collect_failed_ = false;
};

}  // namespace coxmed
