#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

#include "mediation/selection.hpp"

namespace coxmed {

/// The p-values of a model's probes other than the one at `row`.
[[nodiscard]] inline std::vector<double> copy_without(std::vector<double> p_values, std::size_t row) {
    p_values.erase(p_values.begin() + static_cast<std::ptrdiff_t>(row));
    return p_values;
}

/// Adds and drops probes of a joint model, one at a time, until it holds those that qualify conditional on the others:
/// probes whose corrected p-value of beta is at most `prognostic_p`, and probes that pass as mediators.
class StepwiseSearch {
public:
    /// Whether a probe with `joint_p` passes, given the joint p-values of the model's other probes.
    using PassPredicate = std::function<bool(double joint_p, std::span<const double> other_joint_p)>;

    /// `pool` holds every candidate, and the probes of any model passed to run_until_converged().
    StepwiseSearch(const Search& search, ProbeSet pool, double prognostic_p, PassPredicate would_pass);

    /// Also reduces the pool to the model's probes and the reserve candidates, which suffice for later calls.
    [[nodiscard]] JointModel run_until_converged(JointModel model);

    /// The corrected p-value of the probe at `row` of the converged model, conditional on the model that the search
    /// selects without it. Probes correlated with it are fixed: they would enter or leave only as its proxies.
    [[nodiscard]] double compute_leave_one_out_p(const JointModel& model, std::size_t row) const;

private:
    /// Each pool probe's corrected p-value when it alone is added to `model`; NaN for those in `model` or `fixed`.
    [[nodiscard]] std::vector<double> compute_candidate_p_values(const JointModel& model,
                                                                 std::span<const std::size_t> fixed) const;
    [[nodiscard]] std::vector<double> compute_joint_p_values(const JointModel& model) const;
    bool drop_weakest_probe(JointModel& model, std::vector<std::size_t>& fixed) const;
    bool add_strongest_probe(JointModel& model, std::span<const double> beta_p) const;
    /// Neither adds nor drops the probes in `fixed`. Returns the last result of compute_candidate_p_values.
    std::vector<double> run_steps(JointModel& model, std::vector<std::size_t> fixed) const;

    const Search& search_;
    ProbeSet pool_;
    double prognostic_p_;
    PassPredicate would_pass_;
};

}  // namespace coxmed
