// Included once for each instruction set, hence Highway's toggling guard.
#if defined(COXMED_SURVIVAL_LANE_LIKELIHOOD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef COXMED_SURVIVAL_LANE_LIKELIHOOD_INL
#undef COXMED_SURVIVAL_LANE_LIKELIHOOD_INL
#else
#define COXMED_SURVIVAL_LANE_LIKELIHOOD_INL
#endif

#include <hwy/highway.h>

#include <hwy/contrib/math/math-inl.h>

#include <algorithm>
#include <array>
#include <type_traits>

#include "stats/exp_inl.hpp"
#include "survival/lane_memory_inl.hpp"
#include "survival/lane_model.hpp"

HWY_BEFORE_NAMESPACE();
namespace coxmed::HWY_NAMESPACE {

/// Where a lane's model stores the null model's directions.
enum class Directions : std::uint8_t {
    shared,   ///< In the LaneModel; the lane has one column. The directions' information block is not computed.
    per_lane  ///< In the lane's first columns. The others are its marker times each modifier.
};

/// PartialLikelihood (see there for the formulas) with one model in each SIMD lane:
///   eta = null eta + sum_c beta_c x_c + sum_j delta_j direction_j
/// The caller fills the inputs, calls evaluate() and reads the outputs.
template <class T, Directions Mode>
class LaneLikelihood {
public:
    using D = hn::ScalableTag<T>;
    using V = hn::Vec<D>;
    static constexpr bool is_shared = Mode == Directions::shared;
    /// If max_abs_eta exceeds this, the sums may overflow and the outputs are invalid.
    static constexpr T abs_eta_limit = 40;

    LaneLikelihood(const LaneModel& model, std::size_t column_count, LaneMemory& memory)
        : model_(model), column_count_(column_count), direction_count_(is_shared ? model.direction_count : 0) {
        const std::size_t width = column_count + 1;
        x = memory.allocate<V>(model.position_count);
        beta = memory.allocate<V>(column_count);
        delta = memory.allocate<V>(direction_count_);
        shift = memory.allocate<V>(direction_count_);
        products = memory.allocate<V>(is_shared ? 2 * direction_count_ + 2 : (column_count + 2) * get_product_stride());
        risk_ = memory.allocate<V>(model.position_count);
        not_entered_ = memory.allocate<V>(model.by_entry.empty() ? 0 : model.risk_sets->slot_count() * width);
        before_ = memory.allocate<V>(width);
        increments_ = memory.allocate<V>(model.risk_sets->slot_count() * width);
        before_entry_ = memory.allocate<V>(model.by_entry.size() * width);
        tile_ = memory.allocate<V>(tile_size * width + 3);
        tile_columns_ = memory.allocate<V>(is_shared ? 0 : tile_size * column_count + 4);
        running_ = memory.allocate<V>(width);
        inverses_ = memory.allocate<V>(is_double ? model.null_sum.size() : 0);
        term_means_ = memory.allocate<V>(is_robust() ? model.null_sum.size() : 0);
        cluster_scores_ = memory.allocate<V>(is_robust() ? model.cluster_count : 0);
    }

    V* x;      ///< [position]: the marker.
    V* beta;   ///< [column]
    V* delta;  ///< [direction]
    V* shift;  ///< [direction]. evaluate() first subtracts these multiples of the shared directions from x.

    /// The products of a column (or shared direction) with the residual and with H times the lane's columns.
    V* products;
    V max_abs_eta;  ///< max |eta - null eta|; in double precision only.
    V loglik_gain;  ///< Relative to the null model; in double precision only.

    [[nodiscard]] V& get_score(std::size_t column) { return products[column * get_product_stride()]; }
    /// For row >= column. With shared directions, rows from 1 on are those directions.
    [[nodiscard]] V& get_information(std::size_t row, std::size_t column) {
        return products[row * get_product_stride() + 1 + column];
    }

    [[nodiscard]] const LaneValues<T>& get_values() const {
        if constexpr (is_double) {
            return model_.double_values;
        } else {
            return model_.float_values;
        }
    }

    /// The sum over clusters of the squared score residuals of the marker column.
    [[nodiscard]] V sum_squared_cluster_scores() const {
        V sum = hn::Zero(d);
        for (std::size_t g = 0; g < model_.cluster_count; ++g)
            sum = hn::MulAdd(cluster_scores_[g], cluster_scores_[g], sum);
        return sum;
    }

