#include "coxmed/simulation/runner.hpp"

#include <utility>

namespace coxmed {
namespace {

/// Removes and returns the boolean at the end of `bytes`.
bool pop_flag(Bytes& bytes) {
    const bool flag = bytes.at(bytes.size() - 1) != std::byte{0};
    bytes.pop_back();
    return flag;
}

}  // namespace

ReplicateRecord try_replicate(const std::function<Bytes()>& work) {
    try {
        return work();
    } catch (const InputReadError&) {
        throw;
    } catch (const InputError& error) {
        return std::unexpected{error.what()};
    }
}

Bytes encode_replicate(ReplicateRecord record) {
    const bool succeeded = record.has_value();
    Bytes bytes;
    if (succeeded) {
        bytes = std::move(*record);
    } else {
        serialize_range(bytes, record.error());
    }
    serialize_value(bytes, succeeded);
    return bytes;
}

ReplicateRecord decode_replicate(Bytes record) {
    if (pop_flag(record)) return record;
    return std::unexpected{std::string{std::from_range, ByteReader{record}.read_vector<char>()}};
}

bool run_replicates(const Experiment& experiment, std::span<const std::size_t> tasks, const SaveReplicate& save,
                    const std::function<bool()>& stop_requested, Executor& executor, Progress& progress) {
    progress.begin_stage("replicates", tasks.size());
    std::size_t completed_count = 0;
    bool stopping = false;
    const auto work = [&](std::size_t task, std::size_t /*thread*/) {
        const std::size_t design_count = experiment.design_count();
        Bytes message = encode_replicate(
            try_replicate([&] { return experiment.run_replicate(task % design_count, task / design_count); }));
        serialize_value(message, stop_requested());  // a signal may reach this rank alone
        return message;
    };
    executor.distribute_tasks(tasks, work, [&](std::size_t task, Bytes message) {
        stopping = pop_flag(message) || stopping || stop_requested();
        save(task, message);
        ++completed_count;
        progress.advance(1);
        return !stopping;
    });
    return broadcast_values(executor, std::vector{tasks.size() - completed_count}).front() == 0;
}

}  // namespace coxmed
