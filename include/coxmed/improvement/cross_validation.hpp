#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "coxmed/improvement/design.hpp"

namespace coxmed {

/// Gains on samples that were used neither to select the marker nor to fit its coefficients.
struct ValidatedGain {
    double idi = no_value;      ///< At the middle horizon, from the pooled held-out risks of all folds.
    double delta_c = no_value;  ///< Over the pairs within a fold, since two folds' predictors have different origins.
};

/// Returns each sample's fold index, stratified by event status. `fold_count` is from 1 to max_fold_count.
[[nodiscard]] std::vector<std::uint8_t> draw_folds(const Outcome& outcome, std::size_t fold_count, std::uint64_t seed);

/// Cross-validates selection and fit jointly. Each fold ranks all markers by their test statistic on its training
/// samples, and the gain at rank r is that of the marker with rank r in that fold.
class CrossValidation {
public:
    /// Returns the standardised values of the markers with these indices, as rows.
    using FetchMarkers = std::function<Matrix(std::span<const std::size_t> indices)>;

    /// Fits each fold's baseline model; a fold is skipped if that fails. `fold_count` may be 0.
    /// Keeps references to `design` and `outcome`.
    CrossValidation(const ImprovementDesign& design, const Outcome& outcome, std::size_t fold_count,
                    std::uint64_t seed);
    ~CrossValidation();

    [[nodiscard]] std::size_t fold_count() const { return folds_.size(); }

    /// Writes statistics[marker * fold_count() + fold], the test statistic of each standardised marker on each fold's
    /// training samples, or NaN if its fit fails. Thread-safe.
    void compute_training_statistics(MatrixView markers, std::span<float> statistics) const;

    /// Returns the gain at each of the 0-based `ranks`, given the `training_statistics` of all markers. It is NaN if
    /// more than half of the folds are skipped, or if a remaining fold has no fitted marker at that rank.
    /// Calls `fetch_markers` exactly once per fold, so it may be collective.
    [[nodiscard]] std::vector<ValidatedGain> compute_gains(std::span<const std::size_t> ranks,
                                                           std::span<const float> training_statistics,
                                                           const FetchMarkers& fetch_markers) const;

private:
    class Fold;

    const ImprovementDesign& design_;
    const Outcome& outcome_;
    std::vector<std::unique_ptr<const Fold>> folds_;  ///< Null for a skipped fold.
};

}  // namespace coxmed