    HWY_NOINLINE void evaluate() {
        if constexpr (is_shared) {
            evaluate_columns(Fixed<1>{});
        } else if (column_count_ == default_column_count && model_.direction_count == default_direction_count) {
            evaluate_columns(Fixed<default_column_count>{});
        } else {
            evaluate_columns(column_count_);
        }
        if constexpr (is_double) add_log_denominators();
    }

    /// Computes only the score, at a fraction of the cost.
    HWY_NOINLINE void evaluate_score()
        requires(!is_shared)
    {
        evaluate_columns(Fixed<0>{});
    }

private:
    static constexpr D d{};
    static constexpr bool is_double = std::is_same_v<T, double>;
    static constexpr int exp_degree = !is_double ? 5 : is_shared ? 9 : 12;
    static constexpr std::size_t tile_size = is_shared ? 64 : 20;  ///< Positions per tile, sized for the L1 cache.

    /// The dimensions of the default model of improvement screening, for which the loops are unrolled.
    static constexpr std::size_t default_column_count = 9;
    static constexpr std::size_t default_direction_count = 4;

    /// The passes take the number `k` of columns whose H x is required, as a std::size_t or as one of these.
    template <std::size_t Count>
    using Fixed = std::integral_constant<std::size_t, Count>;

    [[nodiscard]] std::size_t get_column_count() const { return is_shared ? 1 : column_count_; }
    [[nodiscard]] std::size_t get_product_stride() const { return is_shared ? 2 : column_count_ + 3; }
    [[nodiscard]] bool is_robust() const { return is_shared && is_double && model_.robust; }

    /// The number of the lane's columns that do not depend on its marker.
    template <class Count>
    [[nodiscard]] std::size_t count_direction_columns(Count /*k*/) const {
        if constexpr (std::is_same_v<Count, Fixed<default_column_count>>) return default_direction_count;
        return is_shared ? 0 : model_.direction_count;
    }

    /// Zeroed running sums of the risk and of each column: in registers where their number is known.
    template <std::size_t Count>
    [[nodiscard]] HWY_INLINE auto make_zero_sums(Fixed<Count> /*k*/) const {
        std::array<V, Count + 1> sums;
        HWY_UNROLL(10) for (V& sum : sums) sum = hn::Zero(d);
        return sums;
    }
    [[nodiscard]] HWY_INLINE V* make_zero_sums(std::size_t k) const {
        zero_lanes(running_, k + 1);
        return running_;
    }

    HWY_INLINE void evaluate_columns(auto k) {
        max_abs_eta = loglik_gain = hn::Zero(d);
        if (model_.by_entry.empty()) {
            run_time_pass<false>(k);
        } else {
            for (std::size_t computed_end = 0; computed_end < model_.position_count;)
                computed_end = compute_risks(computed_end);
            run_entry_pass(k);
            run_time_pass<true>(k);
        }
        if constexpr (is_shared && is_double) {
            if (is_robust()) return compute_derivatives<true, true>(k);
        }
        if (model_.by_entry.empty()) return compute_derivatives<false, false>(k);
        compute_derivatives<true, false>(k);
    }

