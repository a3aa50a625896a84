// Scenarios that ranks_test.cpp runs under mpirun: parallel_ranks SCENARIO [RANK]

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <map>
#include <numeric>
#include <set>
#include <source_location>
#include <stdexcept>
#include <string>
#include <thread>

#include "coxmed/parallel/cluster.hpp"

namespace coxmed {
namespace {

using namespace std::chrono_literals;

void assert_true(bool condition, std::source_location location = std::source_location::current()) {
    if (!condition) throw std::runtime_error("assertion failed at line " + std::to_string(location.line()));
}

std::vector<std::size_t> make_index_range(std::size_t count) {
    std::vector<std::size_t> indices(count);
    std::ranges::iota(indices, 0);
    return indices;
}

void exchange_messages(Cluster& cluster, std::size_t /*failing_rank*/) {
    const auto make_partition = [](std::size_t rank) { return make_index_range(rank % 3 * 200'001); };
    std::vector<std::size_t> expected;
    for (std::size_t rank = 0; rank < cluster.rank_count(); ++rank) expected.append_range(make_partition(rank));
    const std::vector gathered = gather_values(cluster, make_partition(cluster.rank()));
    assert_true(cluster.is_root() ? gathered == expected : gathered.empty());
    assert_true(broadcast_values(cluster, gathered) == expected);
    assert_true(cluster.broadcast({}).empty());
    assert_true(cluster.received_bytes() >= 8 * expected.size() &&
                cluster.received_bytes() < 8 * expected.size() + 1000);
}

void exchange_over_2_gb(Cluster& cluster, std::size_t /*failing_rank*/) {
    constexpr std::size_t size = (1ULL << 31) + 12'345;
    Bytes message(cluster.rank() == 1 ? size : 0);
    if (!message.empty()) message.back() = std::byte{7};
    std::vector gathered = cluster.gather(std::move(message));
    message = cluster.broadcast(cluster.is_root() ? std::move(gathered[1]) : Bytes{});
    assert_true(message.size() == size && message.back() == std::byte{7});
}

void distribute_tasks(Cluster& cluster, std::size_t /*failing_rank*/) {
    const auto work = [&](std::size_t task, std::size_t thread) {
        std::this_thread::sleep_for(5ms);
        Bytes result;
        serialize_value(result, cluster.rank() * cluster.thread_count() + thread);
        serialize_range(result, make_index_range(task % 50 == 0 ? 100'000 : task));
        return result;
    };
    for (const std::size_t requested_count : {400, 10}) {
        std::multiset<std::size_t> completed;
        std::set<std::size_t> workers;
        cluster.distribute_tasks(
            make_index_range(cluster.is_root() ? 400 : 0), work, [&](std::size_t task, const Bytes& result) {
                ByteReader reader{result};
                workers.insert(reader.read_value<std::size_t>());
                assert_true(reader.read_vector<std::size_t>() == make_index_range(task % 50 == 0 ? 100'000 : task) &&
                            reader.is_at_end());
                completed.insert(task);
                return completed.size() < requested_count;
            });
        if (!cluster.is_root()) continue;
        assert_true(std::ranges::equal(completed, make_index_range(completed.size())));
        assert_true(completed.size() >= requested_count &&
                    completed.size() <= requested_count + 2 * cluster.rank_count() * cluster.thread_count());
        assert_true(requested_count < 400 || workers.size() == cluster.rank_count() * cluster.thread_count());
    }
    cluster.distribute_tasks({}, work, {});
}

void wait_for_root(Cluster& cluster, std::size_t /*failing_rank*/) {
    const std::clock_t start = std::clock();
    if (cluster.is_root()) std::this_thread::sleep_for(500ms);
    (void)cluster.broadcast({});
    assert_true(std::clock() - start < CLOCKS_PER_SEC / 5);
}

void throw_on_rank(const Cluster& cluster, std::size_t failing_rank) {
    if (cluster.rank() == failing_rank || failing_rank == cluster.rank_count())
        throw std::range_error("injected failure");
}

void fail_before_gather(Cluster& cluster, std::size_t failing_rank) {
    throw_on_rank(cluster, failing_rank);
    (void)cluster.gather(Bytes(1'000'000));
}

void fail_in_loop(Cluster& cluster, std::size_t failing_rank) {
    cluster.for_each(1'000'000, [&](std::size_t /*task*/, std::size_t thread) {
        if (thread == 1) throw_on_rank(cluster, failing_rank);
        std::this_thread::sleep_for(5ms);
    });
}

void fail_in_task(Cluster& cluster, std::size_t failing_rank) {
    const auto work = [&](std::size_t task, std::size_t /*thread*/) {
        if (task > 50) throw_on_rank(cluster, failing_rank);
        std::this_thread::sleep_for(5ms);
        return Bytes(100'000);
    };
    cluster.distribute_tasks(make_index_range(1'000'000), work, [](std::size_t, const Bytes&) { return true; });
}

void fail_with_unresponsive_ranks(Cluster& cluster, std::size_t failing_rank) {
    throw_on_rank(cluster, failing_rank);
    std::this_thread::sleep_for(1h);
}

const std::map<std::string, void (*)(Cluster&, std::size_t)> scenarios{
    {"exchange", exchange_messages},
    {"exchange_over_2_gb", exchange_over_2_gb},
    {"distribute", distribute_tasks},
    {"wait_for_root", wait_for_root},
    {"fail_before_gather", fail_before_gather},
    {"fail_in_loop", fail_in_loop},
    {"fail_in_task", fail_in_task},
    {"fail_with_unresponsive_ranks", fail_with_unresponsive_ranks}};

}  // namespace
}  // namespace coxmed

int main(int argc, char** argv) {
    const auto cluster = coxmed::start_cluster();
    coxmed::Failure failure;
    try {
        cluster->set_thread_count(2);
        coxmed::scenarios.at(argv[1])(*cluster, argc > 2 ? std::stoul(argv[2]) : 0);
        cluster->finalize();
        return 0;
    } catch (const coxmed::RemoteRankError&) {
        failure = {};
    } catch (const std::exception& error) {
        failure = {42, error.what()};
    }
    const int exit_code =
        cluster->handle_failure(failure, [](const auto& reported) { std::fputs(reported.message.c_str(), stderr); });
    std::fputs((std::to_string(exit_code) + ",").c_str(), stdout);
    return std::fflush(stdout) == 0 ? exit_code : 1;
}
