// Samples are visited by ascending eta. Each event queries a tree for the visited weight with a larger time_rank. For
// up to 2,000 unweighted samples, it is faster to compare all pairs, 16 or 32 per instruction.
#include "coxmed/survival/concordance.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "coxmed/core/matrix.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "survival/concordance_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace coxmed::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Suffix sums of weights by slot. Each node stores, for each of its eight children, the weight of the later siblings.
/// So a node is updated by one vector addition and read by one load, and neither branches on the data.
class SuffixSums {
public:
    SuffixSums(std::size_t slot_count, AlignedVector<double>& memory) {
        std::size_t size = 0;
        do {
            slot_count = (slot_count + fanout - 1) / fanout;
            level_offsets_[level_count_++] = size;
            size += slot_count * fanout;
        } while (slot_count > 1);
        memory.assign(size, 0.0);
        sums_ = memory.data();
    }

    void add(std::size_t slot, double weight) {
        // The window at offset fanout - c starts with c ones.
        static constexpr std::array<double, 2 * fanout> mask_table{1, 1, 1, 1, 1, 1, 1, 1};
        const hn::CappedTag<double, fanout> d;
        for (std::size_t level = 0; level < level_count_; ++level, slot /= fanout) {
            double* node = sums_ + level_offsets_[level] + slot / fanout * fanout;
            const double* sibling_mask = mask_table.data() + fanout - slot % fanout;
            for (std::size_t i = 0; i < fanout; i += hn::Lanes(d)) {
                const auto change = hn::Mul(hn::LoadU(d, sibling_mask + i), hn::Set(d, weight));
                hn::Store(hn::Add(hn::Load(d, node + i), change), d, node + i);
            }
        }
    }

    [[nodiscard]] double sum_after(std::size_t slot) const {
        double sum = 0;
        for (std::size_t level = 0; level < level_count_; ++level, slot /= fanout)
            sum += sums_[level_offsets_[level] + slot];
        return sum;
    }

private:
    static constexpr std::size_t fanout = 8;
    std::array<std::size_t, 11> level_offsets_{};  // enough levels for 32-bit slots
    std::size_t level_count_ = 0;
    double* sums_ = nullptr;
};

/// The sample indices by ascending eta, with ties by index. Valid until this thread's next call. The index replaces the
/// low bits of its eta, so that one vectorised integer sort orders all but near-ties.
std::span<const std::uint64_t> sort_samples_by_eta(std::span<const double> eta) {
    thread_local const hwy::Sorter sorter;
    thread_local AlignedVector<std::uint64_t> memory;
    memory.resize(eta.size());
    const std::span keys{memory};
    const std::uint64_t index_mask = std::bit_ceil(eta.size()) - 1;
    for (std::size_t i = 0; i < eta.size(); ++i) {
        const auto bits = std::bit_cast<std::int64_t>(eta[i] + 0.0);  // the sum turns -0 into 0
        const std::uint64_t ordered_bits = static_cast<std::uint64_t>(bits ^ (bits >> 63 | INT64_MIN));
        keys[i] = (ordered_bits & ~index_mask) | i;
    }
    sorter(keys.data(), keys.size(), hwy::SortAscending{});

    for (std::size_t first = 0, last = 0; first < keys.size(); first = last) {
        const std::uint64_t max_tied_key = keys[first] | index_mask;
        do {
            keys[last++] &= index_mask;
        } while (last < keys.size() && keys[last] <= max_tied_key);
        if (last - first == 1) continue;
        std::ranges::sort(keys.subspan(first, last - first), {}, [&](std::uint64_t i) { return std::pair{eta[i], i}; });
    }
    return keys;
}

