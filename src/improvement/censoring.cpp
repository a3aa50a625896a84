#include "improvement/censoring.hpp"

#include <algorithm>
#include <cstddef>

#include "coxmed/survival/kaplan_meier.hpp"

namespace coxmed {

// With events first, the weight at risk is R(t) = W S(t-) G(t-) exactly, so G is derived from S and R.
std::vector<double> compute_inverse_censoring_weights(const Outcome& outcome) {
    const std::vector<SurvivalStep> curve = compute_kaplan_meier(outcome);
    std::vector<double> weights(outcome.size());
    for (std::size_t i = 0; i < outcome.size(); ++i) {
        if (outcome.event[i] == 0) continue;
        const auto step = std::ranges::lower_bound(curve, outcome.time[i], {}, &SurvivalStep::time);
        const double survival = find_survival_before(curve, outcome.time[i]);
        weights[i] =
            (outcome.weight.empty() ? 1 : outcome.weight[i]) * curve.front().at_risk * survival / step->at_risk;
    }
    return weights;
}

}  // namespace coxmed
