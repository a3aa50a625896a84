// Newton's method with step halving and each lane's full information matrix, at O(samples * columns^2) per step.
// Exact fits take most steps in single precision, so that one evaluation in double precision usually suffices.

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>

#include "survival/lane_model.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "survival/full_newton_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "survival/lane_likelihood_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace coxmed::HWY_NAMESPACE {
namespace {

constexpr DoubleTag d;
using DoubleMask = hn::Mask<DoubleTag>;

/// A diverging coefficient needs more evaluations than this, so it is never reported as converged.
constexpr int max_double_evaluations = 16;
constexpr int max_float_evaluations = 8;
constexpr double float_step_tolerance = 2e-3;  // the next step is about its square

/// The likelihood in one precision, with the Cholesky factor of its information.
template <class T>
class NewtonLanes : public LaneLikelihood<T, Directions::per_lane> {
public:
    using Tag = hn::ScalableTag<T>;
    using V = hn::Vec<Tag>;

    NewtonLanes(const LaneModel& model, LaneMemory& memory)
        : LaneLikelihood<T, Directions::per_lane>(model, model.direction_count + model.modifiers.rows(), memory),
          model_(model),
          column_count_(model.direction_count + model.modifiers.rows()),
          cholesky_(memory.allocate<V>(column_count_ * column_count_)) {
        solution = memory.allocate<V>(column_count_);
    }

    V* solution;  ///< [column]

    [[nodiscard]] static V broadcast_scalar(double value) { return hn::Set(Tag{}, static_cast<T>(value)); }

    /// Factorises the information of the active lanes; the others keep their last factor. Returns the lanes whose
    /// pivots all exceed the singularity threshold.
    hn::Mask<Tag> factorise(hn::Mask<Tag> active) {
        hn::Mask<Tag> nonsingular = active;
        for (std::size_t row = 0; row < column_count_; ++row) {
            V* const left = cholesky_ + row * column_count_;
            for (std::size_t column = 0; column <= row; ++column) {
                const V* const right = cholesky_ + column * column_count_;
                std::array<V, 2> sums{this->get_information(row, column), broadcast_scalar(0)};
                for (std::size_t j = 0; j + 1 < column; j += 2) {
                    sums[0] = hn::NegMulAdd(left[j], right[j], sums[0]);
                    sums[1] = hn::NegMulAdd(left[j + 1], right[j + 1], sums[1]);
                }
                if (column % 2 == 1) sums[1] = hn::NegMulAdd(left[column - 1], right[column - 1], sums[1]);
                const V remainder = sums[0] + sums[1];
                if (column < row) {
                    left[column] = hn::IfThenElse(active, remainder * right[column], left[column]);
                } else {
                    nonsingular = hn::And(
                        nonsingular,
                        remainder >
                            broadcast_scalar(row < model_.direction_count ? 1e-7 : 1e-8 * model_.total_event_weight));
                    left[row] = hn::IfThenElse(active, broadcast_scalar(1) / hn::Sqrt(remainder), left[row]);
                }
            }
        }
        return nonsingular;
    }

    /// Multiplies the solution by the inverse information, in the rows from `first` on. Earlier rows are treated as 0.
    void solve(std::size_t first = 0) {
        for (std::size_t row = first; row < column_count_; ++row) {
            const V* const left = cholesky_ + row * column_count_;
            V remainder = solution[row];
            for (std::size_t j = first; j < row; ++j) remainder = hn::NegMulAdd(left[j], solution[j], remainder);
            solution[row] = remainder * left[row];
        }
        for (std::size_t row = column_count_; row-- > first;) {
            const V* const left = cholesky_ + row * column_count_;
            const V value = solution[row] *= left[row];
            for (std::size_t j = first; j < row; ++j) solution[j] = hn::NegMulAdd(left[j], value, solution[j]);
        }
    }

    /// The scaled max norm of `step`. A shared direction has unit information, so its scale is 1 / sqrt(events).
    [[nodiscard]] V compute_step_norm(const V* step) const {
        V norm = broadcast_scalar(0);
        for (std::size_t j = 0; j < column_count_; ++j) {
            norm = hn::Max(
                norm, hn::Abs(step[j]) *
                          broadcast_scalar(j < model_.direction_count ? 1 / std::sqrt(model_.total_event_weight) : 1));
        }
        return norm;
    }

private:
    const LaneModel& model_;
    std::size_t column_count_;
    V* cholesky_;  ///< The lower triangle, with the inverses of its diagonal.
};

class FullNewtonSolver {
public:
    FullNewtonSolver(const LaneModel& model, MatrixView markers, LaneFits& fits)
        : model_(model),
          markers_(markers),
          fits_(fits),
          direction_count_(model.direction_count),
          column_count_(model.direction_count + model.modifiers.rows()),
          double_lanes_(model, memory_),
          step_(memory_.allocate<DoubleVector>(column_count_)),
          values_(memory_.allocate<DoubleVector>(half_count * model.position_count)) {
        if (model.exact) float_lanes_.emplace(model, memory_);
    }

