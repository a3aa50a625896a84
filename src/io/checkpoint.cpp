#include "coxmed/io/checkpoint.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <format>
#include <fstream>
#include <limits>
#include <optional>
#include <ranges>
#include <system_error>
#include <utility>

#include "coxmed/core/error.hpp"
#include "coxmed/core/fingerprint.hpp"

// A file is the line "coxmed checkpoint 1", a record with the configuration, and then the tasks' records in any order.
// Its name starts with the configuration's fingerprint, so two studies never write to the same file.

#include "io/descriptor.hpp"

namespace coxmed {
namespace {

constexpr std::string_view checkpoint_extension = ".checkpoint";
constexpr std::string_view checkpoint_magic = "coxmed checkpoint ";
constexpr std::uint64_t configuration_record = std::numeric_limits<std::uint64_t>::max();
constexpr std::uint64_t finished_record = configuration_record - 1;
constexpr std::chrono::seconds checkpoint_sync_interval{10};

struct RecordHeader {
    std::uint64_t task;
    std::uint64_t size;
    std::uint64_t checksum;
};

std::uint64_t compute_record_checksum(std::uint64_t task, std::span<const std::byte> body) {
    return Fingerprint{}.add(task).add(body).value();
}

Bytes frame_record(std::uint64_t task, std::span<const std::byte> body) {
    Bytes bytes;
    serialize_value(bytes, RecordHeader{task, body.size(), compute_record_checksum(task, body)});
    bytes.append_range(body);
    return bytes;
}

[[noreturn]] void throw_checkpoint_error(std::string_view operation, const std::filesystem::path& path) {
    const int error_number = errno;
    throw std::system_error(error_number, std::generic_category(),
                            std::format("cannot {} {}", operation, path.string()));
}

/// Reads a file's records up to the first that is truncated or corrupt.
class CheckpointReader {
public:
    struct Record {
        std::uint64_t task;
        std::uint64_t offset;
        Bytes body;
    };

    explicit CheckpointReader(const std::filesystem::path& path) : file_(path, std::ios::binary) {
        if (!file_) throw_checkpoint_error("read", path);
        size_ = std::filesystem::file_size(path);
        std::string magic(checkpoint_magic.size(), '\0');
        std::uint32_t format = 0;
        file_.read(magic.data(), std::ssize(magic)) >> format;
        if (magic != checkpoint_magic || file_.get() != '\n') return;
        if (format != checkpoint_format) {
            throw InputError{
                std::format("{} has format {}, but this coxmed reads format {}. Upgrade coxmed, or choose "
                            "another --out.",
                            path.string(), format, checkpoint_format)};
        }
        end_ = static_cast<std::uint64_t>(file_.tellg());
        if (const auto first = read_record(); first && first->task == configuration_record) {
            configuration_.emplace(reinterpret_cast<const char*>(first->body.data()), first->body.size());
        }
    }

    /// nullopt if the file header is truncated or corrupt.
    [[nodiscard]] const std::optional<std::string>& configuration() const { return configuration_; }
    /// The end offset of the last valid record.
    [[nodiscard]] std::uint64_t end() const { return end_; }

    std::optional<Record> read_record() {
        RecordHeader header{};
        const std::uint64_t start = end_ + sizeof header;
        if (start > size_ || !file_.read(reinterpret_cast<char*>(&header), sizeof header) ||
            header.size > size_ - start) {
            return {};
        }
        Bytes body(header.size);
        file_.read(reinterpret_cast<char*>(body.data()), std::ssize(body));
        if (!file_ || compute_record_checksum(header.task, body) != header.checksum) return {};
        return Record{header.task, std::exchange(end_, start + header.size), std::move(body)};
    }

private:
    std::ifstream file_;
    std::uint64_t size_ = 0;
    std::uint64_t end_ = 0;
    std::optional<std::string> configuration_;
};

std::vector<std::filesystem::path> list_checkpoint_files(const std::filesystem::path& directory) {
    std::vector<std::filesystem::path> files;
    std::error_code ignored_error;
    for (const auto& entry : std::filesystem::directory_iterator{directory, ignored_error}) {
        if (entry.path().extension() == checkpoint_extension) files.push_back(entry.path());
    }
    std::ranges::sort(files);
    return files;
}

std::string make_checkpoint_prefix(const CheckpointLocation& location) {
    return std::format("{:016x}", Fingerprint{}.add(location.configuration).value());
}

bool is_checkpoint_of(const CheckpointLocation& location, const std::filesystem::path& file) {
    return file.filename().string().starts_with(make_checkpoint_prefix(location));
}

std::filesystem::path make_checkpoint_path(const CheckpointLocation& location, const std::string& part) {
    return location.directory / std::format("{}{}{}{}", make_checkpoint_prefix(location), part.empty() ? "" : "-", part,
                                            checkpoint_extension);
}

/// The first line of `text` that `other` lacks.
std::string find_first_differing_line(std::string_view text, std::string_view other) {
    const auto split_lines = [](std::string_view content) {
        return content | std::views::split('\n') | std::ranges::to<std::vector<std::string>>();
    };
    const std::vector other_lines = split_lines(other);
    for (const std::string& line : split_lines(text)) {
        if (!std::ranges::contains(other_lines, line)) return std::format("'{}'", line);
    }
    return "no such setting";
}

}  // namespace

bool CheckpointLocation::exists() const {
    return std::ranges::any_of(list_checkpoint_files(directory),
                               [&](const auto& file) { return is_checkpoint_of(*this, file); });
}

std::size_t CheckpointLocation::count_saved_tasks(std::size_t task_count) const {
    std::vector<bool> is_saved(task_count);
    for (const std::filesystem::path& file : list_checkpoint_files(directory)) {
        CheckpointReader reader{file};
        if (!is_checkpoint_of(*this, file) || reader.configuration() != configuration) continue;
        while (const auto record = reader.read_record()) {
            if (record->task < task_count) is_saved[record->task] = true;
        }
    }
    return std::ranges::count(is_saved, true);
}

std::vector<std::string> read_checkpoint_configurations(const std::filesystem::path& directory) {
    std::vector<std::string> configurations;
    for (const std::filesystem::path& file : list_checkpoint_files(directory)) {
        if (const std::optional saved = CheckpointReader{file}.configuration()) configurations.push_back(*saved);
    }
    return configurations;
}

void CheckpointLocation::validate_configuration() const {
    for (const std::filesystem::path& file : list_checkpoint_files(directory)) {
        if (is_checkpoint_of(*this, file)) continue;
        const std::optional saved = CheckpointReader{file}.configuration();
        if (!saved || saved == configuration) continue;
        throw InputError{std::format(
            "{} is the checkpoint of another configuration: it has {} where this run has {}. Repeat that command to "
            "resume it, add --overwrite to replace it, or choose another --out.",
            file.string(), find_first_differing_line(*saved, configuration),
            find_first_differing_line(configuration, *saved))};
    }
}

Checkpoint::Checkpoint(CheckpointLocation location, CheckpointOptions options)
    : location_(std::move(location)),
      options_(std::move(options)),
      path_(make_checkpoint_path(location_, options_.part)),
      offsets_(options_.task_count, absent_offset) {
    std::filesystem::create_directories(location_.directory);
    descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) throw_checkpoint_error("write", path_);
    try {
        load_existing_records();
        import_related_checkpoints();
    } catch (...) {
        ::close(descriptor_);
        throw;
    }
}

