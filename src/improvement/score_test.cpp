#include "improvement/score_test.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

#include "coxmed/stats/least_squares.hpp"
#include "coxmed/stats/products.hpp"
#include "coxmed/survival/partial_likelihood.hpp"

namespace coxmed {
namespace {

/// Appends the elementwise product of `factors` as a row.
template <class T>
void append_product(BasicMatrix<T>& matrix, const auto&... factors) {
    const auto multiply = [](auto... values) { return static_cast<T>((values * ...)); };
    matrix.append(
        std::vector<T>(std::from_range, std::views::zip_transform(multiply, std::span<const double>{factors}...)));
}

}  // namespace

ApproximateScoreTest::ApproximateScoreTest(const ImprovementDesign& design, const MarkerModel& model)
    : df_(design.basis.rows()),
      linear_weights_(0, design.basis.columns()),
      quadratic_weights_(0, design.basis.columns()) {
    PartialLikelihood likelihood(model.risk_sets());
    likelihood.evaluate(model.get_baseline_fit().eta);
    std::vector<double> sqrt_expected(std::from_range, likelihood.expected());
    for (double& value : sqrt_expected) value = std::sqrt(std::max(value, 0.0));
    Matrix weighted_columns = make_row_matrix(sqrt_expected);
    for (std::size_t l = 0; l < design.baseline.rows(); ++l)
        append_product(weighted_columns, sqrt_expected, design.baseline.row(l));
    OrthonormalBasis directions(sqrt_expected.size());
    for (std::size_t l = 0; l < weighted_columns.rows(); ++l) directions.add(weighted_columns.row(l));
    direction_count_ = directions.rows().rows();

    for (std::size_t j = 0; j < df_; ++j) append_product(linear_weights_, likelihood.residual(), design.basis.row(j));
    for (std::size_t j = 0; j < df_; ++j) {
        for (std::size_t l = 0; l < direction_count_; ++l) {
            append_product(linear_weights_, sqrt_expected, directions.rows().row(l), design.basis.row(j));
        }
        for (std::size_t k = 0; k <= j; ++k) {
            append_product(quadratic_weights_, likelihood.expected(), design.basis.row(j), design.basis.row(k));
        }
    }
}

std::vector<double> ApproximateScoreTest::compute_statistics(MatrixView markers,
                                                             std::span<const std::size_t> sample_indices) const {
    BasicMatrix<float> values;
    BasicMatrix<float> squares;
    values.reshape(markers.rows(), sample_indices.size());
    squares.reshape(markers.rows(), sample_indices.size());
    for (std::size_t marker = 0; marker < markers.rows(); ++marker) {
        const std::span source = markers.row(marker);
        const std::span value_row = values.row(marker);
        const std::span square_row = squares.row(marker);
        for (std::size_t i = 0; i < sample_indices.size(); ++i) {
            const auto value = static_cast<float>(source[sample_indices[i]]);
            value_row[i] = value;
            square_row[i] = value * value;
        }
    }
    BasicMatrix<float> linear(markers.rows(), linear_weights_.rows());
    BasicMatrix<float> quadratic(markers.rows(), quadratic_weights_.rows());
    dot_rows(values, linear_weights_, linear);
    dot_rows(squares, quadratic_weights_, quadratic);

    std::vector<double> statistics(markers.rows());
    std::array<double, spline_basis_size> score{};
    std::array<double, spline_basis_size * spline_basis_size> variance{};
    for (std::size_t marker = 0; marker < markers.rows(); ++marker) {
        const std::span projections = linear.row(marker).subspan(df_);
        for (std::size_t j = 0, entry = 0; j < df_; ++j) {
            score[j] = linear[marker, j];
            for (std::size_t k = 0; k <= j; ++k) {
                float sum = quadratic[marker, entry++];
                for (std::size_t l = 0; l < direction_count_; ++l) {
                    sum -= projections[j * direction_count_ + l] * projections[k * direction_count_ + l];
                }
                variance[j * df_ + k] = sum;
            }
        }
        statistics[marker] = compute_wald_statistic(std::span{score}.first(df_), std::span{variance}.first(df_ * df_));
    }
    return statistics;
}

}  // namespace coxmed
