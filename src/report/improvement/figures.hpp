#pragma once

#include <string>
#include <vector>

#include "coxmed/report/improvement_report.hpp"
#include "report/page/page.hpp"

namespace coxmed::report {

/// Display names, indexed by Criterion.
inline constexpr ByCriterion<std::string_view> criterion_titles{
    "IDI 25%", "IDI 50%", "IDI 75%", "NRI 25%", "NRI 50%", "NRI 75%", "Gain in C", "L2 norm", "Wald", "Marginal Wald"};

[[nodiscard]] std::string get_confounder_name(const StudySummary& summary);

[[nodiscard]] Figure make_correlation_plot(const ImprovementResult& result);

/// Empty if no marker could be fitted.
[[nodiscard]] std::vector<Figure> make_effect_curve_plots(const ImprovementRun& run);

}  // namespace coxmed::report
