#pragma once

#include <cstddef>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "coxmed/core/matrix.hpp"

namespace coxmed::reading {

using Buffer = AlignedVector<std::byte>;

/// Thread-safe random access to bytes.
class ByteSource {
public:
    ByteSource() = default;
    ByteSource(const ByteSource&) = delete;
    ByteSource& operator=(const ByteSource&) = delete;
    virtual ~ByteSource() = default;

    virtual void read(std::size_t offset, std::span<std::byte> out) const = 0;

    /// Hints that `size` bytes at `offset` will be read soon.
    virtual void prefetch(std::size_t offset, std::size_t size) const = 0;
};

/// An open file. It is not memory-mapped, so truncation during the run raises InputError instead of SIGBUS.
class DiskFile final : public ByteSource {
public:
    /// Opens an input file read-only.
    explicit DiskFile(const std::filesystem::path& path);
    /// Takes ownership of `descriptor`. `name` prefixes the error messages.
    DiskFile(int descriptor, std::string name);
    ~DiskFile() override;

    void read(std::size_t offset, std::span<std::byte> out) const override;
    void prefetch(std::size_t offset, std::size_t size) const override;

    [[nodiscard]] int descriptor() const { return descriptor_; }
    /// The size at construction.
    [[nodiscard]] std::size_t size() const { return size_; }
    /// Throws InputError if the file is now smaller than size().
    void check_size() const;

private:
    [[nodiscard]] std::size_t query_size() const;
    [[noreturn]] void throw_truncation_error() const;

    std::string name_;
    int descriptor_;
    std::size_t size_;
};

/// The memory budget and scratch directory common to the staging stores of one matrix.
struct StagingArea {
    std::size_t free_bytes = 0;
    std::filesystem::path directory;  ///< If empty, $TMPDIR or /tmp.
};

/// Stores decoded values in memory up to the budget of `area`, and the remainder in an unlinked scratch file, which
/// is deleted when the process exits.
class StagingStore final : public ByteSource {
public:
    StagingStore(StagingArea& area, std::size_t max_size);
    ~StagingStore() override;

    /// Thread-safe.
    void write(std::size_t offset, std::span<const std::byte> bytes);
    void read(std::size_t offset, std::span<std::byte> out) const override;
    void prefetch(std::size_t offset, std::size_t size) const override;

    /// Returns the memory beyond `size` bytes to the StagingArea.
    void shrink_to(std::size_t size);

private:
    [[nodiscard]] std::size_t count_memory_bytes(std::size_t offset, std::size_t size) const;
    void open_scratch();
    [[noreturn]] void throw_scratch_error(int error) const;

    StagingArea& area_;
    std::span<std::byte> memory_;
    std::mutex scratch_mutex_;
    std::optional<DiskFile> scratch_;
};

}  // namespace coxmed::reading
