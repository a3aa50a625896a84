#include "report/plot/scatter_raster.hpp"

#include <string>
#include <utility>

namespace coxmed::report {
namespace {

/// In pixels. Points within this distance overlap enough to be drawn as one stroke.
constexpr std::size_t max_merge_distance = 3;

}  // namespace

// Each row is padded by more than max_merge_distance, so no run continues into the next row.
ScatterRaster::ScatterRaster(const Panel& panel)
    : panel_(panel),
      column_count_(static_cast<std::size_t>(panel.area().width) + 2 + max_merge_distance),
      occupied_(column_count_ * (static_cast<std::size_t>(panel.area().height) + 2)) {}

// Run-length encodes each pixel row as strokes with round caps. An isolated point gets length 0.1, because some vector
// editors drop zero-length strokes.
void ScatterRaster::draw_points(Canvas& canvas, std::string_view point_colour) const {
    const std::string_view cells{reinterpret_cast<const char*>(occupied_.data()), occupied_.size()};
    std::string path;
    for (std::size_t next = cells.find('\1'); next != std::string_view::npos;) {
        const std::size_t first = next;
        std::size_t last = first;
        while ((next = cells.find('\1', last + 1)) - last <= max_merge_distance) last = next;
        path.append("M")
            .append(std::to_string(first % column_count_))
            .append(" ")
            .append(std::to_string(first / column_count_));
        path.append("h").append(last == first ? ".1" : std::to_string(last - first));
    }
    canvas.add_element(format_markup(
        R"x(<path transform="translate({:.1f} {:.1f})" d="{}" stroke="{}" stroke-width="3.6" stroke-linecap="round"/>)x",
        panel_.area().left, panel_.area().top, Markup::from_trusted(std::move(path)), point_colour));
}

}  // namespace coxmed::report
