#include <ranges>

#include "coxmed/stats/distributions.hpp"
#include "report/page/text_format.hpp"
#include "report/plot/panel.hpp"
#include "report/simulation/figures.hpp"
#include "report/simulation/scenarios.hpp"

namespace coxmed::report {
namespace {

constexpr std::size_t series_per_figure = 6;
constexpr std::size_t max_power_figures = 8;

/// The quantity plotted in one panel.
struct Metric {
    std::string title;
    std::string axis_title;
    std::function<MonteCarloMean(const ScenarioSummary&)> get_value;
    bool is_error_rate = false;
};

/// The scenarios that differ only in the x-axis label.
struct Series {
    std::string name;
    std::vector<std::pair<double, const ScenarioSummary*>> points;
};

struct Curves {
    Axis axis;
    bool is_numeric = false;  ///< Only points on a numeric axis are connected by lines.
    std::vector<Series> series;
};

template <class Row>
auto make_metric_getter(std::vector<Row> ScenarioSummary::* rows, std::size_t row, MonteCarloMean Row::* field) {
    return [=](const ScenarioSummary& s) { return row < (s.*rows).size() ? (s.*rows)[row].*field : MonteCarloMean{}; };
}

std::vector<Metric> make_metrics(const SimulationSummary& summary) {
    const ScenarioSummary& largest_scenario = *std::ranges::max_element(
        summary.scenarios, {}, [](const ScenarioSummary& s) { return s.selection.size() + s.screening.size(); });
    std::vector<Metric> metrics;
    for (std::size_t i = largest_scenario.selection.size(); i-- > 0;) {
        const std::string test = largest_scenario.selection[i].test == "sobel" ? "Sobel test" : "Joint test";
        const auto make_getter = [=](auto field) { return make_metric_getter(&ScenarioSummary::selection, i, field); };
        metrics.push_back({test + ": power", "True positive rate", make_getter(&SelectionSummary::tpr)});
        metrics.push_back({test + ": FWER", "Family-wise error rate", make_getter(&SelectionSummary::fwer), true});
        metrics.push_back({test + ": FDR", "False discovery rate", make_getter(&SelectionSummary::fdp), true});
    }
    for (std::size_t i = 0; i < largest_scenario.screening.size(); ++i) {
        metrics.push_back({get_criterion_title(largest_scenario.screening[i].criterion), "Coverage",
                           make_metric_getter(&ScenarioSummary::screening, i, &ScreeningSummary::coverage)});
    }
    if (!largest_scenario.screening.empty()) {
        metrics.push_back({"Any significant marker", "Share of replicates", &ScenarioSummary::any_significant});
    }
    return metrics;
}

/// The sample size if it varies, otherwise the label with the most values; numeric labels take precedence.
std::size_t select_axis_label(const SimulationSummary& summary, std::vector<std::size_t> candidates) {
    if (candidates.empty()) candidates.assign_range(std::views::iota(0UZ, summary.label_names.size()));
    return std::ranges::max(candidates, {}, [&](std::size_t label) {
        const std::vector<std::string> values = get_label_values(summary, label);
        return std::tuple{summary.label_names[label] == "samples", values.size() > 2 && are_all_numeric(values),
                          values.size()};
    });
}

/// The axis has one tick per element of `values`, in the same order.
Axis make_value_axis(std::string title, const std::vector<std::string>& values) {
    Extent extent;
    for (const std::string& value : values) extent.add_value(parse_number_or_nan(value));
    const bool is_logarithmic = extent.low > 0 && extent.high > 20 * extent.low;
    const auto to_axis_value = [&](double value) { return is_logarithmic ? std::log(value) : value; };
    extent = Extent{to_axis_value(extent.low), to_axis_value(extent.high)}.compute_padded(0.1);
    Axis axis{std::move(title) + (is_logarithmic ? " (log scale)" : ""), extent.low, extent.high};
    for (const std::string& value : values) axis.ticks.push_back({to_axis_value(parse_number_or_nan(value)), value});
    return axis;
}

Curves arrange_curves(const SimulationSummary& summary) {
    std::vector<std::size_t> series_labels = find_varying_labels(summary);
    const std::size_t axis_label = select_axis_label(summary, series_labels);
    std::erase(series_labels, axis_label);
    std::vector<std::string> values = get_label_values(summary, axis_label);
    Curves curves{.is_numeric = are_all_numeric(values)};
    if (curves.is_numeric)
        std::ranges::sort(values, {}, [](const std::string& value) { return parse_number_or_nan(value); });
    curves.axis = (curves.is_numeric ? make_value_axis : make_category_axis)(summary.label_names[axis_label], values);

    for (const ScenarioSummary& scenario : summary.scenarios) {
        const std::string name = format_scenario_name(summary, scenario, series_labels);
        auto series = std::ranges::find(curves.series, name, &Series::name);
        if (series == curves.series.end()) series = curves.series.insert(series, {name});
        series->points.emplace_back(
            std::ranges::find(curves.axis.ticks, scenario.labels[axis_label], &Tick::label)->value, &scenario);
    }
    for (Series& series : curves.series) std::ranges::sort(series.points);
    return curves;
}

Axis make_metric_axis(const Metric& metric, const Curves& curves, double level) {
    Extent extent{0, metric.is_error_rate ? 0.02 : 1};
    if (metric.is_error_rate) extent.add_value(1.2 * level);
    for (const Series& series : curves.series) {
        for (const ScenarioSummary* scenario : series.points | std::views::values) {
            const auto [mean, se] = metric.get_value(*scenario);
            extent.add_value(mean);
            extent.add_value(std::min(mean + z_975 * se, 1.0));
        }
    }
    return make_linear_axis(metric.axis_title, extent.compute_padded(0.04));
}

void draw_series(Canvas& canvas, Panel& panel, const Metric& metric, const Series& series, const SeriesStyle& style,
                 bool is_numeric, double x_offset) {
    std::vector<Point> means;
    for (const auto& [x, scenario] : series.points) {
        const auto [mean, se] = metric.get_value(*scenario);
        means.push_back({x + x_offset, mean});
        if (!(se > 0)) continue;
        panel.draw_line(std::array{Point{x + x_offset, std::max(mean - z_975 * se, 0.0)},
                                   Point{x + x_offset, std::min(mean + z_975 * se, 1.0)}},
                        {style.stroke.colour});
    }
    if (is_numeric) panel.draw_line(means, style.stroke);
    for (const Point& mean : means) canvas.draw_marker(panel.to_pixel(mean), style.marker);
}

Figure make_power_figure(const SimulationSummary& summary, const Curves& curves,
                         std::span<const Series> figure_series) {
    const std::vector<Metric> metrics = make_metrics(summary);
    const double level = parse_number_or_nan(get_setting_value(summary, "level"));
    std::vector<Legend::Entry> entries;
    for (const Series& series : figure_series) {
        const SeriesStyle style = get_series_style(entries.size());
        if (series.name.empty()) continue;
        entries.push_back({series.name, curves.is_numeric ? std::optional{style.stroke} : std::nullopt, style.marker});
    }
    const Legend legend{entries};
    const Grid grid{metrics.size(), 3, curves.is_numeric ? 230.0 : 280.0};
    Canvas canvas{grid.get_bottom() + legend.get_height()};
    const double spacing = curves.is_numeric ? 0.014 * (curves.axis.high - curves.axis.low)
                                             : 0.6 / static_cast<double>(figure_series.size());

    for (std::size_t i = 0; i < metrics.size(); ++i) {
        Panel panel{canvas, grid.get_cell(i), metrics[i].title, curves.axis,
                    make_metric_axis(metrics[i], curves, level)};
        if (metrics[i].is_error_rate && level > 0) panel.draw_horizontal_line(level);
        for (std::size_t j = 0; j < figure_series.size(); ++j) {
            const double x_offset =
                spacing * (static_cast<double>(j) - static_cast<double>(figure_series.size() - 1) / 2);
            draw_series(canvas, panel, metrics[i], figure_series[j], get_series_style(j), curves.is_numeric, x_offset);
        }
    }
    legend.draw_entries(canvas, grid.get_bottom());

    const bool is_mediation = std::ranges::any_of(metrics, &Metric::is_error_rate);
    std::string caption = "Bars are 95% Monte Carlo intervals.";
    if (figure_series.size() > 1) caption += " Points are moved a little sideways to keep them apart.";
    if (is_mediation && level > 0)
        caption += std::format(" The dashed line is the nominal level of {}.", format_shortest(level));
    if (curves.series.size() > series_per_figure * max_power_figures) caption += " The tables have further scenarios.";
    return canvas.build_figure("power", is_mediation ? "Power and error rates" : "Coverage of the active markers",
                               caption);
}

}  // namespace

std::vector<Figure> make_power_curves(const SimulationSummary& summary) {
    if (summary.scenarios.empty() || summary.label_names.empty() || make_metrics(summary).empty()) return {};
    const Curves curves = arrange_curves(summary);
    std::vector<Figure> figures;
    for (const auto figure_series :
         std::span{curves.series} | std::views::chunk(series_per_figure) | std::views::take(max_power_figures)) {
        figures.push_back(make_power_figure(summary, curves, figure_series));
    }
    return figures;
}

}  // namespace coxmed::report
