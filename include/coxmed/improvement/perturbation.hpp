#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "coxmed/core/executor.hpp"
#include "coxmed/core/progress.hpp"
#include "coxmed/improvement/design.hpp"
#include "coxmed/improvement/result.hpp"

namespace coxmed {

/// Case weights for the refits, the same for all markers.
struct Perturbations {
    std::size_t draw_count = 0;
    std::function<std::vector<double>(std::size_t draw)> generate_weights;  ///< Called on any rank and thread.

    /// Independent Exp(1) weights, keyed by `seed` and the draw index.
    [[nodiscard]] static Perturbations make_exponential(std::size_t draw_count, std::size_t sample_count,
                                                        std::uint64_t seed);
};

/// One criterion of one marker.
struct PerturbedStatistic {
    std::size_t row = 0;  ///< Row index in the marker matrix.
    Criterion criterion{};
};

/// The 0.025 and 0.975 quantiles over the successful draws. NaN if fewer than half succeeded.
struct PerturbationInterval {
    double low = no_value;
    double high = no_value;
    std::size_t draw_count = 0;
};

/// Collective. Refits every model with each draw's weights. Rank 0 passes the standardised `markers` and the
/// `requested` statistics, and receives one interval per statistic.
[[nodiscard]] std::vector<PerturbationInterval> compute_perturbation_intervals(
    const ImprovementDesign& design, const Outcome& outcome, MatrixView markers,
    std::vector<PerturbedStatistic> requested, const Perturbations& perturbations, Executor& executor,
    Progress& progress);

}  // namespace coxmed
