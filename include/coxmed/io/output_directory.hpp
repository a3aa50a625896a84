#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "coxmed/io/input_files.hpp"

namespace coxmed {

/// Creates a directory and locks it against other runs, until destruction or process exit.
/// Directories that it created are removed on release if they are empty.
class DirectoryLock {
public:
    /// With `part`, other parts may be locked concurrently, but not the entire directory.
    /// With `file`, only that name is locked. Throws InputError if the directory is locked or not writable.
    explicit DirectoryLock(const std::filesystem::path& directory, std::optional<std::size_t> part = {},
                           const std::string& file = {});
    DirectoryLock(const DirectoryLock&) = delete;
    DirectoryLock& operator=(const DirectoryLock&) = delete;
    ~DirectoryLock();

private:
    void release() noexcept;

    std::filesystem::path lock_file_;
    std::vector<std::filesystem::path> created_directories_;  ///< Innermost first.
    int descriptor_ = -1;
};

struct OutputDirectoryOptions {
    std::vector<std::string> files;  ///< The run's main output files. One that exists is an earlier result.
    bool overwrite = false;
    /// A run replaces all files of the last run of its kind, and preserves other kinds: "study" for generated data.
    std::string kind = "results";
    InputFiles inputs;  ///< No result may replace one of these, with or without `overwrite`.
};

/// Throws InputError if `directory` contains results that may not be overwritten, or an input that the run would
/// replace. OutputDirectory checks this itself.
void check_existing_results(const std::filesystem::path& directory, const OutputDirectoryOptions& options);

/// A directory whose results are committed atomically. Open it on rank 0 only, before the computation.
/// Files that no run wrote, and those written directly to path() such as checkpoints, are preserved.
class OutputDirectory {
public:
    /// Throws InputError if `path` is not writable, is locked, or contains results that may not be overwritten.
    OutputDirectory(std::filesystem::path path, OutputDirectoryOptions options);
    ~OutputDirectory();  ///< Discards what was not committed.

    [[nodiscard]] const std::filesystem::path& path() const { return path_; }

    /// The staging path of the result `name`, such as "probes.tsv" or "figures/qq.svg", until commit().
    [[nodiscard]] std::filesystem::path make_staging_path(const std::filesystem::path& name) const;

    /// Replaces the earlier results with the staged files, run.json last. Throws InputError, and changes nothing,
    /// if that would replace or remove an input.
    void commit();

private:
    std::filesystem::path path_;
    OutputDirectoryOptions options_;
    DirectoryLock lock_;
};

/// One file that is committed atomically. Open it on rank 0 only, before the computation.
class ResultFile {
public:
    /// Throws InputError if `path` is one of `inputs`, or exists and may not be overwritten.
    ResultFile(const std::filesystem::path& path, bool overwrite, InputFiles inputs = {});
    ~ResultFile();

    /// The path to write until commit().
    [[nodiscard]] const std::filesystem::path& staging_path() const { return staging_path_; }
    void commit();

private:
    std::filesystem::path path_;
    std::filesystem::path staging_path_;
    InputFiles inputs_;
    DirectoryLock lock_;
};

}  // namespace coxmed
