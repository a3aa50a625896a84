#include "io/matrix/hdf5_column.hpp"

#include <format>

#include "coxmed/core/limits.hpp"
#include "coxmed/io/delimited.hpp"

namespace coxmed::reading {
namespace {

TextList read_entries(const Node& dataset, std::size_t max_count) {
    TextList entries = dataset.read_strings(max_count);
    if (dataset.type_class() != H5T_ENUM) return entries;
    TextList booleans;  // R's writers add a third member for NA
    for (std::size_t i = 0; i < entries.size(); ++i)
        booleans.push_back(entries[i] == "0" ? "false" : (entries[i] == "1" ? "true" : ""));
    return booleans;
}

/// A dataset, or AnnData's group of `values` and `mask`.
TextList read_nullable(const Node& column, std::size_t max_count) {
    if (column.is_dataset()) return read_entries(column, max_count);
    TextList values = read_entries(column.at("values"), max_count);
    if (!column.has_link("mask")) return values;
    const TextList mask = column.at("mask").read_strings(max_count);
    TextList entries;
    for (std::size_t i = 0; i < values.size(); ++i)
        entries.push_back(i < mask.size() && mask[i] != "0" ? "" : values[i]);
    return entries;
}

}  // namespace

std::optional<Node> find_column_entries(const Node& column) {
    for (const char* path : {".", "codes", "values"}) {
        auto entries = column.find(path);
        if (entries && entries->is_dataset() && entries->shape().size() == 1) return entries;
    }
    return {};
}

TextList read_categorical(const Node& codes, const Node& categories, std::size_t max_count) {
    const TextList levels = read_nullable(categories, max_probes);
    const TextList indexes = codes.read_strings(max_count);
    TextList entries;
    for (std::size_t i = 0; i < indexes.size(); ++i) {
        const double index = parse_number(indexes[i]).value_or(-1);
        if (index >= static_cast<double>(levels.size()))
            codes.throw_error(std::format("contains the code {}, which has no category", indexes[i]));
        entries.push_back(index < 0 ? "" : levels[static_cast<std::size_t>(index)]);
    }
    return entries;
}

TextList read_column(const Node& column, std::size_t max_count) {
    if (column.has_link("codes")) return read_categorical(column.at("codes"), column.at("categories"), max_count);
    const std::string categories = std::format("../__categories/{}", column.name());  // AnnData 0.7
    if (column.has_link(categories)) return read_categorical(column, column.at(categories), max_count);
    return read_nullable(column, max_count);
}

}  // namespace coxmed::reading