    /// Computes the risks of the tile that starts at `first`. Returns its end.
    HWY_NOINLINE std::size_t compute_risks(std::size_t first) {
        constexpr std::size_t group_size = LaneModel::position_group_size;
        const std::size_t k = get_column_count();
        const std::size_t q = direction_count_;
        const std::size_t end = std::min(first + tile_size, model_.position_count);
        const T* direction = get_values().directions.data();
        const T* factors = get_values().factors.data();
        const T* null_risk = get_values().null_risk.data();
        const T* event_weight = get_values().event_weight.data();
        const V* const betas = beta;
        const V* const deltas = delta;
        const V* const shifts = shift;
        V* const marker = x;
        V* const risk = risk_;
        V running_max = max_abs_eta;
        V event_sum = loglik_gain;
        for (std::size_t position = first; position < end; position += group_size) {
            std::array<V, group_size> eta;
            HWY_UNROLL(4) for (V& value : eta) value = hn::Zero(d);
            if constexpr (is_shared) {
                std::array<V, group_size> column;
                HWY_UNROLL(4) for (std::size_t i = 0; i < group_size; ++i) column[i] = marker[position + i];
                for (std::size_t j = 0; j < q; ++j) {
                    HWY_UNROLL(4) for (std::size_t i = 0; i < group_size; ++i) {
                        const V value = hn::Set(d, direction[(position + i) * q + j]);
                        column[i] = hn::NegMulAdd(shifts[j], value, column[i]);
                        eta[i] = hn::MulAdd(deltas[j], value, eta[i]);
                    }
                }
                HWY_UNROLL(4) for (std::size_t i = 0; i < group_size; ++i) {
                    marker[position + i] = column[i];
                    eta[i] = hn::MulAdd(betas[0], column[i], eta[i]);
                }
            } else {
                const auto add_factors = [&](std::size_t first, std::size_t end) HWY_ATTR {
                    for (std::size_t c = first; c < end; ++c) {
                        HWY_UNROLL(4) for (std::size_t i = 0; i < group_size; ++i) {
                            eta[i] = hn::MulAdd(betas[c], hn::Set(d, factors[(position + i) * k + c]), eta[i]);
                        }
                    }
                };
                add_factors(model_.direction_count, k);
                HWY_UNROLL(4) for (std::size_t i = 0; i < group_size; ++i) eta[i] *= marker[position + i];
                add_factors(0, model_.direction_count);
            }
            HWY_UNROLL(4) for (std::size_t i = 0; i < group_size; ++i) {
                risk[position + i] = eta[i];
                if constexpr (is_double) {
                    running_max = hn::Max(running_max, hn::Abs(eta[i]));
                    event_sum = hn::MulAdd(eta[i], hn::Set(d, event_weight[position + i]), event_sum);
                }
            }
        }
        // A separate loop: in the one above, exp would lengthen the dependency chains beyond the out-of-order window.
        for (std::size_t position = first; position < end; position += group_size) {
            std::array<V, group_size> eta;
            HWY_UNROLL(4) for (std::size_t i = 0; i < group_size; ++i) eta[i] = risk[position + i];
            const auto relative_risk = approximate_exp<exp_degree>(d, eta);
            HWY_UNROLL(4) for (std::size_t i = 0; i < group_size; ++i) {
                risk[position + i] = relative_risk[i] * hn::Set(d, null_risk[position + i]);
            }
        }
        max_abs_eta = running_max;
        loglik_gain = event_sum;
        return end;
    }

    /// Adds the positions [position, end) to the running sums.
    HWY_INLINE void add_positions(std::size_t position, std::size_t end, auto& running, auto k) const {
        const T* const factors = get_values().factors.data();
        const std::size_t direction_column_count = count_direction_columns(k);
        for (; position < end; ++position) {
            const V weight = risk_[position];
            running[0] += weight;
            if constexpr (is_shared) {
                running[1] = hn::MulAdd(weight, x[position], running[1]);
            } else {
                const V with_marker = weight * x[position];
                HWY_UNROLL(9) for (std::size_t c = 0; c < k; ++c) {
                    const V factor = hn::Set(d, factors[position * k + c]);
                    running[c + 1] =
                        hn::MulAdd(c < direction_column_count ? weight : with_marker, factor, running[c + 1]);
                }
            }
        }
    }

    /// The forward pass by entry, which sums the samples that have not entered yet.
    HWY_INLINE void run_entry_pass(auto k) {
        const std::size_t width = k + 1;
        const std::span bounds = model_.risk_sets->bounds();
        zero_lanes(not_entered_ + RiskSets::empty_slot * width, width);
        zero_lanes(increments_, model_.risk_sets->slot_count() * width);
        for (std::size_t stratum = 0; stratum + 1 < bounds.size(); ++stratum) {
            auto running = make_zero_sums(k);
            for (std::size_t step = bounds[stratum]; step < bounds[stratum + 1]; ++step) {
                const auto [position, slot] = model_.by_entry[step];
                add_positions(position, position + 1, running, k);
                HWY_UNROLL(10) for (std::size_t c = 0; c < width; ++c) not_entered_[slot * width + c] = running[c];
            }
        }
    }

