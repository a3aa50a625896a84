#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "coxmed/cli/mediation_options.hpp"
#include "coxmed/simulation/mediation_experiment.hpp"

namespace coxmed::cli {

/// The method options of `scan`, with lists instead of single values.
class MethodGrid {
public:
    void declare_options(Options& options);

    /// Each method with every combination of the values that it accepts. Throws InputError.
    [[nodiscard]] MethodComparison make_comparison(const Options& options);

    /// The values of --ties, --transform and --max-missing.
    [[nodiscard]] ScanOptions get_common_options() const { return current_.make_scan_options(Method::calibrated, 1); }

private:
    struct Axis {
        const Option* scalar_option;
        std::vector<std::string> values;
    };

    void for_each_combination(std::size_t axis, const std::function<void()>& visit);
    [[nodiscard]] AnalysisVariant make_current_variant(Method method) const;

    std::vector<Method> methods_{Method::calibrated};
    MediationOptions current_;  ///< One combination at a time, set through `scalar_options_`.
    Options scalar_options_;
    std::deque<Axis> axes_;
};

}  // namespace coxmed::cli
