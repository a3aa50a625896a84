#include "mediation/sparse_terms.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

namespace coxmed {

std::vector<std::string> find_sparse_terms(const Study& study) {
    constexpr std::size_t min_events_per_column = 3;
    constexpr std::size_t min_indicator_count = 4;
    std::size_t column_count = study.exposures.size() + study.outcome_covariates.size();
    std::map<std::string, std::size_t> indicator_counts;
    for (const Column& column : study.outcome_covariates) {
        const bool is_indicator = std::ranges::all_of(column.values, [](double x) { return x == 0 || x == 1; });
        if (is_indicator && !std::ranges::contains(study.exposures, column.term, &Column::term))
            ++indicator_counts[column.term];
    }
    std::vector<std::string> terms;
    while (study.outcome.count_events() < min_events_per_column * column_count && !indicator_counts.empty()) {
        const auto largest_term =
            std::ranges::max_element(indicator_counts, {}, [](const auto& term) { return term.second; });
        if (largest_term->second < min_indicator_count) break;
        terms.push_back(largest_term->first);
        column_count -= largest_term->second;
        indicator_counts.erase(largest_term);
    }
    return terms;
}

Outcome stratify_outcome(const Study& study, std::span<const std::string> terms) {
    Outcome outcome = study.outcome;
    for (const Column& indicator : study.outcome_covariates) {
        if (!std::ranges::contains(terms, indicator.term)) continue;
        outcome.stratum.resize(outcome.size());
        std::map<std::pair<std::uint32_t, double>, std::uint32_t> stratum_indices;
        for (auto [stratum, value] : std::views::zip(outcome.stratum, indicator.values))
            stratum = stratum_indices.try_emplace({stratum, value}, stratum_indices.size()).first->second;
    }
    return outcome;
}

}  // namespace coxmed
