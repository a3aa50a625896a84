#pragma once

#include <span>
#include <string>
#include <vector>

#include "coxmed/core/study.hpp"

// A categorical covariate with many levels and few events, such as a batch, biases a Cox model that has a coefficient
// for each level. As strata it needs no coefficient.
namespace coxmed {

/// The covariates of at least five levels to stratify by, most levels first, until there are three events per column.
[[nodiscard]] std::vector<std::string> find_sparse_terms(const Study& study);

/// The study's outcome, with each stratum divided by the levels of these terms.
[[nodiscard]] Outcome stratify_outcome(const Study& study, std::span<const std::string> terms);

}  // namespace coxmed
