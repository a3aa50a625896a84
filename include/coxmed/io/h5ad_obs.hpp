#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace coxmed {

struct ObsColumn {
    std::string name;
    std::vector<std::string> cells;  ///< Empty where missing. Numbers round-trip; booleans are true and false.
    std::string error;               ///< The error message if the column is unreadable; `cells` are then empty.
};

/// Whether the file has HDF5's signature. False if it cannot be read.
[[nodiscard]] bool is_hdf5(const std::filesystem::path& path);

/// Whether `path` is an AnnData file with an `obs` table.
[[nodiscard]] bool has_h5ad_obs(const std::filesystem::path& path);

/// The `obs` table of an AnnData file, with its index first. Throws an InputError if the file has none.
[[nodiscard]] std::vector<ObsColumn> read_h5ad_obs(const std::filesystem::path& path);

}  // namespace coxmed
