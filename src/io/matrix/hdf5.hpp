#pragma once

#include <hdf5.h>

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "io/matrix/names.hpp"

namespace coxmed::reading {

/// Owns an HDF5 identifier of any kind.
class Handle {
public:
    explicit Handle(hid_t id = H5I_INVALID_HID) : id_(id) {}
    Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
    Handle& operator=(Handle&& other) noexcept {
        std::swap(id_, other.id_);
        return *this;
    }
    ~Handle() {
        if (id_ >= 0) H5Idec_ref(id_);
    }

    operator hid_t() const { return id_; }
    [[nodiscard]] hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

private:
    hid_t id_;
};

/// Disables the library's error printing. Call it on each thread before any other HDF5 function.
void prepare_hdf5();

/// The library's message for its last error on this thread.
[[nodiscard]] std::string get_hdf5_error();

/// A file access property list without locking, which network file systems often do not support.
[[nodiscard]] Handle make_lockless_access();

/// A group or dataset of a read-only file. Errors are InputErrors that name the file and the object.
class Node {
public:
    /// The root group.
    explicit Node(const std::filesystem::path& file);

    [[nodiscard]] hid_t id() const { return handle_; }
    [[nodiscard]] const std::string& file() const { return file_; }
    [[nodiscard]] const std::string& path() const { return path_; }
    [[nodiscard]] std::string_view name() const { return std::string_view{path_}.substr(path_.rfind('/') + 1); }
    [[nodiscard]] bool is_dataset() const { return H5Iget_type(handle_) == H5I_DATASET; }

    /// `path` is absolute or relative to this group. Empty if the object is absent or cannot be opened.
    [[nodiscard]] std::optional<Node> find(const std::string& path) const;
    [[nodiscard]] Node at(const std::string& path) const;
    /// Whether `path` is linked, even if its object cannot be opened.
    [[nodiscard]] bool has_link(const std::string& path) const;
    /// The error message, with a remedy, for a failed find(path).
    [[nodiscard]] std::string describe_open_error(const std::string& path) const;
    [[nodiscard]] Node parent() const;
    /// The paths below this group, including those that cannot be opened. Soft and external links are included only
    /// with `follow_links`.
    [[nodiscard]] std::vector<std::string> list_descendants(bool follow_links) const;

    [[nodiscard]] bool has_attribute(const char* name) const { return H5Aexists(handle_, name) > 0; }
    /// Empty if the attribute is absent or of another type.
    [[nodiscard]] std::vector<std::string> read_string_array_attribute(const char* attribute) const;
    [[nodiscard]] std::string read_string_attribute(const char* attribute) const;
    [[nodiscard]] std::vector<double> read_numeric_attribute(const char* attribute) const;

    // For datasets only:
    [[nodiscard]] Handle type() const { return Handle{check_status(H5Dget_type(handle_))}; }
    [[nodiscard]] H5T_class_t type_class() const { return H5Tget_class(type()); }
    [[nodiscard]] std::vector<hsize_t> shape() const;

    /// The fill value, if the writer set one.
    [[nodiscard]] std::optional<double> get_fill_value() const;
    /// The stored integers that encode R's NA. Empty for other types.
    [[nodiscard]] std::vector<double> get_r_missing_codes() const;

    /// Throws if a filter is not installed or the values are stored externally. Returns the number of unwritten
    /// chunks, which are also an error unless `allow_unwritten_chunks`.
    std::size_t check_readable(bool allow_unwritten_chunks = false) const;  // NOLINT(modernize-use-nodiscard)

    /// Reads the first `max_count` values of a one-dimensional dataset, or of its compound `field`, as strings. NaN
    /// and R's NA become empty strings.
    [[nodiscard]] TextList read_strings(std::size_t max_count, const std::string& field = {}) const;

    template <class Result>
    Result check_status(Result result) const {  // NOLINT(modernize-use-nodiscard): a status is only checked
        if (result < 0) throw_library_error();
        return result;
    }
    [[noreturn]] void throw_error(std::string_view problem) const;

private:
    Node(const Node& origin, std::string path, Handle handle);
    [[nodiscard]] std::string resolve_path(const std::string& path) const;
    [[noreturn]] void throw_library_error() const;

    std::string file_;
    std::string path_;
    std::shared_ptr<const Handle> root_;  ///< Resolves paths: after an external link, handle_ is in another file.
    Handle handle_;
};

/// The type of `field` in the compound type `record`. Invalid if there is no such field.
[[nodiscard]] Handle get_field_type(hid_t record, const std::string& field);

/// "gzip", "shuffle", "lzf".
[[nodiscard]] std::string get_filter_name(H5Z_filter_t filter);

}  // namespace coxmed::reading
