#include "coxmed/core/executor.hpp"

#include <utility>

namespace coxmed {

void SerialExecutor::for_each(std::size_t count, const Task& task) {
    for (std::size_t index = 0; index < count; ++index) task(index, 0);
}

std::vector<Bytes> SerialExecutor::gather(Bytes message) {
    std::vector<Bytes> messages;
    messages.push_back(std::move(message));
    return messages;
}

void SerialExecutor::distribute_tasks(std::span<const std::size_t> tasks, const TaskHandler& work,
                                      const ResultCollector& collect) {
    for (const std::size_t task : tasks) {
        if (!collect(task, work(task, 0))) return;
    }
}

}  // namespace coxmed
