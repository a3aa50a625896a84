#include "coxmed/io/h5ad_obs.hpp"

#include <format>

#include "coxmed/core/error.hpp"
#include "coxmed/core/limits.hpp"
#include "coxmed/io/delimited.hpp"
#include "io/matrix/hdf5_column.hpp"

namespace coxmed {
namespace {

using reading::Node;

std::vector<std::string> read_obs_cells(const Node& column) {
    const auto entries = reading::find_column_entries(column);
    if (entries && entries->shape().front() > max_samples)
        column.throw_error(std::format("has {} samples, and the limit is {}", entries->shape().front(), max_samples));
    return reading::read_column(column, max_samples).to_strings();
}

}  // namespace

bool has_h5ad_obs(const std::filesystem::path& path) {
    const auto obs = is_hdf5(path) ? Node{path}.find("obs") : std::nullopt;
    return obs && !obs->read_string_attribute("_index").empty();
}

std::vector<ObsColumn> read_h5ad_obs(const std::filesystem::path& path) {
    if (!has_h5ad_obs(path)) {
        throw InputError(std::format(
            "{}: the file is not AnnData with an obs table. Specify a phenotype table with --pheno", path.string()));
    }
    const Node obs = Node{path}.at("obs");
    const std::string index = obs.read_string_attribute("_index");
    std::vector<ObsColumn> columns{{std::string{trim(index)}, read_obs_cells(obs.at(index))}};
    const std::size_t row_count = columns.front().cells.size();
    for (const std::string& name : obs.read_string_array_attribute("column-order")) {
        if (name == index) continue;
        ObsColumn& column = columns.emplace_back(std::string{trim(name)});
        try {
            column.cells = read_obs_cells(obs.at(name));
            if (column.cells.size() != row_count) obs.at(name).throw_error("differs in length from the index");
        } catch (const InputError& error) {
            column.error = error.what();
            column.cells.assign(row_count, "");
        }
    }
    return columns;
}

}  // namespace coxmed
