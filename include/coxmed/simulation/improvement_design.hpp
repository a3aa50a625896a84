#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "coxmed/core/probe_source.hpp"
#include "coxmed/core/study.hpp"
#include "coxmed/stats/random.hpp"

namespace coxmed {

/// The six patterns of effects of Yue and Li (2017), and one with no active marker.
enum class EffectCase : std::uint8_t { i, ii, iii, iv, v, vi, null };

inline constexpr std::array<std::string_view, 7> effect_case_names{"I", "II", "III", "IV", "V", "VI", "null"};

/// The active markers are the first ones.
[[nodiscard]] std::size_t get_active_marker_count(EffectCase effects);

/// g_k(u): the log hazard ratio of the active marker k, counted from 0.
[[nodiscard]] double compute_true_effect(EffectCase effects, std::size_t marker, double u);

/// Standard normal markers with correlation 0.8^|j - k|, a confounder U ~ U(0, u_max), the hazard
/// exp(1 + sum_k g_k(U) X_k), and censoring at U(0, 10).
struct VaryingEffectsDesign {
    EffectCase effects = EffectCase::i;
    std::size_t sample_count = 0;
    std::size_t marker_count = 0;  ///< At least the number of active markers.
    double u_max = 1;
};

struct VaryingEffectsData {
    Study study;                           ///< Its times are ranks, because the times themselves can underflow.
    std::unique_ptr<ProbeSource> markers;  ///< Generated on read, which is fastest in ascending order.
};

[[nodiscard]] VaryingEffectsData draw_varying_effects(const VaryingEffectsDesign& design, const RandomStream& random);

}  // namespace coxmed
