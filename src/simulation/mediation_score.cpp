#include "simulation/mediation_score.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>
#include <set>

#include "coxmed/stats/distributions.hpp"

namespace coxmed {
namespace {

/// The true mediators among a called probe and its credible set members.
std::vector<std::size_t> find_true_mediators(const Mediator& call, const SimulatedStudy& data) {
    std::vector<std::size_t> true_mediators = call.credible_set_members;
    true_mediators.push_back(call.probe);
    std::erase_if(true_mediators, [&](std::size_t probe) { return !data.get_true_effect(probe).is_mediator(); });
    return true_mediators;
}

TestScore score_test(std::span<const Mediator> model, bool Mediator::* is_significant, const SimulatedStudy& data) {
    TestScore score;
    std::set<std::size_t> found;
    for (const Mediator& call : model) {
        if (!(call.*is_significant)) continue;
        ++score.call_count;
        score.member_count += call.credible_set_members.size();
        const std::vector true_mediators = find_true_mediators(call, data);
        found.insert_range(true_mediators);
        if (true_mediators.empty() && score.false_call_count++ < TestScore::max_listed_count) {
            score.false_probes.push_back(call.probe);
        }
    }
    score.found_count = found.size();
    return score;
}

}  // namespace

MediationScore score_mediators(std::span<const Mediator> model, const SimulatedStudy& data) {
    MediationScore score{.event_count = data.study().outcome.count_events(),
                         .model_size = model.size(),
                         .tests = {score_test(model, &Mediator::sobel_significant, data),
                                   score_test(model, &Mediator::significant, data)}};
    for (std::size_t k = 0; k < data.tracked().size(); ++k) {
        const auto selected = std::ranges::find(model, data.tracked()[k], &Mediator::probe);
        if (selected == model.end() || !std::isfinite(selected->indirect.se)) continue;
        score.estimates.push_back({k, selected->indirect.value, selected->indirect.se});
    }
    return score;
}

std::vector<EffectScore> score_effects(const ExposureResult& result, const SimulatedStudy& data) {
    std::vector<EffectScore> scores{{0, result.effects.indirect.estimate, result.effects.indirect.adjusted}};
    std::set<std::size_t> counted;
    for (const Mediator& call : result.mediators | std::views::filter(&Mediator::significant)) {
        scores.push_back({0, call.indirect, call.adjusted});
        for (const std::size_t probe : find_true_mediators(call, data)) {
            const PlantedEffect truth = data.get_true_effect(probe);
            scores.back().truth += truth.alpha * truth.beta;
            if (counted.insert(probe).second) scores.front().truth += truth.alpha * truth.beta;
        }
    }
    return scores;
}

Bytes MediationScore::encode() const {
    Bytes bytes;
    for (const std::size_t count : {event_count, factor_count, model_size}) serialize_value(bytes, count);
    for (const TestScore& test : tests) {
        for (const std::size_t count : {test.call_count, test.false_call_count, test.found_count, test.member_count})
            serialize_value(bytes, count);
        serialize_range(bytes, test.false_probes);
    }
    serialize_range(bytes, estimates);
    if (!effects.empty()) serialize_range(bytes, effects);
    return bytes;
}

MediationScore MediationScore::decode(std::span<const std::byte> bytes) {
    ByteReader reader{bytes};
    const auto read_count = [&] { return reader.read_value<std::size_t>(); };
    MediationScore score{read_count(), read_count(), read_count()};  // a braced list is evaluated from left to right
    for (TestScore& test : score.tests)
        test = {read_count(), read_count(), read_count(), read_count(), reader.read_vector<std::size_t>()};
    score.estimates = reader.read_vector<TrackedEstimate>();
    if (!reader.is_at_end()) score.effects = reader.read_vector<EffectScore>();
    return score;
}

MediationAccumulator::MediationAccumulator(const MediationDesign& design) : probes_(count_tracked_probes(design)) {
    const std::vector<PlantedEffect> effects = compute_planted_effects(design);
    mediator_count_ = static_cast<std::size_t>(std::ranges::count_if(effects, &PlantedEffect::is_mediator));
    for (std::size_t k = 0; k < probes_.size(); ++k) {
        EstimationSummary& summary = probes_[k].summary;
        summary.probe = design.real ? std::format("planted{}", k + 1)
                                    : SimulatedStudy::get_probe_name(design, k * design.get_spacing());
        if (k < effects.size() && effects[k].is_mediator()) summary.truth = effects[k].alpha * effects[k].beta;
    }
}

void MediationAccumulator::add_effects(std::span<const EffectScore> effects) {
    const auto compute_coverage = [](const EffectScore& effect) {
        return std::abs(effect.estimate.value - effect.truth) <= z_975 * effect.estimate.se ? 1.0 : 0.0;
    };
    const auto compute_adjusted_coverage = [](const EffectScore& effect) {
        return effect.adjusted.interval.low <= effect.truth && effect.truth <= effect.adjusted.interval.high ? 1.0
                                                                                                             : 0.0;
    };
    const EffectScore& sum = effects.front();
    effects_.coverage.add(effects.size() == 1 ? 1 : compute_coverage(sum));
    effects_.significant.add(sum.estimate.p <= 0.05 ? 1 : 0);
    if (effects.size() == 1) return;
    effects_.coverage_given_finding.add(compute_coverage(sum));
    effects_.adjusted_coverage_given_finding.add(compute_adjusted_coverage(sum));
    for (const EffectScore& finding : effects.subspan(1)) {
        effects_.finding_coverage.add(compute_coverage(finding));
        effects_.finding_adjusted_coverage.add(compute_adjusted_coverage(finding));
        if (finding.truth == 0) continue;
        effects_.finding_ratio.add(finding.estimate.value / finding.truth);
        effects_.finding_adjusted_ratio.add(finding.adjusted.value / finding.truth);
    }
}

void MediationAccumulator::add(const MediationScore& score) {
    if (!score.effects.empty()) add_effects(score.effects);
    const auto compute_ratio = [](std::size_t a, std::size_t b) {
        return static_cast<double>(a) / static_cast<double>(b);
    };
    for (auto [means, test] : std::views::zip(tests_, score.tests)) {
        if (mediator_count_ > 0) means.tpr.add(compute_ratio(test.found_count, mediator_count_));
        means.fp.add(static_cast<double>(test.false_call_count));
        means.fdp.add(test.call_count > 0 ? compute_ratio(test.false_call_count, test.call_count) : 0);
        means.fwer.add(test.false_call_count > 0 ? 1 : 0);
        if (test.call_count > 0) means.member_count.add(compute_ratio(test.member_count, test.call_count));
    }
    for (const auto& [index, indirect, se] : score.estimates) {
        ProbeMeans& probe = probes_.at(index);
        probe.estimate.add(indirect);
        probe.se.add(se);
        probe.coverage.add(std::abs(indirect - probe.summary.truth) <= z_975 * se ? 1 : 0);
        if (probe.summary.estimates.size() < max_plotted_replicate_count) probe.summary.estimates.push_back(indirect);
    }
}

void MediationAccumulator::write_summary(ScenarioSummary& scenario) const {
    if (effects_.coverage.count() > 0) {
        scenario.indirect.push_back(
            {.coverage = effects_.coverage.compute_mean(),
             .significant = effects_.significant.compute_mean(),
             .with_finding_count = effects_.coverage_given_finding.count(),
             .coverage_given_finding = effects_.coverage_given_finding.compute_mean(),
             .adjusted_coverage_given_finding = effects_.adjusted_coverage_given_finding.compute_mean(),
             .finding_count = effects_.finding_coverage.count(),
             .finding_coverage = effects_.finding_coverage.compute_mean(),
             .finding_adjusted_coverage = effects_.finding_adjusted_coverage.compute_mean(),
             .finding_ratio = effects_.finding_ratio.compute_mean(),
             .finding_adjusted_ratio = effects_.finding_adjusted_ratio.compute_mean()});
    }
    for (const auto [name, means] : std::views::zip(test_names, tests_)) {
        scenario.selection.push_back({std::string{name}, means.tpr.compute_mean(), means.fp.compute_mean(),
                                      means.fdp.compute_mean(), means.fwer.compute_mean(),
                                      means.member_count.compute_mean()});
    }
    for (const ProbeMeans& probe : probes_) {
        EstimationSummary& row = scenario.estimation.emplace_back(probe.summary);
        row.selected_count = probe.estimate.count();
        row.estimate = probe.estimate.compute_mean();
        row.coverage = probe.coverage.compute_mean();
        row.empirical_se = probe.estimate.compute_sd();
        row.estimated_se = probe.se.compute_mean();
    }
}

}  // namespace coxmed
