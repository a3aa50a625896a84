#pragma once

#include <span>
#include <string>

#include "coxmed/cli/options.hpp"
#include "coxmed/io/study_file.hpp"

namespace coxmed::cli {

/// A scan command with the options that were given, preceded by instructions to complete it. The time, event and
/// exposure that were not given are guessed from the columns, or set to the placeholder COLUMN.
[[nodiscard]] std::string suggest_scan_command(const Options& options, std::span<const ColumnProfile> columns,
                                               const std::string& id_column);

}  // namespace coxmed::cli
