#include "parallel/mpi_transport.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>

#include "parallel/environment.hpp"

namespace coxmed {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// An MPI datatype of `size` contiguous bytes, because MPI's element counts are limited to 2^31 - 1.
class ByteArrayDatatype {
public:
    explicit ByteArrayDatatype(std::size_t size) {
        constexpr std::size_t block_size = 1 << 20;
        MPI_Datatype block = MPI_DATATYPE_NULL;
        MPI_Type_contiguous(block_size, MPI_BYTE, &block);
        const std::array counts{static_cast<int>(size / block_size), static_cast<int>(size % block_size)};
        const std::array<MPI_Aint, 2> offsets{0, static_cast<MPI_Aint>(size - size % block_size)};
        const std::array types{block, MPI_BYTE};
        MPI_Type_create_struct(2, counts.data(), offsets.data(), types.data(), &type_);
        MPI_Type_commit(&type_);
        MPI_Type_free(&block);
    }
    ByteArrayDatatype(const ByteArrayDatatype&) = delete;
    ByteArrayDatatype& operator=(const ByteArrayDatatype&) = delete;
    ~ByteArrayDatatype() { MPI_Type_free(&type_); }  // Pending transfers keep a reference to the type.

    [[nodiscard]] MPI_Datatype type() const { return type_; }

private:
    MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

bool has_completed(MPI_Request& request) {
    int is_complete = 0;
    MPI_Test(&request, &is_complete, MPI_STATUS_IGNORE);
    return is_complete != 0;
}

/// Polls `predicate` until it is true; returns false after `timeout`. Sleeps for 1/32 of the elapsed time, so that
/// short waits have low latency and long waits use little CPU time.
bool poll_until(const std::function<bool()>& predicate, Clock::duration timeout = Clock::duration::max()) {
    const auto start = Clock::now();
    while (!predicate()) {
        const auto elapsed = Clock::now() - start;
        if (elapsed > timeout) return false;
        if (elapsed < 100us) {
            std::this_thread::yield();
        } else {
            std::this_thread::sleep_for(std::min<Clock::duration>(elapsed / 32, elapsed < 1s ? 1ms : 5ms));
        }
    }
    return true;
}

bool is_single_node_job() {
    if (const auto world_size = read_environment_count("OMPI_COMM_WORLD_SIZE")) {
        return world_size == read_environment_count("OMPI_COMM_WORLD_LOCAL_SIZE");
    }
    return read_environment_count("SLURM_STEP_NUM_NODES") == 1;
}

/// Sets Open MPI's environment variables, except those that the user has set.
void set_open_mpi_defaults() {
    setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
    setenv("OMPI_MCA_orte_execute_quiet", "1", 0);  // Suppresses MPI_Abort's banner after the error message.
    if (!is_single_node_job()) return;
    // Shared memory is sufficient on one node, and network and device discovery takes 0.3 s.
    setenv("OMPI_MCA_pml", "ob1", 0);
    setenv("OMPI_MCA_btl", "self,vader", 0);
    setenv("HWLOC_COMPONENTS", "-linux:io,-linux:pci", 0);
    setenv("HWLOC_PLUGINS_BLACKLIST", "hwloc_pci,hwloc_opencl,hwloc_gl,hwloc_xml_libxml", 0);
}

Bytes serialize_failure(const Failure& failure) {
    Bytes bytes;
    serialize_value(bytes, failure.exit_code);
    serialize_range(bytes, failure.message);
    return bytes;
}

Failure deserialize_failure(const Bytes& bytes) {
    ByteReader reader{bytes};
    const int exit_code = reader.read_value<int>();
    const std::vector message = reader.read_vector<char>();
    return {exit_code, {message.begin(), message.end()}};
}

/// MPI_Finalize may hang with pending transfers, so a watchdog thread exits with `exit_code` after 5 s.
int finalize_mpi_with_timeout(int exit_code) {
    std::thread{[exit_code] {
        std::this_thread::sleep_for(5s);
        std::_Exit(exit_code);
    }}.detach();
    MPI_Finalize();
    return exit_code;
}

}  // namespace

MpiTransport::MpiTransport() {
    set_open_mpi_defaults();
    int provided_thread_level = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided_thread_level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count_);
}

void MpiTransport::barrier() {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    wait_until([&] { return has_completed(request); });
}

