#include <ranges>

#include "report/page/text_format.hpp"
#include "report/plot/scatter_raster.hpp"
#include "report/scan/figures.hpp"
#include "report/scan/formatting.hpp"

namespace coxmed::report {
namespace {

constexpr std::size_t max_marked_probes = 200;
constexpr std::size_t max_labeled_probes = 12;

/// Marks the probes of the final model. Labels the significant ones, or the top probes if none is significant.
void mark_final_model(Panel& panel, const ScanRun& run, const ExposureResult& result,
                      const std::function<Point(std::size_t probe)>& get_point) {
    std::vector<LabeledPoint> points;
    for (const Mediator& mediator : result.mediators | std::views::take(max_marked_probes)) {
        const Point value = get_point(mediator.probe);
        if (std::isnan(value.x + value.y)) continue;
        const bool is_labeled = mediator.significant && points.size() < max_labeled_probes;
        points.push_back({value, get_mediator_marker(mediator.significant),
                          is_labeled ? format_probe_label(run, mediator.probe) : ""});
    }
    for (const std::size_t probe : get_labeled_top_probes(result)) {
        const Point value = get_point(probe);
        if (!std::isnan(value.x + value.y)) points.push_back({value, top_probe_marker, format_probe_label(run, probe)});
    }
    panel.draw_labeled_points(points);
}

Extent make_symmetric_extent(Extent extent) {
    const double max_abs = std::max({3.0, extent.high, -extent.low});
    return Extent{-max_abs, max_abs}.compute_padded();
}

bool has_position(const Annotation::Site& site) { return site.chromosome != 0 && site.position != 0; }

/// The concatenated chromosomes, in megabases.
struct GenomeLayout {
    std::vector<double> start;              ///< Indexed by chromosome.
    std::vector<std::size_t> colour_index;  ///< Alternates between 0 and 1 over the chromosomes that have probes.
    std::size_t positioned_count = 0;
    Axis axis;

