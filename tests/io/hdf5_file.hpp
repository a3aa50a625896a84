#pragma once

#include <hdf5.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace coxmed::test {

struct StorageOptions {
    hid_t type = H5T_IEEE_F64LE;
    std::vector<hsize_t> chunk;         ///< Empty for a contiguous dataset.
    std::vector<H5Z_filter_t> filters;  ///< In the order of writing.
    bool allocates_early = false;       ///< Allocate storage even if nothing is written.
    std::optional<double> fill_value;
    std::vector<hsize_t> max_shape;  ///< Of a chunked dataset. By default, all axes are unlimited.
};

/// Writes an HDF5 file with the HDF5 library only, independently of the code under test.
class Hdf5File {
public:
    explicit Hdf5File(const std::filesystem::path& path, H5F_libver_t min_version = H5F_LIBVER_EARLIEST)
        : file_(create_file(path, min_version)), link_properties_(register_handle(H5Pcreate(H5P_LINK_CREATE))) {
        H5Pset_create_intermediate_group(link_properties_, 1);
    }
    Hdf5File(const Hdf5File&) = delete;
    Hdf5File& operator=(const Hdf5File&) = delete;
    ~Hdf5File() {
        for (; !handles_.empty(); handles_.pop_back()) H5Idec_ref(handles_.back());
    }

    /// Keeps `id` open until destruction.
    hid_t register_handle(hid_t id) { return handles_.emplace_back(check_status(id)); }

    hid_t create_dataset(const std::string& path, const std::vector<hsize_t>& shape, const StorageOptions& storage) {
        const hid_t creation = register_handle(H5Pcreate(H5P_DATASET_CREATE));
        const auto rank = static_cast<int>(shape.size());
        std::vector max_shape = storage.max_shape;
        max_shape.resize(shape.size(), H5S_UNLIMITED);
        if (storage.fill_value) H5Pset_fill_value(creation, H5T_NATIVE_DOUBLE, &*storage.fill_value);
        if (!storage.chunk.empty()) H5Pset_chunk(creation, rank, storage.chunk.data());
        for (const H5Z_filter_t filter : storage.filters) {
            const unsigned level = 1;
            H5Pset_filter(creation, filter, H5Z_FLAG_OPTIONAL, filter == H5Z_FILTER_DEFLATE ? 1 : 0, &level);
        }
        if (storage.allocates_early) H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
        const hid_t space =
            register_handle(H5Screate_simple(rank, shape.data(), storage.chunk.empty() ? nullptr : max_shape.data()));
        return register_handle(
            H5Dcreate2(file_, path.c_str(), storage.type, space, link_properties_, creation, H5P_DEFAULT));
    }

    void write_numbers(const std::string& path, const std::vector<hsize_t>& shape, const std::vector<double>& values,
                       const StorageOptions& storage = {}) {
        write_elements(create_dataset(path, shape, storage), H5T_NATIVE_DOUBLE, values.data());
    }

    static void write_elements(hid_t dataset, hid_t type, const void* data) {
        check_status(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
    }

    /// Writes one complete row of a matrix.
    void write_row(hid_t dataset, hsize_t row, const std::vector<double>& values) {
        const std::vector<hsize_t> origin{row, 0};
        const std::vector<hsize_t> count{1, values.size()};
        const hid_t space = register_handle(H5Dget_space(dataset));
        H5Sselect_hyperslab(space, H5S_SELECT_SET, origin.data(), nullptr, count.data(), nullptr);
        check_status(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, register_handle(H5Screate_simple(2, count.data(), nullptr)),
                              space, H5P_DEFAULT, values.data()));
    }

    /// Writes variable-length strings.
    void write_names(const std::string& path, const std::vector<std::string>& names) {
        const hid_t type = make_string_type(H5T_VARIABLE);
        write_elements(create_dataset(path, {names.size()}, {type}), type,
                       static_cast<const void*>(get_c_strings(names).data()));
    }

