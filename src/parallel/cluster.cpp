#include "coxmed/parallel/cluster.hpp"

#include <format>

#include "coxmed/core/error.hpp"
#include "coxmed/parallel/machine.hpp"
#include "parallel/core_affinity.hpp"
#include "parallel/environment.hpp"
#include "parallel/launcher.hpp"
#include "parallel/mpi_cluster.hpp"
#include "parallel/task_queue.hpp"
#include "parallel/thread_pool.hpp"

namespace coxmed {
namespace {

class SingleProcessCluster final : public Cluster {
public:
    [[nodiscard]] std::size_t rank() const override { return 0; }
    [[nodiscard]] std::size_t rank_count() const override { return 1; }
    [[nodiscard]] std::size_t thread_count() const override { return pool_.size(); }
    void for_each(std::size_t count, const Task& task) override { pool_.for_each(count, task); }
    [[nodiscard]] std::vector<Bytes> gather(Bytes message) override {
        return SerialExecutor{}.gather(std::move(message));
    }
    [[nodiscard]] Bytes broadcast(Bytes message) override { return message; }

    void distribute_tasks(std::span<const std::size_t> tasks, const TaskHandler& work,
                          const ResultCollector& collect) override {
        TaskQueue queue{tasks, collect};
        pool_.for_each(std::min(thread_count(), tasks.size()),
                       [&](std::size_t /*task*/, std::size_t thread) { queue.run_tasks(work, thread); });
    }

    void set_thread_count(std::size_t thread_count) override { pool_.resize(thread_count); }

    [[nodiscard]] NodeResources get_node_resources() const override {
        const CoreSet cores = CoreSet::read_process_affinity();
        return {.core_count = compute_cores_per_rank(cores, {&cores, 1}, read_core_quota())};
    }

    [[nodiscard]] std::size_t received_bytes() const override { return 0; }
    void finalize() override {}

    [[nodiscard]] int handle_failure(Failure failure, const std::function<void(const Failure&)>& report) override {
        report(failure);
        return failure.exit_code;
    }

private:
    ThreadPool pool_;
};

}  // namespace

std::unique_ptr<Cluster> start_threads(std::size_t thread_count) {
    auto process = std::make_unique<SingleProcessCluster>();
    process->set_thread_count(thread_count > 0 ? thread_count : process->get_node_resources().core_count);
    return process;
}

std::unique_ptr<Cluster> start_cluster() {
    const auto [process_count, has_pmix_server] = read_launch_environment();
    if (process_count == 1) return start_threads(1);
    if (has_pmix_server) {
        auto cluster = start_mpi_cluster();
        if (process_count == 0 || cluster->rank_count() > 1) return cluster;
    }
    throw InputError(
        std::format("{} processes were started that MPI cannot connect, so each would run the entire "
                    "job. Start them with `srun --mpi=pmix` or with Open MPI's `mpirun`, or start one "
                    "process with `srun --ntasks=1`.",
                    process_count));
}

bool is_first_process() {
    for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"}) {
        if (const auto rank = read_environment_count(name)) return *rank == 0;
    }
    return true;
}

}  // namespace coxmed
