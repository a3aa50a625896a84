#include "report/plot/canvas.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

namespace coxmed::report {
namespace {

/// In em units.
double estimate_character_width(char32_t c) {
    if (c >= 0x2E80) return 1.05;  // East Asian scripts and emoji
    if (c >= 0x80) return 0.66;
    const auto is_in_set = [c](std::string_view set) { return set.contains(static_cast<char>(c)); };
    if (is_in_set("iljtfrI .,:;()[]|!'/-")) return 0.33;
    if (is_in_set("mwMW@%")) return 0.92;
    return c >= 'A' && c <= 'Z' ? 0.73 : 0.58;
}

double compute_em_width(const Font& font) { return font.size * (font.bold ? 1.08 : 1); }

double estimate_full_width(std::string_view text, const Font& font) {
    double width = 0;
    while (!text.empty()) width += estimate_character_width(consume_code_point(text));
    return width * compute_em_width(font);
}

/// Keeps a prefix and a suffix, because long names often differ in only one of them.
std::string elide_middle(std::string_view text, const Font& font) {
    const double total_width = estimate_full_width(text, font);
    const double max_end_width = (font.max_width - font.size) / 2;
    std::string_view remaining = text;
    std::size_t prefix_length = 0;
    for (double width = 0; !remaining.empty() && total_width - width > max_end_width;) {
        width += estimate_character_width(consume_code_point(remaining)) * compute_em_width(font);
        if (width <= max_end_width) prefix_length = text.size() - remaining.size();
    }
    return std::format("{}…{}", text.substr(0, prefix_length), remaining);
}

/// Rounds to 0.1 pixel. Several times faster than std::format, which matters for paths with thousands of points.
void append_coordinate(std::string& path, double value) {
    const long tenths = std::lround(value * 10);
    if (tenths < 0) path += '-';
    path += std::to_string(std::abs(tenths) / 10);
    if (tenths % 10 != 0) path.append({'.', static_cast<char>('0' + std::abs(tenths) % 10)});
}

Markup format_path_data(std::span<const Point> points) {
    constexpr double min_distance = 0.4;
    std::string path;
    std::optional<Point> previous;
    for (const Point& point : points) {
        if (!std::isfinite(point.x + point.y)) {
            previous.reset();
            continue;
        }
        const bool is_redundant = previous && std::abs(point.x - previous->x) < min_distance &&
                                  std::abs(point.y - previous->y) < min_distance;
        if (is_redundant && &point != &points.back()) continue;
        path += previous ? 'L' : 'M';
        append_coordinate(path, point.x);
        path += ' ';
        append_coordinate(path, point.y);
        previous = point;
    }
    return Markup::from_trusted(std::move(path));
}

Markup format_stroke_attributes(const Stroke& stroke) {
    Markup attributes = format_markup(R"(stroke="{}")", stroke.colour);
    if (stroke.width != 1) attributes += format_markup(R"( stroke-width="{}")", stroke.width);
    if (stroke.dashes != "none") attributes += format_markup(R"( stroke-dasharray="{}")", stroke.dashes);
    return attributes;
}

std::vector<Point> compute_marker_vertices(Point c, const Marker& marker) {
    const double r = marker.radius * (marker.shape == Shape::square ? 0.9 : 1.3);
    switch (marker.shape) {
        case Shape::square:
            return {{c.x - r, c.y - r}, {c.x + r, c.y - r}, {c.x + r, c.y + r}, {c.x - r, c.y + r}};
        case Shape::triangle:
            return {{c.x, c.y - r}, {c.x + 0.9 * r, c.y + 0.6 * r}, {c.x - 0.9 * r, c.y + 0.6 * r}};
        default:
            return {{c.x, c.y - r}, {c.x + r, c.y}, {c.x, c.y + r}, {c.x - r, c.y}};
    }
}

}  // namespace

SeriesStyle get_series_style(std::size_t index) {
    static constexpr std::array colours{colour::blue,   colour::vermilion, colour::green, colour::purple,
                                        colour::orange, colour::sky_blue,  colour::black};
    static constexpr std::array<std::string_view, 3> dashes{"none", "7 3", "2 2"};
    const std::string_view series_colour = colours.at(index % colours.size());
    return {{series_colour, 1.8, dashes.at(index % dashes.size())}, {static_cast<Shape>(index % 4), series_colour}};
}

double estimate_text_width(std::string_view text, const Font& font) {
    return std::min(estimate_full_width(text, font), font.max_width);
}

Canvas::Canvas(double height, double width) : width_(std::ceil(width)), height_(std::ceil(height)) {}

void Canvas::draw_line(std::span<const Point> points, const Stroke& stroke) {
    body_ +=
        format_markup(R"(<path d="{}" fill="none" {}/>)", format_path_data(points), format_stroke_attributes(stroke));
}

void Canvas::draw_arrow(Point from, Point to, const Stroke& stroke) {
    const double length = std::hypot(to.x - from.x, to.y - from.y);
    const Point direction{(to.x - from.x) / length, (to.y - from.y) / length};
    const Point base{to.x - 9 * direction.x, to.y - 9 * direction.y};
    const Point normal{3.5 * direction.y, -3.5 * direction.x};
    draw_line(from, base, stroke);
    draw_polygon(
        std::array{to, Point{base.x + normal.x, base.y + normal.y}, Point{base.x - normal.x, base.y - normal.y}},
        stroke.colour);
}

void Canvas::draw_polygon(std::span<const Point> vertices, std::string_view fill, double opacity) {
    const Markup path = format_path_data(vertices);
    if (!path.source().empty())
        body_ += format_markup(R"(<path d="{}Z" fill="{}" fill-opacity="{}"/>)", path, fill, opacity);
}

void Canvas::draw_rectangle(const Box& box, std::string_view fill, const Stroke& outline) {
    body_ += format_markup(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" {}/>)", box.left,
                           box.top, box.width, box.height, fill, format_stroke_attributes(outline));
}

void Canvas::draw_marker(Point centre, const Marker& marker) {
    if (!std::isfinite(centre.x + centre.y)) return;
    const Markup attributes = format_markup(R"(fill="{}" stroke="{}" stroke-width="1.3")",
                                            marker.filled ? marker.colour : colour::white, marker.colour);
    body_ += marker.shape == Shape::circle
                 ? format_markup(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" {}/>)", centre.x, centre.y, marker.radius,
                                 attributes)
                 : format_markup(R"(<path d="{}Z" {}/>)", format_path_data(compute_marker_vertices(centre, marker)),
                                 attributes);
}

void Canvas::draw_text(Point position, std::string_view text, const Font& font) {
    if (text.empty()) return;
    // The baseline offset is explicit, because vector editors ignore dominant-baseline.
    Markup attributes = format_markup(R"(x="{:.1f}" y="{:.1f}")", position.x, position.y + 0.35 * font.size);
    if (font.size != Font{}.size) attributes += format_markup(R"( font-size="{}")", font.size);
    if (font.anchor != Anchor::start) {
        attributes += format_markup(R"( text-anchor="{}")", font.anchor == Anchor::end ? "end" : "middle");
    }
    if (font.colour != colour::black) attributes += format_markup(R"( fill="{}")", font.colour);
    if (font.bold) attributes += format_markup(R"( font-weight="bold")");
    if (font.angle != 0)
        attributes += format_markup(R"x( transform="rotate({} {:.1f} {:.1f})")x", -font.angle, position.x, position.y);
    body_ +=
        estimate_full_width(text, font) <= font.max_width
            ? format_markup("<text {}>{}</text>\n", attributes, text)
            : format_markup("<g><title>{}</title><text {}>{}</text></g>\n", text, attributes, elide_middle(text, font));
}

Figure Canvas::build_figure(std::string name, std::string title, std::string caption) const {
    Markup svg =
        format_markup(R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
                      R"(role="img" aria-label="{2}" font-family="Helvetica, Arial, 'Liberation Sans', sans-serif" )"
                      R"(font-size="{3}" fill="{4}" stroke-linejoin="round">)"
                      R"(<rect width="{0}" height="{1}" fill="#ffffff"/>{5}</svg>)",
                      width_, height_, title, Font{}.size, colour::black, body_);
    return {std::move(name), std::move(title), std::move(caption), std::move(svg)};
}

}  // namespace coxmed::report
