#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "coxmed/core/bytes.hpp"

namespace coxmed {

inline constexpr std::uint32_t checkpoint_format = 1;

/// The directory and configuration that identify one study's checkpoints.
struct CheckpointLocation {
    std::filesystem::path directory;
    std::string configuration;  ///< Lines of "name = value" with every parameter that affects the results.

    /// Whether the directory contains a checkpoint of this study or of one of its parts.
    [[nodiscard]] bool exists() const;

    /// Counts the saved tasks with an index below `task_count`. Read-only.
    [[nodiscard]] std::size_t count_saved_tasks(std::size_t task_count) const;

    /// Throws InputError, naming the first difference, if the directory has another configuration's checkpoint.
    void validate_configuration() const;
};

/// The configuration of each readable checkpoint in a directory.
[[nodiscard]] std::vector<std::string> read_checkpoint_configurations(const std::filesystem::path& directory);

struct CheckpointOptions {
    std::size_t task_count = 0;
    std::string part;            ///< The name of a partition that runs concurrently; empty for the full study.
    bool redo_finished = false;  ///< Discard a finished study's records. An unfinished study always resumes.
};

/// An append-only file of task results. Every record has a checksum, so a crash loses at most the record being written.
/// The caller must exclude other writers of the same part.
class Checkpoint {
public:
    /// Creates or resumes the file. The full study imports its parts' records, and a part skips the full study's tasks.
    Checkpoint(CheckpointLocation location, CheckpointOptions options);
    Checkpoint(const Checkpoint&) = delete;
    Checkpoint& operator=(const Checkpoint&) = delete;
    ~Checkpoint();

    [[nodiscard]] bool has_task(std::size_t task) const { return offsets_.at(task) != absent_offset; }
    void save_task(std::size_t task, std::span<const std::byte> result);
    /// Requires an empty CheckpointOptions::part.
    [[nodiscard]] Bytes load_task(std::size_t task) const;

    /// Flushes the file to disk. Saving a task does so every 10 seconds.
    void sync();

    /// Records that the results are committed, and removes the checkpoints of parts and of other studies.
    void mark_finished();

private:
    static constexpr std::uint64_t absent_offset = 0;
    static constexpr std::uint64_t external_offset = 1;

    void load_existing_records();
    void import_related_checkpoints();
    void append_bytes(std::span<const std::byte> bytes);

    CheckpointLocation location_;
    CheckpointOptions options_;
    std::filesystem::path path_;
    int descriptor_ = -1;
    std::uint64_t size_ = 0;
    bool is_finished_ = false;
    std::vector<std::uint64_t> offsets_;  ///< Record offset by task index.
    std::chrono::steady_clock::time_point last_sync_time_ = std::chrono::steady_clock::now();
};

}  // namespace coxmed