    /// Writes fixed-length strings. The longest have no NUL terminator.
    void write_fixed_names(const std::string& path, const std::vector<std::string>& names) {
        const std::size_t width = std::ranges::max(names, {}, &std::string::size).size();
        std::string cells;
        for (const std::string& name : names) cells += name + std::string(width - name.size(), '\0');
        const hid_t type = make_string_type(width);
        write_elements(create_dataset(path, {names.size()}, {type}), type, cells.data());
    }

    void add_attribute(const std::string& path, const char* name, double value) {
        write_attribute(path, name, H5T_NATIVE_DOUBLE, 1, &value);
    }
    void add_attribute(const std::string& path, const char* name, const std::vector<std::string>& texts) {
        write_attribute(path, name, make_string_type(H5T_VARIABLE), texts.size(),
                        static_cast<const void*>(get_c_strings(texts).data()));
    }

    void add_number_attribute(const std::string& path, const char* name, const std::vector<double>& values,
                              hid_t type) {
        const hsize_t count = values.size();
        const hid_t space = register_handle(H5Screate_simple(1, &count, nullptr));
        const hid_t attribute = register_handle(
            H5Acreate_by_name(file_, path.c_str(), name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        check_status(H5Awrite(attribute, H5T_NATIVE_DOUBLE, values.data()));
    }

    void add_external_link(const std::string& path, const std::string& file, const std::string& target) {
        check_status(
            H5Lcreate_external(file.c_str(), target.c_str(), file_, path.c_str(), link_properties_, H5P_DEFAULT));
    }
    void add_soft_link(const std::string& path, const std::string& target) {
        check_status(H5Lcreate_soft(target.c_str(), file_, path.c_str(), link_properties_, H5P_DEFAULT));
    }

    /// Attaches `row_scale` and `column_scale` as the dimension scales of the matrix at `path`.
    void attach_scales(const std::string& path, const std::string& row_scale, const std::string& column_scale) {
        hobj_ref_t rows{};
        hobj_ref_t columns{};
        check_status(H5Rcreate(&rows, file_, row_scale.c_str(), H5R_OBJECT, -1));
        check_status(H5Rcreate(&columns, file_, column_scale.c_str(), H5R_OBJECT, -1));
        const std::vector<hvl_t> lists{{1, &rows}, {1, &columns}};
        write_attribute(path, "DIMENSION_LIST", register_handle(H5Tvlen_create(H5T_STD_REF_OBJ)), 2, lists.data());
    }

    hid_t make_string_type(std::size_t size) {
        const hid_t type = register_handle(H5Tcopy(H5T_C_S1));
        H5Tset_size(type, size);
        H5Tset_strpad(type, H5T_STR_NULLPAD);
        return type;
    }

    /// As h5py defines it.
    hid_t make_float16_type() {
        const hid_t type = register_handle(H5Tcopy(H5T_IEEE_F32LE));
        H5Tset_fields(type, 15, 10, 5, 0, 10);
        H5Tset_size(type, 2);
        H5Tset_ebias(type, 15);
        return type;
    }

private:
    template <class Result>
    static Result check_status(Result result) {
        if (result < 0) throw std::runtime_error("the test's HDF5 file cannot be written");
        return result;
    }

    hid_t create_file(const std::filesystem::path& path, H5F_libver_t min_version) {
        const hid_t access = register_handle(H5Pcreate(H5P_FILE_ACCESS));
        H5Pset_libver_bounds(access, min_version, H5F_LIBVER_LATEST);
        return register_handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, access));
    }

    static std::vector<const char*> get_c_strings(const std::vector<std::string>& texts) {
        std::vector<const char*> starts(texts.size());
        std::ranges::transform(texts, starts.begin(), &std::string::c_str);
        return starts;
    }

    void write_attribute(const std::string& path, const char* name, hid_t type, hsize_t count, const void* data) {
        const hid_t object = register_handle(H5Oopen(file_, path.c_str(), H5P_DEFAULT));
        const hid_t space = register_handle(H5Screate_simple(1, &count, nullptr));
        check_status(
            H5Awrite(register_handle(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT)), type, data));
    }

    std::vector<hid_t> handles_;
    hid_t file_;
    hid_t link_properties_;
};

}  // namespace coxmed::test
