// The Cox fit of one probe with shared covariates, at O(samples * covariates) per step.
//
// In the null model's coordinates the covariates' information is the identity, and it stays close to that when a probe
// is added. The probe's information I and its cross-information c with the covariates are recomputed at each step,
// and the probe is then replaced by its residual on the covariates, x - directions' c. That changes no result but
// drives c to 0, so the variance 1 / (I - c.c) no longer depends on the block that was not computed.
// Single-precision iterations approach the maximum; one double-precision step then usually confirms convergence.

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "coxmed/stats/products.hpp"
#include "survival/lane_model.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "survival/quasi_newton_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "survival/lane_likelihood_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace coxmed::HWY_NAMESPACE {
namespace {

constexpr FloatTag float_tag;
constexpr DoubleTag double_tag;
constexpr std::size_t batch_size = hn::MaxLanes(float_tag);
constexpr std::size_t half_count = batch_size / double_lane_count;

constexpr int max_float_iterations = 12;
constexpr int max_double_iterations = 6;
/// No step changes a sample's eta through the probe by more than this: an outlier makes Newton overshoot.
constexpr double max_eta_change = 2.5;

/// The convergence criteria. The standard error is computed before the last step, which can change it by at most
/// |step| * max|x| / (2 sqrt(I)), relative. c.c / I bounds the error from the block that is not computed.
struct Tolerance {
    double max_se_error;
    double max_cross_fraction;
};

/// The error of a robust variance is of first order in c, not second.
Tolerance select_tolerance(const LaneModel& model) {
    if (model.exact) return {.max_se_error = 2e-9, .max_cross_fraction = 0};
    if (model.robust) return {.max_se_error = 5e-8, .max_cross_fraction = 1e-13};
    const bool is_simple_design = !model.weighted && model.by_entry.empty() && model.risk_sets->bounds().size() == 2;
    return is_simple_design ? Tolerance{.max_se_error = 4e-6, .max_cross_fraction = 2e-6}
                            : Tolerance{.max_se_error = 1e-6, .max_cross_fraction = 1e-6};
}

template <class V>
struct Step {
    V information;   ///< I - c.c
    V cross;         ///< c.c
    V gradient;      ///< The squared norm of the covariates' score.
    V squared_norm;  ///< The step's squared norm, in standard errors.
};

/// Solves [I c'; c 1] step = score, takes the step in the active lanes, and stores c as the next shift.
template <class T, class V = hn::Vec<hn::ScalableTag<T>>, class Mask>
HWY_INLINE Step<V> apply_step(LaneLikelihood<T, Directions::shared>& lanes, std::size_t direction_count, V max_abs_x,
                              Mask active, V* total_shift) {
    const hn::ScalableTag<T> d;
    Step<V> step{.cross = hn::Zero(d), .gradient = hn::Zero(d)};
    V score = lanes.get_score(0);
    for (std::size_t j = 0; j < direction_count; ++j) {
        const V cross = lanes.get_information(j + 1, 0);
        const V gradient = lanes.get_score(j + 1);
        score = hn::NegMulAdd(cross, gradient, score);
        step.cross = hn::MulAdd(cross, cross, step.cross);
        step.gradient = hn::MulAdd(gradient, gradient, step.gradient);
        lanes.shift[j] = hn::IfThenElseZero(active, cross);
        lanes.delta[j] += hn::IfThenElseZero(active, hn::MulAdd(cross, lanes.beta[0], gradient));
        total_shift[j] += lanes.shift[j];
    }
    step.information = lanes.get_information(0, 0) - step.cross;
    const V change = score / step.information;
    step.squared_norm = hn::MulAdd(change, score, step.gradient);
    const V limit = hn::Set(d, static_cast<T>(max_eta_change)) / max_abs_x;
    lanes.beta[0] += hn::IfThenElseZero(active, hn::Min(hn::Max(change, hn::Neg(limit)), limit));
    return step;
}

class QuasiNewtonSolver {
public:
    QuasiNewtonSolver(const LaneModel& model, MatrixView markers, LaneFits& fits)
        : model_(model),
          markers_(markers),
          fits_(fits),
          null_products_(dot_rows(markers, model.null_derivatives)),
          tolerance_(select_tolerance(model)),
          float_lanes_(model, 1, memory_),
          double_lanes_(model, 1, memory_),
          columns_(memory_.allocate<DoubleVector>(half_count * model.position_count)),
          float_total_shift_(memory_.allocate<FloatVector>(model.direction_count)),
          double_total_shift_(memory_.allocate<DoubleVector>(model.direction_count)) {}

