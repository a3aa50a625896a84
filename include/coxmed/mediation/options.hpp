#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "coxmed/stats/standardise.hpp"
#include "coxmed/survival/penalty.hpp"
#include "coxmed/survival/risk_sets.hpp"

namespace coxmed {

/// The key of a SelectionMethod.
enum class Method : std::uint8_t {
    calibrated,
    published,
    hima,
    one_step,  ///< The published method without screening. For comparisons in simulation studies.
    naive      ///< Marginal tests with Bonferroni's correction over all probes. For simulation studies too.
};

/// The statistic by which the published method ranks the probes.
enum class Screen : std::uint8_t { outcome, exposure, correlation };

/// The error rate that `significant` controls: family-wise, or the false discovery rate by AdaFilter or by HDMT.
enum class ErrorControl : std::uint8_t { fwer, fdr, fdr_hdmt };

/// The options that determine the per-probe statistics.
struct ScanOptions {
    ProbeCleaning cleaning;
    Ties ties = Ties::efron;
    std::optional<std::size_t> factor_count;  ///< Estimated from the data if empty.
    std::uint64_t seed = 1;
    /// The default method's models: latent factors on both paths, tests that allow for unequal variances and few
    /// clusters, and strata for categories with too few events. Otherwise factors enter the Cox models alone.
    bool calibrated = true;

    /// The defaults of a method.
    [[nodiscard]] static ScanOptions make_defaults(Method method);
};

/// The options for selecting mediators from the per-probe statistics.
struct SelectionOptions {
    Method method = Method::calibrated;
    Screen screen = Screen::outcome;
    std::optional<std::size_t>
        keep_count;  ///< Probes kept by screening; by default a function of the number of samples.
    Penalty penalty;
    ErrorControl control = ErrorControl::fwer;  ///< `hima` always uses HDMT.
    double level = 0.05;
    bool diagnostics = true;  ///< The proportional-hazards test, the Kaplan-Meier curves and the ScanSummary.
};

}  // namespace coxmed
