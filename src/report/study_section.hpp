#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "coxmed/core/probe_status.hpp"
#include "coxmed/core/study.hpp"
#include "coxmed/core/study_summary.hpp"
#include "coxmed/stats/standardise.hpp"
#include "coxmed/survival/risk_sets.hpp"
#include "report/page/page.hpp"

// Study descriptions common to the scan and improvement reports. `unit` is "probe" or "marker".
namespace coxmed::report {

using StatusCounts = std::array<std::size_t, probe_status_names.size()>;

template <class Result>
[[nodiscard]] StatusCounts count_statuses(const std::vector<Result>& results) {
    StatusCounts counts{};
    for (const Result& result : results) ++counts[std::to_underlying(result.status)];
    return counts;
}

/// Adds tables of the used and dropped samples, the variable codings and the probe status counts.
void add_study_section(Page& page, const StudySummary& summary, const StatusCounts& statuses, std::string_view unit);

/// The names of the variables whose VariableCoding::role equals `role`.
[[nodiscard]] std::vector<std::string> find_variables_by_role(const StudySummary& summary, std::string_view role);

/// "age, sex and stage": the distinct terms of `columns`.
[[nodiscard]] std::string format_term_list(const std::vector<Column>& columns);

/// Sentences for a methods paragraph, each followed by a space.
[[nodiscard]] std::string describe_samples(const Study& study, const StatusCounts& statuses,
                                           const ProbeCleaning& cleaning, std::string_view unit);
[[nodiscard]] std::string describe_cox_design(const Study& study, const StudySummary& summary, Ties ties);

}  // namespace coxmed::report