    [[nodiscard]] double get_coordinate(const Annotation::Site& site) const {
        return has_position(site) ? start[site.chromosome] + site.position * 1e-6 : no_value;
    }
};

std::string strip_chromosome_prefix(const std::string& chromosome) {
    const bool has_prefix =
        chromosome.starts_with("chr") || chromosome.starts_with("Chr") || chromosome.starts_with("CHR");
    return has_prefix && chromosome.size() > 3 ? chromosome.substr(3) : chromosome;
}

GenomeLayout compute_genome_layout(const Annotation& annotation) {
    const std::size_t chromosome_count = annotation.chromosomes.size();
    GenomeLayout layout{std::vector<double>(chromosome_count), std::vector<std::size_t>(chromosome_count)};
    std::vector<std::uint32_t> length(chromosome_count);
    for (const Annotation::Site& site : annotation.sites) {
        if (!has_position(site)) continue;
        length[site.chromosome] = std::max(length[site.chromosome], site.position);
        ++layout.positioned_count;
    }
    double total_length = 0;
    for (const std::uint32_t bases : length) total_length += bases * 1e-6;

    const double gap = total_length * std::min(0.005, 0.15 / static_cast<double>(chromosome_count));
    double end = 0;
    std::vector<Tick> ticks;
    for (std::size_t i = 0; i < chromosome_count; ++i) {
        if (length[i] == 0) continue;
        layout.start[i] = ticks.empty() ? 0 : end + gap;
        layout.colour_index[i] = ticks.size() % 2;
        end = layout.start[i] + length[i] * 1e-6;
        ticks.push_back({(layout.start[i] + end) / 2, strip_chromosome_prefix(annotation.chromosomes[i])});
    }
    if (ticks.size() == 1) {
        layout.axis = make_linear_axis(std::format("Position on chromosome {} (Mb)", ticks[0].label),
                                       Extent{0, end}.compute_padded(0.01), 8);
    } else {
        if (ticks.size() > 100) ticks.resize(100);  // the remaining contigs are too short to label
        layout.axis = {"Chromosome", -0.01 * end, 1.01 * end, std::move(ticks)};
    }
    return layout;
}

void draw_manhattan_panel(Canvas& canvas, const Box& cell, const ScanRun& run, const ExposureResult& result,
                          const GenomeLayout& genome, const PathScores& path, double threshold) {
    const std::vector<Annotation::Site>& sites = run.annotation.sites;
    const auto get_point = [&](std::size_t probe) {
        return Point{genome.get_coordinate(sites[probe]), path.scores[probe]};
    };
    Panel panel{canvas, cell, path.title, genome.axis,
                make_significance_axis("−log₁₀ p", std::max(path.max_score, threshold))};
    std::array scatter{ScatterRaster{panel}, ScatterRaster{panel}};
    for (std::size_t probe = 0; probe < sites.size(); ++probe) {
        scatter[genome.colour_index[sites[probe].chromosome]].add_point(get_point(probe));
    }
    scatter[0].draw_points(canvas, "#737373");
    scatter[1].draw_points(canvas, colour::grey);
    panel.draw_horizontal_line(threshold);
    mark_final_model(panel, run, result, get_point);
}

}  // namespace

Figure make_alpha_beta_plot(const ScanRun& run, const ExposureResult& result, std::span<const Estimate> alpha) {
    const auto get_point = [&](std::size_t probe) {
        const Estimate& beta = run.scan.probes[probe].beta;
        return Point{alpha[probe].value / alpha[probe].se, beta.value / beta.se};
    };
    Extent x;
    Extent y;
    for (std::size_t probe = 0; probe < alpha.size(); ++probe) {
        const Point z = get_point(probe);
        x.add_value(z.x);
        y.add_value(z.y);
    }
    const Box cell{0, 0, 0.8 * figure_width, 460};
    const Legend legend{make_mediator_legend(result), cell.width};
    Canvas canvas{cell.height + legend.get_height(), cell.width};
    Panel panel{canvas, cell, "", make_linear_axis("Exposure to probe: α / SE", make_symmetric_extent(x), 7),
                make_linear_axis("Probe to survival: β / SE", make_symmetric_extent(y), 7)};
    ScatterRaster scatter{panel};
    for (std::size_t probe = 0; probe < alpha.size(); ++probe) scatter.add_point(get_point(probe));
    scatter.draw_points(canvas, colour::grey);
    panel.draw_horizontal_line(0);
    panel.draw_vertical_line(0);
    mark_final_model(panel, run, result, get_point);
    legend.draw_entries(canvas, cell.get_bottom());
    return canvas.build_figure(
        "alpha-beta", "α against β for every probe",
        "Each probe is fitted alone, and its estimates are divided by their standard errors. A mediator "
        "lies far from both dashed lines. At the upper right and lower left, the path through the probe "
        "raises the hazard.");
}

std::optional<Figure> make_manhattan_plot(const ScanRun& run, const ExposureResult& result, const PathScores& alpha,
                                          const PathScores& beta) {
    const GenomeLayout genome = compute_genome_layout(run.annotation);
    if (genome.positioned_count == 0) return std::nullopt;
    const double level = run.selection_options.level;
    const double threshold = -std::log10(level / static_cast<double>(std::max(beta.tested_count, 1UZ)));

    std::vector<Legend::Entry> entries = make_mediator_legend(result);
    entries.push_back({std::format("Bonferroni threshold at {}", format_shortest(level)), reference_stroke});
    const Legend legend{entries};
    const Grid grid{2, 1, 260};
    Canvas canvas{grid.get_bottom() + legend.get_height()};
    draw_manhattan_panel(canvas, grid.get_cell(0), run, result, genome, alpha, threshold);
    draw_manhattan_panel(canvas, grid.get_cell(1), run, result, genome, beta, threshold);
    legend.draw_entries(canvas, grid.get_bottom());
    return canvas.build_figure(
        "manhattan", "Manhattan plots of both paths",
        std::format("Each probe is fitted alone. The annotation places {} of {}. The threshold is for "
                    "one path alone and does not decide mediation.",
                    format_integer(genome.positioned_count), format_count(alpha.scores.size(), "probe")));
}

}  // namespace coxmed::report
