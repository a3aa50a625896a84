#include "io/matrix/hdf5.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <format>
#include <functional>
#include <map>
#include <memory_resource>
#include <span>

#include "coxmed/core/error.hpp"
#include "coxmed/io/delimited.hpp"
#include "coxmed/io/h5ad_obs.hpp"
#include "io/matrix/bytes.hpp"

namespace coxmed::reading {
namespace {

constexpr std::size_t max_name_bytes = std::size_t{1} << 16;

/// Reads the elements as `type` into `values`.
using TypedReader = std::function<void(hid_t type, void* values)>;

/// Attribute strings are allocated by HDF5. They are not trimmed, because they may be link names.
void append_strings(hid_t stored, std::size_t count, const TypedReader& read, TextList& names, bool is_attribute) {
    const Handle type{H5Tcopy(stored)};
    const auto append = [&](std::string_view text) { names.push_back(is_attribute ? text : trim(text)); };
    if (H5Tis_variable_str(type) > 0) {
        std::vector<char*> strings(count);
        read(type, static_cast<void*>(strings.data()));
        for (char* string : strings) {
            append(string == nullptr ? "" : string);
            if (is_attribute) H5free_memory(string);
        }
        return;
    }
    const std::size_t width = H5Tget_size(type);
    std::string cells(count * width, '\0');
    read(type, cells.data());
    for (std::size_t i = 0; i < count; ++i) {
        const std::string_view cell = std::string_view{cells}.substr(i * width, width);
        append(cell.substr(0, cell.find('\0')));
    }
}

template <class T>
void append_numbers(hid_t type, std::size_t count, const TypedReader& read, std::span<const double> missing_codes,
                    TextList& names) {
    std::vector<T> values(count);
    read(type, values.data());
    for (const T value : values) {
        const auto number = static_cast<double>(value);
        if (std::isnan(number) || std::ranges::contains(missing_codes, number)) {
            names.push_back("");
        } else if (std::abs(number) < 1e15 && number == std::trunc(number)) {
            names.push_back(std::to_string(static_cast<std::int64_t>(value)));
        } else {
            names.push_back(std::format("{}", value));
        }
    }
}

void append_as_text(hid_t stored, std::size_t count, const TypedReader& read, std::span<const double> missing_codes,
                    TextList& names) {
    const H5T_class_t kind = H5Tget_class(stored);
    if (kind == H5T_STRING) {
        append_strings(stored, count, read, names, false);
    } else if (kind != H5T_FLOAT) {
        append_numbers<std::int64_t>(H5T_NATIVE_INT64, count, read, missing_codes, names);
    } else if (H5Tget_size(stored) <= sizeof(float)) {
        append_numbers<float>(H5T_NATIVE_FLOAT, count, read, missing_codes, names);
    } else {
        append_numbers<double>(H5T_NATIVE_DOUBLE, count, read, missing_codes, names);
    }
}

/// A transfer property list that allocates variable-length strings in `arena` instead of individually.
Handle make_arena_transfer(std::pmr::memory_resource& arena) {
    Handle transfer{H5Pcreate(H5P_DATASET_XFER)};
    const auto allocate = [](std::size_t size, void* resource) noexcept -> void* {
        try {
            return static_cast<std::pmr::memory_resource*>(resource)->allocate(size, 1);
        } catch (const std::bad_alloc&) {
            return nullptr;
        }
    };
    H5Pset_vlen_mem_manager(transfer, allocate, &arena, [](void* /*memory*/, void* /*resource*/) {}, nullptr);
    return transfer;
}

/// The predicate and remedy of the error message for the library error `cause`.
std::string describe_library_error(const std::string& cause) {
    if (cause.contains("bad version number for") || cause.contains("superblock version") ||
        cause.contains("unknown datatype class")) {
        return std::format(
            "has a format that is too new for HDF5 {}.{}.{}, which this coxmed is built with ({}). Write the file "
            "again without libver='latest', convert it with the newer HDF5's h5repack -f GZIP=1 IN OUT, or "
            "build coxmed with that HDF5",
            H5_VERS_MAJOR, H5_VERS_MINOR, H5_VERS_RELEASE, cause);
    }
    return std::format("is {} ({}). Copy or write the file again",
                       cause.starts_with("truncated") ? "truncated" : "corrupt or unreadable", cause);
}

/// A key that is equal for two identifiers of one object while its file is open.
std::string get_object_key(hid_t object) {
#if H5_VERSION_GE(1, 12, 0)
    H5O_info2_t info{};
    H5Oget_info3(object, &info, H5O_INFO_BASIC);
    return std::format("{} {}", info.fileno, std::string_view{reinterpret_cast<char*>(&info.token), sizeof info.token});
#else
    H5O_info_t info{};
    H5Oget_info2(object, &info, H5O_INFO_BASIC);
    return std::format("{} {}", info.fileno, info.addr);
#endif
}

/// H5Lvisit is not used, because it stops at the first object whose header it cannot read.
void append_descendants(const Node& group, bool follow_links, std::vector<std::string>& ancestor_keys,
                        std::vector<std::string>& paths) {
    constexpr std::size_t max_depth = 100;
    constexpr std::size_t max_path_count = 1'000'000;
    std::string key = get_object_key(group.id());
    if (ancestor_keys.size() == max_depth || std::ranges::contains(ancestor_keys, key)) return;
    using Links = std::vector<std::pair<std::string, H5L_type_t>>;
    Links links;
    const auto append_link = [](hid_t /*group*/, const char* name, const H5L_info_t* link, void* out) -> herr_t {
        static_cast<Links*>(out)->emplace_back(name, link->type);
        return 0;
    };
    const herr_t status = H5Literate(group.id(), H5_INDEX_NAME, H5_ITER_INC, nullptr, append_link, &links);
    if (ancestor_keys.empty()) group.check_status(status);
    ancestor_keys.push_back(std::move(key));
    for (const auto& [name, type] : links) {
        if (type != H5L_TYPE_HARD && !follow_links) continue;
        if (paths.size() == max_path_count)
            group.throw_error(std::format("makes the file exceed the limit of {} objects", max_path_count));
        paths.push_back((std::filesystem::path{group.path()} / name).string());
        if (const auto child = group.find(name); child && H5Iget_type(child->id()) == H5I_GROUP)
            append_descendants(*child, follow_links, ancestor_keys, paths);
    }
    ancestor_keys.pop_back();
}

Handle open_root(const std::filesystem::path& path) {
    prepare_hdf5();
    const Handle access = make_lockless_access();
    H5Pset_cache(access, 0, 521, std::size_t{32} << 20, 1);  // caches a chunk of names between slabs
    const Handle file{H5Fopen(path.c_str(), H5F_ACC_RDONLY, access)};
    Handle root{file < 0 ? H5I_INVALID_HID : H5Oopen(file, "/", H5P_DEFAULT)};
    if (root >= 0) return root;
    throw InputError(std::format("{}: the HDF5 file {}", path.string(), describe_library_error(get_hdf5_error())));
}

std::size_t get_attribute_length(hid_t attribute) {
    return static_cast<std::size_t>(
        std::max<hssize_t>(H5Sget_simple_extent_npoints(Handle{H5Aget_space(attribute)}), 0));
}

}  // namespace

void prepare_hdf5() {
    // The library's exit handler crashes on a file that failed to close, for example on a full disk.
    [[maybe_unused]] static const herr_t atexit_status = H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

std::string get_hdf5_error() {
    std::string cause;
    const auto record_error = [](unsigned depth, const H5E_error2_t* error, void* out) -> herr_t {
        if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(out) = error->desc;
        return 0;
    };
    H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, record_error, &cause);
    // The message for a failed system call includes all its arguments: extract the error text.
    if (constexpr std::string_view key = "error message = '"; cause.contains(key)) {
        cause.erase(0, cause.find(key) + key.size());
        cause.resize(std::min(cause.find('\''), cause.size()));
    }
    return cause;
}

Handle make_lockless_access() {
    Handle access{H5Pcreate(H5P_FILE_ACCESS)};
    H5Pset_file_locking(access, false, true);
    return access;
}

Handle get_field_type(hid_t record, const std::string& field) {
    const int index = H5Tget_member_index(record, field.c_str());
    return Handle{index < 0 ? H5I_INVALID_HID : H5Tget_member_type(record, static_cast<unsigned>(index))};
}

std::string get_filter_name(H5Z_filter_t filter) {
    static const std::map<H5Z_filter_t, std::string> names{
        {1, "gzip"},        {2, "shuffle"},        {3, "fletcher32"}, {4, "szip"},      {5, "nbit"},
        {6, "scaleoffset"}, {305, "lzo"},          {307, "bzip2"},    {32000, "lzf"},   {32001, "blosc"},
        {32004, "lz4"},     {32008, "bitshuffle"}, {32015, "zstd"},   {32026, "blosc2"}};
    const auto found = names.find(filter);
    return found == names.end() ? "unknown" : found->second;
}

Node::Node(const std::filesystem::path& file)
    : file_(file.string()),
      path_("/"),
      root_(std::make_shared<const Handle>(open_root(file))),
      handle_(H5Oopen(*root_, "/", H5P_DEFAULT)) {}

Node::Node(const Node& origin, std::string path, Handle handle)
    : file_(origin.file_), path_(std::move(path)), root_(origin.root_), handle_(std::move(handle)) {}

void Node::throw_error(std::string_view problem) const {
    throw InputError(std::format("{}: {} {}", file_, path_, problem));
}

void Node::throw_library_error() const { throw_error(describe_library_error(get_hdf5_error())); }

std::string Node::resolve_path(const std::string& path) const {
    std::string absolute_path = (std::filesystem::path{path_} / path).lexically_normal().string();
    if (absolute_path.size() > 1 && absolute_path.ends_with('/')) absolute_path.pop_back();
    return absolute_path;
}

std::optional<Node> Node::find(const std::string& path) const {
    std::string absolute_path = resolve_path(path);
    Handle handle{H5Oopen(*root_, absolute_path.c_str(), H5P_DEFAULT)};
    if (handle < 0) return {};
    return Node{*this, std::move(absolute_path), std::move(handle)};
}

Node Node::at(const std::string& path) const {
    if (auto node = find(path)) return std::move(*node);
    throw InputError(describe_open_error(path));
}

bool Node::has_link(const std::string& path) const {
    return H5Lexists(*root_, resolve_path(path).c_str(), H5P_DEFAULT) > 0;
}

std::string Node::describe_open_error(const std::string& path) const {
    const std::string absolute_path = resolve_path(path);
    const std::string group = std::filesystem::path{absolute_path}.parent_path().string();
    if (group != "/" && !find(group)) return describe_open_error(group);
    H5L_info_t link{};
    if (H5Lget_info(*root_, absolute_path.c_str(), &link, H5P_DEFAULT) < 0)
        return std::format("{}: {} is absent. Copy or write the file again", file_, absolute_path);
    const Handle object{H5Oopen(*root_, absolute_path.c_str(), H5P_DEFAULT)};
    const std::string problem = describe_library_error(get_hdf5_error());
    if (link.type == H5L_TYPE_HARD || problem.starts_with("has"))
        return std::format("{}: {} {}", file_, absolute_path, problem);
    std::string target(link.u.val_size, '\0');
    H5Lget_val(*root_, absolute_path.c_str(), target.data(), target.size(), H5P_DEFAULT);
    const char* name = target.c_str();
    if (link.type == H5L_TYPE_EXTERNAL) H5Lunpack_elink_val(target.data(), target.size(), nullptr, &name, nullptr);
    return std::format("{}: {} is a link to {}, where its object cannot be opened. Restore the link's target", file_,
                       absolute_path, quote_text(name));
}

Node Node::parent() const { return at(std::filesystem::path{path_}.parent_path().string()); }

std::vector<std::string> Node::list_descendants(bool follow_links) const {
    std::vector<std::string> ancestor_keys;
    std::vector<std::string> paths;
    append_descendants(*this, follow_links, ancestor_keys, paths);
    return paths;
}

std::vector<std::string> Node::read_string_array_attribute(const char* attribute) const {
    if (!has_attribute(attribute)) return {};
    const Handle handle{check_status(H5Aopen(handle_, attribute, H5P_DEFAULT))};
    const Handle stored{H5Aget_type(handle)};
    if (H5Tget_class(stored) != H5T_STRING || get_attribute_length(handle) == 0) return {};
    TextList names;
    append_strings(
        stored, get_attribute_length(handle), [&](hid_t type, void* out) { check_status(H5Aread(handle, type, out)); },
        names, true);
    return names.to_strings();
}

std::string Node::read_string_attribute(const char* attribute) const {
    const std::vector strings = read_string_array_attribute(attribute);
    return strings.empty() ? "" : strings.front();
}

std::vector<double> Node::read_numeric_attribute(const char* attribute) const {
    if (!has_attribute(attribute)) return {};
    const Handle handle{check_status(H5Aopen(handle_, attribute, H5P_DEFAULT))};
    std::vector<double> values(get_attribute_length(handle));
    if (values.empty() || H5Aread(handle, H5T_NATIVE_DOUBLE, values.data()) < 0) return {};
    return values;
}

std::vector<hsize_t> Node::shape() const {
    const Handle space{check_status(H5Dget_space(handle_))};
    std::vector<hsize_t> shape(static_cast<std::size_t>(check_status(H5Sget_simple_extent_ndims(space))));
    H5Sget_simple_extent_dims(space, shape.data(), nullptr);
    return shape;
}

std::optional<double> Node::get_fill_value() const {
    const Handle creation{check_status(H5Dget_create_plist(handle_))};
    H5D_fill_value_t status{};
    H5D_fill_time_t time{};
    double value = 0;
    if (H5Pfill_value_defined(creation, &status) < 0 || status != H5D_FILL_VALUE_USER_DEFINED ||
        H5Pget_fill_time(creation, &time) < 0 || time == H5D_FILL_TIME_NEVER ||
        H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &value) < 0) {
        return {};
    }
    return value;
}

