#include "survival/coordinate_descent.hpp"

#include <algorithm>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "survival/coordinate_descent_simd.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace coxmed::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

double run_sweep(const PenalisedQuadratic& problem, std::span<double> coefficients, PaddedRow<double> gradient) {
    const double lambda = problem.lambda;
    const double gamma = problem.penalty.get_concavity();
    const PenaltyKind kind = problem.penalty.kind;
    const double rescale_factor = kind == PenaltyKind::mcp ? gamma / (gamma - 1) : (gamma - 1) / (gamma - 2);
    const double scad_offset = gamma * lambda / (gamma - 1);
    // The t >= 0 with magnitude - t = P'(t), or 0 if there is none.
    const auto apply_threshold = [&](double magnitude) {
        if (!(magnitude > lambda)) return 0.0;
        if (kind == PenaltyKind::lasso || (kind == PenaltyKind::scad && magnitude <= 2 * lambda))
            return magnitude - lambda;
        if (magnitude > gamma * lambda) return magnitude;
        return rescale_factor * (magnitude - (kind == PenaltyKind::mcp ? lambda : scad_offset));
    };

    const hn::CappedTag<double, 8> d;
    double* const gradient_data = gradient.data();
    double max_change = 0;
    for (std::size_t j = 0; j < coefficients.size(); ++j) {
        const double v = problem.scale[j];
        const double inverse = 1 / v;
        const double z = gradient_data[j] + v * coefficients[j];
        const double updated =
            (j < problem.unpenalised_count ? z : std::copysign(apply_threshold(std::abs(z)), z)) * inverse;
        const double change = updated - coefficients[j];
        if (change == 0) continue;
        coefficients[j] = updated;
        max_change = std::max(max_change, std::abs(change) * v);
        const double* const row = problem.curvature.row(j).data();
        HWY_UNROLL(2) for (std::size_t offset = 0; offset < coefficients.size(); offset += hn::Lanes(d)) {
            hn::Store(hn::NegMulAdd(hn::Set(d, change), hn::Load(d, row + offset), hn::Load(d, gradient_data + offset)),
                      d, gradient_data + offset);
        }
    }
    return max_change;
}

}  // namespace coxmed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace coxmed {

HWY_EXPORT(run_sweep);

double sweep_coordinates(const PenalisedQuadratic& problem, std::span<double> coefficients,
                         PaddedRow<double> gradient) {
    require_shape(gradient.size() == coefficients.size() && problem.curvature.columns() == coefficients.size(),
                  "sweep_coordinates");
    return HWY_DYNAMIC_DISPATCH(run_sweep)(problem, coefficients, gradient);
}

}  // namespace coxmed
#endif
