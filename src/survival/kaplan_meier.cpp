#include "coxmed/survival/kaplan_meier.hpp"

#include <algorithm>
#include <ranges>

#include "coxmed/survival/risk_sets.hpp"

namespace coxmed {

std::vector<SurvivalStep> compute_kaplan_meier(const Outcome& outcome) {
    const RiskSets sorted(
        {.time = outcome.time, .event = outcome.event, .entry = outcome.entry, .weight = outcome.weight});
    std::vector<SurvivalStep> curve;  // by descending time; `survival` temporarily holds the event weight
    std::span remaining_entries = sorted.by_entry();
    double at_risk = 0;
    for (const RiskSets::Step step : sorted.by_time()) {
        const double time = outcome.time[step.sample];
        for (; !remaining_entries.empty() && outcome.entry[remaining_entries.front().sample] >= time;
             remaining_entries = remaining_entries.subspan(1)) {
            at_risk -= sorted.get_weight(remaining_entries.front().sample);
        }
        at_risk += sorted.get_weight(step.sample);
        if (curve.empty() || curve.back().time != time) curve.push_back({time, 0, 0});
        curve.back().at_risk = at_risk;
        if (outcome.event[step.sample] != 0) curve.back().survival += sorted.get_weight(step.sample);
    }
    std::ranges::reverse(curve);
    double survival = 1;
    for (SurvivalStep& step : curve) step.survival = survival *= std::max(0.0, 1 - step.survival / step.at_risk);
    return curve;
}

double find_survival_before(std::span<const SurvivalStep> curve, double time) {
    const auto next = std::ranges::lower_bound(curve, time, {}, &SurvivalStep::time);
    return next == curve.begin() ? 1 : std::prev(next)->survival;
}

}  // namespace coxmed
