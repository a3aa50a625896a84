#include "io/study/design.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "coxmed/core/limits.hpp"
#include "io/study/rank.hpp"
#include "io/study/text.hpp"
#include "io/study/variables.hpp"

namespace coxmed::pheno {
namespace {

struct DroppedColumn {
    std::string name;
    std::string reason;
    bool operator==(const DroppedColumn&) const = default;
};

void check_column_limit(const Table& table, const Study& study, std::string_view last_variable) {
    if (study.exposures.size() <= max_covariate_columns && study.mediator_covariates.size() <= max_covariate_columns &&
        study.outcome_covariates.size() <= max_covariate_columns) {
        return;
    }
    throw InputError(
        std::format("{}: with {} the model has more than {} covariate columns, which is the limit. Remove variables, "
                    "merge levels, or use --strata",
                    table.file(), quote_text(last_variable), max_covariate_columns));
}

void add_exposures(const Cells& cells, const ColumnRoles& roles, const RowList& rows, Study& study,
                   StudySummary& summary) {
    for (const std::size_t column : roles.exposures) {
        Variable exposure = code_exposure(cells, roles, column, rows);
        summary.variables.push_back({"exposure", cells.table().name(column), std::move(exposure.coding)});
        study.exposures.append_range(exposure.columns | std::views::as_rvalue);
        summary.exposure_groups.append_range(exposure.groups);
        study.mediator_covariates.append_range(exposure.other_levels);
        study.outcome_covariates.append_range(exposure.other_levels);
        check_column_limit(cells.table(), study, cells.table().name(column));
    }
}

void add_covariates(const Cells& cells, const ColumnRoles& roles, const RowList& rows, Study& study,
                    StudySummary& summary) {
    for (const std::size_t column : roles.list_variables()) {
        const bool is_mediator_covariate = std::ranges::contains(roles.mediator_covariates, column);
        const bool is_outcome_covariate = std::ranges::contains(roles.outcome_covariates, column);
        if (!is_mediator_covariate && !is_outcome_covariate) continue;
        const std::string& name = cells.table().name(column);
        Variable covariate = code_covariate(cells, roles, column, rows);
        if (covariate.columns.empty()) {
            summary.notices.push_back(std::format("Covariate {} is constant, and was dropped.", quote_text(name)));
            continue;
        }
        const char* role = !is_outcome_covariate    ? "mediator covariate"
                           : !is_mediator_covariate ? "outcome covariate"
                                                    : "covariate";
        summary.variables.push_back({role, name, std::move(covariate.coding)});
        if (is_mediator_covariate) study.mediator_covariates.append_range(covariate.columns);
        if (is_outcome_covariate) study.outcome_covariates.append_range(covariate.columns | std::views::as_rvalue);
        check_column_limit(cells.table(), study, name);
    }
}

std::string explain_redundancy(Redundancy redundancy, const Outcome& outcome) {
    if (redundancy == Redundancy::constant) return "constant";
    if (redundancy == Redundancy::collinear) return "collinear with the other variables";
    return outcome.stratum.empty() ? "constant among the samples at risk at an event" : "constant within strata";
}

/// Removes the covariates that are collinear with the confounder and the earlier covariates.
std::vector<DroppedColumn> drop_redundant_covariates(const Table& table, const Study& study,
                                                     std::vector<Column>& covariates,
                                                     std::span<const std::uint32_t> groups) {
    std::vector<std::span<const double>> columns;
    if (!study.confounder.empty()) columns.emplace_back(study.confounder);
    const std::size_t first_covariate = columns.size();
    for (const Column& covariate : covariates) columns.emplace_back(covariate.values);
    for (const Column& exposure : study.exposures) columns.emplace_back(exposure.values);
    const std::vector redundancies = find_redundant_columns(columns, groups);

    // One more for the intercept, the probe and the residual variance each.
    const std::size_t min_sample_count =
        study.exposures.size() + 3 +
        std::ranges::count(std::span{redundancies}.first(redundancies.size() - study.exposures.size()),
                           Redundancy::none);
    if (!study.exposures.empty() && study.size() < min_sample_count) {
        throw InputError(
            std::format("{}: only {} samples can be used, and this model needs at least {}. Use fewer covariates, or "
                        "see with 'coxmed inspect' which samples match",
                        table.file(), study.size(), min_sample_count));
    }
    for (const auto& [exposure, redundancy] :
         std::views::zip(study.exposures, std::span{redundancies}.last(study.exposures.size()))) {
        if (redundancy == Redundancy::none) continue;
        throw InputError(
            std::format("{}: exposure {} is {}, so its effect cannot be estimated. Remove the covariates, strata or "
                        "other exposures that determine it",
                        table.file(), quote_text(exposure.name), explain_redundancy(redundancy, study.outcome)));
    }
    std::vector<Column> kept;
    std::vector<DroppedColumn> dropped;
    for (auto&& [covariate, redundancy] :
         std::views::zip(covariates, std::span{redundancies}.subspan(first_covariate))) {
        if (redundancy == Redundancy::none) {
            kept.push_back(std::move(covariate));
        } else {
            dropped.push_back({covariate.name, explain_redundancy(redundancy, study.outcome)});
        }
    }
    covariates = std::move(kept);
    return dropped;
}

/// One notice for each reason.
void add_dropped_notices(std::vector<DroppedColumn> dropped, std::string_view model_suffix, StudySummary& summary) {
    std::ranges::stable_sort(dropped, {}, &DroppedColumn::reason);
    for (const auto group : dropped | std::views::chunk_by([](auto& a, auto& b) { return a.reason == b.reason; })) {
        const bool is_singular = group.size() == 1;
        summary.notices.push_back(
            std::format("Covariate{} {} {} {}, and {} dropped{}.", is_singular ? "" : "s",
                        format_quoted_list(group | std::views::transform(&DroppedColumn::name), 12),
                        is_singular ? "is" : "are", group.front().reason, is_singular ? "was" : "were", model_suffix));
    }
}

void make_full_rank(const Table& table, bool has_outcome, Study& study, StudySummary& summary) {
    const std::vector<std::uint32_t> single_group(study.size(), 0);
    std::vector from_mediator = drop_redundant_covariates(table, study, study.mediator_covariates, single_group);
    std::vector from_outcome = drop_redundant_covariates(
        table, study, study.outcome_covariates, has_outcome ? compute_risk_groups(study.outcome) : single_group);
    std::vector from_both = from_mediator;
    std::erase_if(from_both, [&](const auto& column) { return !std::ranges::contains(from_outcome, column); });
    for (std::vector<DroppedColumn>* dropped : {&from_mediator, &from_outcome}) {
        std::erase_if(*dropped, [&](const auto& column) { return std::ranges::contains(from_both, column); });
    }
    add_dropped_notices(std::move(from_both), "", summary);
    add_dropped_notices(std::move(from_mediator), " from the mediator model", summary);
    add_dropped_notices(std::move(from_outcome), " from the outcome model", summary);

    std::erase_if(summary.variables, [&](const VariableCoding& variable) {
        return variable.role.ends_with("covariate") &&
               !std::ranges::contains(study.mediator_covariates, variable.variable, &Column::term) &&
               !std::ranges::contains(study.outcome_covariates, variable.variable, &Column::term);
    });
}

}  // namespace

void add_design(const Cells& cells, const ColumnRoles& roles, const RowList& rows, Study& study,
                StudySummary& summary) {
    const Table& table = cells.table();
    add_exposures(cells, roles, rows, study, summary);
    if (roles.confounder) {
        study.confounder = cells.read_quantities(*roles.confounder, rows, ". The confounder must be numeric");
        const auto [min_value, max_value] = std::ranges::minmax(study.confounder);
        if (min_value == max_value) {
            throw InputError(std::format("{}: the confounder {} is constant: all samples used have {}", table.file(),
                                         quote_text(table.name(*roles.confounder)), min_value));
        }
        summary.variables.push_back(
            {"confounder", table.name(*roles.confounder), "numeric, " + describe_range(study.confounder)});
    }
    add_covariates(cells, roles, rows, study, summary);
    make_full_rank(table, roles.event.has_value(), study, summary);
}

}  // namespace coxmed::pheno
