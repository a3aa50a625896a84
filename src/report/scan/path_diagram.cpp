#include <ranges>

#include "report/page/text_format.hpp"
#include "report/scan/figures.hpp"
#include "report/scan/formatting.hpp"

namespace coxmed::report {
namespace {

constexpr std::size_t max_diagram_mediators = 6;
constexpr double path_spacing = 54;

/// A path from the exposure to survival through one intermediate node.
struct IndirectPath {
    std::string name;
    std::string detail;
    std::string alpha;
    std::string beta;
    bool significant = false;
};

std::string format_indirect_ratio(double log_ratio) { return "indirect HR " + format_ratio(log_ratio); }

std::vector<IndirectPath> make_indirect_paths(const ScanRun& run, const ExposureResult& result) {
    std::vector<IndirectPath> paths;
    const std::vector significant = get_significant_mediators(result);
    const bool sums_significant_only = run.get_traits().calibrated;
    double remaining_effect = 0;
    for (const Mediator& mediator : result.mediators)
        remaining_effect += mediator.significant || !sums_significant_only ? mediator.indirect.value : 0;
    for (const Mediator* mediator : significant | std::views::take(max_diagram_mediators)) {
        const bool is_adjusted = !std::isnan(mediator->adjusted.value);
        paths.push_back({format_probe_label(run, mediator->probe),
                         is_adjusted ? "adjusted " + format_indirect_ratio(mediator->adjusted.value)
                                     : format_indirect_ratio(mediator->indirect.value),
                         "α = " + replace_minus_sign(format_rounded(mediator->alpha.value)),
                         "β = " + replace_minus_sign(format_rounded(mediator->beta.value)), true});
        remaining_effect -= mediator->indirect.value;
    }
    const std::size_t remaining_count =
        (sums_significant_only ? significant.size() : result.mediators.size()) - paths.size();
    if (paths.empty()) {
        paths.push_back({"No significant mediator", remaining_count == 0
                                                        ? ""
                                                        : std::format("{}: {}", format_count(remaining_count, "probe"),
                                                                      format_indirect_ratio(remaining_effect))});
    } else if (remaining_count > 0) {
        paths.push_back({format_count(remaining_count, "other probe"), format_indirect_ratio(remaining_effect)});
    }
    if (const Estimate& via_factors = result.effects.via_factors.estimate; !std::isnan(via_factors.value))
        paths.push_back(
            {format_count(run.scan.outcome_factor_count, "latent factor"), "HR " + format_hazard_ratio(via_factors)});
    return paths;
}

void draw_node(Canvas& canvas, const Box& box, std::string_view name, std::string_view detail, const Stroke& outline) {
    const Point centre = box.get_centre();
    canvas.draw_rectangle(box, colour::white, outline);
    canvas.draw_text({centre.x, centre.y - (detail.empty() ? 0 : 8)}, name,
                     {.anchor = Anchor::middle, .bold = true, .max_width = box.width - 8});
    canvas.draw_text({centre.x, centre.y + 8}, detail,
                     {.size = 11, .anchor = Anchor::middle, .max_width = box.width - 8});
}

}  // namespace

Figure make_path_diagram(const ScanRun& run, const ExposureResult& result) {
    const std::vector<IndirectPath> paths = make_indirect_paths(run, result);
    const auto path_count = static_cast<double>(paths.size());
    const Box exposure{10, 30 + path_count * path_spacing, 170, 42};
    const Box survival{figure_width - 180, exposure.top, 170, 42};
    Canvas canvas{exposure.get_bottom() + 12};

    // Upper paths attach nearer the outer edges of the end nodes, so paths do not cross.
    for (const auto& [index, path] : paths | std::views::enumerate) {
        const auto step = static_cast<double>(index);
        const Box node{figure_width / 2 - 100, 10 + step * path_spacing, 200, 42};
        const double y = node.get_centre().y;
        const double inset = exposure.width * (step + 1) / (path_count + 1);
        const double start_x = exposure.left + inset;
        const double end_x = survival.get_right() - inset;
        const Stroke stroke = path.significant ? Stroke{colour::vermilion, 1.5} : reference_stroke;
        canvas.draw_line({start_x, exposure.top}, {start_x, y}, stroke);
        canvas.draw_arrow({start_x, y}, {node.left, y}, stroke);
        canvas.draw_line({node.get_right(), y}, {end_x, y}, stroke);
        canvas.draw_arrow({end_x, y}, {end_x, survival.top}, stroke);
        canvas.draw_text({node.left - 16, y - 11}, path.alpha, {.anchor = Anchor::end});
        canvas.draw_text({node.get_right() + 16, y - 11}, path.beta);
        draw_node(canvas, node, path.name, path.detail, stroke);
    }

    const double y = exposure.get_centre().y;
    canvas.draw_arrow({exposure.get_right(), y}, {survival.left, y}, {.width = 1.5});
    canvas.draw_text({figure_width / 2, y - 12}, "direct HR " + format_hazard_ratio(result.effects.direct.estimate),
                     {.anchor = Anchor::middle});
    canvas.draw_text({figure_width / 2, y + 13}, "total HR " + format_hazard_ratio(result.effects.total.estimate),
                     {.anchor = Anchor::middle, .colour = colour::dark_grey});
    draw_node(canvas, exposure, result.exposure, "", {.width = 1.5});
    draw_node(canvas, survival, "Survival", "", {.width = 1.5});
    return canvas.build_figure(
        "paths", "Path diagram",
        "α is the effect of the exposure on a mediator, and β the log hazard ratio per unit of the "
        "mediator. Brackets hold the 95% confidence interval of a hazard ratio (HR). Covariates are not drawn.");
}

}  // namespace coxmed::report