Checkpoint::~Checkpoint() { ::close(descriptor_); }

void Checkpoint::load_existing_records() {
    if (CheckpointReader reader{path_}; reader.configuration() == location_.configuration) {
        while (const auto record = reader.read_record()) {
            if (record->task < offsets_.size()) offsets_[record->task] = record->offset;
            is_finished_ = is_finished_ || record->task == finished_record;
        }
        size_ = reader.end();
    }
    if (is_finished_ && options_.redo_finished) {
        std::ranges::fill(offsets_, absent_offset);
        size_ = 0;
        is_finished_ = false;
    }
    if (::ftruncate(descriptor_, static_cast<off_t>(size_)) != 0) throw_checkpoint_error("write", path_);
    if (size_ > 0) return;
    const std::string magic = std::format("{}{}\n", checkpoint_magic, checkpoint_format);
    append_bytes(std::as_bytes(std::span{magic}));
    append_bytes(frame_record(configuration_record, std::as_bytes(std::span{location_.configuration})));
}

void Checkpoint::import_related_checkpoints() {
    const bool is_full_study = options_.part.empty();
    for (const std::filesystem::path& file : list_checkpoint_files(location_.directory)) {
        if (file == path_ ||
            !(is_full_study ? is_checkpoint_of(location_, file) : file == make_checkpoint_path(location_, {})))
            continue;
        CheckpointReader reader{file};
        if (reader.configuration() != location_.configuration) continue;
        while (const auto record = reader.read_record()) {
            if (record->task == finished_record && options_.redo_finished)
                std::ranges::replace(offsets_, external_offset, absent_offset);
            if (record->task >= offsets_.size() || has_task(record->task)) continue;
            if (is_full_study) {
                save_task(record->task, record->body);
            } else {
                offsets_[record->task] = external_offset;
            }
        }
    }
}

void Checkpoint::append_bytes(std::span<const std::byte> bytes) {
    if (!write_all(descriptor_, size_, bytes)) throw_checkpoint_error("write", path_);
    size_ += bytes.size();
}

void Checkpoint::save_task(std::size_t task, std::span<const std::byte> result) {
    const std::uint64_t offset = size_;
    append_bytes(frame_record(task, result));
    offsets_.at(task) = offset;
    if (std::chrono::steady_clock::now() - last_sync_time_ > checkpoint_sync_interval) sync();
}

Bytes Checkpoint::load_task(std::size_t task) const {
    const auto read_at = [&](std::span<std::byte> buffer, std::uint64_t offset) {
        return ::pread(descriptor_, buffer.data(), buffer.size(), static_cast<off_t>(offset)) == std::ssize(buffer);
    };
    const std::uint64_t offset = offsets_.at(task);
    RecordHeader header{};
    if (offset > external_offset && read_at(std::as_writable_bytes(std::span{&header, 1}), offset) &&
        header.size <= size_) {
        Bytes body(header.size);
        if (read_at(body, offset + sizeof header) && compute_record_checksum(task, body) == header.checksum)
            return body;
    }
    throw std::runtime_error{std::format("{} changed during the run. Run the command again.", path_.string())};
}

void Checkpoint::sync() {
    if (::fdatasync(descriptor_) != 0) throw_checkpoint_error("write", path_);
    last_sync_time_ = std::chrono::steady_clock::now();
}

void Checkpoint::mark_finished() {
    if (!std::exchange(is_finished_, true)) append_bytes(frame_record(finished_record, {}));
    sync();
    for (const std::filesystem::path& file : list_checkpoint_files(location_.directory)) {
        if (file != path_) std::filesystem::remove(file);
    }
}

}  // namespace coxmed
