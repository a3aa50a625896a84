#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <span>

namespace coxmed {

/// Writes all `bytes` at `offset`. Returns false and sets errno on failure.
[[nodiscard]] inline bool write_all(int descriptor, std::size_t offset, std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const ssize_t written = ::pwrite(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset));
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return false;
        bytes = bytes.subspan(written);
        offset += written;
    }
    return true;
}

}  // namespace coxmed
