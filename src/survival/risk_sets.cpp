#include "coxmed/survival/risk_sets.hpp"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <utility>

namespace coxmed {

RiskSets::RiskSets(Outcome outcome, Ties ties) : outcome_(std::move(outcome)), ties_(ties) {
    const auto get_stratum = [&](Step step) { return outcome_.stratum.empty() ? 0 : outcome_.stratum[step.sample]; };
    const auto sample_count = static_cast<std::uint32_t>(size());
    for (std::uint32_t sample = 0; sample < sample_count; ++sample) by_time_.push_back({sample});
    if (!outcome_.entry.empty()) {
        by_entry_ = by_time_;
        std::ranges::stable_sort(by_entry_, {},
                                 [&](Step step) { return std::pair{get_stratum(step), -outcome_.entry[step.sample]}; });
    }
    std::ranges::stable_sort(by_time_, {}, [&](Step step) {
        return std::tuple{get_stratum(step), -outcome_.time[step.sample], outcome_.event[step.sample]};
    });

    bounds_.push_back(0);
    for (std::uint32_t end = 1; end <= sample_count; ++end) {
        if (end < sample_count && get_stratum(by_time_[end]) == get_stratum(by_time_[end - 1])) continue;
        add_terms(bounds_.back(), end);
        bounds_.push_back(end);
    }
}

double RiskSets::compute_total_weight() const {
    return outcome_.weight.empty() ? static_cast<double>(size())
                                   : std::reduce(outcome_.weight.begin(), outcome_.weight.end());
}

std::uint32_t RiskSets::allocate_slot(std::vector<Step>& pass, std::uint32_t first, std::uint32_t end) {
    if (end == first) return empty_slot;
    std::uint32_t& slot = pass[end - 1].slot;
    if (slot == unused_slot) slot = slot_count_++;
    return slot;
}

void RiskSets::add_terms(std::uint32_t first, std::uint32_t last) {
    std::uint32_t entry_index = first;  // the steps of by_entry_ before this one have not entered yet
    for (std::uint32_t start = first, end = first; start < last; start = end) {
        end = start + 1;
        if (outcome_.event[by_time_[start].sample] == 0) continue;
        const double time = outcome_.time[by_time_[start].sample];
        double tied_weight = get_weight(by_time_[start].sample);
        while (end < last && outcome_.time[by_time_[end].sample] == time)
            tied_weight += get_weight(by_time_[end++].sample);
        while (!by_entry_.empty() && entry_index < last && outcome_.entry[by_entry_[entry_index].sample] >= time)
            ++entry_index;

        const double tie_count = end - start;
        const bool efron = ties_ == Ties::efron && tie_count > 1;
        const std::uint32_t before = efron ? allocate_slot(by_time_, first, start) : empty_slot;
        const std::uint32_t through = allocate_slot(by_time_, first, end);
        const std::uint32_t not_entered = allocate_slot(by_entry_, first, entry_index);
        for (std::uint32_t index = start; index < end; ++index) {
            const double fraction = efron ? (index - start) / tie_count : 0;
            terms_.push_back({through, before, not_entered, by_time_[index].sample, fraction, tied_weight / tie_count});
        }
    }
}

}  // namespace coxmed
