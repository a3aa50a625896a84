#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "coxmed/core/bytes.hpp"
#include "coxmed/mediation/result.hpp"
#include "coxmed/simulation/experiment.hpp"
#include "coxmed/simulation/simulated_study.hpp"

namespace coxmed {

inline constexpr std::array<std::string_view, 2> test_names{"sobel", "joint"};

/// The calls of one test, compared with the truth.
struct TestScore {
    static constexpr std::size_t max_listed_count = 20;

    std::size_t call_count = 0;
    std::size_t false_call_count = 0;       ///< Neither the probe nor a credible set member is a mediator.
    std::size_t found_count = 0;            ///< Mediators among the calls and their credible set members.
    std::size_t member_count = 0;           ///< Other credible set members, summed over the calls.
    std::vector<std::size_t> false_probes;  ///< The first max_listed_count.
};

struct TrackedEstimate {
    std::size_t index;  ///< In SimulatedStudy::tracked().
    double indirect;
    double se;
};

/// An estimated indirect effect and the true effect of the mediators that its findings identify.
struct EffectScore {
    double truth = 0;
    Estimate estimate;
    AdjustedEffect adjusted;
};

/// The stored result of one analysis of one replicate.
struct MediationScore {
    std::size_t event_count = 0;
    std::size_t factor_count = 0;
    std::size_t model_size = 0;
    std::array<TestScore, test_names.size()> tests;
    std::vector<TrackedEstimate> estimates;
    /// Through all findings, and then through each. Empty unless the method's indirect effect counts findings only.
    std::vector<EffectScore> effects;

    [[nodiscard]] Bytes encode() const;
    [[nodiscard]] static MediationScore decode(std::span<const std::byte> bytes);
};

[[nodiscard]] MediationScore score_mediators(std::span<const Mediator> model, const SimulatedStudy& data);

/// For MediationScore::effects.
[[nodiscard]] std::vector<EffectScore> score_effects(const ExposureResult& result, const SimulatedStudy& data);

/// The running means of one scenario.
class MediationAccumulator {
public:
    explicit MediationAccumulator(const MediationDesign& design);

    void add(const MediationScore& score);
    void write_summary(ScenarioSummary& scenario) const;

    [[nodiscard]] std::size_t mediator_count() const { return mediator_count_; }
    [[nodiscard]] const EstimationSummary& get_probe_summary(std::size_t index) const {
        return probes_.at(index).summary;
    }

private:
    struct TestMeans {
        RunningMean tpr, fp, fdp, fwer, member_count;
    };
    struct ProbeMeans {
        EstimationSummary summary;
        RunningMean estimate, coverage, se;
    };
    struct EffectMeans {
        RunningMean coverage, significant, coverage_given_finding, adjusted_coverage_given_finding;
        RunningMean finding_coverage, finding_adjusted_coverage, finding_ratio, finding_adjusted_ratio;
    };

    void add_effects(std::span<const EffectScore> effects);

    EffectMeans effects_;
    std::size_t mediator_count_ = 0;
    std::array<TestMeans, test_names.size()> tests_;
    std::vector<ProbeMeans> probes_;
};

}  // namespace coxmed
