#pragma once

#include <hwy/targets.h>

#include <cmath>
#include <cstddef>
#include <cstdint>

#include "coxmed/core/study.hpp"
#include "coxmed/stats/random.hpp"

namespace coxmed::test {

inline Matrix make_normal_rows(std::size_t row_count, std::size_t column_count, RandomStream& random) {
    Matrix values(row_count, column_count);
    for (std::size_t i = 0; i < row_count; ++i) random.fill_normal(values.row(i));
    return values;
}

struct Sampling {
    bool ties = false;
    bool strata = false;
    bool entry = false;
    bool weights = false;
    bool clusters = false;

    /// The combination encoded by `bits`, for iterating over all 32.
    static Sampling from_bits(unsigned bits) {
        return {(bits & 1U) != 0, (bits & 2U) != 0, (bits & 4U) != 0, (bits & 8U) != 0, (bits & 16U) != 0};
    }
};

/// Exponential survival with the log hazard `eta`, and about a third censored.
inline Outcome make_random_outcome(std::span<const double> eta, Sampling sampling, RandomStream& random) {
    Outcome outcome;
    for (std::uint32_t i = 0; i < eta.size(); ++i) {
        const double event_time = random.draw_exponential() / std::exp(eta[i]);
        const double censoring_time = 2 * random.draw_exponential();
        const double time = std::min(event_time, censoring_time);
        outcome.time.push_back(sampling.ties ? std::ceil(8 * time) : time);
        outcome.event.push_back(event_time <= censoring_time ? 1 : 0);
        const double entry = outcome.time.back() * random.draw_uniform(-1, 0.9);
        if (sampling.entry) outcome.entry.push_back(sampling.ties ? std::floor(entry) : entry);
        if (sampling.strata) outcome.stratum.push_back(i % 3);
        if (sampling.weights) outcome.weight.push_back(random.draw_uniform(0.3, 2.5));
        if (sampling.clusters) outcome.cluster.push_back(i / 2);
    }
    return outcome;
}

/// Runs `check` once with each instruction set that the CPU supports and the kernels were compiled for.
template <class Check>
void for_each_simd_target(Check check) {
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        hwy::SetSupportedTargetsForTest(target);
        check(hwy::TargetName(target));
    }
    hwy::SetSupportedTargetsForTest(0);
}

}  // namespace coxmed::test
