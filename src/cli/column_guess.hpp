#pragma once

#include <span>
#include <string>

#include "coxmed/io/study_file.hpp"

namespace coxmed::cli {

/// Names of columns. An empty one is unknown.
struct ModelColumns {
    std::string time;
    std::string event;
    std::string exposure;
};

/// Fills the empty names with columns whose names and values match the role. The time and
/// the event belong to one endpoint.
[[nodiscard]] ModelColumns guess_model_columns(std::span<const ColumnProfile> columns, ModelColumns given);

}  // namespace coxmed::cli
