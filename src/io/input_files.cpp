#include "coxmed/io/input_files.hpp"

#include <fcntl.h>

#include <format>
#include <system_error>

#include "coxmed/core/error.hpp"

namespace coxmed {
namespace {

namespace fs = std::filesystem;

/// Whether this process has `file` open for reading. That finds the inputs that no option names, such as the target
/// of an HDF5 external link.
bool is_open_for_reading(const fs::path& file) {
    std::error_code ignored;
    for (const auto& descriptor : fs::directory_iterator{"/proc/self/fd", ignored}) {
        if (!fs::equivalent(descriptor, file, ignored)) continue;
        const int flags = ::fcntl(std::stoi(descriptor.path().filename()), F_GETFL);
        if (flags >= 0 && (flags & O_ACCMODE) == O_RDONLY) return true;
    }
    return false;
}

[[noreturn]] void throw_output_is_input(const fs::path& output, const std::string& description) {
    throw InputError(
        std::format("this run would replace or remove {}, which is its own input ({}). Choose another --out.",
                    output.string(), description));
}

}  // namespace

void InputFiles::add(const std::string& option, const fs::path& path) {
    const std::string description = option + ' ' + path.string();
    std::error_code ignored;  // the reader reports an unreadable input
    const bool is_directory = fs::is_directory(path, ignored);
    if (!is_directory) inputs_.push_back({description, path});
    if (!is_directory && path.filename() != "assays.h5") return;
    for (const char* name : {"assays.h5", "se.rds"}) {
        inputs_.push_back({description, (is_directory ? path : path.parent_path()) / name});
    }
}

void InputFiles::check_output(const fs::path& output) const {
    std::error_code ignored;  // a path that does not exist equals no other
    if (fs::is_directory(fs::symlink_status(output, ignored))) {
        for (const auto& entry : fs::directory_iterator{output, ignored}) check_output(entry.path());
        return;
    }
    if (!fs::is_regular_file(output, ignored)) return;
    for (const Input& input : inputs_) {
        if (fs::equivalent(output, input.path, ignored)) throw_output_is_input(output, input.description);
    }
    if (is_open_for_reading(output)) throw_output_is_input(output, "another input links to it");
}

}  // namespace coxmed
