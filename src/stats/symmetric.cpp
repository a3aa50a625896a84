#include "coxmed/stats/symmetric.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <algorithm>

namespace coxmed {
namespace {

/// Rows is row-major, so the column-major Eigen map is the transpose.
template <class T>
auto map_transposed(Rows<T> rows) {
    using EigenMatrix = std::conditional_t<std::is_const_v<T>, const Eigen::MatrixXd, Eigen::MatrixXd>;
    return Eigen::Map<EigenMatrix, 0, Eigen::OuterStride<>>(
        rows.data(), static_cast<Eigen::Index>(rows.columns()), static_cast<Eigen::Index>(rows.rows()),
        Eigen::OuterStride<>(static_cast<Eigen::Index>(rows.stride())));
}

}  // namespace

std::optional<Matrix> invert_positive_definite(MatrixView matrix, double tolerance) {
    Matrix inverse(matrix.rows(), matrix.rows());
    if (matrix.rows() == 0) return inverse;
    const Eigen::MatrixXd dense = map_transposed(matrix).transpose();
    const Eigen::LLT<Eigen::MatrixXd> factor(dense);
    const double min_pivot = tolerance * std::max(1.0, dense.diagonal().maxCoeff());
    if (factor.info() != Eigen::Success || !(factor.matrixLLT().diagonal().array().square() > min_pivot).all()) {
        return std::nullopt;
    }
    Eigen::MatrixXd solution = Eigen::MatrixXd::Identity(dense.rows(), dense.rows());
    factor.solveInPlace(solution);
    map_transposed(inverse.view()) = solution;
    return inverse;
}

Eigensystem compute_eigensystem(MatrixView matrix) {
    Eigensystem result{.vectors = Matrix(matrix.rows(), matrix.rows())};
    if (matrix.rows() == 0) return result;
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(Eigen::MatrixXd(map_transposed(matrix).transpose()));
    result.values.assign(solver.eigenvalues().begin(), solver.eigenvalues().end());
    std::ranges::reverse(result.values);
    map_transposed(result.vectors.view()) = solver.eigenvectors().rowwise().reverse();
    return result;
}

}  // namespace coxmed