double compute_concordant_weight(std::span<const Concordance::Sample> samples, std::size_t event_time_count,
                                 std::span<const double> eta) {
    thread_local AlignedVector<double> memory;
    SuffixSums lower_weights(event_time_count + 1, memory);
    const std::span order = sort_samples_by_eta(eta);
    const auto score_event = [&](std::size_t i) {
        return samples[i].event_weight * lower_weights.sum_after(samples[i].time_rank);
    };

    double total = 0;
    for (std::size_t first = 0, last = 0; first < order.size(); first = last) {
        double strict_score = 0;
        do {
            strict_score += score_event(order[last++]);
        } while (last < order.size() && eta[order[last]] == eta[order[first]]);
        const std::span tied = order.subspan(first, last - first);
        for (const std::size_t i : tied) lower_weights.add(samples[i].time_rank, samples[i].weight);
        if (tied.size() == 1) {
            total += strict_score;
            continue;
        }
        double inclusive_score = 0;
        for (const std::size_t i : tied) inclusive_score += score_event(i);
        total += (strict_score + inclusive_score) / 2;
    }
    return total;
}

/// Maps values to 16 bits so that a larger key means a larger value. Equal keys leave the order undetermined.
void quantise_values(std::span<const double> values, std::span<std::int16_t> keys) {
    const hn::ScalableTag<double> d;
    const hn::Rebind<std::int32_t, decltype(d)> int32_tag;
    const hn::Rebind<std::int16_t, decltype(d)> int16_tag;
    auto low = hn::Load(d, values.data());
    auto high = low;
    for (std::size_t i = 0; i < values.size(); i += hn::Lanes(d)) {
        low = hn::Min(low, hn::Load(d, values.data() + i));
        high = hn::Max(high, hn::Load(d, values.data() + i));
    }
    low = hn::MinOfLanes(d, low);
    const double range = hn::GetLane(hn::MaxOfLanes(d, high) - low);
    if (!(range > 1e-300 && range < 1e300)) {
        std::ranges::fill(keys, 0);
        return;
    }
    for (std::size_t i = 0; i < values.size(); i += hn::Lanes(d)) {
        const auto scaled = (hn::Load(d, values.data() + i) - low) * hn::Set(d, 65534 / range);
        hn::StoreU(hn::DemoteTo(int16_tag, hn::DemoteTo(int32_tag, scaled) - hn::Set(int32_tag, 32767)), int16_tag,
                   keys.data() + i);
    }
}

/// The scores of `value` against `others`, which are followed by a vector of NaN.
double compute_exact_score(double value, std::span<const double> others) {
    const hn::ScalableTag<double> d;
    std::size_t doubled_score = 0;
    for (std::size_t j = 0; j < others.size(); j += hn::Lanes(d)) {
        const auto other_values = hn::LoadU(d, others.data() + j);
        doubled_score +=
            hn::CountTrue(d, other_values < hn::Set(d, value)) + hn::CountTrue(d, other_values <= hn::Set(d, value));
    }
    return static_cast<double>(doubled_score) / 2;
}

/// NaN if so many keys are equal that sorting is faster.
double count_concordant_pairs(std::span<const std::uint32_t> order, std::span<const Concordance::Event> events,
                              std::span<const double> eta) {
    const hn::ScalableTag<std::int16_t> d;
    const hn::Repartition<std::int32_t, decltype(d)> sum_tag;
    const hn::RebindToUnsigned<decltype(d)> unsigned_tag;
    thread_local AlignedVector<double> value_memory;
    thread_local AlignedVector<std::int16_t> key_memory;
    const std::size_t size = order.size();
    value_memory.resize(compute_stride(size + 8));
    key_memory.resize(value_memory.size() + hn::Lanes(d));
    const std::span values{value_memory};
    const std::span keys{key_memory};
    for (std::size_t i = 0; i < size; ++i) values[i] = eta[order[i]];
    std::ranges::fill(values.subspan(size), values[0]);
    quantise_values(values, keys);
    std::ranges::fill(values.subspan(size), no_value);
    std::ranges::fill(keys.subspan(size), INT16_MAX);

    std::size_t tied_event_count = 0;
    double tied_score = 0;
    auto total = hn::Zero(sum_tag);
    for (const auto [index, first_comparable] : events) {
        const auto key = hn::Set(d, keys[index]);
        auto lower_counts = hn::Zero(d);
        auto min_difference = hn::Set(unsigned_tag, 1);
        // Subtraction replaces comparison, because converting AVX-512 masks to vectors is slow.
        for (std::size_t j = first_comparable; j < size; j += hn::Lanes(d)) {
            const auto difference = hn::SaturatedSub(hn::LoadU(d, keys.data() + j), key);
            lower_counts -= hn::ShiftRight<15>(difference);
            min_difference = hn::Min(min_difference, hn::BitCast(unsigned_tag, difference));
        }
        if (hn::AllFalse(unsigned_tag, min_difference == hn::Zero(unsigned_tag))) [[likely]] {
            const auto packed_counts = hn::BitCast(sum_tag, lower_counts);
            total += hn::ShiftRight<16>(packed_counts) + hn::And(packed_counts, hn::Set(sum_tag, 0xffff));
            continue;
        }
        if (++tied_event_count > 16 + events.size() / 4) return no_value;
        tied_score += compute_exact_score(values[index], values.subspan(first_comparable, size - first_comparable));
    }
    return tied_score + hn::GetLane(hn::SumOfLanes(sum_tag, total));
}

}  // namespace
}  // namespace coxmed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coxmed {

