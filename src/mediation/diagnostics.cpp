#include "mediation/diagnostics.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "coxmed/stats/distributions.hpp"
#include "coxmed/survival/proportional_hazards.hpp"

namespace coxmed {
namespace {

using GroupLabels = std::array<std::string, 2>;

/// Groups the samples at or below `cutoff`, and those above. NaN is in neither group.
SurvivalCurves split_at_cutoff(const Outcome& outcome, std::string variable, std::span<const double> values,
                               double cutoff, const GroupLabels& labels) {
    std::array<std::vector<std::size_t>, 2> members;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::isnan(values[i])) members.at(values[i] > cutoff ? 1 : 0).push_back(i);
    }
    SurvivalCurves curves{.variable = std::move(variable)};
    for (std::size_t group = 0; group < members.size(); ++group) {
        const std::vector<std::size_t>& samples = members.at(group);
        if (!samples.empty())
            curves.groups.push_back(
                {labels.at(group), samples.size(), compute_kaplan_meier(subset_samples(outcome, samples))});
    }
    return curves;
}

SurvivalCurves split_at_median(const Outcome& outcome, std::string variable, std::span<const double> values) {
    std::vector sorted(values.begin(), values.end());
    std::ranges::sort(sorted);
    return split_at_cutoff(outcome, std::move(variable), values, compute_quantile(sorted, 0.5),
                           {"at or below the median", "above the median"});
}

/// A level is compared with its reference only. A numeric exposure is split at its median, or below it if the median is
/// the maximum.
SurvivalCurves split_by_exposure(const Study& study, const Column& exposure) {
    std::vector sorted = exposure.values;
    std::ranges::sort(sorted);
    const double second_largest = *std::prev(std::ranges::lower_bound(sorted, sorted.back()));
    std::vector values = exposure.values;
    for (const auto* columns : {&study.exposures, &study.outcome_covariates}) {
        for (const Column& level : *columns) {
            if (level.term != exposure.term || &level == &exposure) continue;
            for (std::size_t i = 0; i < values.size(); ++i) values[i] = level.values[i] != 0 ? no_value : values[i];
        }
    }
    return split_at_cutoff(study.outcome, exposure.name, values,
                           std::min(compute_quantile(sorted, 0.5), second_largest), {"less exposed", "more exposed"});
}

}  // namespace

std::vector<HazardsTest> run_hazards_tests(const Search& search, const JointModel& model) {
    const StudyModels& models = search.study.models;
    std::vector<std::string> names;
    std::vector<std::size_t> terms;
    for (const std::string& term : models.base_terms) {
        terms.push_back(std::ranges::find(names, term) - names.begin());
        if (terms.back() == names.size()) names.push_back(term);
    }
    for (const std::size_t probe : model.probes().probes) {
        terms.push_back(names.size());
        names.push_back(search.study.source->name(probe));
    }
    names.emplace_back("GLOBAL");

    std::vector<HazardsTest> tests;
    for (const auto [chi_squared, df] :
         test_proportional_hazards(models.risk_sets, model.design(), model.fit(), terms)) {
        tests.push_back(
            {names[tests.size()], chi_squared, df, compute_chi_squared_p_value(chi_squared, static_cast<double>(df))});
    }
    return tests;
}

std::vector<SurvivalCurves> compute_survival_curves(const Search& search, std::span<const Mediator> mediators) {
    const Study& study = *search.study.models.study;
    std::vector<std::size_t> leading;
    for (const Mediator& mediator : mediators) {
        if (mediator.significant && leading.size() < 3) leading.push_back(mediator.probe);
    }
    std::vector curves{split_by_exposure(study, study.exposures[search.exposure])};
    const ProbeSet probes = search.service.fetch(leading);
    for (std::size_t row = 0; row < probes.size(); ++row) {
        curves.push_back(
            split_at_median(study.outcome, search.study.source->name(leading[row]), probes.values.row(row)));
    }
    return curves;
}

}  // namespace coxmed