    void fit_markers(std::span<const std::size_t> selected) {
        for (std::size_t first = 0; first < selected.size(); first += batch_.size()) {
            for (std::size_t lane = 0; lane < batch_.size(); ++lane) {
                batch_[lane] = selected[std::min(first + lane, selected.size() - 1)];
            }
            transpose_batch();
            if (float_lanes_) iterate_float();
            for (std::size_t half = 0; half < half_count && first + half * double_lane_count < selected.size();
                 ++half) {
                marker_indices_ = batch_.data() + half * double_lane_count;
                double_lanes_.x = values_ + half * model_.position_count;
                initialise_coefficients(half);
                iterate_double();
            }
        }
    }

private:
    static constexpr std::size_t half_count = hn::MaxLanes(FloatTag{}) / double_lane_count;

    void transpose_batch() {
        for (std::size_t half = 0; half < half_count; ++half) {
            DoubleVector* const double_column = values_ + half * model_.position_count;
            const std::uint32_t* const sample_positions = model_.sample_positions.data();
            transpose_markers(markers_, &batch_[half * double_lane_count],
                              [&](std::size_t sample, DoubleVector value)
                                  HWY_ATTR { double_column[sample_positions[sample]] = value; });
            zero_lanes(double_column + markers_.columns(), model_.position_count - markers_.columns());
            if (!float_lanes_) continue;
            FloatVector* const float_column = float_lanes_->x;
            for (std::size_t position = 0, end = model_.position_count; position < end; ++position)
                demote_into_half(double_column[position], float_column[position], half);
        }
    }

    /// Iterates from the null model in single precision, until one more step with the exact score suffices.
    void iterate_float() {
        NewtonLanes<float>& float_lanes = *float_lanes_;
        zero_lanes(float_lanes.beta, column_count_);
        auto active = hn::FirstN(FloatTag{}, batch_.size());
        float_converged_ = float_lanes.broadcast_scalar(0);
        for (int iteration = 0; iteration < max_float_evaluations && !hn::AllFalse(FloatTag{}, active); ++iteration) {
            float_lanes.evaluate();
            active = float_lanes.factorise(active);
            for (std::size_t j = 0; j < column_count_; ++j) float_lanes.solution[j] = float_lanes.get_score(j);
            float_lanes.solve();
            for (std::size_t j = 0; j < column_count_; ++j)
                float_lanes.beta[j] += hn::IfThenElseZero(active, float_lanes.solution[j]);
            const auto within_tolerance = hn::And(active, float_lanes.compute_step_norm(float_lanes.solution) <
                                                              float_lanes.broadcast_scalar(float_step_tolerance));
            float_converged_ = hn::IfThenElse(within_tolerance, float_lanes.broadcast_scalar(1), float_converged_);
            active = hn::AndNot(within_tolerance, active);
        }
    }

    /// One step with the exact score and the single-precision information.
    void take_mixed_precision_step(std::size_t half) {
        NewtonLanes<float>& float_lanes = *float_lanes_;
        for (std::size_t j = 0; j < column_count_; ++j) double_lanes_.beta[j] = promote_half(float_lanes.beta[j], half);
        double_lanes_.evaluate_score();
        for (std::size_t j = 0; j < column_count_; ++j)
            demote_into_half(double_lanes_.get_score(j), float_lanes.solution[j], half);
        float_lanes.solve();
        const DoubleMask float_converged = promote_half(float_converged_, half) > hn::Zero(d);
        for (std::size_t j = 0; j < column_count_; ++j) {
            step_[j] = hn::IfThenElseZero(float_converged,
                                          double_lanes_.beta[j] + promote_half(float_lanes.solution[j], half));
        }
    }

    /// The initial value is treated as a step from the null model, so step halving corrects a poor one.
    void initialise_coefficients(std::size_t half) {
        if (float_lanes_) {
            take_mixed_precision_step(half);
        } else {
            for (std::size_t j = 0; j < column_count_; ++j) {
                step_[j] =
                    generate_vector(d, [&](std::size_t lane) { return fits_.coefficients[marker_indices_[lane], j]; });
            }
        }
        DoubleVector l1_norm = hn::Zero(d);
        for (std::size_t j = 0; j < column_count_; ++j) l1_norm += hn::Abs(step_[j]);
        for (std::size_t j = 0; j < column_count_; ++j) {
            double_lanes_.beta[j] = step_[j] = hn::IfThenElseZero(l1_norm < hn::Set(d, 100.0), step_[j]);
        }
    }

