#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "coxmed/core/matrix.hpp"

namespace coxmed {

/// An option and its value, as a user would type them: {"samples", "300,500"}.
struct Setting {
    std::string name;
    std::string value;

    bool operator==(const Setting&) const = default;
};

/// A mean over replicates, with its Monte Carlo standard error.
struct MonteCarloMean {
    double mean = no_value;
    double se = no_value;
};

/// The selection performance of one test. A call is true if its probe or one of its Mediator::credible_set_members
/// (which include duplicates) is a mediator.
struct SelectionSummary {
    std::string test;             ///< "sobel" or "joint".
    MonteCarloMean tpr;           ///< Fraction of the mediators that are found. No value if there are none.
    MonteCarloMean fp;            ///< False calls.
    MonteCarloMean fdp;           ///< False calls over all calls, or 0.
    MonteCarloMean fwer;          ///< Fraction of the replicates with a false call.
    MonteCarloMean member_count;  ///< Other credible set members per call, over the replicates with a call.
};

/// Box plots show at most this many leading replicates, so that memory does not grow with the study.
inline constexpr std::size_t max_plotted_replicate_count = 1000;

/// The indirect effect of one probe, over the replicates that have it in their final model.
struct EstimationSummary {
    std::string probe;
    double truth = 0;
    std::size_t selected_count = 0;
    MonteCarloMean estimate;
    MonteCarloMean coverage;  ///< Of the 95% interval.
    double empirical_se = no_value;
    MonteCarloMean estimated_se;
    std::vector<double> estimates;  ///< At most max_plotted_replicate_count.
};

/// The coverage of the indirect effect's intervals, against the true effect of the mediators that the findings
/// identify.
struct IndirectSummary {
    MonteCarloMean coverage;     ///< Of the sum. A replicate with no finding counts as covered.
    MonteCarloMean significant;  ///< Fraction of the replicates in which the sum has p <= 0.05.
    std::size_t with_finding_count = 0;
    MonteCarloMean coverage_given_finding;
    MonteCarloMean adjusted_coverage_given_finding;
    std::size_t finding_count = 0;
    MonteCarloMean finding_coverage;  ///< Over all findings, false ones included.
    MonteCarloMean finding_adjusted_coverage;
    MonteCarloMean finding_ratio;  ///< Estimate over truth, for the true findings.
    MonteCarloMean finding_adjusted_ratio;
};

/// The ranking performance of one criterion of improvement screening on the active markers.
struct ScreeningSummary {
    std::string criterion;
    MonteCarloMean coverage;
    double min_size_median = no_value;
    double min_size_q25 = no_value;
    double min_size_q75 = no_value;
    std::vector<double> min_sizes;  ///< At most max_plotted_replicate_count.
};

/// One design analysed with one variant. A mediation study fills `selection` and `estimation`, an improvement study
/// `screening` and `any_significant`.
struct ScenarioSummary {
    std::vector<std::string> labels;  ///< One for each of SimulationSummary::label_names; "NA" where none applies.
    std::size_t replicate_count = 0;  ///< Successful replicates.
    std::size_t failure_count = 0;
    std::string first_failure;
    std::vector<SelectionSummary> selection;
    std::vector<EstimationSummary> estimation;
    std::vector<ScreeningSummary> screening;
    std::vector<IndirectSummary> indirect;  ///< One, if the method's indirect effect counts findings only.
    MonteCarloMean any_significant;         ///< Fraction of the replicates that call any marker significant.
};

struct SimulationSummary {
    std::vector<Setting> settings;
    std::vector<std::string> label_names;  ///< "design", "samples", "censoring", "method" and so on.
    std::vector<ScenarioSummary> scenarios;
};

}  // namespace coxmed
