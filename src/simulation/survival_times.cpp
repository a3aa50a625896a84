#include "simulation/survival_times.hpp"

#include <algorithm>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>
#include <limits>
#include <numeric>

#include "coxmed/core/error.hpp"

namespace coxmed {
namespace {

/// Times and the censoring limit stay finite and distinct while |log hazard| is below this.
constexpr double max_abs_log_hazard = 300;

double solve_censoring_limit(std::span<const double> log_hazards, double censoring) {
    const auto compute_excess = [&](double log_limit) {
        double censored = 0;
        for (const double log_hazard : log_hazards) {
            const double x = std::exp(log_hazard + log_limit);
            censored -= std::expm1(-x) / x;
        }
        return censored / static_cast<double>(log_hazards.size()) - censoring;
    };
    const auto [min_log_hazard, max_log_hazard] = std::ranges::minmax(log_hazards);
    const double min_log_limit = -max_log_hazard - 40;
    const double max_log_limit = -min_log_hazard + 40;
    if (compute_excess(max_log_limit) >= 0) return std::numeric_limits<double>::infinity();
    std::uintmax_t max_iterations = 100;
    const auto [low, high] = boost::math::tools::toms748_solve(
        compute_excess, min_log_limit, max_log_limit, [](double a, double b) { return std::abs(b - a) < 1e-9; },
        max_iterations);
    return std::exp(std::midpoint(low, high));
}

}  // namespace

Outcome draw_survival(std::span<const double> log_hazards, double censoring, RandomStream stream) {
    if (!std::ranges::all_of(log_hazards, [](double eta) { return std::abs(eta) < max_abs_log_hazard; })) {
        throw InputError{"the effects are so large that the hazards overflow. Use smaller effects"};
    }
    const double limit = solve_censoring_limit(log_hazards, censoring);
    Outcome outcome;
    for (const double log_hazard : log_hazards) {
        const double event_time = stream.draw_exponential() * std::exp(-log_hazard);
        const double censoring_time = stream.draw_uniform() * limit;
        outcome.time.push_back(std::min(event_time, censoring_time));
        outcome.event.push_back(event_time <= censoring_time ? 1 : 0);
    }
    return outcome;
}

}  // namespace coxmed