// R's NA is -2^31, or -2^63 in bit64. HDF5 widens it unchanged, and clips it to the minimum of a narrower type.
// Packed data (add_offset) use that minimum as a value.
std::vector<double> Node::get_r_missing_codes() const {
    const Handle stored = type();
    if (H5Tget_class(stored) != H5T_INTEGER || H5Tget_sign(stored) == H5T_SGN_NONE) return {};
    const std::size_t size = H5Tget_size(stored);
    if (size == 8) return {-0x1p31, -0x1p63};
    if (size < 4 && has_attribute("add_offset") && !has_attribute("rhdf5-NA.OK")) return {};
    return {-std::ldexp(1.0, static_cast<int>(8 * size - 1))};
}

std::size_t Node::check_readable(bool allow_unwritten_chunks) const {
    const Handle creation{check_status(H5Dget_create_plist(handle_))};
    const H5D_layout_t layout = H5Pget_layout(creation);
    if (layout == H5D_VIRTUAL || H5Pget_external_count(creation) > 0) {
        throw_error(
            "stores its values in other files, where unwritten ones would read as zeros. Specify those files, or copy "
            "the values into one file");
    }
    for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
        const H5Z_filter_t filter =
            H5Pget_filter2(creation, static_cast<unsigned>(i), nullptr, nullptr, nullptr, 0, nullptr, nullptr);
        if (H5Zfilter_avail(filter) > 0) continue;
        throw_error(
            std::format("is compressed with the {} filter ({}), which is not installed. Write the file again with gzip "
                        "or no compression, or set HDF5_PLUGIN_PATH to the plugin's directory",
                        get_filter_name(filter), filter));
    }
    const std::vector extent = shape();
    if (std::ranges::contains(extent, 0)) return 0;
    if (layout == H5D_CONTIGUOUS && H5Dget_storage_size(handle_) == 0)
        throw_error("was created, but its values were never written. Write the file again");
    if (layout != H5D_CHUNKED) return 0;
    std::vector<hsize_t> chunk(extent.size());
    check_status(H5Pget_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
    if (std::ranges::contains(chunk, 0)) throw_error("is corrupt: its chunks are empty. Copy or write the file again");
    hsize_t expected_count = 1;
    for (std::size_t axis = 0; axis < extent.size(); ++axis)
        expected_count *= (extent[axis] + chunk[axis] - 1) / chunk[axis];
    hsize_t stored_count = 0;
    check_status(H5Dget_num_chunks(handle_, Handle{H5Dget_space(handle_)}, &stored_count));
    if (stored_count < expected_count && !allow_unwritten_chunks) {
        throw_error(std::format("is incomplete: {} of its {} chunks were never written. Write the file again",
                                expected_count - stored_count, expected_count));
    }
    return expected_count - std::min(stored_count, expected_count);
}

