#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <ranges>
#include <utility>

#include "coxmed/core/error.hpp"
#include "coxmed/core/suggest.hpp"
#include "coxmed/io/delimited.hpp"
#include "coxmed/io/native_writer.hpp"
#include "io/matrix/hdf5_layout.hpp"
#include "io/matrix/value_filter.hpp"

namespace coxmed::reading {
namespace {

constexpr const char* table_field = "values_block_0";

bool is_native(const Node& root) {
    if (!root.has_attribute("coxmed_format")) return false;
    const std::vector version = root.read_numeric_attribute("coxmed_format");
    if (version != std::vector<double>{native_format_version}) {
        throw InputError(
            std::format("{}: the file has coxmed_format {}, and this coxmed reads format {}. Use a newer "
                        "coxmed, or convert the original matrix again",
                        root.file(), version.empty() ? "of a non-numeric type" : std::format("{}", version.front()),
                        native_format_version));
    }
    return true;
}

bool is_anndata(const Node& root) {
    const auto var = root.find("var");
    return var && var->has_attribute("_index");
}

bool is_loom(const Node& root) { return root.find("row_attrs") && root.find("col_attrs"); }

bool is_pandas_table(const Node& node) {
    return node.type_class() == H5T_COMPOUND && node.shape().size() == 1 &&
           get_field_type(node.type(), table_field) >= 0;
}

bool is_sparse(const Node& node) { return !node.is_dataset() && node.find("indptr") && node.find("data"); }

bool is_matrix(const Node& node) {
    if (!node.is_dataset()) return is_sparse(node);
    const H5T_class_t kind = node.type_class();
    return ((kind == H5T_FLOAT || kind == H5T_INTEGER) && node.shape().size() == 2) || is_pandas_table(node);
}

struct MatrixCandidates {
    std::vector<std::string> paths;
    std::vector<std::string> unreadable_paths;  ///< Objects that cannot be opened and may be matrices.
};

/// Finds the candidate matrices, excluding embeddings, graphs and PyTables indexes.
MatrixCandidates find_matrix_candidates(const Node& root, bool follow_links) {
    const bool has_layers = is_anndata(root) || is_loom(root);
    MatrixCandidates candidates;
    std::vector<std::string> single_vector_paths;
    for (const std::string& path : root.list_descendants(follow_links || has_layers)) {
        if (path.contains("/_i_") || (has_layers && path != "/X" && path != "/matrix" && !path.starts_with("/layers/")))
            continue;
        const auto node = root.find(path);
        if (!node) {
            candidates.unreadable_paths.push_back(path);
        } else if (is_matrix(*node)) {
            (node->is_dataset() && std::ranges::contains(node->shape(), 1) ? single_vector_paths : candidates.paths)
                .push_back(path);
        }
    }
    if (candidates.paths.empty()) candidates.paths = std::move(single_vector_paths);
    return candidates;
}

/// Throws if the only readable `matrix` may be auxiliary and an unreadable sibling may contain the values.
void check_unreadable_siblings(const Node& matrix, std::span<const std::string> unreadable_paths) {
    static constexpr std::array<std::string_view, 5> standard_names{"x", "values", "matrix", "data", "methylation"};
    const std::string name = to_lower_case(matrix.name());
    if (name.contains("beta") || std::ranges::contains(standard_names, name)) return;
    for (const std::string& path : unreadable_paths) {
        const std::string message = matrix.describe_open_error(path);
        // Only compound, enumeration and similar datatypes are versioned, so such a dataset is not numeric.
        if (message.contains("datatype") || std::filesystem::path{path}.parent_path() != matrix.parent().path())
            continue;
        throw InputError(
            std::format("{}. If the matrix to analyse is {}, add --dataset {}", message, matrix.path(), matrix.path()));
    }
}

/// A pandas frame stores one block per column type, so one of several blocks is an incomplete matrix.
void check_single_block(const Node& node) {
    const Node frame = node.parent();
    if (frame.read_string_attribute("pandas_type").empty()) return;
    const bool is_multi_index = frame.read_string_attribute("table_type") == "appendable_multiframe";
    if (node.type_class() == H5T_COMPOUND
            ? H5Tget_nmembers(node.type()) > 2 + (is_multi_index ? std::ssize(find_index_fields(node)) : 0)
            : frame.has_link("block1_values")) {
        frame.throw_error(
            "is a pandas frame whose columns are stored in several blocks. Move the names to its index, and save "
            "frame.astype('float32').copy()");
    }
}

Node select_dataset(const Node& root, const std::string& requested) {
    if (is_native(root) && requested.empty()) return root.at("values");
    std::optional<Node> requested_node;
    if (!requested.empty()) requested_node = root.has_link(requested) ? root.at(requested) : root.find(requested);
    if (requested_node && is_matrix(*requested_node)) return std::move(*requested_node);
    MatrixCandidates candidates = find_matrix_candidates(root, requested_node.has_value());
    if (candidates.paths.empty()) candidates = find_matrix_candidates(root, true);
    std::vector<std::string>& paths = candidates.paths;
    if (paths.empty()) {
        if (!candidates.unreadable_paths.empty())
            throw InputError(root.describe_open_error(candidates.unreadable_paths.front()));
        throw InputError(
            std::format("{}: the file contains no matrix (a two-dimensional numeric dataset)", root.file()));
    }
    if (!requested.empty()) {
        const std::string group = requested_node && !requested_node->is_dataset()
                                      ? (std::filesystem::path{requested_node->path()} / "").string()
                                      : "";
        const auto is_in_group = [&](const std::string& path) { return !group.empty() && path.starts_with(group); };
        if (std::ranges::none_of(paths, is_in_group)) {
            throw InputError(std::format("{}: --dataset {} is {}. Its matrices are {}.{}", root.file(), requested,
                                         requested_node ? "not a matrix of this file" : "not in this file",
                                         format_truncated_list(paths, 12), format_name_suggestion(requested, paths)));
        }
        std::erase_if(paths, std::not_fn(is_in_group));
    }
    if (paths.size() == 1) {
        Node matrix = root.at(paths.front());
        if (requested.empty()) check_unreadable_siblings(matrix, candidates.unreadable_paths);
        return matrix;
    }
    if (const Node first = root.at(paths.front());
        first.is_dataset() && first.parent().path() == root.at(paths.back()).parent().path()) {
        check_single_block(first);
    }
    throw InputError(std::format("{}: the file contains {} matrices: {}. Select one with --dataset", root.file(),
                                 paths.size(), format_truncated_list(paths, 12)));
}

Writer detect_writer(const Node& root, const Node& node) {
    const std::string& path = node.path();
    if (is_native(root) && path == "/values") return Writer::native;
    if (is_anndata(root) && (path == "/X" || path == "/raw/X" || path.starts_with("/layers/"))) return Writer::anndata;
    if (is_loom(root) && (path == "/matrix" || path.starts_with("/layers/"))) return Writer::loom;
    if (is_pandas_table(node)) return Writer::pandas_table;
    if (node.parent().read_string_attribute("pandas_type") == "frame") return Writer::pandas_fixed;
    return node.has_attribute("rhdf5-NA.OK") ? Writer::r : Writer::unknown;
}

}  // namespace

std::string ValuesDataset::format_description() const {
    constexpr std::array writers{"HDF5",        "coxmed HDF5",       "AnnData",    "loom",
                                 "pandas HDF5", "pandas HDF5 table", "HDF5 from R"};
    return std::format("{} {}, {}", writers.at(static_cast<std::size_t>(writer)), node.path(), cell.format_type());
}

std::vector<std::string> find_index_fields(const Node& table) {
    const Handle record = table.type();
    std::vector<std::string> fields;
    for (unsigned i = 0; std::cmp_less(i, H5Tget_nmembers(record)); ++i) {
        char* const name = H5Tget_member_name(record, i);
        const std::string field = name;
        H5free_memory(name);
        const H5T_class_t kind = H5Tget_member_class(record, i);
        if (field != "index" && !field.starts_with("values_block") && (kind == H5T_STRING || kind == H5T_INTEGER))
            fields.push_back(field);
    }
    // Beside the levels of a MultiIndex, "index" holds row numbers.
    if (fields.empty() && get_field_type(record, "index") >= 0) fields.emplace_back("index");
    return fields;
}

ValuesDataset find_values(const Node& root, const MatrixOptions& options) {
    ValuesDataset values{.node = select_dataset(root, options.dataset)};
    const Node& node = values.node;
    if (is_sparse(node)) node.throw_error("is a sparse matrix. Save it dense, as with adata.X = adata.X.toarray()");
    if (!is_matrix(node)) node.throw_error("is not a two-dimensional dataset of numbers");
    check_single_block(node);
    values.writer = detect_writer(root, node);
    Handle type = node.type();
    values.element_size = H5Tget_size(type);
    values.shape = {node.shape().front(), node.shape().back()};
    if (values.writer == Writer::pandas_table) {
        values.first_cell_offset =
            H5Tget_member_offset(type, static_cast<unsigned>(H5Tget_member_index(type, table_field)));
        type = get_field_type(type, table_field);
        const std::size_t row_bytes = H5Tget_size(type);
        if (H5Tget_class(type) == H5T_ARRAY) type = Handle{H5Tget_super(type)};
        values.shape[1] = row_bytes / std::max<std::size_t>(H5Tget_size(type), 1);
        if (values.first_cell_offset + row_bytes > values.element_size)
            node.throw_error("is corrupt: its fields overrun its records");
    }
    values.cell = read_cell_format(node, type, parse_missing_codes(options.missing).numbers);
    check_shape(node.file(), values.shape);
    const double fill = node.get_fill_value().value_or(0);
    values.unwritten_chunk_count =
        node.check_readable(!std::isfinite(fill) || fill == netcdf_real_fill ||
                            (fill != 0 && std::ranges::contains(values.cell.missing_codes, fill)));
    return values;
}

}  // namespace coxmed::reading
