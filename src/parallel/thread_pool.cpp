#include "parallel/thread_pool.hpp"

#include <algorithm>
#include <format>
#include <stdexcept>
#include <system_error>
#include <utility>

namespace coxmed {

void ThreadPool::resize(std::size_t thread_count) {
    workers_.clear();
    size_ = std::max<std::size_t>(thread_count, 1);
}

void ThreadPool::for_each(std::size_t task_count, const Executor::Task& task) {
    try {
        for (std::size_t thread = workers_.size() + 1; thread < std::min(size_, task_count); ++thread) {
            workers_.emplace_back(
                [this, thread](const std::stop_token& stop_token) { run_worker_loop(stop_token, thread); });
        }
    } catch (const std::system_error& error) {
        throw std::runtime_error(std::format("cannot start {} threads: {}. Lower --threads.", size_, error.what()));
    }
    std::unique_lock lock{mutex_};
    if (task_ != nullptr) throw std::logic_error("ThreadPool::for_each calls cannot be nested");
    task_ = &task;
    next_index_ = 0;
    task_count_ = task_count;
    if (task_count > 1) task_available_.notify_all();
    run_pending_tasks(lock, 0);
    all_idle_.wait(lock, [&] { return running_count_ == 0; });
    task_ = nullptr;
    if (exception_) std::rethrow_exception(std::exchange(exception_, nullptr));
}

void ThreadPool::run_worker_loop(const std::stop_token& stop_token, std::size_t thread) {
    std::unique_lock lock{mutex_};
    while (task_available_.wait(lock, stop_token, [&] { return next_index_ < task_count_; })) {
        run_pending_tasks(lock, thread);
        if (running_count_ == 0) all_idle_.notify_one();
    }
}

void ThreadPool::run_pending_tasks(std::unique_lock<std::mutex>& lock, std::size_t thread) {
    while (next_index_ < task_count_) {
        const std::size_t index = next_index_++;
        ++running_count_;
        lock.unlock();
        std::exception_ptr exception;
        try {
            (*task_)(index, thread);
        } catch (...) {
            exception = std::current_exception();
        }
        lock.lock();
        --running_count_;
        if (exception && (!exception_ || index < failed_task_index_)) {
            exception_ = exception;
            failed_task_index_ = index;
            next_index_ = task_count_;
        }
    }
}

}  // namespace coxmed