TextList Node::read_strings(std::size_t max_count, const std::string& field) const {
    if (!is_dataset() || shape().size() != 1) throw_error("is not a one-dimensional dataset");
    check_readable();
    const Handle stored = field.empty() ? type() : get_field_type(type(), field);
    const std::size_t width = H5Tget_size(stored);
    if (width == 0 || width > max_name_bytes)
        throw_error(std::format("has entries of {} bytes, and the limit is {}", width, max_name_bytes));
    const hsize_t total_count = std::min<hsize_t>(max_count, shape().front());
    const hsize_t slab_size = (std::size_t{1} << 20) / std::max<std::size_t>(width, 32);
    const std::vector missing_codes = get_r_missing_codes();
    TextList names;
    for (hsize_t first = 0; first < total_count; first += slab_size) {
        const hsize_t count = std::min(slab_size, total_count - first);
        const Handle source{H5Dget_space(handle_)};
        H5Sselect_hyperslab(source, H5S_SELECT_SET, &first, nullptr, &count, nullptr);
        std::pmr::monotonic_buffer_resource arena;
        append_as_text(
            stored, count,
            [&](hid_t memory_type, void* out) {
                const Handle memory{field.empty() ? H5Tcopy(memory_type)
                                                  : H5Tcreate(H5T_COMPOUND, H5Tget_size(memory_type))};
                if (!field.empty()) H5Tinsert(memory, field.c_str(), 0, memory_type);
                check_status(H5Dread(handle_, memory, Handle{H5Screate_simple(1, &count, nullptr)}, source,
                                     make_arena_transfer(arena), out));
            },
            missing_codes, names);
    }
    return names;
}

}  // namespace coxmed::reading

bool coxmed::is_hdf5(const std::filesystem::path& path) {
    constexpr std::string_view signature = "\x89HDF\r\n\x1a\n";
    try {
        // The signature is at 0 or, after a user block, at 512 times a power of two.
        const reading::DiskFile file{path};
        std::array<char, signature.size()> found{};
        for (std::size_t offset = 0; offset + found.size() <= file.size();
             offset = std::max<std::size_t>(512, 2 * offset)) {
            file.read(offset, std::as_writable_bytes(std::span{found}));
            if (std::string_view{found} == signature) return true;
        }
        return false;
    } catch (const InputError&) {
        return false;
    }
}
