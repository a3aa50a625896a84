#include <ranges>

#include "coxmed/stats/distributions.hpp"
#include "report/page/text_format.hpp"
#include "report/plot/scatter_raster.hpp"
#include "report/simulation/figures.hpp"
#include "report/simulation/scenarios.hpp"

namespace coxmed::report {
namespace {

constexpr std::size_t max_box_panels = 24;
constexpr std::size_t box_panels_per_figure = 6;
constexpr std::size_t max_boxes_per_panel = 12;

struct Distribution {
    std::string name;
    std::vector<double> sorted;
    double true_value = no_value;
};

struct BoxPanel {
    std::string title;
    std::vector<Distribution> boxes;
};

std::vector<Distribution> collect_distributions(const ScenarioSummary& scenario) {
    std::vector<Distribution> boxes;
    for (const EstimationSummary& row : scenario.estimation | std::views::take(max_boxes_per_panel)) {
        boxes.push_back({row.probe, row.estimates, row.truth});
    }
    for (const ScreeningSummary& row : scenario.screening) {
        boxes.push_back({get_criterion_title(row.criterion), row.min_sizes});
    }
    for (Distribution& box : boxes) {
        std::erase_if(box.sorted, [](double value) { return !std::isfinite(value); });
        std::ranges::sort(box.sorted);
    }
    return boxes;
}

/// Draws a Tukey box plot. `to_axis_value` maps a data value to the y axis.
void draw_box(Canvas& canvas, const Panel& panel, ScatterRaster& outliers, double x, std::span<const double> sorted,
              const std::function<double(double)>& to_axis_value) {
    const auto to_pixel = [&](double offset, double value) {
        return panel.to_pixel({x + offset, to_axis_value(value)});
    };
    const double lower = compute_quantile(sorted, 0.25);
    const double median = compute_quantile(sorted, 0.5);
    const double upper = compute_quantile(sorted, 0.75);
    Extent whiskers{lower, upper};
    for (const double value : sorted) {
        if (std::max(lower - value, value - upper) <= 1.5 * (upper - lower)) {
            whiskers.add_value(value);
        } else {
            outliers.add_point({x, to_axis_value(value)});
        }
    }
    constexpr double half_width = 0.3;
    const Point corner = to_pixel(-half_width, upper);
    const Point opposite = to_pixel(half_width, lower);
    canvas.draw_line(to_pixel(0, whiskers.low), to_pixel(0, whiskers.high), {colour::blue});
    canvas.draw_rectangle({corner.x, corner.y, opposite.x - corner.x, opposite.y - corner.y}, "#d3e9f6",
                          {colour::blue});
    canvas.draw_line(to_pixel(-half_width, median), to_pixel(half_width, median), {colour::blue, 2});
}

void draw_box_panel(Canvas& canvas, const Box& cell, const BoxPanel& contents, const Axis& y,
                    const std::function<double(double)>& to_axis_value) {
    std::vector<std::string> names;
    names.reserve(contents.boxes.size());
    for (const Distribution& box : contents.boxes) names.push_back(box.name);
    Panel panel{canvas, cell, contents.title, make_category_axis("", names), y};
    ScatterRaster outliers{panel};
    for (const auto& [index, box] : contents.boxes | std::views::enumerate) {
        const auto x = static_cast<double>(index);
        if (!box.sorted.empty()) draw_box(canvas, panel, outliers, x, box.sorted, to_axis_value);
    }
    outliers.draw_points(canvas, colour::sky_blue);
    for (const auto& [index, box] : contents.boxes | std::views::enumerate) {
        canvas.draw_marker(panel.to_pixel({static_cast<double>(index), box.true_value}),
                           {Shape::diamond, colour::vermilion, true, 2.2});
    }
}

}  // namespace

std::vector<Figure> make_box_plots(const SimulationSummary& summary) {
    const bool shows_model_sizes =
        std::ranges::any_of(summary.scenarios, [](const ScenarioSummary& s) { return !s.screening.empty(); });
    const auto to_axis_value = [=](double value) { return shows_model_sizes ? std::log(value) : value; };
    const std::vector<std::size_t> labels = find_varying_labels(summary);
    std::vector<BoxPanel> panels;
    Extent extent;
    for (const ScenarioSummary& scenario : summary.scenarios | std::views::take(max_box_panels)) {
        std::vector<Distribution> boxes = collect_distributions(scenario);
        if (std::ranges::all_of(boxes, [](const Distribution& box) { return box.sorted.empty(); })) continue;
        for (const Distribution& box : boxes) {
            extent.add_value(box.true_value);
            for (const double value : box.sorted) extent.add_value(to_axis_value(value));
        }
        panels.push_back({format_scenario_name(summary, scenario, labels), std::move(boxes)});
    }
    if (panels.empty() || extent.empty()) return {};

    const Axis y = shows_model_sizes ? make_logarithmic_axis("Minimum model size", extent.compute_padded())
                                     : make_linear_axis("Indirect effect αβ", extent.compute_padded());
    std::string caption =
        shows_model_sizes
            ? "The worst rank of an active marker under each criterion, on a log scale. Smaller is better."
            : "Over the replicates that selected the probe. Diamonds mark the true values.";
    caption += std::format(
        " Boxes span the quartiles, and whiskers reach up to 1.5 box lengths beyond. At most {} replicates are drawn",
        format_integer(max_plotted_replicate_count));
    caption +=
        summary.scenarios.size() > max_box_panels ? std::format(", for the first {} scenarios.", max_box_panels) : ".";
    std::vector<Figure> figures;
    for (const auto part : std::span{panels} | std::views::chunk(box_panels_per_figure)) {
        const Grid grid{part.size(), 2, shows_model_sizes ? 290.0 : 240.0};
        Canvas canvas{grid.get_bottom(), grid.get_width()};
        for (std::size_t i = 0; const auto& contents : part)
            draw_box_panel(canvas, grid.get_cell(i++), contents, y, to_axis_value);
        figures.push_back(canvas.build_figure(
            "box-plots", shows_model_sizes ? "Minimum model sizes" : "Estimates of the indirect effects", caption));
    }
    return figures;
}

}  // namespace coxmed::report
