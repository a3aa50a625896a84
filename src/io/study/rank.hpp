#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "coxmed/core/study.hpp"

namespace coxmed::pheno {

/// The group of a sample that does not contribute to the likelihood.
inline constexpr std::uint32_t no_group = std::numeric_limits<std::uint32_t>::max();

/// Groups of samples, numbered from 0, that a Cox model compares with each other: those of one stratum that
/// overlapping risk sets connect. A sample that is at risk at no event has no_group.
[[nodiscard]] std::vector<std::uint32_t> compute_risk_groups(const Outcome& outcome);

enum class Redundancy : std::uint8_t {
    none,
    constant,
    constant_in_groups,
    collinear  ///< With the groups and the earlier columns that are not redundant.
};

/// Classifies `columns` by linear dependence in a model that has an intercept for each group.
[[nodiscard]] std::vector<Redundancy> find_redundant_columns(std::span<const std::span<const double>> columns,
                                                             std::span<const std::uint32_t> groups);

}  // namespace coxmed::pheno
