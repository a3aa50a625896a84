#include "parallel/mpi_distribute.hpp"

#include <algorithm>
#include <future>
#include <numeric>
#include <thread>

// A task message contains the task index, or is empty if no task remains. A result message ends with its task index.

namespace coxmed {
namespace {

using namespace std::chrono_literals;

/// Runs `run_loop` asynchronously on each thread of `pool`. `request_stop` must make the loops return.
class WorkerGroup {
public:
    WorkerGroup(ThreadPool& pool, std::function<void(std::size_t thread)> run_loop, std::function<void()> request_stop)
        : request_stop_(std::move(request_stop)),
          completion_(std::async(std::launch::async, [&pool, run_loop = std::move(run_loop)] {
              pool.for_each(pool.size(), [&](std::size_t /*task*/, std::size_t thread) { run_loop(thread); });
          })) {}
    ~WorkerGroup() { request_stop_(); }  // The destructor of completion_ then joins the threads.

    /// If all loops have returned, marks the group as finished and rethrows their exception, if any.
    void poll_completion() {
        if (completion_.valid() && completion_.wait_for(0s) == std::future_status::ready) completion_.get();
    }

    [[nodiscard]] bool has_finished() const { return !completion_.valid(); }

private:
    std::function<void()> request_stop_;
    std::future<void> completion_;
};

/// The task and result queues between a worker rank's main thread and its WorkerGroup.
class WorkerChannel {
public:
    void push_task(std::size_t task) {
        const std::scoped_lock lock{mutex_};
        tasks_.push_back(task);
        task_available_.notify_one();
    }

    void close() {
        const std::scoped_lock lock{mutex_};
        is_closed_ = true;
        task_available_.notify_all();
    }

    void run_tasks(const Executor::TaskHandler& work, std::size_t thread) {
        try {
            while (const auto task = pop_task()) {
                Bytes result = work(*task, thread);
                serialize_value(result, *task);
                const std::scoped_lock lock{mutex_};
                results_.push_back(std::move(result));
                result_available_.notify_one();
            }
        } catch (...) {
            close();
            throw;
        }
    }

    [[nodiscard]] std::vector<Bytes> pop_results(std::chrono::microseconds timeout) {
        std::unique_lock lock{mutex_};
        result_available_.wait_for(lock, timeout, [&] { return !results_.empty(); });
        return std::exchange(results_, {});
    }

private:
    std::optional<std::size_t> pop_task() {
        std::unique_lock lock{mutex_};
        task_available_.wait(lock, [&] { return is_closed_ || !tasks_.empty(); });
        if (is_closed_) return std::nullopt;
        const std::size_t task = tasks_.front();
        tasks_.pop_front();
        return task;
    }

    std::mutex mutex_;
    std::condition_variable task_available_;
    std::condition_variable result_available_;
    std::deque<std::size_t> tasks_;
    std::vector<Bytes> results_;
    bool is_closed_ = false;
};

/// An adaptive polling interval: it decreases while messages arrive and increases while none do.
class PollBackoff {
public:
    [[nodiscard]] std::chrono::microseconds update_interval(bool is_busy) {
        interval_ = is_busy ? std::max(interval_ / 2, 100us) : std::min(interval_ * 5 / 4, 4000us);
        return interval_;
    }

private:
    std::chrono::microseconds interval_ = 100us;
};

}  // namespace

void run_dispatcher(MpiTransport& transport, ThreadPool& pool, std::span<const std::size_t> thread_counts,
                    TaskQueue& tasks, const Executor::TaskHandler& work) {
    const std::size_t total_thread_count = std::reduce(thread_counts.begin(), thread_counts.end());
    std::vector<std::size_t> pending_counts(thread_counts.size());
    std::size_t total_pending_count = 0;
    // Prefetch one task per thread to hide the dispatch latency, except near the end of the queue, where that would
    // unbalance the load.
    const auto dispatch_tasks = [&](int rank) {
        while (pending_counts[rank] <
               thread_counts[rank] * (tasks.count_remaining() > 2 * total_thread_count ? 2 : 1)) {
            const auto task = tasks.pop_task();
            if (!task) return;
            Bytes message;
            serialize_value(message, *task);
            transport.send_async(rank, Tag::task, std::move(message));
            ++pending_counts[rank];
            ++total_pending_count;
        }
    };

    WorkerGroup workers{pool, [&](std::size_t thread) { tasks.run_tasks(work, thread); }, [&] { tasks.close(); }};
    for (int rank = 1; rank < transport.rank_count(); ++rank) dispatch_tasks(rank);
    for (PollBackoff backoff; total_pending_count > 0 || !workers.has_finished(); workers.poll_completion()) {
        transport.throw_if_remote_failed();
        const bool sends_complete = transport.are_sends_complete();
        auto received = transport.try_receive(Tag::result);
        const auto interval = backoff.update_interval(received || !sends_complete);
        if (!received) {
            std::this_thread::sleep_for(interval);
            continue;
        }
        const auto task = ByteReader{std::span{received->bytes}.last(sizeof(std::size_t))}.read_value<std::size_t>();
        received->bytes.resize(received->bytes.size() - sizeof(task));
        tasks.collect_result(task, std::move(received->bytes));
        --pending_counts[received->source_rank];
        --total_pending_count;
        dispatch_tasks(received->source_rank);
    }
    for (int rank = 1; rank < transport.rank_count(); ++rank) transport.send_async(rank, Tag::task, {});
    transport.wait_until([&] { return transport.are_sends_complete(); });
}

void run_worker(MpiTransport& transport, ThreadPool& pool, const Executor::TaskHandler& work) {
    WorkerChannel channel;
    WorkerGroup workers{pool, [&](std::size_t thread) { channel.run_tasks(work, thread); }, [&] { channel.close(); }};
    for (PollBackoff backoff;; workers.poll_completion()) {
        transport.throw_if_remote_failed();
        bool is_busy = !transport.are_sends_complete();
        while (const auto received = transport.try_receive(Tag::task)) {
            if (received->bytes.empty()) return transport.wait_until([&] { return transport.are_sends_complete(); });
            channel.push_task(ByteReader{received->bytes}.read_value<std::size_t>());
            is_busy = true;
        }
        for (Bytes& result : channel.pop_results(backoff.update_interval(is_busy)))
            transport.send_async(0, Tag::result, std::move(result));
    }
}

}  // namespace coxmed
