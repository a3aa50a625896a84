#include "coxmed/io/output_directory.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <format>
#include <fstream>
#include <system_error>
#include <thread>
#include <utility>

#include "coxmed/core/error.hpp"
#include "coxmed/io/output_file.hpp"

// New results are written to the subdirectory .coxmed-partial. Renaming it to .coxmed-whole is the commit point: its
// files are then moved out individually, and after a crash the next run completes the move. A hidden list of the files
// lets a later run remove those that it does not replace, and no others.

namespace coxmed {
namespace {

namespace fs = std::filesystem;

constexpr const char* staging_name = ".coxmed-partial";
constexpr const char* committed_name = ".coxmed-whole";
constexpr std::string_view file_list_prefix = ".coxmed-files-of-";
constexpr std::string_view file_list_header = "coxmed file list 1";
constexpr const char* last_moved_file = "run.json";

[[noreturn]] void throw_unwritable(const fs::path& directory, std::error_code error_code) {
    throw InputError(std::format("cannot write to the directory {}: {}. Choose another --out.", directory.string(),
                                 error_code.message()));
}

/// Locks one byte, or all of them. Such locks work over NFS and end with the process.
bool lock_bytes(int descriptor, std::optional<std::size_t> byte) {
    struct flock range{};
    range.l_type = F_WRLCK;
    range.l_whence = SEEK_SET;
    range.l_start = static_cast<off_t>(byte.value_or(0));
    range.l_len = byte ? 1 : 0;
    return ::fcntl(descriptor, F_OFD_SETLK, &range) == 0;
}

/// Retries for 2.5 s, since ranks exit up to a second after their mpirun is killed. Sets errno on timeout.
bool wait_for_lock(int descriptor, std::optional<std::size_t> byte) {
    for (int attempt = 0; attempt < 50; ++attempt) {
        if (lock_bytes(descriptor, byte)) return true;
        std::this_thread::sleep_for(std::chrono::milliseconds{50});
    }
    return lock_bytes(descriptor, byte);
}

bool is_same_inode(int descriptor, const fs::path& path) {
    struct stat descriptor_status{}, path_status{};
    return ::fstat(descriptor, &descriptor_status) == 0 && ::stat(path.c_str(), &path_status) == 0 &&
           descriptor_status.st_ino == path_status.st_ino;
}

bool is_present(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

std::vector<fs::path> list_files_recursively(const fs::path& directory) {
    std::vector<fs::path> names;
    for (const auto& entry : fs::recursive_directory_iterator{directory}) {
        if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(directory));
    }
    std::ranges::sort(names);
    return names;
}

/// The files named in `list` that still exist.
std::vector<fs::path> read_file_list(const fs::path& list) {
    std::ifstream lines{list};
    std::string line;
    if (std::getline(lines, line) && line != file_list_header) {
        throw InputError(
            std::format("{} is corrupt or from a newer coxmed. Upgrade, or choose another --out.", list.string()));
    }
    std::vector<fs::path> names;
    while (std::getline(lines, line)) {
        const fs::path name{line};
        const bool is_inside = !name.empty() && name.is_relative() && !std::ranges::contains(name, fs::path{".."});
        if (is_inside && fs::is_regular_file(list.parent_path() / name)) names.push_back(name);
    }
    return names;
}

void remove_stale_results(const fs::path& directory, const fs::path& list_name) {
    const std::vector replaced = read_file_list(directory / committed_name / list_name);
    for (const fs::path& name : read_file_list(directory / list_name)) {
        if (std::ranges::contains(replaced, name)) continue;
        fs::remove(directory / name);
        if (name.has_parent_path()) ::rmdir((directory / name).parent_path().c_str());  // only if that left it empty
    }
}

/// Throws InputError if installing the files of `directory / source_name` would replace or remove an input.
void check_staged_results(const fs::path& directory, const char* source_name, const InputFiles& inputs) {
    for (const fs::path& name : list_files_recursively(directory / source_name)) {
        inputs.check_output(directory / name);
        if (!name.string().starts_with(file_list_prefix)) continue;
        for (const fs::path& existing : read_file_list(directory / name)) inputs.check_output(directory / existing);
    }
}

/// Idempotent, so it can be repeated after a crash at any point.
void install_committed_results(const fs::path& directory) {
    const fs::path committed_directory = directory / committed_name;
    std::vector names = list_files_recursively(committed_directory);
    const auto is_list = [](const fs::path& name) { return name.string().starts_with(file_list_prefix); };
    std::ranges::stable_sort(names, {},
                             [&](const fs::path& name) { return is_list(name) ? 0 : 1 + (name == last_moved_file); });
    if (std::ranges::contains(names, fs::path{last_moved_file})) fs::remove(directory / last_moved_file);
    for (const fs::path& name : names) {
        if (is_list(name)) remove_stale_results(directory, name);
        fs::create_directories((directory / name).parent_path());
        fs::rename(committed_directory / name, directory / name);
    }
    fs::remove_all(committed_directory);
}

/// Renames a conflicting `file` to "name.~1~".
void rename_to_backup(const fs::path& file) {
    for (int number = 1; is_present(file); ++number) {
        const fs::path backup = std::format("{}.~{}~", file.string(), number);
        if (!is_present(backup)) fs::rename(file, backup);
    }
}

/// Called before replacing earlier results, so that a node failure cannot lose both them and the cached new data.
void flush_to_disk(const fs::path& file) {
    const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
    const int error_code = descriptor >= 0 && ::fdatasync(descriptor) == 0 ? 0 : errno;
    ::close(descriptor);
    if (error_code != 0) throw std::system_error(error_code, std::generic_category(), "cannot write " + file.string());
}

/// Resolves a symbolic link in `path`. Throws InputError if it names anything but a regular file.
fs::path resolve_output_file(const fs::path& path) {
    std::error_code ignored_error;  // reported by the lock
    const fs::file_status status = fs::status(path, ignored_error);
    if (!path.has_filename() || (fs::exists(status) && !fs::is_regular_file(status))) {
        throw InputError(std::format("--out {} is not a regular file. Specify a file name.", path.string()));
    }
    if (fs::exists(status) && fs::is_symlink(path)) return fs::canonical(path);
    return path.has_parent_path() ? path : "." / path;
}

}  // namespace

DirectoryLock::DirectoryLock(const fs::path& directory, std::optional<std::size_t> part, const std::string& file)
    : lock_file_(directory / (file.empty() ? ".coxmed-lock" : "." + file + ".coxmed-lock")) {
    std::error_code error;
    for (fs::path ancestor = directory;
         ancestor.has_relative_path() && !fs::exists(fs::symlink_status(ancestor, error));) {
        created_directories_.push_back(std::exchange(ancestor, ancestor.parent_path()));
    }
    // The last owner unlinks the lock file, possibly between this process's open() and its lock.
    while (descriptor_ < 0 || !is_same_inode(descriptor_, lock_file_)) {
        if (descriptor_ >= 0) ::close(descriptor_);
        fs::create_directories(directory, error);
        descriptor_ = error ? -1 : ::open(lock_file_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
        if (descriptor_ >= 0 && wait_for_lock(descriptor_, part)) continue;
        if (!error) error = {errno, std::generic_category()};
        const bool is_open = descriptor_ >= 0;
        release();
        if (!is_open) throw_unwritable(directory, error);
        if (error == std::errc::resource_unavailable_try_again || error == std::errc::permission_denied) {
            throw InputError(std::format("another coxmed run is writing to {}. Wait for it, or choose another --out.",
                                         (file.empty() ? directory : directory / file).string()));
        }
        throw InputError(std::format("cannot lock {}: {}. Choose an --out on a file system that supports locks.",
                                     directory.string(), error.message()));
    }
}

DirectoryLock::~DirectoryLock() { release(); }

void DirectoryLock::release() noexcept {
    if (descriptor_ >= 0) {
        if (lock_bytes(descriptor_, {}) && is_same_inode(descriptor_, lock_file_)) ::unlink(lock_file_.c_str());
        ::close(descriptor_);
    }
    for (const fs::path& directory : created_directories_) ::rmdir(directory.c_str());
}

void check_existing_results(const fs::path& directory, const OutputDirectoryOptions& options) {
    std::vector existing = read_file_list(directory / (std::string{file_list_prefix} + options.kind));
    for (const std::string& name : options.files) {
        if (is_present(directory / name) && !fs::is_directory(directory / name))
            existing.insert(existing.begin(), name);
    }
    for (const fs::path& name : existing) options.inputs.check_output(directory / name);
    if (!existing.empty() && !options.overwrite) {
        throw InputError(
            std::format("{} contains earlier results ({}). Add --overwrite to replace them, or choose "
                        "another --out.",
                        directory.string(), existing.back().string()));
    }
}

OutputDirectory::OutputDirectory(fs::path path, OutputDirectoryOptions options)
    : path_(std::move(path)), options_(std::move(options)), lock_(path_) {
    options_.inputs.check_output(path_ / staging_name);
    if (fs::exists(path_ / committed_name)) {
        check_staged_results(path_, committed_name, options_.inputs);
        install_committed_results(path_);
    }
    check_existing_results(path_, options_);
    std::error_code error;
    fs::remove_all(path_ / staging_name, error);
    if (!error) fs::create_directory(path_ / staging_name, error);
    if (error) throw_unwritable(path_, error);
}

OutputDirectory::~OutputDirectory() {
    std::error_code ignored;  // the next run tries again
    fs::remove_all(path_ / staging_name, ignored);
}

fs::path OutputDirectory::make_staging_path(const fs::path& name) const {
    fs::path staged = path_ / staging_name / name;
    fs::create_directories(staged.parent_path());
    return staged;
}

void OutputDirectory::commit() {
    const std::vector names = list_files_recursively(path_ / staging_name);
    std::string list = std::string{file_list_header} + '\n';
    for (const fs::path& name : names) list += name.string() + '\n';
    write_file(make_staging_path(std::string{file_list_prefix} + options_.kind), list);
    check_staged_results(path_, staging_name, options_.inputs);
    if (std::ranges::any_of(names, [&](const fs::path& name) { return is_present(path_ / name); })) {
        for (const fs::path& name : list_files_recursively(path_ / staging_name))
            flush_to_disk(make_staging_path(name));
    }
    for (const fs::path& name : names) {
        if (name.has_parent_path() && !fs::is_directory(path_ / *name.begin())) rename_to_backup(path_ / *name.begin());
        if (!options_.overwrite || fs::is_directory(path_ / name)) rename_to_backup(path_ / name);
    }
    fs::rename(path_ / staging_name, path_ / committed_name);
    install_committed_results(path_);
}

ResultFile::ResultFile(const fs::path& path, bool overwrite, InputFiles inputs)
    : path_(resolve_output_file(path)),
      staging_path_(path_.parent_path() / ("." + path_.filename().string() + staging_name)),
      inputs_(std::move(inputs)),
      lock_(path_.parent_path(), {}, path_.filename()) {
    inputs_.check_output(path_);
    inputs_.check_output(staging_path_);
    if (is_present(path_) && !overwrite) {
        throw InputError(
            std::format("{} exists. Add --overwrite to replace it, or choose another --out.", path.string()));
    }
    fs::remove(staging_path_);
}

ResultFile::~ResultFile() { ::unlink(staging_path_.c_str()); }

void ResultFile::commit() {
    inputs_.check_output(path_);  // again, now that the inputs are open
    if (is_present(path_)) flush_to_disk(staging_path_);
    fs::rename(staging_path_, path_);
}

}  // namespace coxmed
