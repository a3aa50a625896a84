#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/plot/axis.hpp"
#include "report/plot/canvas.hpp"

namespace coxmed::report {

/// Equally sized cells across the width of a figure, in row-major order.
class Grid {
public:
    Grid(std::size_t cell_count, std::size_t max_column_count, double cell_height, double top = 0);

    [[nodiscard]] Box get_cell(std::size_t index) const;
    [[nodiscard]] double get_width() const;
    [[nodiscard]] double get_bottom() const;

private:
    std::size_t cell_count_;
    std::size_t column_count_;
    Box first_cell_;
};

/// A marker with a label. The label is omitted if it is empty or no unoccupied position exists.
struct LabeledPoint {
    Point value;
    Marker marker;
    std::string label;
};

/// A plot area with two axes. Its methods take data coordinates, not pixels.
class Panel {
public:
    /// Draws the axes and their text inside `cell`.
    Panel(Canvas& canvas, const Box& cell, std::string_view title, Axis x, Axis y);

    [[nodiscard]] const Box& area() const { return area_; }
    [[nodiscard]] const Axis& x() const { return x_; }
    [[nodiscard]] const Axis& y() const { return y_; }
    [[nodiscard]] Point to_pixel(Point value) const {
        return {area_.left + x_.compute_fraction(value.x) * area_.width,
                area_.get_bottom() - y_.compute_fraction(value.y) * area_.height};
    }

    void draw_line(std::span<const Point> values, const Stroke& stroke);
    void draw_horizontal_line(double y, const Stroke& stroke = reference_stroke);
    void draw_vertical_line(double x, const Stroke& stroke = reference_stroke);
    void draw_band(std::span<const Point> lower, std::span<const Point> upper, std::string_view fill,
                   double opacity = 1);
    /// Earlier points are drawn on top and have priority in label placement.
    void draw_labeled_points(std::span<const LabeledPoint> points);

private:
    [[nodiscard]] std::vector<Point> to_pixels(std::span<const Point> values) const;
    void draw_label(Point position, std::string_view text, std::vector<Box>& occupied_boxes);

    Canvas& canvas_;
    Axis x_;
    Axis y_;
    Box area_;
};

/// Draws the line, ticks and title of `axis` along the bottom of `area`. Overlapping labels are omitted.
void draw_bottom_axis(Canvas& canvas, const Box& area, const Axis& axis);

/// Legend entries, wrapped into rows of at most `width` pixels.
class Legend {
public:
    struct Entry {
        std::string label;
        std::optional<Stroke> stroke;
        std::optional<Marker> marker;
    };

    explicit Legend(std::vector<Entry> entries, double width = figure_width);

    [[nodiscard]] double get_height() const;
    void draw_entries(Canvas& canvas, double top) const;

private:
    std::vector<Entry> entries_;
    std::vector<Point> positions_;
    Font font_;
};

}  // namespace coxmed::report
