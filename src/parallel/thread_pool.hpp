#pragma once

#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "coxmed/core/executor.hpp"

namespace coxmed {

/// Worker threads that block between for_each calls. The caller is thread 0, and the workers start lazily.
class ThreadPool {
public:
    void resize(std::size_t thread_count);
    [[nodiscard]] std::size_t size() const { return size_; }

    /// As Executor::for_each.
    void for_each(std::size_t task_count, const Executor::Task& task);

private:
    void run_worker_loop(const std::stop_token& stop_token, std::size_t thread);
    void run_pending_tasks(std::unique_lock<std::mutex>& lock, std::size_t thread);

    std::size_t size_ = 1;
    std::mutex mutex_;
    std::condition_variable_any task_available_;
    std::condition_variable all_idle_;
    const Executor::Task* task_ = nullptr;
    std::size_t next_index_ = 0;
    std::size_t task_count_ = 0;
    std::size_t running_count_ = 0;
    std::size_t failed_task_index_ = 0;
    std::exception_ptr exception_;
    std::vector<std::jthread> workers_;  // Declared last, so joined before the other members are destroyed.
};

}  // namespace coxmed