    /// The last step leaves the coefficients exact, but the variance was computed before it. A p-value's relative
    /// error is about that of the variance times the gain in likelihood.
    [[nodiscard]] DoubleVector compute_tolerance() const {
        if (!model_.exact) return hn::Set(d, 3e-7);
        return hn::Set(d, 1e-9) + hn::Set(d, 1e-7) / (hn::Set(d, 1.0) + hn::Abs(double_lanes_.loglik_gain));
    }

    void iterate_double() {
        DoubleMask active = hn::FirstN(d, double_lane_count);
        DoubleVector best_gain = hn::Zero(d);
        for (int evaluation = 0; evaluation < max_double_evaluations && !hn::AllFalse(d, active); ++evaluation) {
            double_lanes_.evaluate();
            const DoubleMask improved =
                hn::And(double_lanes_.max_abs_eta < hn::Set(d, double_lanes_.abs_eta_limit),
                        double_lanes_.loglik_gain >= best_gain - hn::Set(d, 1e-10 * model_.total_event_weight));
            best_gain = hn::IfThenElse(improved, double_lanes_.loglik_gain, best_gain);
            active = hn::AndNot(hn::AndNot(double_lanes_.factorise(active), improved), active);
            for (std::size_t j = 0; j < column_count_; ++j) double_lanes_.solution[j] = double_lanes_.get_score(j);
            double_lanes_.solve();

            for (std::size_t j = 0; j < column_count_; ++j) {
                step_[j] = hn::IfThenElse(improved, double_lanes_.solution[j], step_[j] * hn::Set(d, 0.5));
                double_lanes_.beta[j] +=
                    hn::IfThenElseZero(active, hn::IfThenElse(improved, step_[j], hn::Neg(step_[j])));
            }
            const DoubleMask converged =
                hn::And(hn::And(active, improved), double_lanes_.compute_step_norm(step_) <= compute_tolerance());
            if (!hn::AllFalse(d, converged)) store_fits(converged);
            active = hn::AndNot(converged, active);
        }
    }

    void store_fits(DoubleMask converged) {
        const auto lane_flags = extract_lanes(hn::IfThenElseZero(converged, hn::Set(d, 1.0)));
        const auto scatter_lanes = [&](DoubleVector values, auto assign) HWY_ATTR {
            const auto lanes = extract_lanes(values);
            for (std::size_t lane = 0; lane < double_lane_count; ++lane) {
                if (lane_flags[lane] != 0) assign(marker_indices_[lane], lanes[lane]);
            }
        };
        scatter_lanes(double_lanes_.loglik_gain, [&](std::size_t marker, double gain) {
            fits_.loglik_gain[marker] = gain;
            fits_.converged[marker] = 1;
        });
        for (std::size_t j = 0; j < column_count_; ++j) {
            scatter_lanes(double_lanes_.beta[j],
                          [&](std::size_t marker, double value) { fits_.coefficients[marker, j] = value; });
        }
        const std::size_t marker_column_count = column_count_ - direction_count_;
        for (std::size_t a = 0; a < marker_column_count; ++a) {
            for (std::size_t b = 0; b < marker_column_count; ++b)
                double_lanes_.solution[direction_count_ + b] = hn::Set(d, a == b ? 1.0 : 0.0);
            double_lanes_.solve(direction_count_);
            for (std::size_t b = 0; b < marker_column_count; ++b) {
                scatter_lanes(double_lanes_.solution[direction_count_ + b], [&](std::size_t marker, double value) {
                    fits_.variance[marker, a * marker_column_count + b] = value;
                });
            }
        }
    }

    const LaneModel& model_;
    MatrixView markers_;
    LaneFits& fits_;
    std::size_t direction_count_;  ///< The leading columns; the marker's columns follow.
    std::size_t column_count_;
    LaneMemory memory_;
    NewtonLanes<double> double_lanes_;
    std::optional<NewtonLanes<float>> float_lanes_;  ///< For exact fits, which have no initial value.
    DoubleVector* step_;
    DoubleVector* values_;  ///< [half][position]
    std::array<std::size_t, half_count * double_lane_count> batch_{};
    const std::size_t* marker_indices_ = nullptr;  ///< The half of the batch that is in double_lanes_.
    FloatVector float_converged_{};                ///< 1 where single precision converged.
};

}  // namespace

void run_newton_solver(const LaneModel& model, MatrixView markers, std::span<const std::size_t> selected,
                       LaneFits& fits) {
    FullNewtonSolver(model, markers, fits).fit_markers(selected);
}

}  // namespace coxmed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coxmed {

HWY_EXPORT(run_newton_solver);

void fit_lanes_newton(const LaneModel& model, MatrixView markers, std::span<const std::size_t> selected,
                      LaneFits& fits) {
    HWY_DYNAMIC_DISPATCH(run_newton_solver)(model, markers, selected, fits);
}

}  // namespace coxmed
#endif
