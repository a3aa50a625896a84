#include "io/matrix/bytes.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <format>
#include <system_error>
#include <utility>

#include "coxmed/core/error.hpp"
#include "io/descriptor.hpp"

namespace coxmed::reading {
namespace {

[[noreturn]] void throw_read_error(const std::string& name, int error) {
    throw InputError(std::format("{}: cannot be read: {}", name, std::generic_category().message(error)));
}

int open_regular_file(const std::filesystem::path& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) throw_read_error(path.string(), errno);
    if (!S_ISREG(status.st_mode)) {
        throw InputError(std::format("{}: the path is {}; a matrix must be a regular file", path.string(),
                                     S_ISDIR(status.st_mode) ? "a directory" : "a pipe or a device"));
    }
    const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) throw_read_error(path.string(), errno);
    return descriptor;
}

std::filesystem::path get_scratch_directory(const StagingArea& area) {
    if (!area.directory.empty()) return area.directory;
    const char* temporary = std::getenv("TMPDIR");
    return temporary != nullptr && *temporary != '\0' ? temporary : "/tmp";
}

}  // namespace

DiskFile::DiskFile(const std::filesystem::path& path) : DiskFile(open_regular_file(path), path.string()) {}

DiskFile::DiskFile(int descriptor, std::string name)
    : name_(std::move(name)), descriptor_(descriptor), size_(query_size()) {}

DiskFile::~DiskFile() { ::close(descriptor_); }

std::size_t DiskFile::query_size() const {
    struct stat status{};
    if (::fstat(descriptor_, &status) != 0) throw_read_error(name_, errno);
    return static_cast<std::size_t>(status.st_size);
}

void DiskFile::throw_truncation_error() const {
    throw InputError(
        std::format("{}: the file was truncated while it was being read; it now has {} bytes. "
                    "Restore it, and do not modify it during a run",
                    name_, query_size()));
}

void DiskFile::check_size() const {
    if (query_size() < size_) throw_truncation_error();
}

void DiskFile::read(std::size_t offset, std::span<std::byte> out) const {
    while (!out.empty()) {
        const ssize_t result = ::pread(descriptor_, out.data(), out.size(), static_cast<off_t>(offset));
        if (result == 0) throw_truncation_error();
        if (result < 0 && errno != EINTR) throw_read_error(name_, errno);
        const auto count = static_cast<std::size_t>(std::max<ssize_t>(result, 0));
        offset += count;
        out = out.subspan(count);
    }
}

void DiskFile::prefetch(std::size_t offset, std::size_t size) const {
    ::posix_fadvise(descriptor_, static_cast<off_t>(offset), static_cast<off_t>(size), POSIX_FADV_WILLNEED);
}

StagingStore::StagingStore(StagingArea& area, std::size_t max_size) : area_(area) {
    // Pages are committed on first write. If mmap fails under an address space limit, all data spill to the file.
    const std::size_t size = std::min(area.free_bytes, max_size);
    void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return;
    ::madvise(memory, size, MADV_HUGEPAGE);
    memory_ = {static_cast<std::byte*>(memory), size};
    area.free_bytes -= size;
}

StagingStore::~StagingStore() {
    if (!memory_.empty()) ::munmap(memory_.data(), memory_.size());
    area_.free_bytes += memory_.size();
}

void StagingStore::shrink_to(std::size_t size) {
    const auto page_size = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
    const std::size_t retained_size = (size + page_size - 1) / page_size * page_size;
    if (retained_size >= memory_.size()) return;
    ::munmap(memory_.data() + retained_size, memory_.size() - retained_size);
    area_.free_bytes += memory_.size() - retained_size;
    memory_ = memory_.first(retained_size);
}

std::size_t StagingStore::count_memory_bytes(std::size_t offset, std::size_t size) const {
    return offset < memory_.size() ? std::min(size, memory_.size() - offset) : 0;
}

void StagingStore::throw_scratch_error(int error) const {
    throw InputError(
        std::format("{}: cannot write the decoded matrix: {}. Set --scratch to a directory with free space",
                    get_scratch_directory(area_).string(), std::generic_category().message(error)));
}

void StagingStore::open_scratch() {
    const std::scoped_lock lock{scratch_mutex_};
    if (scratch_) return;
    std::string name = (get_scratch_directory(area_) / "coxmed-XXXXXX").string();
    const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor < 0) throw_scratch_error(errno);
    ::unlink(name.c_str());
    scratch_.emplace(descriptor, name);
}

void StagingStore::write(std::size_t offset, std::span<const std::byte> bytes) {
    const std::size_t memory_bytes = count_memory_bytes(offset, bytes.size());
    if (memory_bytes > 0) std::memcpy(memory_.data() + offset, bytes.data(), memory_bytes);
    if (memory_bytes == bytes.size()) return;
    open_scratch();
    if (!write_all(scratch_->descriptor(), offset + memory_bytes - memory_.size(), bytes.subspan(memory_bytes)))
        throw_scratch_error(errno);
}

void StagingStore::read(std::size_t offset, std::span<std::byte> out) const {
    const std::size_t memory_bytes = count_memory_bytes(offset, out.size());
    if (memory_bytes > 0) std::memcpy(out.data(), memory_.data() + offset, memory_bytes);
    if (memory_bytes < out.size())
        scratch_.value().read(offset + memory_bytes - memory_.size(), out.subspan(memory_bytes));
}

void StagingStore::prefetch(std::size_t offset, std::size_t size) const {
    if (scratch_ && offset >= memory_.size()) scratch_->prefetch(offset - memory_.size(), size);
}

}  // namespace coxmed::reading
