#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "coxmed/survival/cox.hpp"

namespace coxmed {

struct ScoreTest {
    double chi_squared = no_value;
    std::size_t df = 0;
};

/// The score test of theta = 0 in beta(t) = beta + theta g(t), with g = 1 - the left-continuous Kaplan-Meier curve of
/// all samples, as in survival::cox.zph. `term` is the zero-based term index of each row of x. Returns one test per
/// term, then the global test. Columns with an infinite coefficient are excluded.
[[nodiscard]] std::vector<ScoreTest> test_proportional_hazards(const RiskSets& risk_sets, MatrixView x,
                                                               const CoxFit& fit, std::span<const std::size_t> term);

}  // namespace coxmed
