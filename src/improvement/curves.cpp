#include "improvement/curves.hpp"

#include <cmath>
#include <numeric>

#include "improvement/marker_model.hpp"

namespace coxmed {

// g(u) = B(u)' theta, with variance B(u)' V B(u).
std::vector<EffectCurve> compute_effect_curves(const ImprovementDesign& design, const Outcome& outcome,
                                               MatrixView markers) {
    std::vector<double> points(curve_point_count);
    for (std::size_t i = 0; i < curve_point_count; ++i) {
        points[i] =
            std::lerp(design.knots.front(), design.knots.back(), static_cast<double>(i) / (curve_point_count - 1));
    }
    const Matrix basis = compute_effect_basis(design.model, design.knots, points);
    MarkerFits fits;
    MarkerModel(design, outcome).fit(markers, fits);

    std::vector<EffectCurve> curves(markers.rows(), {.u = points});
    std::vector<double> basis_values(basis.rows());
    for (std::size_t i = 0; i < curve_point_count; ++i) {
        for (std::size_t j = 0; j < basis_values.size(); ++j) basis_values[j] = basis[j, i];
        for (std::size_t row = 0; row < curves.size(); ++row) {
            curves[row].g.push_back(
                std::inner_product(basis_values.begin(), basis_values.end(), fits.beta.row(row).begin(), 0.0));
            curves[row].se.push_back(std::sqrt(compute_quadratic_form(fits.variance.row(row), basis_values)));
        }
    }
    return curves;
}

}  // namespace coxmed