    void fit_markers(std::span<const std::size_t> selected) {
        // Sort by abs(score): a batch iterates until its slowest lane converges, and larger scores need more steps.
        std::vector<std::pair<double, std::size_t>> order;
        order.reserve(selected.size());
        for (const std::size_t marker : selected) order.emplace_back(-std::abs(null_products_[marker, 0]), marker);
        std::ranges::sort(order);
        for (std::size_t first = 0; first < order.size(); first += batch_size) {
            const std::size_t count = std::min(batch_size, order.size() - first);
            for (std::size_t lane = 0; lane < batch_size; ++lane)
                marker_indices_[lane] = order[first + std::min(lane, count - 1)].second;
            load_batch();
            iterate_float();
            for (std::size_t half = 0; half * double_lane_count < count; ++half) refine_double(half);
        }
    }

private:
    /// Transposes the batch into lanes, and initialises it with the null model's Newton step.
    HWY_NOINLINE void load_batch() {
        const std::size_t sample_count = markers_.columns();
        // With many samples the lanes exceed the cache, and the writes are random-access.
        constexpr std::size_t prefetch_distance = 12;
        const std::size_t prefetch_end = sample_count > 2'000 ? sample_count - prefetch_distance : 0;
        const std::uint32_t* sample_positions = model_.sample_positions.data();
        const double* expected = model_.null_derivatives.row(1).data();
        FloatVector* const float_column = float_lanes_.x;
        FloatVector squares = hn::Zero(float_tag);
        for (std::size_t half = 0; half < half_count; ++half) {
            DoubleVector* const column = columns_ + half * model_.position_count;
            DoubleVector sum = hn::Zero(double_tag);
            DoubleVector max_square = hn::Zero(double_tag);
            transpose_markers(markers_, &marker_indices_[half * double_lane_count],
                              [&](std::size_t sample, DoubleVector value) HWY_ATTR {
                                  const DoubleVector square = value * value;
                                  const std::size_t position = sample_positions[sample];
                                  if (sample < prefetch_end) {
                                      __builtin_prefetch(column + sample_positions[sample + prefetch_distance], 1);
                                      __builtin_prefetch(float_column + sample_positions[sample + prefetch_distance],
                                                         1);
                                  }
                                  column[position] = value;
                                  demote_into_half(value, float_column[position], half);
                                  sum += square * hn::Set(double_tag, expected[sample]);
                                  max_square = hn::Max(max_square, square);
                              });
            zero_lanes(column + sample_count, model_.position_count - sample_count);
            demote_into_half(sum, squares, half);
            demote_into_half(hn::Sqrt(max_square), max_abs_x_, half);
        }
        zero_lanes(float_column + sample_count, model_.position_count - sample_count);

        const auto load_null_product = [&](std::size_t column) HWY_ATTR {
            return generate_vector(float_tag,
                                   [&](std::size_t lane) { return null_products_[marker_indices_[lane], column]; });
        };
        float_lanes_.get_score(0) = load_null_product(0);
        // The variance weighted by expected events slightly overestimates the information.
        float_lanes_.get_information(0, 0) =
            squares - load_null_product(1) * load_null_product(1) /
                          hn::Set(float_tag, static_cast<float>(model_.total_event_weight));
        float_lanes_.beta[0] = hn::Zero(float_tag);
        for (std::size_t j = 0; j < model_.direction_count; ++j) {
            float_lanes_.get_information(j + 1, 0) = load_null_product(j + 2);
            float_lanes_.get_score(j + 1) = float_lanes_.delta[j] = float_total_shift_[j] = hn::Zero(float_tag);
        }
        apply_step(float_lanes_, model_.direction_count, max_abs_x_, hn::FirstN(float_tag, batch_size),
                   float_total_shift_);
    }

    /// Iterates in single precision until the next step is predicted to be within the tolerance.
    void iterate_float() {
        const auto broadcast_scalar = [](double value)
                                          HWY_ATTR { return hn::Set(float_tag, static_cast<float>(value)); };
        auto active = hn::FirstN(float_tag, batch_size);
        FloatVector previous_norm = broadcast_scalar(0);
        for (int iteration = 0; iteration < max_float_iterations && !hn::AllFalse(float_tag, active); ++iteration) {
            float_lanes_.evaluate();
            const auto step = apply_step(float_lanes_, model_.direction_count, max_abs_x_, active, float_total_shift_);
            // `leverage` is the maximum change of eta per standard error. `drift` estimates from it the distance of the
            // covariates' information from the identity. Later iterations measure the convergence rate directly.
            const FloatVector leverage = max_abs_x_ / hn::Sqrt(step.information);
            const FloatVector step_norm = hn::Sqrt(step.squared_norm);
            const FloatVector drift =
                hn::Abs(float_lanes_.beta[0]) * leverage * broadcast_scalar(0.3 * std::sqrt(model_.direction_count));
            const FloatVector rate = hn::Min(broadcast_scalar(1), iteration < 2 ? drift : step_norm / previous_norm);
            const FloatVector predicted_norm =
                hn::MulAdd(hn::Sqrt(step.gradient), rate, broadcast_scalar(0.15) * step.squared_norm * leverage);
            const FloatVector max_norm =
                hn::Max(broadcast_scalar(1.5 * tolerance_.max_se_error) / leverage, broadcast_scalar(2e-6));
            const FloatVector max_cross =
                broadcast_scalar(std::max(tolerance_.max_cross_fraction, 1e-12)) * step.information;
            active = hn::And(active, hn::Or(predicted_norm > max_norm, step.cross * rate * rate > max_cross));
            previous_norm = step_norm;
        }
        float_unconverged_ = hn::IfThenElseZero(active, broadcast_scalar(1));
    }

