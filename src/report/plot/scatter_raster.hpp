#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "report/plot/panel.hpp"

namespace coxmed::report {

/// A scatter plot deduplicated to one point per pixel. The SVG size depends on the number of pixel runs, not on the
/// point count, and all outliers are preserved.
class ScatterRaster {
public:
    explicit ScatterRaster(const Panel& panel);

    /// Ignores a point with a NaN coordinate.
    void add_point(Point value) {
        const double x = panel_.x().compute_fraction(value.x) * panel_.area().width + 0.5;
        const double y = (1 - panel_.y().compute_fraction(value.y)) * panel_.area().height + 0.5;
        if (std::isnan(x + y)) return;
        occupied_[static_cast<std::uint32_t>(y) * column_count_ + static_cast<std::uint32_t>(x)] = 1;
    }

    void draw_points(Canvas& canvas, std::string_view point_colour) const;

private:
    const Panel& panel_;
    std::size_t column_count_;
    std::vector<std::uint8_t> occupied_;
};

}  // namespace coxmed::report
