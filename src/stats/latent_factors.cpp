#include "coxmed/stats/latent_factors.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "coxmed/stats/least_squares.hpp"
#include "coxmed/stats/products.hpp"
#include "coxmed/stats/random.hpp"
#include "coxmed/stats/standardise.hpp"
#include "coxmed/stats/symmetric.hpp"

namespace coxmed {
namespace {

/// The number of partial sums. It is independent of the thread count, so that rounding is reproducible.
constexpr std::size_t partition_count = 8;
/// The number of directions iterated beyond those kept, which accelerates convergence.
constexpr std::size_t oversampling_count = 4;

/// directions * probes' * probes
Matrix multiply_cross_product(MatrixView directions, Rows<const float> probes, Executor& executor) {
    const std::size_t block_size =
        probes.columns() < 2'500 ? 48 : 24;  // a block is read twice and should fit the cache
    const std::size_t count = directions.rows();
    BasicMatrix<float> float_directions(count, probes.columns());
    for (std::size_t i = 0; i < count; ++i) std::ranges::copy(directions.row(i), float_directions.row(i).begin());

    std::vector partial_sums(partition_count, BasicMatrix<float>(count, probes.columns()));
    executor.for_each(partition_count, [&](std::size_t partition, std::size_t /*thread*/) {
        BasicMatrix<float> loadings;
        for (std::size_t first = partition * block_size; first < probes.rows(); first += partition_count * block_size) {
            const auto block = probes.slice(first, std::min(block_size, probes.rows() - first));
            loadings.reshape(count, block.rows());
            dot_rows(float_directions, block, loadings);
            add_combinations(loadings, block, partial_sums[partition]);
        }
    });
    Matrix sum(count, probes.columns());
    for (const auto& partial_sum : partial_sums) {
        for (std::size_t index = 0; index < count * sum.stride(); ++index)
            sum.data()[index] += partial_sum.data()[index];
    }
    return sum;
}

/// An orthonormal basis of the rows, extended to `size` rows with random directions.
Matrix complete_basis(MatrixView rows, std::size_t size, RandomStream& random) {
    OrthonormalBasis basis(rows.columns());
    for (std::size_t i = 0; i < rows.rows(); ++i) basis.add(rows.row(i));
    std::vector<double> direction(rows.columns());
    while (basis.rows().rows() < size) {
        random.fill_normal(direction);
        basis.add(direction);
    }
    return Matrix(basis.rows());
}

std::size_t count_above_noise(std::span<const double> eigenvalues, Rows<const float> probes, std::size_t max_count,
                              const FactorOptions& options) {
    const auto probe_count = static_cast<double>(probes.rows());
    double remaining_variance = probe_count * static_cast<double>(probes.columns() - 1);
    std::size_t factor_count = 0;
    for (; factor_count < std::min(max_count, eigenvalues.size()); remaining_variance -= eigenvalues[factor_count++]) {
        const auto df = static_cast<double>(options.residual_df - factor_count);
        const double noise_edge =
            remaining_variance / (probe_count * df) * std::pow(std::sqrt(df) + std::sqrt(probe_count), 2);
        // The second test stops at the rounding error of a matrix of low rank.
        if (eigenvalues[factor_count] <= options.noise_edge_multiple * noise_edge ||
            eigenvalues[factor_count] <= 1e-6 * eigenvalues[0])
            break;
    }
    return factor_count;
}

}  // namespace

Matrix compute_latent_factors(Rows<const float> probes, const FactorOptions& options, Executor& executor) {
    // Relative to noise at half its eigenvalue, a factor's squared norm grows 4-fold per iteration. A factor at the
    // threshold, with the fraction 1 / sample count of a random start, thus dominates within this many iterations.
    const auto min_iterations = static_cast<std::size_t>(1 + std::log2(probes.columns()) / 3);
    constexpr std::size_t max_iterations = 12;
    const std::size_t rank = std::min(options.residual_df, probes.rows());
    const std::size_t max_count = std::min(options.max_count, rank > 0 ? rank - 1 : 0);
    Matrix leading(0, probes.columns());
    if (max_count == 0) return leading;

    RandomStream random(options.seed, {probes.rows(), probes.columns()});
    const auto compute_basis_size = [&](std::size_t factor_count) {
        return std::min((factor_count + oversampling_count + 7) / 8 * 8, rank);
    };
    std::size_t size = compute_basis_size(options.is_count_fixed ? max_count : std::min<std::size_t>(max_count, 4));
    std::size_t factor_count = 0;
    std::vector<double> previous_eigenvalues;
    for (std::size_t iteration = 1; iteration <= max_iterations; ++iteration) {
        const Matrix basis = complete_basis(leading, size, random);
        const Matrix image = multiply_cross_product(basis, probes, executor);
        const Eigensystem ritz = compute_eigensystem(dot_rows(basis, image));
        leading = Matrix(size, probes.columns());
        add_combinations(ritz.vectors, image, leading);

        factor_count = options.is_count_fixed ? max_count : count_above_noise(ritz.values, probes, max_count, options);
        const bool converged = std::ranges::all_of(std::views::iota(0UZ, factor_count), [&](std::size_t i) {
            return i < previous_eigenvalues.size() && ritz.values[i] <= 1.001 * previous_eigenvalues[i];
        });
        previous_eigenvalues = ritz.values;
        if (compute_basis_size(factor_count) > size) {
            size = std::min(2 * size, compute_basis_size(max_count));
            iteration = 0;
        } else if (converged && iteration >= min_iterations) {
            break;
        }
    }
    OrthonormalBasis factors(probes.columns());
    for (std::size_t i = 0; i < factor_count; ++i) factors.add(leading.row(i));
    return standardise_rows(factors.rows());
}

}  // namespace coxmed
