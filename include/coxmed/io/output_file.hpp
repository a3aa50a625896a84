#pragma once

#include <cstddef>
#include <filesystem>
#include <string_view>

namespace coxmed {

/// A new file. Every I/O error, such as a full disk, throws an exception with its path.
class OutputFile {
public:
    explicit OutputFile(std::filesystem::path path);
    OutputFile(const OutputFile&) = delete;
    OutputFile& operator=(const OutputFile&) = delete;
    ~OutputFile();

    void append(std::string_view bytes);

    /// Thread-safe.
    void write_at(std::size_t offset, std::string_view bytes) const;

    /// Must be called: network file systems may report a failed write only here.
    void close();

private:
    std::filesystem::path path_;
    int descriptor_;
    std::size_t append_offset_ = 0;
};

/// Writes `bytes` to `path`, creating its parent directories.
void write_file(const std::filesystem::path& path, std::string_view bytes);

}  // namespace coxmed
