#include <algorithm>
#include <format>
#include <map>
#include <span>

#include "coxmed/core/error.hpp"
#include "coxmed/io/delimited.hpp"
#include "io/matrix/hdf5_column.hpp"
#include "io/matrix/hdf5_layout.hpp"

namespace coxmed::reading {
namespace {

bool is_list(const Node& node) {
    if (!node.is_dataset() || node.shape().size() != 1) return false;
    return node.type_class() == H5T_STRING || node.type_class() == H5T_INTEGER;
}

/// The names in a dataset, or in a categorical or nullable column. `root` must outlive the result.
std::optional<NameSource> find_list(const Node& root, const std::string& path, std::optional<std::size_t> axis) {
    const auto list = root.find(path);
    const auto entries = list.and_then(find_column_entries);
    if (!list || !entries || !is_list(*entries)) return {};
    return NameSource{.location = list->path(),
                      .length = entries->shape().front(),
                      .read = [&root, list_path = list->path()](
                                  std::size_t max_count) { return read_column(root.at(list_path), max_count); },
                      .axis = axis,
                      .role = infer_role_from_title(list->name())};
}

void add_declared_list(const Node& root, const std::string& path, std::size_t axis, AxisMetadata& metadata) {
    if (auto source = find_list(root, path, axis)) {
        metadata.candidates.push_back(std::move(*source));
    } else if (root.has_link(path) && !root.find(path)) {
        metadata.names_error = root.describe_open_error(path);
    }
}

/// A simple index is one dataset. Each level of a MultiIndex is a candidate, stored as codes and categories.
void add_pandas_index(const Node& root, const std::string& path, std::size_t axis, AxisMetadata& metadata) {
    add_declared_list(root, path, axis, metadata);
    for (std::size_t level = 0; root.has_link(std::format("{}_level{}", path, level)); ++level) {
        const std::string categories = std::format("{}_level{}", path, level);
        const std::string codes = std::format("{}_label{}", path, level);
        std::optional<NameSource> source = find_list(root, codes, axis);
        if (!source) continue;
        source->location = categories;
        source->read = [&root, codes, categories](std::size_t max_count) {
            return read_categorical(root.at(codes), root.at(categories), max_count);
        };
        source->role = infer_role_from_title(root.at(categories).read_string_attribute("name"));
        metadata.candidates.push_back(std::move(*source));
    }
}

void add_pandas_table_index(const Node& table, AxisMetadata& metadata) {
    for (const std::string& field : find_index_fields(table)) {
        metadata.candidates.push_back(
            {.location = std::format("the field {} of {}", field, table.path()),
             .length = table.shape().front(),
             .read = [&table, field](std::size_t max_count) { return table.read_strings(max_count, field); },
             .axis = 0,
             .role = infer_role_from_title(field)});
    }
}

void add_anndata_lists(const Node& root, const Node& values, AxisMetadata& metadata) {
    const std::array<std::string, 2> frames{"/obs", values.path() == "/raw/X" ? "/raw/var" : "/var"};
    for (const std::size_t axis : {0U, 1U}) {
        add_declared_list(root, frames.at(axis) + "/" + root.at(frames.at(axis)).read_string_attribute("_index"), axis,
                          metadata);
    }
    metadata.default_sample_axis = 0;
}

void add_loom_lists(const Node& root, AxisMetadata& metadata) {
    constexpr std::array groups{"/row_attrs", "/col_attrs"};
    for (const std::size_t axis : {0U, 1U}) {
        for (const std::string& path : root.at(groups.at(axis)).list_descendants(true)) {
            const auto list = root.find(path);
            if (list && (!is_list(*list) || list->type_class() != H5T_STRING)) continue;
            add_declared_list(root, path, axis, metadata);
            if (!list) continue;
            NameSource& source = metadata.candidates.back();
            const bool is_standard_name = list->name() == "Gene" || list->name() == "CellID" ||
                                          list->name() == "var_names" || list->name() == "obs_names";
            if (!is_standard_name)
                source.priority = source.role == AxisRole::unknown ? NamePriority::same_group : NamePriority::hinted;
        }
    }
    metadata.default_sample_axis = 1;
}

/// The axis, in the writer's convention, of a list titled "rownames", "beta.colnames", "index" or "columns".
std::optional<std::size_t> infer_axis_from_title(std::string_view title) {
    std::string word = to_lower_case(title.substr(title.rfind('.') + 1));
    if (word == "names") word = to_lower_case(title);
    std::erase_if(word, [](char c) { return c == '_' || c == '.'; });
    for (const std::string_view suffix : {"names", "labels", "ids", "s"}) {
        if (word.ends_with(suffix)) word.resize(word.size() - suffix.size());
    }
    if (word == "row" || word == "index") return 0;
    if (word == "col" || word == "column") return 1;
    return {};
}

/// Maps the paths of the dimension scales and labels of `values` to their axes.
std::map<std::string, std::size_t> find_attached_lists(const Node& values) {
    std::map<std::string, std::size_t> axis_by_path;
    const std::vector labels = values.read_string_array_attribute("DIMENSION_LABELS");
    for (std::size_t axis = 0; axis < std::min<std::size_t>(labels.size(), 2); ++axis) {
        if (const auto list = values.parent().find(labels[axis])) axis_by_path[list->path()] = axis;
    }
    if (!values.has_attribute("DIMENSION_LIST")) return axis_by_path;
    const Handle attribute{values.check_status(H5Aopen(values.id(), "DIMENSION_LIST", H5P_DEFAULT))};
    std::array<hvl_t, 2> scales{};
    if (H5Sget_simple_extent_npoints(Handle{H5Aget_space(attribute)}) != 2) return axis_by_path;
    if (H5Aread(attribute, Handle{H5Tvlen_create(H5T_STD_REF_OBJ)}, scales.data()) < 0) return axis_by_path;
    for (const std::size_t axis : {0U, 1U}) {
        for (const hobj_ref_t& reference :
             std::span{static_cast<hobj_ref_t*>(scales.at(axis).p), scales.at(axis).len}) {
            std::array<char, 4096> path{};
            if (H5Rget_name(values.id(), H5R_OBJECT, &reference, path.data(), path.size()) > 0)
                axis_by_path[path.data()] = axis;
        }
        H5free_memory(scales.at(axis).p);
    }
    return axis_by_path;
}

/// Sets the axis and priority of `source` for a file without a fixed layout.
void classify_list(const ValuesDataset& values, const Node& list, const std::map<std::string, std::size_t>& attached,
                   NameSource& source) {
    source.axis = infer_axis_from_title(list.name());
    const std::string group = values.node.parent().path();
    const std::filesystem::path directory = std::filesystem::path{list.path()}.parent_path();
    // R's rows are the last axis, but the first after h5write(native = TRUE), which the file does not record.
    const bool has_row_or_column_title = source.axis.has_value();
    if (source.axis && values.writer == Writer::r)
        source.axis = values.shape[0] == values.shape[1] ? std::nullopt : std::optional{1 - *source.axis};
    const bool is_dataset_dimnames =
        directory == std::filesystem::path{group} / std::format(".{}_dimnames", values.node.name());
    const auto scale = attached.find(list.path());
    if ((list.name() == "1" || list.name() == "2") &&
        (is_dataset_dimnames || (scale != attached.end() && list.read_string_attribute("NAME") == "dimnames"))) {
        source.axis = list.name() == "1" ? 1 : 0;  // HDF5Array attaches its scales in R's order
    } else if (scale != attached.end()) {
        source.axis = scale->second;
    } else if (directory != group) {
        source.priority = NamePriority::other_group;
    } else if (list.path().starts_with(values.node.path() + ".") || list.path().starts_with(values.node.path() + "_")) {
        source.priority = NamePriority::dataset_prefix;
    } else {
        source.priority = has_row_or_column_title || source.role != AxisRole::unknown ? NamePriority::hinted
                                                                                      : NamePriority::same_group;
    }
    if (source.axis && source.length != values.shape.at(*source.axis)) source.axis.reset();
}

/// Whether `list` is named after another dataset, as "/other.rownames" and "/.other_dimnames/1" are.
bool belongs_to_other_dataset(const Node& root, const Node& list, const Node& values) {
    if (list.parent().name().ends_with("_dimnames")) return true;
    const std::size_t dot = list.path().rfind('.');
    if (dot == std::string::npos) return false;
    const auto owner = root.find(list.path().substr(0, dot));
    return owner && owner->is_dataset() && owner->path() != values.path();
}

void add_generic_lists(const Node& root, const ValuesDataset& values, AxisMetadata& metadata) {
    const auto attached = find_attached_lists(values.node);
    for (const std::string& path : root.list_descendants(true)) {
        const auto list = root.find(path);
        if (!list) {
            const std::string title = std::filesystem::path{path}.filename().string();
            if (infer_axis_from_title(title) || infer_role_from_title(title) != AxisRole::unknown ||
                path.contains("_dimnames"))
                metadata.names_error = root.describe_open_error(path);
            continue;
        }
        auto source = list->is_dataset() ? find_list(root, path, {}) : std::nullopt;
        if (!source || !std::ranges::contains(values.shape, source->length)) continue;
        classify_list(values, *list, attached, *source);
        if (source->priority != NamePriority::declared && belongs_to_other_dataset(root, *list, values.node)) continue;
        // An integer list is a candidate only if its title or attachment identifies it as names.
        if (list->type_class() == H5T_STRING || source->priority >= NamePriority::hinted)
            metadata.candidates.push_back(std::move(*source));
    }
    if (values.writer == Writer::r) {
        metadata.axis_hint =
            ". For an R matrix with a column for each sample, that is rows after h5write(), and columns after "
            "h5write(native = TRUE)";
    }
    // R's convention of samples in columns applies to lists with a declared axis and to SummarizedExperiment assays.
    const bool has_declared_axis =
        std::ranges::any_of(metadata.candidates, [](const NameSource& source) { return source.axis.has_value(); });
    if (values.writer == Writer::r && (has_declared_axis || values.node.name().starts_with("assay")))
        metadata.default_sample_axis = 0;
}

/// Resolves the `argument` of --probe-names or --sample-names: a dataset of the file, or else a text file.
std::optional<NameSource> resolve_user_list(const Node& root, const AxisMetadata& metadata, const std::string& argument,
                                            std::string_view axis_name) {
    if (argument.empty()) return {};
    const auto node = root.find(argument);
    const auto candidate =
        std::ranges::find(metadata.candidates, node ? node->path() : argument, &NameSource::location);
    if (candidate != metadata.candidates.end()) return *candidate;
    if (auto source = find_list(root, argument, {})) return source;
    if (std::error_code error;
        std::filesystem::exists(argument, error) && !std::filesystem::is_directory(argument, error)) {
        return read_name_source(argument, metadata.shape);
    }
    if (!node && root.has_link(argument)) throw InputError(root.describe_open_error(argument));
    throw InputError(std::format("{}: --{}-names {} is neither a list of names in this file nor a text file",
                                 root.file(), axis_name, argument));
}

}  // namespace

AxisMetadata find_names(const Node& root, const ValuesDataset& values, const MatrixOptions& options) {
    AxisMetadata metadata{.file = root.file(), .shape = values.shape, .samples_in = options.sample_axis};
    const std::string group = values.node.parent().path();
    switch (values.writer) {
        case Writer::native:
            metadata.is_native = true;
            for (const auto& [axis, name] : {std::pair{0U, "probes"}, std::pair{1U, "samples"}}) {
                const Node list = root.at(name);
                if (!is_list(list) || list.shape().front() != values.shape.at(axis))
                    list.throw_error("does not match the shape of /values. Convert the original matrix again");
                add_declared_list(root, name, axis, metadata);
            }
            if (metadata.samples_in == SampleAxis::automatic) metadata.samples_in = SampleAxis::columns;
            break;
        case Writer::anndata:
            add_anndata_lists(root, values.node, metadata);
            break;
        case Writer::loom:
            add_loom_lists(root, metadata);
            break;
        case Writer::pandas_fixed:
            add_pandas_index(root, group + "/axis1", 0, metadata);
            add_pandas_index(root, group + "/block0_items", 1, metadata);
            break;
        case Writer::pandas_table:
            add_pandas_table_index(values.node, metadata);
            break;
        default:
            add_generic_lists(root, values, metadata);
    }
    metadata.user_probe_names = resolve_user_list(root, metadata, options.probe_names, "probe");
    metadata.user_sample_names = resolve_user_list(root, metadata, options.sample_names, "sample");
    return metadata;
}

}  // namespace coxmed::reading
