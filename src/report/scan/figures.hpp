#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coxmed/report/scan_report.hpp"
#include "report/page/page.hpp"

// Functions that return std::optional<Figure> return std::nullopt if the run has no data for the figure.
namespace coxmed::report {

/// The significance scores of all probes for one path (alpha or beta).
struct PathScores {
    std::string title;
    std::vector<float> scores;  ///< -log10 p, at most 300, in matrix order. NaN for a probe without a result.
    double max_score = 0;
    std::size_t tested_count = 0;  ///< The number of non-NaN scores.
};

[[nodiscard]] PathScores compute_alpha_scores(std::span<const Estimate> alpha);
[[nodiscard]] PathScores compute_beta_scores(const ScanRun& run);

[[nodiscard]] Figure make_forest_plot(const ScanRun& run, std::size_t exposure);
[[nodiscard]] Figure make_path_diagram(const ScanRun& run, const ExposureResult& result);
[[nodiscard]] std::optional<Figure> make_kaplan_meier_plot(const ScanRun& run, std::size_t exposure);
[[nodiscard]] std::optional<Figure> make_penalty_path_plot(const ScanRun& run, const ExposureResult& result);

[[nodiscard]] Figure make_qq_plot(const PathScores& alpha, const PathScores& beta, const ScanSummary& summary);
[[nodiscard]] Figure make_alpha_beta_plot(const ScanRun& run, const ExposureResult& result,
                                          std::span<const Estimate> alpha);
[[nodiscard]] std::optional<Figure> make_manhattan_plot(const ScanRun& run, const ExposureResult& result,
                                                        const PathScores& alpha, const PathScores& beta);

}  // namespace coxmed::report
