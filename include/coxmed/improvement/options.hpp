#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "coxmed/improvement/result.hpp"
#include "coxmed/stats/standardise.hpp"
#include "coxmed/survival/risk_sets.hpp"

namespace coxmed {

/// The functional form of a marker's effect g(u) in the confounder u.
enum class EffectModel : std::uint8_t {
    varying,  ///< A cubic spline with one interior knot, which includes the constant effects.
    literal,  ///< The same spline without its first basis function, so that g is 0 at the minimum of u.
    constant  ///< One coefficient, with a baseline that is linear in u.
};

inline constexpr std::array<std::string_view, 3> effect_model_names{"varying", "literal", "constant"};

[[nodiscard]] constexpr std::string_view to_string(EffectModel model) {
    return effect_model_names.at(std::to_underlying(model));
}

inline constexpr std::size_t max_fold_count = 100;

struct ImprovementOptions {
    EffectModel model = EffectModel::varying;
    /// Ascending times at which risks are evaluated. Default: the quartiles of all observed times.
    std::optional<HorizonTimes> horizons;
    ProbeCleaning cleaning;
    Ties ties = Ties::efron;
    std::size_t perturbation_count = 500;
    std::size_t fold_count = 5;  ///< 0 skips the cross-validation; otherwise from 2 to max_fold_count.
    double level = 0.05;
    std::uint64_t seed = 1;
};

}  // namespace coxmed
