#include "mediation/duplicate_probes.hpp"

#include <algorithm>
#include <cmath>

#include "coxmed/stats/products.hpp"

namespace coxmed {
namespace {

/// Allows for a rescaled copy that was stored in single precision.
constexpr double statistic_tolerance = 1e-4;

double compute_abs_z(const Estimate& estimate) { return std::abs(estimate.value / estimate.se); }

bool have_same_statistics(const Search& search, std::size_t a, std::size_t b) {
    const auto is_equal = [](const Estimate& first, const Estimate& second) {
        return std::abs(compute_abs_z(first) - compute_abs_z(second)) <= statistic_tolerance;
    };
    const auto& probes = search.study.scan.probes;
    return is_equal(search.alpha()[a], search.alpha()[b]) && is_equal(probes[a].beta, probes[b].beta);
}

bool are_duplicates(const ProbeSet& set, std::size_t a, std::size_t b) {
    const double r = dot(set.values.row(a), set.values.row(b)) / static_cast<double>(set.values.columns() - 1);
    return 1 - r * r <= collinearity_tolerance;
}

/// An index of probes by test statistic, to find those whose statistics equal a given probe's.
class StatisticIndex {
public:
    StatisticIndex(const Search& search, std::span<const std::size_t> probes) : search_(search), probes_(probes) {
        for (std::size_t i = 0; i < probes.size(); ++i) sorted_.emplace_back(get_key(probes[i]), i);
        std::ranges::sort(sorted_);
    }

    /// Calls visit(index) for each other probe with the statistics of `probe`.
    template <class Visit>
    void for_each_match(std::size_t probe, Visit visit) const {
        const double probe_key = get_key(probe);
        if (!(probe_key + statistic_tolerance >= sorted_.front().first)) return;
        for (auto entry = std::ranges::lower_bound(sorted_, std::pair{probe_key - statistic_tolerance, 0UZ});
             entry != sorted_.end() && entry->first <= probe_key + statistic_tolerance; ++entry) {
            if (probes_[entry->second] != probe && have_same_statistics(search_, probe, probes_[entry->second]))
                visit(entry->second);
        }
    }

private:
    [[nodiscard]] double get_key(std::size_t probe) const {
        return compute_abs_z(search_.study.scan.probes[probe].beta);
    }

    const Search& search_;
    std::span<const std::size_t> probes_;
    std::vector<std::pair<double, std::size_t>> sorted_;
};

}  // namespace

ProbeSet fetch_distinct_probes(const Search& search, std::vector<std::size_t> probes) {
    ProbeSet fetched = search.service.fetch(std::move(probes));
    const StatisticIndex index(search, fetched.probes);
    std::vector<std::uint8_t> is_duplicate(fetched.size());
    for (std::size_t row = 0; row < fetched.size(); ++row) {
        index.for_each_match(fetched.probes[row], [&](std::size_t other) {
            if (is_duplicate[row] == 0 && fetched.probes[other] < fetched.probes[row] &&
                are_duplicates(fetched, row, other))
                is_duplicate[row] = 1;
        });
    }
    if (!std::ranges::contains(is_duplicate, 1)) return fetched;
    ProbeSet distinct(fetched.values.columns());
    for (std::size_t row = 0; row < fetched.size(); ++row) {
        if (is_duplicate[row] == 0) distinct.add(fetched, row);
    }
    return distinct;
}

void add_duplicate_probes(const Search& search, std::span<Mediator> mediators) {
    if (mediators.empty()) return;
    std::vector<std::size_t> mediator_probes;
    for (const Mediator& mediator : mediators) mediator_probes.push_back(mediator.probe);
    const StatisticIndex index(search, mediator_probes);
    std::vector<std::size_t> pairs;  // a mediator, then a candidate duplicate
    std::vector<Mediator*> pair_mediators;
    for (std::size_t probe = 0; probe < search.study.scan.probes.size(); ++probe) {
        index.for_each_match(probe, [&](std::size_t mediator) {
            pairs.insert(pairs.end(), {mediator_probes[mediator], probe});
            pair_mediators.push_back(&mediators[mediator]);
        });
    }
    const ProbeSet values = search.service.fetch(pairs);
    for (std::size_t i = 0; i < pair_mediators.size(); ++i) {
        if (!are_duplicates(values, 2 * i, 2 * i + 1)) continue;
        const std::size_t duplicate = pairs[2 * i + 1];
        pair_mediators[i]->duplicate_probes.push_back(duplicate);
        if (!std::ranges::contains(pair_mediators[i]->credible_set_members, duplicate))
            pair_mediators[i]->credible_set_members.push_back(duplicate);
    }
}

}  // namespace coxmed
