#include <ranges>

#include "report/page/text_format.hpp"
#include "report/scan/figures.hpp"
#include "report/scan/formatting.hpp"

namespace coxmed::report {
namespace {

constexpr std::size_t max_forest_probes = 25;
constexpr double forest_row_height = 21;
constexpr double forest_ratio_x = 676;
constexpr double forest_p_x = figure_width - 8;

struct ForestRow {
    std::string label;
    AdjustedEffect effect;
    double p = no_value;
    Marker marker;
};

struct ForestGroup {
    std::string heading;
    std::string p_heading;
    std::vector<ForestRow> rows;
};

std::vector<ForestGroup> make_forest_groups(const ScanRun& run, std::size_t exposure) {
    const ExposureResult& result = run.results[exposure];
    const SignificanceCriterion criterion = get_significance_criterion(run.selection_options);
    ForestGroup probes{"Indirect effect through", criterion.heading};
    for (const Mediator& mediator : result.mediators | std::views::take(max_forest_probes)) {
        probes.rows.push_back({format_probe_label(run, mediator.probe),
                               select_reported_effect(mediator.indirect, mediator.adjusted), mediator.*criterion.value,
                               get_mediator_marker(mediator.significant)});
    }
    ForestGroup top_probes{"Best probes, each alone", "q"};
    for (const std::size_t probe : get_labeled_top_probes(result)) {
        const Estimate indirect = multiply_estimates(run.scan.alpha[exposure][probe], run.scan.probes[probe].beta);
        top_probes.rows.push_back({format_probe_label(run, probe), select_reported_effect(indirect, {}),
                                   result.summary.q_values[probe], top_probe_marker});
    }
    ForestGroup effects{"Effect of " + result.exposure, "p"};
    const auto add_effect_row = [&](std::string label, const Effect& effect) {
        const double p = std::isnan(effect.adjusted.value) ? effect.estimate.p : no_value;
        effects.rows.push_back(
            {std::move(label), select_reported_effect(effect.estimate, effect.adjusted), p, {Shape::diamond}});
    };
    const std::size_t summed_probe_count =
        run.get_traits().calibrated ? get_significant_mediators(result).size() : result.mediators.size();
    if (summed_probe_count > 0)
        add_effect_row(std::format("Indirect ({})", format_count(summed_probe_count, "probe")),
                       result.effects.indirect);
    if (!std::isnan(result.effects.via_factors.estimate.value))
        add_effect_row("Via latent factors", result.effects.via_factors);
    add_effect_row("Direct", result.effects.direct);
    add_effect_row("Total", result.effects.total);
    std::vector groups{probes, top_probes, effects};
    std::erase_if(groups, [](const ForestGroup& group) { return group.rows.empty(); });
    return groups;
}

Axis make_forest_axis(const std::vector<ForestGroup>& groups) {
    Extent extent{0, 0};
    for (const ForestGroup& group : groups) {
        for (const ForestRow& row : group.rows) {
            const auto [low, high] = row.effect.interval;
            for (const double value : {low, row.effect.value, high}) extent.add_value(value);
        }
    }
    return make_logarithmic_axis("Hazard ratio (log scale)", extent.compute_padded());
}

void draw_forest_row(Canvas& canvas, const ForestRow& row, const Box& area, const Axis& axis, double y) {
    const auto to_pixel = [&](double value) { return Point{area.left + axis.compute_fraction(value) * area.width, y}; };
    const auto [low, high] = row.effect.interval;
    canvas.draw_text({16, y}, row.label, {.max_width = area.left - 24});
    canvas.draw_line(to_pixel(low), to_pixel(high), {row.marker.colour, 1.5});
    canvas.draw_marker(to_pixel(row.effect.value), row.marker);
    const std::string ratio = format_hazard_ratio(row.effect.value, row.effect.interval);
    const double font_size =
        Font{}.size * std::min(1.0, (forest_ratio_x - area.get_right()) / estimate_text_width(ratio));
    canvas.draw_text({forest_ratio_x, y}, ratio, {.size = std::floor(font_size), .anchor = Anchor::end});
    if (!std::isnan(row.p)) canvas.draw_text({forest_p_x, y}, format_p_value(row.p), {.anchor = Anchor::end});
}

}  // namespace

Figure make_forest_plot(const ScanRun& run, std::size_t exposure) {
    const ExposureResult& result = run.results[exposure];
    const std::vector<ForestGroup> groups = make_forest_groups(run, exposure);
    double height_in_rows = -0.5;
    for (const ForestGroup& group : groups) height_in_rows += static_cast<double>(group.rows.size()) + 1.5;
    const Box area{215, 6, 300, height_in_rows * forest_row_height};
    const Axis axis = make_forest_axis(groups);
    const Legend legend{make_mediator_legend(result)};
    Canvas canvas{area.get_bottom() + 46 + legend.get_height()};

    const double null_effect_x = area.left + axis.compute_fraction(0) * area.width;
    canvas.draw_line({null_effect_x, area.top}, {null_effect_x, area.get_bottom()}, reference_stroke);
    draw_bottom_axis(canvas, area, axis);
    double y = area.top + forest_row_height / 2;
    canvas.draw_text({forest_ratio_x - 12, y}, "HR (95% CI)", {.anchor = Anchor::end, .bold = true});
    for (const ForestGroup& group : groups) {
        canvas.draw_text({8, y}, group.heading, {.bold = true, .max_width = area.left - 8});
        canvas.draw_text({forest_p_x, y}, group.p_heading, {.anchor = Anchor::end, .bold = true});
        for (const ForestRow& row : group.rows) draw_forest_row(canvas, row, area, axis, y += forest_row_height);
        y += 1.5 * forest_row_height;
    }
    legend.draw_entries(canvas, area.get_bottom() + 46);

    std::string caption = "Hazard ratios with 95% confidence intervals.";
    if (!std::isnan(result.effects.indirect.adjusted.value))
        caption += " Those of the significant mediators, and their sum, are adjusted for selection.";
    if (const std::string_view note = run.get_traits().estimate_note; !note.empty())
        caption += std::format(" {}", note);
    if (result.mediators.size() > max_forest_probes) {
        caption += std::format(" The first {} of the final model's probes are shown.", max_forest_probes);
    }
    return canvas.build_figure("forest", "Forest plot of the effects of " + result.exposure, caption);
}

}  // namespace coxmed::report
