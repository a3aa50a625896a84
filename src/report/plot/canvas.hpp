#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "report/page/page.hpp"

namespace coxmed::report {

/// In pixels. Printed at a journal's page width (180 mm), the default font size is 8 points.
inline constexpr double figure_width = 760;

/// The Okabe-Ito palette, which is distinguishable under all common colour vision deficiencies, and greys.
namespace colour {
inline constexpr std::string_view blue = "#0072b2";
inline constexpr std::string_view vermilion = "#d55e00";
inline constexpr std::string_view green = "#009e73";
inline constexpr std::string_view purple = "#cc79a7";
inline constexpr std::string_view orange = "#e69f00";
inline constexpr std::string_view sky_blue = "#56b4e9";
inline constexpr std::string_view black = "#1a1a1a";
inline constexpr std::string_view dark_grey = "#666666";
inline constexpr std::string_view grey = "#aaaaaa";
inline constexpr std::string_view light_grey = "#e6e6e6";
inline constexpr std::string_view white = "#ffffff";
inline constexpr std::string_view none = "none";
}  // namespace colour

struct Point {
    double x = 0;
    double y = 0;
};

/// In pixels; y increases downwards.
struct Box {
    double left = 0;
    double top = 0;
    double width = 0;
    double height = 0;

    [[nodiscard]] double get_right() const { return left + width; }
    [[nodiscard]] double get_bottom() const { return top + height; }
    [[nodiscard]] Point get_centre() const { return {left + width / 2, top + height / 2}; }
    [[nodiscard]] bool overlaps(const Box& other) const {
        return left < other.get_right() && other.left < get_right() && top < other.get_bottom() &&
               other.top < get_bottom();
    }
    [[nodiscard]] bool contains(const Box& other) const {
        return left <= other.left && other.get_right() <= get_right() && top <= other.top &&
               other.get_bottom() <= get_bottom();
    }
};

struct Stroke {
    std::string_view colour = colour::black;
    double width = 1;
    std::string_view dashes = "none";
};

/// The stroke of reference lines, such as thresholds and null values.
inline constexpr Stroke reference_stroke{.colour = colour::dark_grey, .dashes = "4 3"};

enum class Shape : std::uint8_t { circle, square, triangle, diamond };

struct Marker {
    Shape shape = Shape::circle;
    std::string_view colour = colour::black;
    bool filled = true;
    double radius = 3.5;
};

/// The style of one data series. Dash patterns and shapes also vary, so series are distinguishable without colour.
struct SeriesStyle {
    Stroke stroke;
    Marker marker;
};
[[nodiscard]] SeriesStyle get_series_style(std::size_t index);

enum class Anchor : std::uint8_t { start, middle, end };

struct Font {
    double size = 12;
    Anchor anchor = Anchor::start;
    std::string_view colour = colour::black;
    bool bold = false;
    double angle = 0;                                            ///< Degrees anticlockwise.
    double max_width = std::numeric_limits<double>::infinity();  ///< Wider text is elided in the middle.
};

/// Overestimates slightly for Helvetica and Arial. The result is at most font.max_width.
[[nodiscard]] double estimate_text_width(std::string_view text, const Font& font = {});

/// An SVG document. It uses neither CSS nor ids, so it renders identically inline, standalone and in a vector editor.
class Canvas {
public:
    explicit Canvas(double height, double width = figure_width);

    /// Skips points within 0.4 pixels of the previous one, and starts a new subpath after a non-finite point.
    void draw_line(std::span<const Point> points, const Stroke& stroke = {});
    void draw_line(Point from, Point to, const Stroke& stroke = {}) { draw_line(std::array{from, to}, stroke); }
    void draw_arrow(Point from, Point to, const Stroke& stroke = {});
    void draw_polygon(std::span<const Point> vertices, std::string_view fill, double opacity = 1);
    void draw_rectangle(const Box& box, std::string_view fill, const Stroke& outline = {.colour = colour::none});
    void draw_marker(Point centre, const Marker& marker);
    /// `position.y` is the vertical centre of the text.
    void draw_text(Point position, std::string_view text, const Font& font = {});
    void add_element(const Markup& element) { body_ += element; }

    [[nodiscard]] Figure build_figure(std::string name, std::string title, std::string caption) const;

private:
    double width_;
    double height_;
    Markup body_;
};

}  // namespace coxmed::report