HWY_EXPORT(compute_concordant_weight);
HWY_EXPORT(count_concordant_pairs);

Concordance::Concordance(const Outcome& outcome) {
    std::vector<double> times;
    for (std::size_t i = 0; i < outcome.size(); ++i) {
        if (outcome.event[i] != 0) times.push_back(outcome.time[i]);
    }
    std::ranges::sort(times);
    times.erase(std::ranges::unique(times).begin(), times.end());
    event_time_count_ = times.size();

    std::vector<double> weight_in_slot(event_time_count_ + 1);
    std::vector<double> events_in_slot(event_time_count_ + 1);
    samples_.reserve(outcome.size());
    for (std::size_t i = 0; i < outcome.size(); ++i) {
        const bool event = outcome.event[i] != 0;
        const double weight = outcome.weight.empty() ? 1 : outcome.weight[i];
        const auto next =
            event ? std::ranges::lower_bound(times, outcome.time[i]) : std::ranges::upper_bound(times, outcome.time[i]);
        const Sample& sample =
            samples_.emplace_back(weight, event ? weight : 0, static_cast<std::uint32_t>(next - times.begin()));
        weight_in_slot[sample.time_rank] += weight;
        events_in_slot[sample.time_rank] += sample.event_weight;
    }
    double earlier_event_weight = 0;
    for (std::size_t slot = 0; slot <= event_time_count_; ++slot) {
        pair_weight_ += earlier_event_weight * weight_in_slot[slot];
        earlier_event_weight += events_in_slot[slot];
    }
    constexpr std::size_t max_all_pairs_sample_count = 2000;
    if (outcome.weight.empty() && outcome.size() <= max_all_pairs_sample_count) sort_by_follow_up();
}

void Concordance::sort_by_follow_up() {
    const auto get_time_rank = [&](std::uint32_t i) { return samples_[i].time_rank; };
    order_.resize(samples_.size());
    std::ranges::iota(order_, 0);
    std::ranges::sort(order_, {}, get_time_rank);
    for (std::uint32_t index = 0; index < order_.size(); ++index) {
        if (samples_[order_[index]].event_weight == 0) continue;
        const auto comparable = std::ranges::upper_bound(order_, get_time_rank(order_[index]), {}, get_time_rank);
        events_.push_back({index, static_cast<std::uint32_t>(comparable - order_.begin())});
    }
}

double Concordance::compute_score(std::span<const double> eta) const {
    const double all_pairs_score =
        order_.empty() ? no_value : HWY_DYNAMIC_DISPATCH(count_concordant_pairs)(order_, events_, eta);
    return std::isnan(all_pairs_score)
               ? HWY_DYNAMIC_DISPATCH(compute_concordant_weight)(samples_, event_time_count_, eta)
               : all_pairs_score;
}

}  // namespace coxmed
#endif
