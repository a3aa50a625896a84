#include "survival/lane_model.hpp"

#include <algorithm>
#include <cmath>

#include "coxmed/survival/partial_likelihood.hpp"

namespace coxmed {
namespace {

std::vector<float> to_floats(const std::vector<double>& values) { return {values.begin(), values.end()}; }

std::vector<LaneModel::TieGroup> build_tie_groups(const RiskSets& sets,
                                                  std::span<const std::uint32_t> sample_positions) {
    std::vector<LaneModel::TieGroup> groups;
    for (const RiskSets::Term& term : sets.terms()) {
        const std::uint32_t position = sample_positions[term.sample];
        if (groups.empty() || groups.back().through != term.through) {
            const std::uint32_t stratum_start = *std::prev(std::ranges::upper_bound(sets.bounds(), position));
            const bool starts_stratum = groups.empty() || groups.back().end <= stratum_start;
            groups.push_back({starts_stratum ? stratum_start : groups.back().end, position, 0, term.through,
                              term.before, term.not_entered, starts_stratum});
        }
        ++groups.back().end;
        ++groups.back().event_count;
    }
    return groups;
}

}  // namespace

LaneModel::LaneModel(const RiskSets& sets, const NullModel& null, MatrixView marker_modifiers, bool is_exact)
    : risk_sets(&sets),
      position_count((sets.size() + position_group_size - 1) / position_group_size * position_group_size),
      direction_count(null.directions.rows()),
      weighted(!sets.outcome().weight.empty()),
      robust(sets.outcome().requires_robust_variance()),
      exact(is_exact),
      sample_positions(sets.size()),
      null_derivatives(0, sets.size()),
      modifiers(0, sets.size()) {
    // Shifted to a maximum of 0, so that no risk overflows in single precision.
    std::vector eta = null.fit.eta;
    const double max_eta = std::ranges::max(eta);
    for (double& value : eta) value -= max_eta;

    const Outcome& outcome = sets.outcome();
    for (std::uint32_t position = 0; position < sets.size(); ++position) {
        const std::uint32_t sample = sets.by_time()[position].sample;
        sample_positions[sample] = position;
        for (std::size_t j = 0; j < direction_count; ++j)
            double_values.directions.push_back(null.directions[j, sample]);
        double_values.null_risk.push_back(sets.get_weight(sample) * std::exp(eta[sample]));
        double_values.event_weight.push_back(outcome.event[sample] != 0 ? sets.get_weight(sample) : 0);
        total_event_weight += double_values.event_weight.back();
        if (robust) cluster.push_back(outcome.cluster.empty() ? position : outcome.cluster[sample]);
    }
    groups = build_tie_groups(sets, sample_positions);
    if (robust) cluster_count = std::ranges::max(cluster) + 1;
    double_values.directions.resize(position_count * direction_count);
    double_values.null_risk.resize(position_count);
    double_values.event_weight.resize(position_count);
    for (const RiskSets::Step step : sets.by_entry()) by_entry.push_back({sample_positions[step.sample], step.slot});

    PartialLikelihood likelihood(sets);
    likelihood.evaluate(eta);
    const std::vector hazard = likelihood.compute_hazard_increments();
    for (std::size_t t = 0; t < sets.terms().size(); ++t) {
        double_values.term_fraction.push_back(sets.terms()[t].fraction);
        double_values.term_weight.push_back(sets.terms()[t].weight);
        null_sum.push_back(sets.terms()[t].weight / hazard[t]);
    }
    modifiers.append(marker_modifiers);
    if (modifiers.rows() == 0) modifiers.append(std::vector(sets.size(), 1.0));
    for (const RiskSets::Step step : sets.by_time()) {
        for (std::size_t j = 0; j < direction_count; ++j)
            double_values.factors.push_back(null.directions[j, step.sample]);
        for (std::size_t c = 0; c < modifiers.rows(); ++c) double_values.factors.push_back(modifiers[c, step.sample]);
    }
    double_values.factors.resize(position_count * (direction_count + modifiers.rows()));
    float_values = {to_floats(double_values.directions),   to_floats(double_values.null_risk),
                    to_floats(double_values.event_weight), to_floats(double_values.term_fraction),
                    to_floats(double_values.term_weight),  to_floats(double_values.factors)};

    null_derivatives.append(likelihood.residual());
    null_derivatives.append(likelihood.expected());
    null_derivatives.append(likelihood.multiply_hessian(null.directions));
}

}  // namespace coxmed
