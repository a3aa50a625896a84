#include "coxmed/core/probe_source.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace coxmed {
namespace {

/// The number of probes in about 400 kB, as a multiple of the SIMD width.
std::size_t compute_batch_size(std::size_t sample_count) {
    return std::clamp<std::size_t>(50'000 / std::max<std::size_t>(sample_count, 1) / 16 * 16, 16, 256);
}

/// Visits `count` probes, of which the i-th has the index `get_probe(i)`.
template <class GetProbe>
void visit_blocks(const ProbeSource& source, std::size_t count, GetProbe get_probe, Executor& executor,
                  const BlockVisitor& visit) {
    const std::size_t batch_size = compute_batch_size(source.sample_count());
    const std::size_t probes_per_block = source.block_size();
    std::vector<Matrix> buffers(executor.thread_count());
    executor.for_each((count + probes_per_block - 1) / probes_per_block, [&](std::size_t task, std::size_t thread) {
        std::vector<std::size_t> probes(std::min(probes_per_block, count - task * probes_per_block));
        for (std::size_t i = 0; i < probes.size(); ++i) probes[i] = get_probe(task * probes_per_block + i);
        Matrix& values = buffers[thread];
        for (std::size_t first = 0; first < probes.size(); first += batch_size) {
            const std::span batch = std::span{probes}.subspan(first, std::min(batch_size, probes.size() - first));
            values.reshape(batch.size(), source.sample_count());
            source.read(batch, values);
            visit(batch, values, thread);
        }
    });
}

std::size_t find_probe_index(std::size_t probe, std::span<const std::size_t> sorted_probes) {
    return std::ranges::lower_bound(sorted_probes, probe) - sorted_probes.begin();
}

}  // namespace

std::size_t ProbeSource::block_size() const { return compute_batch_size(sample_count()); }

ProbeRange ProbeSource::load_partition(Executor& executor, Progress& /*progress*/) {
    const std::size_t first = probe_count() * executor.rank() / executor.rank_count();
    return {first, probe_count() * (executor.rank() + 1) / executor.rank_count() - first};
}

void MemorySource::read(std::span<const std::size_t> probes, Rows<double> out) const {
    for (std::size_t i = 0; i < probes.size(); ++i) std::ranges::copy(values_.row(probes[i]), out.row(i).begin());
}

void for_each_block(const ProbeSource& source, ProbeRange range, Executor& executor, const BlockVisitor& visit) {
    visit_blocks(source, range.count, [&](std::size_t i) { return range.first + i; }, executor, visit);
}

void for_each_block(const ProbeSource& source, std::span<const std::size_t> sorted_probes, Executor& executor,
                    const BlockVisitor& visit) {
    visit_blocks(source, sorted_probes.size(), [&](std::size_t i) { return sorted_probes[i]; }, executor, visit);
}

Matrix fetch_probes(const ProbeSource& source, ProbeRange partition, std::span<const std::size_t> probes,
                    Executor& executor) {
    const std::vector requested = broadcast_values(executor, std::vector(probes.begin(), probes.end()));
    std::vector<std::size_t> rows(requested.size());  // by ascending probe: the order in which the ranks' rows arrive
    std::ranges::iota(rows, 0);
    std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return requested[row]; });
    std::vector<std::size_t> local_probes;
    for (const std::size_t row : rows) {
        if (partition.contains(requested[row])) local_probes.push_back(requested[row]);
    }
    std::vector<std::size_t> unique_probes = local_probes;
    unique_probes.erase(std::ranges::unique(unique_probes).begin(), unique_probes.end());

    Matrix fetched(executor.is_root() ? requested.size() : local_probes.size(), source.sample_count());
    for_each_block(source, unique_probes, executor, [&](auto batch, Rows<double> values, std::size_t /*thread*/) {
        for (std::size_t i = 0; i < batch.size(); ++i) {
            for (std::size_t index = find_probe_index(batch[i], local_probes);
                 index < local_probes.size() && local_probes[index] == batch[i]; ++index) {
                std::ranges::copy(values.row(i), fetched.row(executor.is_root() ? rows[index] : index).begin());
            }
        }
    });

    Bytes message;
    if (!executor.is_root()) {
        for (std::size_t i = 0; i < local_probes.size(); ++i) serialize_range(message, fetched.row(i));
        fetched = Matrix(0, source.sample_count());
    }
    std::size_t next_row = local_probes.size();
    for (const Bytes& received : executor.gather(std::move(message))) {
        for (ByteReader reader{received}; !reader.is_at_end();) {
            std::ranges::copy(reader.read_vector<double>(), fetched.row(rows[next_row++]).begin());
        }
    }
    return fetched;
}

}  // namespace coxmed
