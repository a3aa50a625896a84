#pragma once

#include <mpi.h>

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "coxmed/parallel/cluster.hpp"

namespace coxmed {

enum class Tag : std::uint8_t { task, result, failure, stop, stopped, gathered };

struct ReceivedMessage {
    int source_rank = 0;
    Bytes bytes;
};

/// Transfers messages of any size between ranks. Main thread only.
///
/// MPI's blocking calls busy-wait and cannot be interrupted. So every potentially long wait is a polling loop that
/// sleeps and throws RemoteRankError if another rank has failed. Blocking calls are used only after a barrier.
class MpiTransport {
public:
    MpiTransport();

    [[nodiscard]] int rank() const { return rank_; }
    [[nodiscard]] int rank_count() const { return rank_count_; }
    [[nodiscard]] std::size_t received_bytes() const { return received_bytes_; }

    void barrier();
    [[nodiscard]] std::vector<Bytes> gather(Bytes message);
    [[nodiscard]] Bytes broadcast(Bytes message);

    /// Non-blocking. The transfer progresses during later calls.
    void send_async(int destination_rank, Tag tag, Bytes message);
    [[nodiscard]] bool are_sends_complete();
    [[nodiscard]] std::optional<ReceivedMessage> try_receive(Tag tag);

    void throw_if_remote_failed();
    void wait_until(const std::function<bool()>& predicate);

    /// Implements Cluster::handle_failure. Finalises MPI.
    [[nodiscard]] int handle_failure(Failure failure, const std::function<void(const Failure&)>& report);

private:
    /// Owned by the transport, so that stack unwinding never frees a buffer that MPI still uses.
    struct Transfer {
        Bytes bytes;
        MPI_Request request = MPI_REQUEST_NULL;
    };

    [[nodiscard]] bool has_message(Tag tag) const;
    [[nodiscard]] std::optional<ReceivedMessage> try_receive_with_check(Tag tag,
                                                                        const std::function<void()>& check_failure);
    [[nodiscard]] int stop_all_ranks(const Failure& failure);

    int rank_ = 0;
    int rank_count_ = 1;
    std::size_t received_bytes_ = 0;
    std::deque<Transfer> outgoing_;
    std::deque<Transfer> incoming_;
};

}  // namespace coxmed
