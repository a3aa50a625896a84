#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/study/cells.hpp"

namespace coxmed::pheno {

struct Events {
    std::vector<std::uint8_t> indicators;
    std::string coding;  ///< For display.
};

/// Reads the event column in a standard coding, or by `event_values`. Throws if there are no events.
[[nodiscard]] Events read_events(const Cells& cells, std::size_t column, const RowList& rows,
                                 std::span<const std::string> event_values);

/// Whether `levels` are one event code and one censoring code that need no --event-value under `column_name`.
[[nodiscard]] bool has_standard_event_coding(std::string_view column_name, const Levels& levels);

}  // namespace coxmed::pheno
