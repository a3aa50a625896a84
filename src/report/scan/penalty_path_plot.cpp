#include <ranges>

#include "report/page/text_format.hpp"
#include "report/scan/figures.hpp"
#include "report/scan/formatting.hpp"

namespace coxmed::report {
namespace {

constexpr std::size_t max_coefficient_lines = 150;
constexpr std::size_t max_coefficient_labels = 8;

struct CoefficientLine {
    std::size_t probe = 0;
    int priority = 0;             ///< 2 for a significant mediator, 1 if nonzero at the selected lambda, else 0.
    std::size_t entry_index = 0;  ///< The last lambda index before the coefficient becomes nonzero.
    std::span<const double> values;
};

/// Sorted by descending priority, then by entry_index.
std::vector<CoefficientLine> make_coefficient_lines(const ExposureResult& result) {
    const SelectionPath& path = result.path;
    const std::vector<const Mediator*> significant = get_significant_mediators(result);
    std::vector<CoefficientLine> lines;
    for (const auto& [probe, values] : std::views::zip(path.probes, path.coefficients)) {
        const auto leading_zero_count =
            std::ranges::find_if(values, [](double value) { return value != 0; }) - values.begin();
        const bool is_mediator = std::ranges::contains(significant, probe, &Mediator::probe);
        lines.push_back({probe,
                         is_mediator                           ? 2
                         : values.at(path.selected_index) != 0 ? 1
                                                               : 0,
                         static_cast<std::size_t>(std::max(leading_zero_count, 1Z) - 1), values});
    }
    std::ranges::stable_sort(lines, {},
                             [](const CoefficientLine& line) { return std::pair{-line.priority, line.entry_index}; });
    lines.resize(std::min(lines.size(), max_coefficient_lines));
    return lines;
}

Stroke get_coefficient_stroke(int priority) {
    return priority == 0   ? Stroke{colour::grey, 0.7}
           : priority == 1 ? Stroke{colour::blue, 1.1}
                           : Stroke{colour::vermilion, 2};
}

std::vector<Point> make_path_points(std::span<const double> log_lambda, std::span<const double> values,
                                    std::size_t first_index = 0) {
    std::vector<Point> points;
    for (std::size_t i = first_index; i < std::min(log_lambda.size(), values.size()); ++i) {
        points.push_back({log_lambda[i], values[i]});
    }
    return points;
}

void draw_coefficients(Canvas& canvas, const Box& cell, const Axis& penalty_axis, const ScanRun& run,
                       const std::vector<CoefficientLine>& lines, std::span<const double> log_lambda,
                       std::size_t selected_index) {
    Extent extent{0, 0};
    for (const CoefficientLine& line : lines) {
        for (const double value : line.values) extent.add_value(value);
    }
    Panel panel{canvas, cell, "Coefficients", penalty_axis,
                make_linear_axis("Log hazard ratio per SD", extent.compute_padded())};
    panel.draw_horizontal_line(0, {colour::grey});
    for (const CoefficientLine& line : lines | std::views::reverse) {
        panel.draw_line(make_path_points(log_lambda, line.values, line.entry_index),
                        get_coefficient_stroke(line.priority));
    }
    panel.draw_vertical_line(log_lambda[selected_index]);
    std::vector<LabeledPoint> labeled_points;
    for (const CoefficientLine& line : lines | std::views::take(max_coefficient_labels)) {
        if (line.priority < 2 || line.values[selected_index] == 0) continue;
        labeled_points.push_back({{log_lambda[selected_index], line.values[selected_index]},
                                  {.colour = colour::vermilion, .radius = 2},
                                  run.source.name(line.probe)});
    }
    panel.draw_labeled_points(labeled_points);
}

void draw_criterion(Canvas& canvas, const Box& cell, const Axis& penalty_axis, const SelectionPath& path,
                    std::span<const double> log_lambda) {
    Extent extent;
    for (const double value : path.criterion) extent.add_value(value);
    Panel panel{canvas, cell, "Choice of the penalty", penalty_axis,
                make_linear_axis(path.criterion_name, extent.compute_padded())};
    panel.draw_line(make_path_points(log_lambda, path.criterion), {.width = 1.5});
    panel.draw_vertical_line(log_lambda[path.selected_index]);
    if (path.selected_index < path.criterion.size()) {
        canvas.draw_marker(panel.to_pixel({log_lambda[path.selected_index], path.criterion[path.selected_index]}), {});
    }
}

}  // namespace

std::optional<Figure> make_penalty_path_plot(const ScanRun& run, const ExposureResult& result) {
    const SelectionPath& path = result.path;
    if (path.selected_index >= path.lambda.size()) return std::nullopt;
    std::vector<double> log_lambda;
    Extent extent;
    for (const double lambda : path.lambda) extent.add_value(log_lambda.emplace_back(std::log(lambda)));
    Axis penalty_axis = make_logarithmic_axis("Penalty λ (log scale, falling)", extent.compute_padded(0.03));
    std::swap(penalty_axis.low, penalty_axis.high);

    const std::vector<CoefficientLine> lines = make_coefficient_lines(result);
    std::vector<Legend::Entry> entries;
    for (const int priority : {2, 1, 0}) {
        static constexpr std::array labels{"Not selected", "Selected", "Significant mediator"};
        if (!std::ranges::contains(lines, priority, &CoefficientLine::priority)) continue;
        entries.push_back({labels.at(static_cast<std::size_t>(priority)), get_coefficient_stroke(priority)});
    }
    entries.push_back({"Chosen λ = " + format_rounded(path.lambda[path.selected_index]), reference_stroke});
    const Legend legend{entries};
    const Grid grid{2, 2, 320};
    Canvas canvas{grid.get_bottom() + legend.get_height()};
    draw_coefficients(canvas, grid.get_cell(0), penalty_axis, run, lines, log_lambda, path.selected_index);
    draw_criterion(canvas, grid.get_cell(1), penalty_axis, path, log_lambda);
    legend.draw_entries(canvas, grid.get_bottom());

    std::string caption = std::format("Screened probes enter the Cox model as the penalty falls, and {} chooses it.",
                                      path.criterion_name);
    if (run.get_traits().calibrated) caption += " The stepwise search starts from that model.";
    if (lines.size() < path.probes.size()) {
        caption +=
            std::format(" The first {} of {} to enter are drawn.", lines.size(), format_integer(path.probes.size()));
    }
    return canvas.build_figure("penalty-path", "Penalty path", caption);
}

}  // namespace coxmed::report
