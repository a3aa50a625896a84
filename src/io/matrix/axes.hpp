#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coxmed/io/matrix_file.hpp"
#include "io/matrix/names.hpp"

namespace coxmed::reading {

/// The row count and column count in storage order.
using Shape = std::array<std::size_t, 2>;

enum class AxisRole : std::uint8_t { unknown, probes, samples };

/// The evidence that a list names an axis of the matrix, in ascending priority.
enum class NamePriority : std::uint8_t { other_group, same_group, hinted, dataset_prefix, declared };

/// A candidate list of names for an axis.
struct NameSource {
    std::string location;  ///< For messages: "/rownames", "the header".
    std::size_t length = 0;
    std::function<TextList(std::size_t max_count)> read;
    std::optional<std::size_t> axis;    ///< Set if the file declares it.
    AxisRole role = AxisRole::unknown;  ///< Inferred from the list's title.
    NamePriority priority = NamePriority::declared;
};

/// The information on the axes from a file and from the options.
struct AxisMetadata {
    std::string file;
    Shape shape{};
    bool has_unread_rows = false;  ///< A preview stopped before the last row.
    bool is_native = false;        ///< Its axes are known without the phenotype ids.
    std::vector<NameSource> candidates;
    std::optional<NameSource> user_probe_names;
    std::optional<NameSource> user_sample_names;
    SampleAxis samples_in = SampleAxis::automatic;
    std::optional<std::size_t> default_sample_axis;  ///< The writer's convention, if any.
    std::string names_error;                         ///< The error from opening an object that may contain names.
    std::string_view axis_hint;                      ///< Appended to the error that requests --samples-in.
};

struct Axes {
    std::size_t sample_axis = 1;
    std::size_t probe_count = 0;
    std::size_t sample_count = 0;
    TextList probe_names;   ///< Empty if there are none.
    TextList sample_names;  ///< Empty if there are none.
    std::string description;
};

/// Determines the sample axis and reads both name lists. Throws InputError if the axis is ambiguous or the shape
/// exceeds the limits.
[[nodiscard]] Axes resolve_axes(const AxisMetadata& metadata, const SampleMatchCounter& overlap);

/// Whether a duplicate sample name may enter the analysis. False if the duplicates, such as controls, match no
/// phenotype row while other names do.
[[nodiscard]] bool has_matched_duplicates(const TextList& names, const SampleMatchCounter& overlap);

/// Throws InputError if `shape` is empty or exceeds the limits in both orientations.
void check_shape(const std::string& file, Shape shape);

/// Infers the role of a list from a `title` such as "cpg_ids" or "patient".
[[nodiscard]] AxisRole infer_role_from_title(std::string_view title);

/// Whether `cell` is the heading of a name column, such as "probe", "ID_REF" or the empty string.
[[nodiscard]] bool is_heading(std::string_view cell);

/// Reads the names in the text file `path`, without their heading.
[[nodiscard]] NameSource read_name_source(const std::filesystem::path& path, Shape shape);

}  // namespace coxmed::reading
