#pragma once

#include <cstddef>
#include <optional>

#include "io/matrix/hdf5.hpp"

namespace coxmed::reading {

/// The one-dimensional dataset that has an entry for each row of a column: the column itself, or the `codes` or
/// `values` of AnnData's categorical and nullable groups. Empty if `column` is of another kind.
[[nodiscard]] std::optional<Node> find_column_entries(const Node& column);

/// The first `max_count` rows of such a column as text. A missing entry is empty; booleans are true and false.
[[nodiscard]] TextList read_column(const Node& column, std::size_t max_count);

/// categories[codes[i]] for the first `max_count` codes. A negative code is empty.
[[nodiscard]] TextList read_categorical(const Node& codes, const Node& categories, std::size_t max_count);

}  // namespace coxmed::reading
