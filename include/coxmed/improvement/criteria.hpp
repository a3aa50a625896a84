#pragma once

#include <bitset>
#include <memory>
#include <span>

#include "coxmed/improvement/design.hpp"
#include "coxmed/improvement/result.hpp"

namespace coxmed {

using CriterionSet = std::bitset<criterion_count>;

/// Computes each marker's criteria relative to the baseline model, for one outcome and its case weights.
class MarkerCriteria {
public:
    /// Fits the baseline model. If that fails, every marker is not_converged. Keeps a reference to `design`.
    MarkerCriteria(const ImprovementDesign& design, const Outcome& outcome);
    ~MarkerCriteria();

    [[nodiscard]] BaselineSummary summarise_baseline() const;

    /// Writes results[i] for row i of the standardised `markers`. Thread-safe.
    /// If `requested` is not empty, the expensive criteria that are not in requested[i] stay NaN.
    void evaluate(MatrixView markers, std::span<MarkerStatistics> results,
                  std::span<const CriterionSet> requested = {}) const;

private:
    class Models;
    std::unique_ptr<const Models> models_;
};

}  // namespace coxmed
