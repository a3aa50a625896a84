#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "coxmed/core/study.hpp"

namespace coxmed {

enum class Ties : std::uint8_t { efron, breslow };

/// The risk set of each event: sorted and grouped once, and shared by all fits to one outcome.
/// Arguments and results of the functions that take it are in the outcome's sample order.
///
/// One pass traverses each stratum by descending time, with censorings before the events that they tie with, and stores
/// the running sums that events need in a table of slots. Under delayed entry a second pass, by descending entry, sums
/// the samples that have not entered yet. The transposed passes give each sample's cumulative hazard.
class RiskSets {
public:
    static constexpr std::uint32_t empty_slot = 0;   ///< No pass stores here: its sum is 0.
    static constexpr std::uint32_t unused_slot = 1;  ///< No term reads here.

    /// One step of a pass: a sample, and the slot for the sum up to and including it.
    struct Step {
        std::uint32_t sample;
        std::uint32_t slot = unused_slot;
    };

    /// The denominator of one event: sum[through] - fraction * (sum[through] - sum[before]) - sum[not_entered].
    struct Term {
        std::uint32_t through;      ///< The slot after the last of the tied events.
        std::uint32_t before;       ///< The slot before the first of them.
        std::uint32_t not_entered;  ///< A slot of the second pass.
        std::uint32_t sample;       ///< The sample that has the event.
        double fraction;            ///< Efron's l / d for the l-th of d tied events; 0 under Breslow.
        double weight;              ///< The mean weight of the tied events.

        template <class T>
        [[nodiscard]] T compute_denominator(std::span<T> sum) const {
            return sum[through] - fraction * (sum[through] - sum[before]) - sum[not_entered];
        }
    };

    explicit RiskSets(Outcome outcome, Ties ties = Ties::efron);

    [[nodiscard]] const Outcome& outcome() const { return outcome_; }
    [[nodiscard]] Ties ties() const { return ties_; }
    [[nodiscard]] std::size_t size() const { return outcome_.size(); }
    [[nodiscard]] double get_weight(std::size_t sample) const {
        return outcome_.weight.empty() ? 1 : outcome_.weight[sample];
    }
    [[nodiscard]] double compute_total_weight() const;

    [[nodiscard]] std::span<const Step> by_time() const { return by_time_; }
    /// Empty without delayed entry.
    [[nodiscard]] std::span<const Step> by_entry() const { return by_entry_; }
    /// Stratum s is the steps from bounds()[s] up to bounds()[s + 1], in both passes.
    [[nodiscard]] std::span<const std::uint32_t> bounds() const { return bounds_; }
    /// In the order of by_time(). Tied events share `through`.
    [[nodiscard]] std::span<const Term> terms() const { return terms_; }
    [[nodiscard]] std::size_t slot_count() const { return slot_count_; }

private:
    void add_terms(std::uint32_t first, std::uint32_t last);
    /// The slot for the sum of a stratum's steps [first, end), allocated on first use.
    std::uint32_t allocate_slot(std::vector<Step>& pass, std::uint32_t first, std::uint32_t end);

    Outcome outcome_;
    Ties ties_;
    std::vector<Step> by_time_;
    std::vector<Step> by_entry_;
    std::vector<std::uint32_t> bounds_;
    std::vector<Term> terms_;
    std::uint32_t slot_count_ = 2;
};

}  // namespace coxmed