    /// The forward pass by time. It scatters each term's hazard, and its hazard times each column's mean, to the slots
    /// of its denominator. Risks are computed one tile ahead, so that they are in the L1 cache.
    template <bool HasDelayedEntry>
    HWY_INLINE void run_time_pass(auto k) {
        const std::size_t width = k + 1;
        const T* const fractions = get_values().term_fraction.data();
        const T* const weights = get_values().term_weight.data();
        V* const increments = increments_;
        V* const inverses = inverses_;
        V* const before = before_;
        std::size_t computed_end = HasDelayedEntry ? model_.position_count : 0;
        std::size_t t = 0;
        auto running = make_zero_sums(k);
        for (const LaneModel::TieGroup& group : model_.groups) {
            while (computed_end < group.end) computed_end = compute_risks(computed_end);
            if (group.starts_stratum) running = make_zero_sums(k);
            V* const through_increments = increments + group.through * width;
            V* const not_entered_increments = increments + group.not_entered * width;
            const auto get_risk_set_sum = [&](std::size_t c) HWY_ATTR {
                return HasDelayedEntry ? running[c] - not_entered_[group.not_entered * width + c] : running[c];
            };
            // Calls store(c, increment) for the next term, whose sums are get_sum(c).
            const auto process_term = [&](auto get_sum, auto store) HWY_ATTR {
                const V inverse = hn::Set(d, T{1}) / get_sum(0);
                const V hazard = inverse * hn::Set(d, weights[t]);
                HWY_UNROLL(10) for (std::size_t c = 0; c < width; ++c) {
                    const V increment = c == 0 ? hazard : hazard * (inverse * get_sum(c));
                    store(c, increment);
                    if constexpr (HasDelayedEntry) not_entered_increments[c] -= increment;
                }
                if constexpr (is_double) inverses[t] = inverse;
                if constexpr (is_double && is_shared) {
                    if (is_robust()) term_means_[t] = inverse * get_sum(1);
                }
                ++t;
            };
            if (group.event_count == 1) {
                add_positions(group.first, group.end, running, k);
                process_term(get_risk_set_sum,
                             [&](std::size_t c, V increment) HWY_ATTR { through_increments[c] = increment; });
                continue;
            }

            V* const before_increments = increments + group.before * width;
            add_positions(group.first, group.end - group.event_count, running, k);
            HWY_UNROLL(10) for (std::size_t c = 0; c < width; ++c) {
                before[c] = running[c];
                through_increments[c] = hn::Zero(d);
                // After a censoring only this group uses the slot; otherwise it holds the previous group's increments.
                if (group.first + group.event_count < group.end) before_increments[c] = hn::Zero(d);
            }
            add_positions(group.end - group.event_count, group.end, running, k);
            for (std::size_t event = 0; event < group.event_count; ++event) {
                const V fraction = hn::Set(d, fractions[t]);
                process_term(
                    [&](std::size_t c)
                        HWY_ATTR { return hn::NegMulAdd(fraction, running[c] - before[c], get_risk_set_sum(c)); },
                    [&](std::size_t c, V increment) HWY_ATTR {
                        before_increments[c] = hn::MulAdd(fraction, increment, before_increments[c]);
                        through_increments[c] += hn::NegMulAdd(fraction, increment, increment);
                    });
            }
        }
        while (computed_end < model_.position_count) computed_end = compute_risks(computed_end);
        zero_lanes(increments + RiskSets::unused_slot * width, width);
    }

    /// Adds sum_t a_t log(S_t(null risk) / S_t(risk)). Without weights, one logarithm covers 16 ratios, whose product
    /// cannot overflow within abs_eta_limit.
    HWY_INLINE void add_log_denominators() {
        const std::size_t count = model_.null_sum.size();
        const std::size_t product_length = model_.weighted ? 1 : 16;
        const double* null_sum = model_.null_sum.data();
        const V* const inverses = inverses_;
        V total = loglik_gain;
        for (std::size_t first = 0; first < count; first += product_length) {
            V product = hn::Set(d, 1.0);
            for (std::size_t t = first; t < std::min(first + product_length, count); ++t) {
                product *= inverses[t] * hn::Set(d, null_sum[t]);
            }
            total = hn::MulAdd(hn::Set(d, model_.double_values.term_weight[first]), hn::Log(d, product), total);
        }
        loglik_gain = total;
    }

    /// The backward pass by entry: the increments that each position would accumulate before its entry.
    HWY_INLINE void run_backward_entry_pass(auto k) {
        const std::size_t width = k + 1;
        const std::span bounds = model_.risk_sets->bounds();
        for (std::size_t stratum = 0; stratum + 1 < bounds.size(); ++stratum) {
            auto running = make_zero_sums(k);
            for (std::size_t step = bounds[stratum + 1]; step-- > bounds[stratum];) {
                const auto [position, slot] = model_.by_entry[step];
                for (std::size_t c = 0; c < width; ++c) {
                    before_entry_[position * width + c] = running[c] += increments_[slot * width + c];
                }
            }
        }
    }

