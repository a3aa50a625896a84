#include <numbers>
#include <ranges>

#include "coxmed/stats/distributions.hpp"
#include "report/page/text_format.hpp"
#include "report/plot/scatter_raster.hpp"
#include "report/scan/figures.hpp"

namespace coxmed::report {
namespace {

template <class Result, class PValue>
PathScores compute_path_scores(std::string title, std::span<const Result> results, PValue get_p_value) {
    PathScores path{std::move(title), std::vector<float>(results.size())};
    float max_score = 0;
    for (std::size_t i = 0; i < results.size(); ++i) {
        const double p = std::clamp(get_p_value(results[i]), 1e-300, 1.0);
        path.scores[i] = static_cast<float>(-std::numbers::log10e * std::log(p));
        max_score = std::max(max_score, path.scores[i]);
        path.tested_count += std::isnan(p) ? 0 : 1;
    }
    path.max_score = max_score;
    return path;
}

/// -log10 of the expected null p-value at the 1-based `rank` among `count`.
double compute_expected_score(double rank, double count) { return -std::log10((rank - 0.5) / count); }

/// A limit of the 95% interval of the k-th order statistic of n uniform values (k = `rank`, n = `count`), which is
/// Beta(k, n - k + 1). Uses Paulson's approximation: a ratio of gamma variables, whose cube roots are nearly normal.
/// Exact for k = 1.
double compute_null_limit(double rank, double count, double z) {
    if (rank == 1) return -std::log10(-std::expm1(std::log(z > 0 ? 0.025 : 0.975) / count));
    const double a = 1 / (9 * rank);
    const double b = 1 / (9 * (count - rank + 1));
    const double spread = std::sqrt((1 - a) * (1 - a) * b + (1 - b) * (1 - b) * a - a * b * z * z);
    const double root = ((1 - a) * (1 - b) + z * spread) / ((1 - b) * (1 - b) - b * z * z);
    const double odds = rank / (count - rank + 1) * root * root * root;
    return -std::log10(odds / (1 + odds));
}

void draw_null_band(Panel& panel, double count) {
    std::vector<Point> lower;
    std::vector<Point> upper;
    for (std::size_t integer_rank = 1; static_cast<double>(integer_rank) <= count;
         integer_rank += 1 + integer_rank / 5) {
        const auto rank = static_cast<double>(integer_rank);
        const double x = compute_expected_score(rank, count);
        lower.push_back({x, compute_null_limit(rank, count, z_975)});
        upper.push_back({x, compute_null_limit(rank, count, -z_975)});
    }
    panel.draw_band(lower, upper, colour::light_grey);
    const double end = std::min(panel.x().high, panel.y().high);
    panel.draw_line(std::array{Point{0, 0}, Point{end, end}}, reference_stroke);
}

/// Avoids sorting: a histogram of `scores` by pixel row gives the range of ranks in each row.
void draw_quantiles(Canvas& canvas, const Panel& panel, std::span<const float> scores, double count) {
    struct Row {
        std::size_t count = 0;
        float score = 0;
    };
    const double height = panel.area().height;
    std::vector<Row> rows(static_cast<std::size_t>(height) + 2);
    for (const float score : scores) {
        if (std::isnan(score)) continue;
        Row& row = rows[std::lrint(panel.y().compute_fraction(score) * height)];
        row = {row.count + 1, score};
    }
    const double rank_growth = std::pow(10.0, panel.x().high / panel.area().width) - 1;  // relative, per pixel
    ScatterRaster scatter{panel};
    std::size_t rank_offset = 0;
    for (const Row& row : rows | std::views::reverse) {
        const std::size_t last_rank = rank_offset + row.count;
        for (std::size_t rank = rank_offset + 1; rank <= last_rank;) {
            scatter.add_point({compute_expected_score(static_cast<double>(rank), count), row.score});
            rank += 1 + static_cast<std::size_t>(rank_growth * static_cast<double>(rank));
        }
        rank_offset = last_rank;
    }
    scatter.draw_points(canvas, colour::blue);
}

void draw_qq_panel(Canvas& canvas, const Box& cell, const PathScores& path, double inflation) {
    const auto count = static_cast<double>(path.tested_count);
    const double max_expected_score = compute_expected_score(1, std::max(count, 2.0));
    Panel panel{canvas, cell, path.title, make_linear_axis("Expected −log₁₀ p", {0, 1.04 * max_expected_score}),
                make_significance_axis("Observed −log₁₀ p", std::max(path.max_score, max_expected_score + 1.3))};
    draw_null_band(panel, count);
    draw_quantiles(canvas, panel, path.scores, count);
    const Box& area = panel.area();
    canvas.draw_text({area.left + 12, area.top + 10}, std::format("λ = {}", format_rounded(inflation)));
    canvas.draw_text({area.left + 12, area.top + 26}, format_count(path.tested_count, "probe"),
                     {.size = 11, .colour = colour::dark_grey});
}

}  // namespace

PathScores compute_alpha_scores(std::span<const Estimate> alpha) {
    return compute_path_scores("Exposure to probe (α)", alpha, [](const Estimate& estimate) { return estimate.p; });
}

PathScores compute_beta_scores(const ScanRun& run) {
    const std::span probes{run.scan.probes};
    if (run.results.front().summary.beta_inflation_uses_lrt) {
        return compute_path_scores("Probe to survival (β), likelihood-ratio test", probes,
                                   [](const ProbeResult& probe) { return probe.beta_p_lrt; });
    }
    return compute_path_scores("Probe to survival (β), Wald test", probes,
                               [](const ProbeResult& probe) { return probe.beta.p; });
}

Figure make_qq_plot(const PathScores& alpha, const PathScores& beta, const ScanSummary& summary) {
    const Grid grid{2, 2, 360};
    Canvas canvas{grid.get_bottom()};
    draw_qq_panel(canvas, grid.get_cell(0), alpha, summary.alpha_inflation);
    draw_qq_panel(canvas, grid.get_cell(1), beta, summary.beta_inflation);
    return canvas.build_figure(
        "qq", "QQ plots of both paths",
        "Without any effect, independent probes follow the dashed line, each within the grey band 95% of "
        "the time. The inflation factor λ is the median χ² over its null value. Well above 1, it points "
        "to confounding, such as cell mixture or batch, or to an effect on very many probes.");
}

}  // namespace coxmed::report
