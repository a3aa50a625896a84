#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "coxmed/core/study.hpp"

namespace coxmed {

/// Harrell's C of many predictors of one outcome, each in O(n log n). Uses weights; ignores entry and strata.
/// A pair (i, j) is comparable, with weight w_i w_j, if i has an event and j is followed for longer or is censored at
/// that time. It scores 1 if eta_i > eta_j, 1/2 if they are equal, and otherwise 0.
class Concordance {
public:
    explicit Concordance(const Outcome& outcome);

    /// The total weight of the comparable pairs.
    [[nodiscard]] double pair_weight() const { return pair_weight_; }

    /// Their weighted sum of scores. No eta may be NaN. Thread-safe.
    [[nodiscard]] double compute_score(std::span<const double> eta) const;

    /// The mean score. NaN if no pair is comparable.
    [[nodiscard]] double operator()(std::span<const double> eta) const { return compute_score(eta) / pair_weight_; }

    /// The per-sample input of the counting kernel.
    struct Sample {
        double weight;
        double event_weight;      ///< 0 if it is censored.
        std::uint32_t time_rank;  ///< The number of distinct event times that it is known to have survived.
    };

    /// An event's index in follow-up order, and the first index with a larger time_rank.
    struct Event {
        std::uint32_t index;
        std::uint32_t first_comparable;
    };

private:
    void sort_by_follow_up();

    std::vector<Sample> samples_;
    std::vector<std::uint32_t> order_;  ///< By follow-up. Empty unless the samples are few and unweighted.
    std::vector<Event> events_;
    std::size_t event_time_count_ = 0;
    double pair_weight_ = 0;
};

}  // namespace coxmed
