#include "coxmed/stats/splines.hpp"

#include <algorithm>
#include <cstddef>
#include <vector>

#include "coxmed/stats/distributions.hpp"

namespace coxmed {

SplineKnots compute_median_knots(std::span<const double> values) {
    std::vector sorted(values.begin(), values.end());
    std::ranges::sort(sorted);
    return {sorted.front(), compute_quantile(sorted, 0.5), sorted.back()};
}

// The Cox-de Boor recursion on the knot sequence t, in which a term over an empty span is 0:
//   B[j,d](u) = (u - t[j]) / (t[j+d] - t[j]) B[j,d-1](u) + (t[j+d+1] - u) / (t[j+d+1] - t[j+1]) B[j+1,d-1](u)
Matrix compute_cubic_basis(const SplineKnots& knots, std::span<const double> points) {
    constexpr std::size_t degree = 3;
    const auto [low, middle, high] = knots;
    const std::array t{low, low, low, low, middle, high, high, high, high};
    const auto divide_or_zero = [](double numerator, double denominator) {
        return denominator > 0 ? numerator / denominator : 0;
    };

    Matrix basis(t.size() - degree - 1, points.size());
    for (std::size_t i = 0; i < points.size(); ++i) {
        const double u = points[i];
        std::array<double, t.size() - 1> b{};
        b[u < middle ? degree : degree + 1] = 1;
        for (std::size_t d = 1; d <= degree; ++d) {
            for (std::size_t j = 0; j + d < b.size(); ++j) {
                b[j] = divide_or_zero(u - t[j], t[j + d] - t[j]) * b[j] +
                       divide_or_zero(t[j + d + 1] - u, t[j + d + 1] - t[j + 1]) * b[j + 1];
            }
        }
        for (std::size_t j = 0; j < basis.rows(); ++j) basis[j, i] = b[j];
    }
    return basis;
}

}  // namespace coxmed