    /// Initialises the clusters' scores with weight_i (x_i - the mean of x over the terms of i's tied events).
    HWY_INLINE void initialise_cluster_scores() {
        zero_lanes(cluster_scores_, model_.cluster_count);
        const std::span terms = model_.risk_sets->terms();
        for (std::size_t first = 0, end = 0; first < terms.size(); first = end) {
            V mean = hn::Zero(d);
            while (end < terms.size() && terms[end].through == terms[first].through) mean += term_means_[end++];
            if (end > first + 1) mean /= hn::Set(d, static_cast<T>(end - first));
            for (std::size_t t = first; t < end; ++t) {
                const std::size_t position = model_.sample_positions[terms[t].sample];
                cluster_scores_[model_.cluster[position]] +=
                    hn::Set(d, get_values().event_weight[position]) * (x[position] - mean);
            }
        }
    }

    /// The lane's columns for one tile. Stored for all positions, they would exceed the L1 cache.
    HWY_INLINE const V* load_tile_columns(std::size_t first, std::size_t size, auto k) {
        if constexpr (is_shared) return x + first;
        const std::size_t count = k == 0 ? column_count_ : k;
        const std::size_t direction_column_count = count_direction_columns(k);
        const T* factors = get_values().factors.data() + first * count;
        V* out = tile_columns_;
        for (const V marker : std::span{x + first, size}) {
            HWY_UNROLL(9) for (std::size_t c = 0; c < count; ++c) {
                const V factor = hn::Set(d, *factors++);
                *out++ = c < direction_column_count ? factor : marker * factor;
            }
        }
        return tile_columns_;
    }

    /// The backward pass by time, which computes the residual and H x, and their products per tile.
    template <bool AllowDelayedEntry, bool Robust>
    HWY_INLINE void compute_derivatives(auto k) {
        const bool has_delayed_entry = AllowDelayedEntry && !model_.by_entry.empty();
        if (has_delayed_entry) run_backward_entry_pass(k);
        if constexpr (Robust) initialise_cluster_scores();
        zero_lanes(products, is_shared ? 2 * direction_count_ + 2 : (column_count_ + 2) * get_product_stride());

        const std::span bounds = model_.risk_sets->bounds();
        const RiskSets::Step* steps = model_.risk_sets->by_time().data();
        const T* event_weight = get_values().event_weight.data();
        const V* const risk = risk_;
        const V* const increments = increments_;
        V* const derivatives = tile_;
        for (std::size_t stratum = 0; stratum + 1 < bounds.size(); ++stratum) {
            auto running = make_zero_sums(k);
            for (std::size_t end = bounds[stratum + 1], first = 0; end > bounds[stratum]; end = first) {
                first = end - std::min(tile_size, end - bounds[stratum]);
                const V* const lane_columns = load_tile_columns(first, end - first, k);
                for (std::size_t position = end; position-- > first;) {
                    const V* const increment = increments + steps[position].slot * (k + 1);
                    const auto accumulate_increment = [&](std::size_t c) HWY_ATTR {
                        running[c] += increment[c];
                        return has_delayed_entry ? running[c] + before_entry_[position * (k + 1) + c] : running[c];
                    };
                    V* const out = derivatives + (position - first) * (k + 1);
                    const V weight = risk[position];
                    const V expected = weight * accumulate_increment(0);
                    out[0] = hn::Set(d, event_weight[position]) - expected;
                    HWY_UNROLL(9) for (std::size_t c = 0; c < k; ++c) {
                        out[c + 1] = hn::MulSub(expected, lane_columns[(position - first) * k + c],
                                                weight * accumulate_increment(c + 1));
                    }
                    if constexpr (Robust) cluster_scores_[model_.cluster[position]] -= out[1];
                }
                if constexpr (is_shared) {
                    multiply_shared_directions(first, end - first);
                } else if (k == 0) {
                    multiply_residuals(end - first);
                } else {
                    multiply_lane_columns(end - first);
                }
            }
        }
    }

