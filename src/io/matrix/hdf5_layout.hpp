#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "coxmed/io/matrix_file.hpp"
#include "io/matrix/axes.hpp"
#include "io/matrix/cells.hpp"
#include "io/matrix/hdf5.hpp"

namespace coxmed::reading {

enum class Writer : std::uint8_t { unknown, native, anndata, loom, pandas_fixed, pandas_table, r };

/// The dataset of a file's matrix. Its elements are cells, or in a pandas table one record per row.
struct ValuesDataset {
    Node node;
    Writer writer = Writer::unknown;
    Shape shape{};
    CellFormat cell;
    std::size_t element_size = 0;
    std::size_t first_cell_offset = 0;      ///< Within a record, in bytes.
    std::size_t unwritten_chunk_count = 0;  ///< Their fill value is a missing-value code.

    /// "AnnData /X, float32".
    [[nodiscard]] std::string format_description() const;
};

/// Reads the cell format of `type` by the conventions of netCDF and R. `user_codes` are those of --missing.
[[nodiscard]] CellFormat read_cell_format(const Node& node, hid_t type, std::span<const double> user_codes);

/// The dataset specified by --dataset, or else the only matrix in the file.
[[nodiscard]] ValuesDataset find_values(const Node& root, const MatrixOptions& options);

/// The index fields of a pandas table: "index", or the levels of a MultiIndex.
[[nodiscard]] std::vector<std::string> find_index_fields(const Node& table);

/// Collects the candidate name lists for `values`, and the lists specified in `options`.
[[nodiscard]] AxisMetadata find_names(const Node& root, const ValuesDataset& values, const MatrixOptions& options);

}  // namespace coxmed::reading
