#include "coxmed/io/output_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "io/descriptor.hpp"

namespace coxmed {
namespace {

[[noreturn]] void throw_write_error(const std::filesystem::path& path) {
    const int error_number = errno;
    throw std::system_error(error_number, std::generic_category(), "cannot write " + path.string());
}

}  // namespace

OutputFile::OutputFile(std::filesystem::path path)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) throw_write_error(path_);
}

OutputFile::~OutputFile() {
    if (descriptor_ >= 0) ::close(descriptor_);
}

void OutputFile::append(std::string_view bytes) {
    write_at(append_offset_, bytes);
    append_offset_ += bytes.size();
}

void OutputFile::write_at(std::size_t offset, std::string_view bytes) const {
    if (!write_all(descriptor_, offset, std::as_bytes(std::span{bytes}))) throw_write_error(path_);
}

void OutputFile::close() {
    if (::close(std::exchange(descriptor_, -1)) != 0) throw_write_error(path_);
}

void write_file(const std::filesystem::path& path, std::string_view bytes) {
    if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
    OutputFile file{path};
    file.append(bytes);
    file.close();
}

}  // namespace coxmed