    /// Adds a tile's products for the marker column, if WithMarker, and for Count directions from `direction` on.
    template <bool WithMarker, std::size_t Count>
    HWY_INLINE void multiply_directions(std::size_t first, std::size_t size, std::size_t direction) {
        constexpr std::size_t marker_row_count = WithMarker ? 1 : 0;
        const std::size_t q = direction_count_;
        const T* shared_values = get_values().directions.data() + first * q + direction;
        const V* const marker = x + first;
        const V* const derivatives = tile_;
        V* const out = products + 2 * (direction + 1 - marker_row_count);
        std::array<V, 2 * (marker_row_count + Count)> sums;
        HWY_UNROLL(12) for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = out[i];
        for (std::size_t position = 0; position < size; ++position) {
            const V residual = derivatives[2 * position];
            const V hessian_product = derivatives[2 * position + 1];
            HWY_UNROLL(6) for (std::size_t row = 0; row < marker_row_count + Count; ++row) {
                const V value = row < marker_row_count
                                    ? marker[position]
                                    : hn::Set(d, shared_values[position * q + row - marker_row_count]);
                sums[2 * row] = hn::MulAdd(value, residual, sums[2 * row]);
                sums[2 * row + 1] = hn::MulAdd(value, hessian_product, sums[2 * row + 1]);
            }
        }
        HWY_UNROLL(12) for (std::size_t i = 0; i < sums.size(); ++i) out[i] = sums[i];
    }

    /// multiply_directions for as many directions as remain and fit the registers. Returns their count.
    template <bool WithMarker, std::size_t MaxCount>
    HWY_INLINE std::size_t multiply_direction_batch(std::size_t first, std::size_t size, std::size_t direction) {
        if constexpr (MaxCount > (WithMarker ? 0 : 1)) {
            if (direction_count_ - direction < MaxCount)
                return multiply_direction_batch<WithMarker, MaxCount - 1>(first, size, direction);
        }
        multiply_directions<WithMarker, MaxCount>(first, size, direction);
        return MaxCount;
    }

    HWY_NOINLINE void multiply_shared_directions(std::size_t first, std::size_t size) {
        std::size_t direction = multiply_direction_batch<true, 5>(first, size, 0);
        while (direction < direction_count_) direction += multiply_direction_batch<false, 6>(first, size, direction);
    }

    /// Adds a tile's products of three columns with Count of its derivatives. Blocks at the edge read and write
    /// unused padding.
    template <std::size_t Count>
    HWY_INLINE void multiply_block(const V* left, const V* right, std::size_t size, V* out) {
        const std::size_t k = column_count_;
        const std::size_t stride = get_product_stride();
        std::array<V, 3 * Count> sums;
        HWY_UNROLL(12) for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = out[i % 3 * stride + i / 3];
        for (std::size_t position = 0; position < size; ++position, left += k, right += k + 1) {
            HWY_UNROLL(12)
            for (std::size_t i = 0; i < sums.size(); ++i) sums[i] = hn::MulAdd(left[i % 3], right[i / 3], sums[i]);
        }
        HWY_UNROLL(12) for (std::size_t i = 0; i < sums.size(); ++i) out[i % 3 * stride + i / 3] = sums[i];
    }

    HWY_NOINLINE void multiply_lane_columns(std::size_t size) {
        for (std::size_t row = 0; row < column_count_; row += 3) {
            const V* const left = tile_columns_ + row;
            multiply_block<4>(left, tile_, size, &get_score(row));
            for (std::size_t column = 3; column <= row; column += 3) {
                multiply_block<3>(left, tile_ + 1 + column, size, &get_information(row, column));
            }
        }
    }

    /// Adds a tile's products with the residual alone, five columns at a time.
    HWY_NOINLINE void multiply_residuals(std::size_t size) {
        const std::size_t k = column_count_;
        for (std::size_t row = 0; row < k; row += 5) {
            auto sums = make_zero_sums(Fixed<4>{});
            const V* left = tile_columns_ + row;
            for (std::size_t position = 0; position < size; ++position, left += k) {
                HWY_UNROLL(5)
                for (std::size_t i = 0; i < 5; ++i) sums[i] = hn::MulAdd(left[i], tile_[position], sums[i]);
            }
            HWY_UNROLL(5) for (std::size_t i = 0; i < 5; ++i) {
                if (row + i < k) get_score(row + i) += sums[i];
            }
        }
    }

    const LaneModel& model_;
    std::size_t column_count_;
    std::size_t direction_count_;
    V* risk_;            ///< [position]
    V* not_entered_;     ///< [slot][risk, risk * each column]
    V* increments_;      ///< [slot][hazard, hazard * each column's mean]
    V* before_entry_;    ///< [position][as increments_]
    V* tile_;            ///< [position in the tile][residual, H * each column]
    V* tile_columns_;    ///< [position in the tile][column]
    V* running_;         ///< [risk, risk * each column]
    V* before_;          ///< The running sums before a group's tied events.
    V* inverses_;        ///< [term]
    V* term_means_;      ///< [term]
    V* cluster_scores_;  ///< [cluster]
};

}  // namespace coxmed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