std::vector<Bytes> MpiTransport::gather(Bytes message) {
    barrier();
    constexpr int tag = static_cast<int>(Tag::gathered);
    const std::uint64_t size = message.size();
    std::vector<std::uint64_t> sizes(rank_ == 0 ? rank_count_ : 0);
    MPI_Gather(&size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    if (rank_ != 0) {
        if (size > 0) MPI_Send(message.data(), 1, ByteArrayDatatype{size}.type(), 0, tag, MPI_COMM_WORLD);
        return {};
    }
    std::vector<Bytes> messages(rank_count_);
    messages[0] = std::move(message);
    for (int source_rank = 1; source_rank < rank_count_; ++source_rank)
        messages[source_rank].resize(sizes[source_rank]);
    std::vector<MPI_Request> requests(rank_count_, MPI_REQUEST_NULL);
    for (int source_rank = 1; source_rank < rank_count_; ++source_rank) {
        if (sizes[source_rank] == 0) continue;
        MPI_Irecv(messages[source_rank].data(), 1, ByteArrayDatatype{sizes[source_rank]}.type(), source_rank, tag,
                  MPI_COMM_WORLD, &requests[source_rank]);
        received_bytes_ += sizes[source_rank];
    }
    MPI_Waitall(rank_count_, requests.data(), MPI_STATUSES_IGNORE);
    return messages;
}

Bytes MpiTransport::broadcast(Bytes message) {
    barrier();
    std::uint64_t size = message.size();
    MPI_Bcast(&size, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    message.resize(size);
    constexpr std::size_t max_chunk_size = 1 << 30;
    for (std::size_t offset = 0; offset < size; offset += max_chunk_size) {
        MPI_Bcast(message.data() + offset, static_cast<int>(std::min(max_chunk_size, size - offset)), MPI_BYTE, 0,
                  MPI_COMM_WORLD);
    }
    if (rank_ != 0) received_bytes_ += size;
    return message;
}

void MpiTransport::send_async(int destination_rank, Tag tag, Bytes message) {
    Transfer& transfer = outgoing_.emplace_back(std::move(message));
    MPI_Isend(transfer.bytes.data(), 1, ByteArrayDatatype{transfer.bytes.size()}.type(), destination_rank,
              static_cast<int>(tag), MPI_COMM_WORLD, &transfer.request);
}

bool MpiTransport::are_sends_complete() {
    while (!outgoing_.empty() && has_completed(outgoing_.front().request)) outgoing_.pop_front();
    return outgoing_.empty();
}

bool MpiTransport::has_message(Tag tag) const {
    int is_available = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, static_cast<int>(tag), MPI_COMM_WORLD, &is_available, MPI_STATUS_IGNORE);
    return is_available != 0;
}

std::optional<ReceivedMessage> MpiTransport::try_receive(Tag tag) {
    return try_receive_with_check(tag, [&] { throw_if_remote_failed(); });
}

std::optional<ReceivedMessage> MpiTransport::try_receive_with_check(Tag tag,
                                                                    const std::function<void()>& check_failure) {
    int is_available = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, static_cast<int>(tag), MPI_COMM_WORLD, &is_available, &status);
    if (is_available == 0) return std::nullopt;
    MPI_Count size = 0;
    MPI_Get_elements_x(&status, MPI_BYTE, &size);
    Transfer& transfer = incoming_.emplace_back(Bytes(size));
    MPI_Irecv(transfer.bytes.data(), 1, ByteArrayDatatype{transfer.bytes.size()}.type(), status.MPI_SOURCE,
              status.MPI_TAG, MPI_COMM_WORLD, &transfer.request);
    poll_until([&] { return has_completed(transfer.request) || (check_failure(), false); });
    ReceivedMessage received{status.MPI_SOURCE, std::move(transfer.bytes)};
    incoming_.pop_back();
    received_bytes_ += size;
    return received;
}

void MpiTransport::throw_if_remote_failed() {
    if (has_message(Tag::stop) || (rank_ == 0 && has_message(Tag::failure))) throw RemoteRankError{};
}

void MpiTransport::wait_until(const std::function<bool()>& predicate) {
    poll_until([&] {
        if (predicate()) return true;
        throw_if_remote_failed();
        return false;
    });
}

// A failing rank notifies rank 0, which reports the failure and stops all ranks. If rank 0 does not respond within the
// timeout, the failing rank does both itself. The timeouts are staggered by rank, so that only one rank reports.
int MpiTransport::handle_failure(Failure failure, const std::function<void(const Failure&)>& report) {
    const auto receive_unchecked = [&](Tag tag) { return try_receive_with_check(tag, [] {}); };
    if (rank_ != 0 && !has_message(Tag::stop)) {
        send_async(0, Tag::failure, serialize_failure(failure));
        poll_until([&] { return has_message(Tag::stop); }, 3s + rank_ % 100 * 20ms);
    }
    if (const auto stop_message = receive_unchecked(Tag::stop)) {
        send_async(stop_message->source_rank, Tag::stopped, {});
        return finalize_mpi_with_timeout(deserialize_failure(stop_message->bytes).exit_code);
    }
    if (failure.message.empty()) {
        if (const auto received = receive_unchecked(Tag::failure)) failure = deserialize_failure(received->bytes);
    }
    report(failure);
    return stop_all_ranks(failure);
}

int MpiTransport::stop_all_ranks(const Failure& failure) {
    for (int destination_rank = 0; destination_rank < rank_count_; ++destination_rank) {
        if (destination_rank != rank_)
            send_async(destination_rank, Tag::stop, serialize_failure({.exit_code = failure.exit_code}));
    }
    int running_count = rank_count_ - 1;
    const auto have_all_stopped = [&] {
        while (try_receive_with_check(Tag::stopped, [] {})) --running_count;
        return running_count == 0;
    };
    if (!poll_until(have_all_stopped, 2s)) MPI_Abort(MPI_COMM_WORLD, failure.exit_code);
    return finalize_mpi_with_timeout(failure.exit_code);
}

}  // namespace coxmed
