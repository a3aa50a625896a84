#include "io/study/roles.hpp"

#include <algorithm>
#include <charconv>
#include <format>
#include <ranges>

#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

void check_follow_up_options(const StudyOptions& options) {
    const bool has_dates = !options.start_date.empty() || !options.end_date.empty();
    if (has_dates && !options.time.empty())
        throw InputError("give --time, or --start-date and --end-date, but not both");
    if (options.start_date.empty() != options.end_date.empty()) {
        throw InputError("--start-date and --end-date must be specified together");
    }
    if (options.event.empty() != (!has_dates && options.time.empty())) {
        throw InputError("the outcome needs --event and either --time or --start-date and --end-date");
    }
}

void find_cluster(const Table& table, std::string_view name, ColumnRoles& roles) {
    const std::size_t colon = name.rfind(':');
    if (!table.has_column(name) && colon != std::string_view::npos && is_all_digits(name.substr(colon + 1))) {
        std::from_chars(name.begin() + colon + 1, name.end(), roles.cluster_length);
        name = name.substr(0, colon);
    }
    roles.cluster = table.find_column(name, "--cluster");
}

/// COL=VALUE, where COL= may be omitted if there is one exposure.
std::vector<Assignment> find_assignments(const Table& table, std::span<const std::string> entries,
                                         std::string_view option, std::string_view value_syntax,
                                         const ColumnRoles& roles) {
    std::vector<Assignment> found;
    for (const std::string& entry : entries) {
        std::optional<Assignment> assignment = table.split_assignment(entry, option);
        if (!assignment) {
            const std::size_t equals = entry.find('=');
            if (equals != std::string::npos && equals > 0 && !std::string_view{"<>"}.contains(entry[equals - 1])) {
                std::ignore = table.find_column(entry.substr(0, equals), option);
            }
            if (roles.exposures.size() != 1) {
                throw InputError(
                    std::format("{} {} must name its column, as in COL={}", option, quote_text(entry), value_syntax));
            }
            assignment = Assignment{roles.exposures.front(), entry};
        }
        if (std::ranges::contains(found, assignment->column, &Assignment::column)) {
            throw InputError(
                std::format("{} is given twice for column {}", option, quote_text(table.name(assignment->column))));
        }
        found.push_back(std::move(*assignment));
    }
    return found;
}

std::vector<std::size_t> merge_columns(std::vector<std::size_t> columns, const auto& extra_columns) {
    for (const std::size_t column : extra_columns) {
        if (!std::ranges::contains(columns, column)) columns.push_back(column);
    }
    return columns;
}

std::vector<std::size_t> list_specified_columns(std::initializer_list<std::optional<std::size_t>> columns) {
    std::vector<std::size_t> specified;
    for (const auto& column : columns) {
        if (column) specified.push_back(*column);
    }
    return specified;
}

void check_role_conflicts(const Table& table, const ColumnRoles& roles) {
    const auto require_disjoint = [&](std::span<const std::size_t> columns, std::span<const std::size_t> other_columns,
                                      std::string_view role_names) {
        const auto conflict = std::ranges::find_first_of(columns, other_columns);
        if (conflict == columns.end()) return;
        throw InputError(std::format("column {} cannot be both {}", quote_text(table.name(*conflict)), role_names));
    };
    const std::vector covariates = merge_columns(roles.mediator_covariates, roles.outcome_covariates);
    const std::vector outcome = list_specified_columns({roles.time, roles.end_date, roles.event});
    require_disjoint(list_specified_columns({roles.time, roles.end_date}), list_specified_columns({roles.event}),
                     "the time and the event");
    require_disjoint(list_specified_columns({roles.start_date}), list_specified_columns({roles.end_date}),
                     "the start date and the end date");
    require_disjoint(outcome, roles.exposures, "the outcome and an exposure");
    require_disjoint(outcome, roles.outcome_covariates, "the outcome and a covariate");
    require_disjoint(outcome, list_specified_columns({roles.confounder}), "the outcome and the confounder");
    require_disjoint(outcome, roles.strata, "the outcome and a stratum");
    require_disjoint(roles.exposures, covariates, "an exposure and a covariate");
    require_disjoint(roles.exposures, roles.strata, "an exposure and a stratum");
    require_disjoint(roles.contrasts | std::views::transform(&Assignment::column) | std::ranges::to<std::vector>(),
                     roles.references | std::views::transform(&Assignment::column) | std::ranges::to<std::vector>(),
                     "in --contrast and in --reference: the contrast's first value is the reference");
    for (const Assignment& contrast : roles.contrasts) {
        if (std::ranges::contains(roles.exposures, contrast.column)) continue;
        throw InputError(std::format("--contrast names column {}, which is not an exposure",
                                     quote_text(table.name(contrast.column))));
    }
}

}  // namespace

std::vector<std::size_t> ColumnRoles::list_variables() const {
    std::vector columns = merge_columns({}, list_specified_columns({time, start_date, end_date, event, entry}));
    for (const auto& extra_columns : {exposures, list_specified_columns({confounder}), outcome_covariates,
                                      mediator_covariates, strata, list_specified_columns({weights, cluster})}) {
        columns = merge_columns(std::move(columns), extra_columns);
    }
    return columns;
}

ColumnRoles find_roles(const Table& table, const StudyOptions& options) {
    check_follow_up_options(options);
    const auto find_optional = [&](const std::string& name, std::string_view option) {
        return name.empty() ? std::nullopt : std::optional{table.find_column(name, option)};
    };
    ColumnRoles roles{.id = find_optional(options.id, "--id"),
                      .time = find_optional(options.time, "--time"),
                      .start_date = find_optional(options.start_date, "--start-date"),
                      .end_date = find_optional(options.end_date, "--end-date"),
                      .event = find_optional(options.event, "--event"),
                      .entry = find_optional(options.entry, "--entry"),
                      .weights = find_optional(options.weights, "--weights"),
                      .confounder = find_optional(options.confounder, "--confounder"),
                      .strata = table.find_columns(options.strata, "--strata"),
                      .exposures = table.find_columns(options.exposures, "--exposure"),
                      .categorical = table.find_columns(options.categorical, "--categorical")};
    if (!options.cluster.empty()) find_cluster(table, options.cluster, roles);
    const std::vector shared = table.find_columns(options.covariates, "--covariates");
    roles.mediator_covariates =
        merge_columns(shared, table.find_columns(options.mediator_covariates, "--mediator-covariates"));
    roles.outcome_covariates =
        merge_columns(shared, table.find_columns(options.outcome_covariates, "--outcome-covariates"));
    roles.references = find_assignments(table, options.references, "--reference", "LEVEL", roles);
    roles.contrasts = find_assignments(table, options.contrasts, "--contrast", "FROM,TO", roles);
    check_role_conflicts(table, roles);
    return roles;
}

std::vector<std::string> list_expected_names(const StudyOptions& options) {
    std::vector names{options.id,       options.time,  options.start_date,
                      options.end_date, options.event, options.confounder};
    for (const std::string& list : {options.time, options.end_date}) {
        if (list.contains(',')) names.append_range(split_list(list));
    }
    names.append_range(options.exposures);
    std::erase(names, "");
    return names;
}

}  // namespace coxmed::pheno
