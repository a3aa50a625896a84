#include <ranges>

#include "report/page/text_format.hpp"
#include "report/scan/figures.hpp"
#include "report/scan/formatting.hpp"
#include "report/study_section.hpp"

namespace coxmed::report {
namespace {

constexpr double survival_plot_height = 270;

using CurveGroup = SurvivalCurves::Group;

void draw_survival_curve(Canvas& canvas, Panel& panel, const CurveGroup& group, const Stroke& stroke) {
    std::vector<Point> vertices{{0, 1}};
    double last_censor_mark_x = -figure_width;
    for (const SurvivalStep& step : group.steps) {
        const double previous_survival = vertices.back().y;
        if (step.survival != previous_survival) {
            vertices.push_back({step.time, previous_survival});
            vertices.push_back({step.time, step.survival});
        } else if (const Point position = panel.to_pixel({step.time, previous_survival});
                   position.x - last_censor_mark_x >= 3) {
            canvas.draw_line({position.x, position.y - 3}, {position.x, position.y + 3}, {stroke.colour, 0.8});
            last_censor_mark_x = position.x;
        }
    }
    if (!group.steps.empty()) vertices.push_back({group.steps.back().time, vertices.back().y});
    panel.draw_line(vertices, stroke);
}

/// Without delayed entry, the risk set at any time equals the risk set at the next observed time.
void draw_numbers_at_risk(Canvas& canvas, const Panel& panel, const CurveGroup& group, double y) {
    constexpr Font font{.size = 10, .anchor = Anchor::middle, .colour = colour::dark_grey};
    if (group.sample_count < 10'000) canvas.draw_text({panel.area().left - 32, y}, "at risk", font);
    for (const Tick& tick : panel.x().ticks) {
        const auto next = std::ranges::lower_bound(group.steps, tick.value, {}, &SurvivalStep::time);
        const double at_risk = next == group.steps.end() ? 0 : next->at_risk;
        canvas.draw_text({panel.to_pixel({tick.value, 0}).x, y}, std::format("{:.0f}", at_risk), font);
    }
}

Axis make_time_axis(const ScanRun& run, const ExposureResult& result) {
    Extent times{0, 0};
    for (const SurvivalCurves& curves : result.curves) {
        for (const CurveGroup& group : curves.groups) {
            if (!group.steps.empty()) times.add_value(1.02 * group.steps.back().time);
        }
    }
    const std::string column = format_list(find_variables_by_role(run.summary, "time"));
    return make_linear_axis(column.empty() || column == "time" ? "Time" : std::format("Time ({})", column), times);
}

/// Labels the groups with the exposure levels from the phenotype table, and the mediators with their genes.
std::vector<SurvivalCurves> make_labeled_curves(const ScanRun& run, std::size_t exposure) {
    std::vector<SurvivalCurves> all_curves = run.results[exposure].curves;
    if (exposure < run.summary.exposure_groups.size()) {
        all_curves.front().variable = run.study.exposures[exposure].term;
        for (auto&& [group, label] :
             std::views::zip(all_curves.front().groups, run.summary.exposure_groups[exposure])) {
            group.label = label;
        }
    }
    const std::vector<const Mediator*> mediators = get_significant_mediators(run.results[exposure]);
    for (auto&& [curves, mediator] : std::views::zip(all_curves | std::views::drop(1), mediators)) {
        curves.variable = format_probe_label(run, mediator->probe);
    }
    return all_curves;
}

}  // namespace

std::optional<Figure> make_kaplan_meier_plot(const ScanRun& run, std::size_t exposure) {
    const ExposureResult& result = run.results[exposure];
    if (result.curves.empty()) return std::nullopt;
    const bool shows_at_risk = run.study.outcome.entry.empty();
    const double legend_entry_height = shows_at_risk ? 32 : 17;
    std::size_t max_group_count = 0;
    for (const SurvivalCurves& curves : result.curves)
        max_group_count = std::max(max_group_count, curves.groups.size());
    const Grid grid{result.curves.size(), 2,
                    survival_plot_height + static_cast<double>(max_group_count) * legend_entry_height + 14};
    const Axis time = make_time_axis(run, result);
    Canvas canvas{grid.get_bottom(), grid.get_width()};

    for (const auto& [index, curves] : make_labeled_curves(run, exposure) | std::views::enumerate) {
        Box cell = grid.get_cell(static_cast<std::size_t>(index));
        cell.height = survival_plot_height;
        Panel panel{canvas, cell, curves.variable, time, make_linear_axis("Survival probability", {0, 1.02})};
        double y = cell.get_bottom() + 6;
        for (const auto& [group_index, group] : curves.groups | std::views::enumerate) {
            const Stroke stroke = get_series_style(static_cast<std::size_t>(group_index)).stroke;
            draw_survival_curve(canvas, panel, group, stroke);
            const double left = panel.area().left;
            canvas.draw_line({left - 38, y}, {left - 14, y}, stroke);
            canvas.draw_text({left - 8, y}, std::format("{} (n = {})", group.label, format_integer(group.sample_count)),
                             {.size = 11, .max_width = panel.area().width});
            if (shows_at_risk) draw_numbers_at_risk(canvas, panel, group, y + 14);
            y += legend_entry_height;
        }
    }
    std::string caption =
        "Survival is not adjusted for covariates. Numeric variables are split at their median. Marks show censoring.";
    if (shows_at_risk) {
        caption +=
            std::format(" Below each group is its {} at risk.", run.study.outcome.weight.empty() ? "number" : "weight");
    }
    return canvas.build_figure("kaplan-meier", "Kaplan–Meier curves", caption);
}

}  // namespace coxmed::report