    void refine_double(std::size_t half) {
        const auto broadcast_scalar = [](double value) HWY_ATTR { return hn::Set(double_tag, value); };
        const std::size_t q = model_.direction_count;
        double_lanes_.x = columns_ + half * model_.position_count;
        double_lanes_.beta[0] = promote_half(float_lanes_.beta[0], half);
        for (std::size_t j = 0; j < q; ++j) {
            double_lanes_.delta[j] = promote_half(float_lanes_.delta[j], half);
            double_lanes_.shift[j] = double_total_shift_[j] = promote_half(float_total_shift_[j], half);
        }
        const DoubleVector max_abs_x = promote_half(max_abs_x_, half);
        auto active =
            hn::And(promote_half(float_unconverged_, half) == broadcast_scalar(0), hn::IsFinite(double_lanes_.beta[0]));
        DoubleVector variance = broadcast_scalar(0);
        DoubleVector model_variance = broadcast_scalar(0);
        DoubleVector gain = broadcast_scalar(0);
        for (int iteration = 0; iteration < max_double_iterations && !hn::AllFalse(double_tag, active); ++iteration) {
            double_lanes_.evaluate();
            const auto step = apply_step(double_lanes_, q, max_abs_x, active, double_total_shift_);
            active = hn::And(active, double_lanes_.max_abs_eta < broadcast_scalar(double_lanes_.abs_eta_limit));
            active = hn::And(active, step.information > broadcast_scalar(1e-6 * model_.total_event_weight));
            const DoubleVector inverse = broadcast_scalar(1) / step.information;
            const auto within_tolerance = step.squared_norm * max_abs_x * max_abs_x * inverse <=
                                          broadcast_scalar(std::pow(2 * tolerance_.max_se_error, 2));
            const auto converged = hn::And(hn::And(active, within_tolerance),
                                           step.cross * inverse <= broadcast_scalar(tolerance_.max_cross_fraction));
            model_variance = hn::IfThenElse(converged, inverse, model_variance);
            variance = hn::IfThenElse(
                converged, model_.robust ? double_lanes_.sum_squared_cluster_scores() * inverse * inverse : inverse,
                variance);
            gain = hn::IfThenElse(
                converged, hn::MulAdd(broadcast_scalar(0.5), step.squared_norm, double_lanes_.loglik_gain), gain);
            active = hn::AndNot(converged, active);
        }
        store_fits(half, extract_lanes(variance), extract_lanes(variance / model_variance), extract_lanes(gain));
    }

    using LaneArray = std::array<double, double_lane_count>;

    void store_fits(std::size_t half, const LaneArray& variance, const LaneArray& design_effect,
                    const LaneArray& gain) {
        const std::size_t q = model_.direction_count;
        const LaneArray beta = extract_lanes(double_lanes_.beta[0]);
        for (std::size_t lane = 0; lane < double_lane_count; ++lane) {
            const std::size_t marker = marker_indices_[half * double_lane_count + lane];
            fits_.coefficients[marker, q] = beta[lane];
            if (variance[lane] > 0) {
                fits_.converged[marker] = 1;
                fits_.variance[marker, 0] = variance[lane];
                fits_.design_effect[marker] = design_effect[lane];
                fits_.loglik_gain[marker] = gain[lane];
                continue;
            }
            for (std::size_t j = 0; j < q; ++j) {
                fits_.coefficients[marker, j] = extract_lanes(
                    hn::NegMulAdd(double_total_shift_[j], double_lanes_.beta[0], double_lanes_.delta[j]))[lane];
            }
        }
    }

    const LaneModel& model_;
    MatrixView markers_;
    LaneFits& fits_;
    Matrix null_products_;  ///< Each marker's products with LaneModel::null_derivatives.
    Tolerance tolerance_;
    LaneMemory memory_;
    LaneLikelihood<float, Directions::shared> float_lanes_;
    LaneLikelihood<double, Directions::shared> double_lanes_;
    DoubleVector* columns_;           ///< [half][position]
    FloatVector* float_total_shift_;  ///< The cumulative shift subtracted from the probe, by direction.
    DoubleVector* double_total_shift_;
    std::array<std::size_t, batch_size> marker_indices_{};
    FloatVector max_abs_x_{};          ///< max |x|
    FloatVector float_unconverged_{};  ///< 1 where single precision did not converge.
};

}  // namespace

void run_quasi_newton_solver(const LaneModel& model, MatrixView markers, std::span<const std::size_t> selected,
                             LaneFits& fits) {
    QuasiNewtonSolver(model, markers, fits).fit_markers(selected);
}

}  // namespace coxmed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coxmed {

HWY_EXPORT(run_quasi_newton_solver);

void fit_lanes_quasi_newton(const LaneModel& model, MatrixView markers, std::span<const std::size_t> selected,
                            LaneFits& fits) {
    HWY_DYNAMIC_DISPATCH(run_quasi_newton_solver)(model, markers, selected, fits);
}

}  // namespace coxmed
#endif
