#include "parallel/mpi_cluster.hpp"

#include <unistd.h>

#include <array>
#include <format>

#include "coxmed/parallel/machine.hpp"
#include "parallel/core_affinity.hpp"
#include "parallel/mpi_distribute.hpp"

namespace coxmed {
namespace {

NodeResources query_node_resources(int rank) {
    MPI_Comm node_communicator = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node_communicator);
    int node_rank_count = 0;
    MPI_Comm_size(node_communicator, &node_rank_count);
    const CoreSet local_cores = CoreSet::read_process_affinity();
    std::vector<CoreSet> node_core_sets(node_rank_count);
    MPI_Allgather(&local_cores, sizeof(local_cores), MPI_BYTE, node_core_sets.data(), sizeof(local_cores), MPI_BYTE,
                  node_communicator);
    int min_rank = rank;
    MPI_Bcast(&min_rank, 1, MPI_INT, 0, node_communicator);
    MPI_Comm_free(&node_communicator);
    return {.rank_count = node_core_sets.size(),
            .has_root_rank = min_rank == 0,
            .core_count = compute_cores_per_rank(local_cores, node_core_sets, read_core_quota())};
}

class MpiCluster final : public Cluster {
public:
    [[nodiscard]] std::size_t rank() const override { return transport_.rank(); }
    [[nodiscard]] std::size_t rank_count() const override { return transport_.rank_count(); }
    [[nodiscard]] std::size_t thread_count() const override { return pool_.size(); }

    void for_each(std::size_t task_count, const Task& task) override {
        auto next_check_time = std::chrono::steady_clock::time_point{};
        pool_.for_each(task_count, [&](std::size_t index, std::size_t thread) {
            if (thread == 0 && std::chrono::steady_clock::now() > next_check_time) {
                transport_.throw_if_remote_failed();
                next_check_time = std::chrono::steady_clock::now() + std::chrono::milliseconds{50};
            }
            task(index, thread);
        });
    }

    [[nodiscard]] std::vector<Bytes> gather(Bytes message) override { return transport_.gather(std::move(message)); }
    [[nodiscard]] Bytes broadcast(Bytes message) override { return transport_.broadcast(std::move(message)); }

    void distribute_tasks(std::span<const std::size_t> tasks, const TaskHandler& work,
                          const ResultCollector& collect) override {
        const std::vector thread_counts = gather_values(*this, std::vector{thread_count()});
        if (!is_root()) return run_worker(transport_, pool_, work);
        TaskQueue queue{tasks, collect};
        run_dispatcher(transport_, pool_, thread_counts, queue, work);
    }

    void set_thread_count(std::size_t thread_count) override { pool_.resize(thread_count); }
    [[nodiscard]] NodeResources get_node_resources() const override { return node_; }
    [[nodiscard]] std::size_t received_bytes() const override { return transport_.received_bytes(); }

    void finalize() override {
        transport_.barrier();
        MPI_Finalize();
    }

    [[nodiscard]] int handle_failure(Failure failure, const std::function<void(const Failure&)>& report) override {
        if (!node_.has_root_rank) {  // A missing file or failed allocation may be specific to this node.
            std::array<char, 256> host{};
            gethostname(host.data(), host.size() - 1);
            failure.message += std::format(" (rank {} on {})", rank(), host.data());
        }
        return transport_.handle_failure(std::move(failure), report);
    }

private:
    MpiTransport transport_;
    NodeResources node_ = query_node_resources(transport_.rank());
    ThreadPool pool_;
};

}  // namespace

std::unique_ptr<Cluster> start_mpi_cluster() { return std::make_unique<MpiCluster>(); }

}  // namespace coxmed
