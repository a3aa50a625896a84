#include "report/plot/panel.hpp"

#include <array>
#include <ranges>
#include <utility>

namespace coxmed::report {
namespace {

constexpr Font tick_font{.size = 11};
constexpr double tick_length = 4;
constexpr double legend_row_height = 20;
constexpr double legend_key_width = 30;

constexpr Font rotated_font{.size = tick_font.size, .anchor = Anchor::end, .angle = 45, .max_width = 84};

/// The additional bottom margin for rotated tick labels, or 0 if they are not rotated.
double compute_rotation_margin(const Axis& x, double length) {
    double max_label_width = 0;
    for (const Tick& tick : x.ticks)
        max_label_width = std::max(max_label_width, estimate_text_width(tick.label, rotated_font));
    const bool labels_overlap = (max_label_width + 3) * static_cast<double>(x.ticks.size()) > length;
    return x.is_categorical && labels_overlap ? 0.7 * max_label_width : 0;
}

Box compute_plot_area(const Box& cell, bool has_title, const Axis& x, const Axis& y) {
    double max_label_width = 24;  // a common minimum aligns the panels of a figure
    for (const Tick& tick : y.ticks)
        max_label_width = std::max(max_label_width, estimate_text_width(tick.label, tick_font));
    const double left = max_label_width + 32;
    const double top = has_title ? 30 : 12;
    const double width = cell.width - left - 18;
    const double bottom = (x.title.empty() ? 30 : 46) + compute_rotation_margin(x, width);
    return {cell.left + left, cell.top + top, width, cell.height - top - bottom};
}

void draw_left_axis(Canvas& canvas, const Box& cell, const Box& area, const Axis& axis) {
    canvas.draw_line({area.left, area.top}, {area.left, area.get_bottom()});
    double previous_y = cell.get_bottom();
    for (const Tick& tick : axis.ticks) {
        const double y = area.get_bottom() - axis.compute_fraction(tick.value) * area.height;
        canvas.draw_line({area.left - tick_length, y}, {area.left, y});
        if (previous_y - y < tick_font.size) continue;
        canvas.draw_text({area.left - 7, y}, tick.label, {.size = tick_font.size, .anchor = Anchor::end});
        previous_y = y;
    }
    canvas.draw_text({cell.left + 13, area.get_centre().y}, axis.title,
                     {.anchor = Anchor::middle, .angle = 90, .max_width = area.height + 50});
}

}  // namespace

Grid::Grid(std::size_t cell_count, std::size_t max_column_count, double cell_height, double top)
    : cell_count_(cell_count),
      column_count_(std::clamp<std::size_t>(cell_count, 1, max_column_count)),
      first_cell_{0, top, cell_count == 1 ? 0.65 * figure_width : figure_width / static_cast<double>(column_count_),
                  cell_height} {}

Box Grid::get_cell(std::size_t index) const {
    const std::size_t row = index / column_count_;
    return {static_cast<double>(index % column_count_) * first_cell_.width,
            first_cell_.top + static_cast<double>(row) * first_cell_.height, first_cell_.width, first_cell_.height};
}

double Grid::get_width() const { return get_cell(column_count_ - 1).get_right(); }

double Grid::get_bottom() const { return cell_count_ == 0 ? first_cell_.top : get_cell(cell_count_ - 1).get_bottom(); }

void draw_bottom_axis(Canvas& canvas, const Box& area, const Axis& axis) {
    canvas.draw_line({area.left, area.get_bottom()}, {area.get_right(), area.get_bottom()});
    constexpr Font font{.size = tick_font.size, .anchor = Anchor::middle, .max_width = rotated_font.max_width};
    const double rotation_margin = compute_rotation_margin(axis, area.width);
    std::optional<Box> previous_box;
    for (const Tick& tick : axis.ticks) {
        const double x = area.left + axis.compute_fraction(tick.value) * area.width;
        const double width = estimate_text_width(tick.label, font) + 3;
        const Box label_box{x - width / 2, 0, width, 1};
        canvas.draw_line({x, area.get_bottom()}, {x, area.get_bottom() + tick_length});
        if (rotation_margin > 0) {
            canvas.draw_text({x, area.get_bottom() + 9}, tick.label, rotated_font);
        } else if (!previous_box || !previous_box->overlaps(label_box)) {
            canvas.draw_text({x, area.get_bottom() + 14}, tick.label, font);
            previous_box = label_box;
        }
    }
    canvas.draw_text({area.get_centre().x, area.get_bottom() + 33 + rotation_margin}, axis.title,
                     {.anchor = Anchor::middle, .max_width = area.width + 30});
}

Panel::Panel(Canvas& canvas, const Box& cell, std::string_view title, Axis x, Axis y)
    : canvas_(canvas), x_(std::move(x)), y_(std::move(y)), area_(compute_plot_area(cell, !title.empty(), x_, y_)) {
    canvas.draw_text({area_.left, cell.top + 15}, title, {.bold = true, .max_width = area_.width + 14});
    draw_bottom_axis(canvas, area_, x_);
    draw_left_axis(canvas, cell, area_, y_);
}

std::vector<Point> Panel::to_pixels(std::span<const Point> values) const {
    std::vector<Point> positions;
    positions.reserve(values.size());
    for (const Point& value : values) positions.push_back(to_pixel(value));
    return positions;
}

void Panel::draw_line(std::span<const Point> values, const Stroke& stroke) {
    canvas_.draw_line(to_pixels(values), stroke);
}

void Panel::draw_horizontal_line(double y, const Stroke& stroke) {
    draw_line(std::array{Point{x_.low, y}, Point{x_.high, y}}, stroke);
}

void Panel::draw_vertical_line(double x, const Stroke& stroke) {
    const double position = to_pixel({x, 0}).x;
    canvas_.draw_line({position, area_.top}, {position, area_.get_bottom()}, stroke);
}

void Panel::draw_band(std::span<const Point> lower, std::span<const Point> upper, std::string_view fill,
                      double opacity) {
    std::vector<Point> outline = to_pixels(lower);
    outline.append_range(to_pixels(upper) | std::views::reverse);
    canvas_.draw_polygon(outline, fill, opacity);
}

void Panel::draw_labeled_points(std::span<const LabeledPoint> points) {
    std::vector<Box> occupied_boxes;
    for (const LabeledPoint& point : points) {
        const Point position = to_pixel(point.value);
        occupied_boxes.push_back({position.x - 4, position.y - 4, 8, 8});
    }
    for (const LabeledPoint& point : points) {
        if (!point.label.empty()) draw_label(to_pixel(point.value), point.label, occupied_boxes);
    }
    for (const LabeledPoint& point : points | std::views::reverse)
        canvas_.draw_marker(to_pixel(point.value), point.marker);
}

/// Uses the nearest unoccupied box around `position`, with a leader line if it is farther than min_distance.
void Panel::draw_label(Point position, std::string_view text, std::vector<Box>& occupied_boxes) {
    constexpr Font font{.size = 11, .anchor = Anchor::middle, .max_width = 130};
    constexpr std::array<Point, 8> directions{{{1, 0}, {-1, 0}, {0, -1}, {1, -1}, {-1, -1}, {1, 1}, {-1, 1}, {0, 1}}};
    constexpr double min_distance = 6;
    const Point half_size{estimate_text_width(text, font) / 2 + 1, 6.5};
    const Box bounds{area_.left + 2, area_.top - 6, area_.width + 12, area_.height + 4};
    for (const double distance : {min_distance, 14.0, 26.0, 40.0, 60.0}) {
        for (const Point& direction : directions) {
            const Point end{position.x + direction.x * distance, position.y + direction.y * distance};
            const Box box{end.x + (direction.x - 1) * half_size.x, end.y + (direction.y - 1) * half_size.y,
                          2 * half_size.x, 2 * half_size.y};
            const auto overlaps_box = [&](const Box& other) { return box.overlaps(other); };
            if (!bounds.contains(box) || std::ranges::any_of(occupied_boxes, overlaps_box)) continue;
            if (distance > min_distance) canvas_.draw_line(position, end, {.colour = colour::dark_grey, .width = 0.7});
            canvas_.draw_polygon(std::array<Point, 4>{{{box.left, box.top},
                                                       {box.get_right(), box.top},
                                                       {box.get_right(), box.get_bottom()},
                                                       {box.left, box.get_bottom()}}},
                                 colour::white, 0.8);
            canvas_.draw_text(box.get_centre(), text, font);
            occupied_boxes.push_back(box);
            return;
        }
    }
}

Legend::Legend(std::vector<Entry> entries, double width)
    : entries_(std::move(entries)), font_{.max_width = width - 110} {
    constexpr double margin = 56;
    Point next{margin, legend_row_height / 2};
    for (const Entry& entry : entries_) {
        const double length = legend_key_width + estimate_text_width(entry.label, font_);
        if (next.x > margin && next.x + length > width) next = {margin, next.y + legend_row_height};
        positions_.push_back(next);
        next.x += length + 14;
    }
}

double Legend::get_height() const { return positions_.empty() ? 0 : positions_.back().y + legend_row_height * 0.75; }

void Legend::draw_entries(Canvas& canvas, double top) const {
    for (const auto& [entry, position] : std::views::zip(entries_, positions_)) {
        const double y = top + position.y;
        if (entry.stroke) canvas.draw_line({position.x, y}, {position.x + 24, y}, *entry.stroke);
        if (entry.marker) canvas.draw_marker({position.x + (entry.stroke ? 12 : 20), y}, *entry.marker);
        canvas.draw_text({position.x + legend_key_width, y}, entry.label, font_);
    }
}

}  // namespace coxmed::report
