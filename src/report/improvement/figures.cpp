#include "report/improvement/figures.hpp"

#include <ranges>

#include "coxmed/stats/distributions.hpp"
#include "report/page/text_format.hpp"
#include "report/plot/panel.hpp"
#include "report/study_section.hpp"

namespace coxmed::report {
namespace {

constexpr std::size_t curves_per_figure = 12;

/// Interpolates from vermilion at r = -1 through white to blue at r = 1.
std::string compute_correlation_colour(double r) {
    if (std::isnan(r)) return std::string{colour::light_grey};
    const std::array end_colour = r < 0 ? std::array{0xd5, 0x5e, 0x00} : std::array{0x00, 0x72, 0xb2};
    std::string code = "#";
    for (const int channel : end_colour)
        code += std::format("{:02x}", std::lround(std::lerp(255, channel, std::abs(r))));
    return code;
}

void draw_colour_bar(Canvas& canvas, const Box& bar) {
    constexpr int step_count = 40;
    for (int i = 0; i < step_count; ++i) {
        const Box step{bar.left, bar.top + bar.height * i / step_count, bar.width, bar.height / step_count + 0.5};
        canvas.draw_rectangle(step, compute_correlation_colour(1 - (2.0 * i + 1) / step_count));
    }
    for (const double r : {-1.0, -0.5, 0.0, 0.5, 1.0}) {
        canvas.draw_text({bar.get_right() + 6, bar.top + bar.height * (1 - r) / 2},
                         replace_minus_sign(format_shortest(r)), {.size = 11});
    }
    canvas.draw_text({bar.get_right() + 44, bar.get_centre().y}, "Pearson correlation",
                     {.anchor = Anchor::middle, .angle = 90});
}

/// The 2.5% to 97.5% quantiles. Outside them, a spline's confidence band is wide enough to dominate the y range.
Extent compute_central_range(std::vector<double> confounder) {
    std::ranges::sort(confounder);
    return {compute_quantile(confounder, 0.025), compute_quantile(confounder, 0.975)};
}

void draw_effect_curve(Canvas& canvas, const Box& cell, const ImprovementRun& run, const EffectCurve& curve,
                       Extent x_range) {
    std::vector<Point> estimates;
    std::vector<Point> lower;
    std::vector<Point> upper;
    Extent x;
    Extent y{0, 0};
    for (const auto& [u, g, se] : std::views::zip(curve.u, curve.g, curve.se)) {
        if (u < x_range.low || u > x_range.high) continue;
        estimates.push_back({u, g});
        x.add_value(u);
        y.add_value(lower.emplace_back(u, g - z_975 * se).y);
        y.add_value(upper.emplace_back(u, g + z_975 * se).y);
    }
    const TopMarker& marker = run.result.get_top_marker(curve.marker);
    const std::string_view curve_colour = marker.significant ? colour::vermilion : colour::blue;
    Panel panel{canvas, cell, run.source.name(curve.marker) + (marker.significant ? " *" : ""),
                make_linear_axis(get_confounder_name(run.summary), x, 4),
                make_linear_axis("Log HR per SD", y.compute_padded(), 4)};
    panel.draw_band(lower, upper, curve_colour, 0.2);
    panel.draw_horizontal_line(0);
    panel.draw_line(estimates, {curve_colour, 1.8});
}

}  // namespace

std::string get_confounder_name(const StudySummary& summary) {
    const std::vector<std::string> names = find_variables_by_role(summary, "confounder");
    return names.empty() ? "the confounder" : names.front();
}

Figure make_correlation_plot(const ImprovementResult& result) {
    constexpr double cell_size = 42;
    constexpr Box matrix{100, 10, cell_size * criterion_count, cell_size * criterion_count};
    Canvas canvas{matrix.get_bottom() + 76, matrix.get_right() + 100};
    for (std::size_t row = 0; row < criterion_count; ++row) {
        const double offset = cell_size * static_cast<double>(row);
        canvas.draw_text({matrix.left - 8, matrix.top + offset + cell_size / 2}, criterion_titles.at(row),
                         {.anchor = Anchor::end});
        canvas.draw_text({matrix.left + offset + cell_size / 2, matrix.get_bottom() + 10}, criterion_titles.at(row),
                         {.anchor = Anchor::end, .angle = 45});
        for (std::size_t column = 0; column < criterion_count; ++column) {
            const double r = result.correlation.at(row).at(column);
            const Box box{matrix.left + cell_size * static_cast<double>(column), matrix.top + offset, cell_size,
                          cell_size};
            canvas.draw_rectangle(box, compute_correlation_colour(r), {colour::white});
            canvas.draw_text(box.get_centre(), std::isnan(r) ? "NA" : replace_minus_sign(std::format("{:.2f}", r)),
                             {.size = 11, .anchor = Anchor::middle, .colour = r > 0.8 ? colour::white : colour::black});
        }
    }
    draw_colour_bar(canvas, {matrix.get_right() + 22, matrix.top + 60, 14, matrix.height - 120});
    return canvas.build_figure(
        "correlation", "Correlation of the criteria",
        "Over all markers that could be fitted. Criteria that are strongly correlated largely repeat one "
        "another, so their agreement on a marker is not independent evidence.");
}

std::vector<Figure> make_effect_curve_plots(const ImprovementRun& run) {
    std::vector<const EffectCurve*> curves;
    for (const TopMarker& marker : run.result.top_markers) {
        const auto curve = std::ranges::find(run.result.curves, marker.marker, &EffectCurve::marker);
        if (curve != run.result.curves.end()) curves.push_back(&*curve);
    }
    const std::string confounder = get_confounder_name(run.summary);
    const std::string caption = std::format(
        "The log hazard ratio g(u) per standard deviation, with its pointwise 95% band, over the middle 95% of the "
        "values of {}. These are the first {} markers of each criterion, smallest p first, and a star marks a "
        "significant one. The bands ignore that the markers were selected.",
        confounder, curves_per_criterion);
    const Extent x_range = compute_central_range(run.study.confounder);
    std::vector<Figure> figures;
    for (const auto part : std::span{curves} | std::views::chunk(curves_per_figure)) {
        const Grid grid{part.size(), 3, part.size() < 3 ? 300.0 : 210.0};
        Canvas canvas{grid.get_bottom(), grid.get_width()};
        for (std::size_t i = 0; const EffectCurve* curve : part)
            draw_effect_curve(canvas, grid.get_cell(i++), run, *curve, x_range);
        figures.push_back(canvas.build_figure("curves", "Effects of the leading markers along " + confounder, caption));
    }
    return figures;
}

}  // namespace coxmed::report
