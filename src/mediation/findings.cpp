#include "mediation/findings.hpp"

#include <algorithm>
#include <cmath>

#include "mediation/diagnostics.hpp"
#include "mediation/duplicate_probes.hpp"
#include "mediation/effects.hpp"
#include "mediation/scan_summary.hpp"
#include "mediation/selection.hpp"

namespace coxmed {
namespace {

void add_effect_proportions(std::span<Mediator> mediators, const Effects& effects) {
    double significant_sum = 0;
    for (const Mediator& mediator : mediators)
        significant_sum += mediator.significant ? std::abs(mediator.indirect.value) : 0;
    for (Mediator& mediator : mediators) {
        mediator.proportion_mediated = mediator.indirect.value / effects.direct_plus_indirect.estimate.value;
        if (mediator.significant) mediator.importance = 100 * std::abs(mediator.indirect.value) / significant_sum;
    }
}

/// The indirect effect is undefined without a significant mediator, and so is a proportion of opposite-signed effects.
void clear_undefined_effects(ExposureResult& result) {
    const auto is_proportion = [](double value) { return value >= 0 && value <= 1; };
    Effects& effects = result.effects;
    const bool has_finding = std::ranges::contains(result.mediators, true, &Mediator::significant);
    const bool has_proportion = has_finding && is_proportion(effects.proportion_mediated.estimate.value);
    if (!has_finding) effects.indirect = {};
    if (!has_proportion) effects.proportion_mediated = {};
    for (Mediator& mediator : result.mediators) {
        if (!has_proportion || !mediator.significant || !is_proportion(mediator.proportion_mediated))
            mediator.proportion_mediated = no_value;
    }
}

ExposureResult analyse_exposure(const Search& search) {
    const SelectionMethod& method = get_selection_method(search.options.method);
    Selection selection = method.select(search);
    Decomposition decomposition{.effects = {.total = estimate_total_effect(search.study.models, search.exposure)}};
    if (selection.refitted && selection.model.is_usable()) {
        decomposition =
            decompose_effect(selection.model, search.exposure, search.alpha(),
                             get_counted_probes(selection.mediators, search.options.method), selection.bias.bias);
    }
    decomposition.effects.indirect.adjusted = selection.bias.adjusted_sum;
    ExposureResult result{.exposure = search.study.models.study->exposures[search.exposure].name,
                          .screened = std::move(selection.screened),
                          .mediators = std::move(selection.mediators),
                          .effects = decomposition.effects,
                          .factors = std::move(decomposition.factors),
                          .path = std::move(selection.path)};
    std::ranges::sort(result.screened);
    result.screened.erase(std::ranges::unique(result.screened).begin(), result.screened.end());
    std::ranges::sort(result.mediators, {}, [](const Mediator& mediator) {
        return std::tuple{mediator.joint_p, mediator.indirect.p, mediator.probe};
    });
    add_duplicate_probes(search, result.mediators);
    add_effect_proportions(result.mediators, result.effects);
    if (method.traits().calibrated) clear_undefined_effects(result);
    if (search.options.diagnostics) {
        result.summary = summarise_scan(search, selection.p_threshold);
        if (selection.model.is_usable()) result.hazards_tests = run_hazards_tests(search, selection.model);
        result.curves = compute_survival_curves(search, result.mediators);
    }
    return result;
}

}  // namespace

std::vector<ExposureResult> find_mediators(const ScannedStudy& study, const SelectionOptions& options) {
    study.progress->begin_stage("selection");
    const ProbeService service(study);
    std::vector<ExposureResult> results;
    if (!study.executor->is_root()) {
        service.serve_requests();
        return results;
    }
    for (std::size_t exposure = 0; exposure < study.scan.alpha.size(); ++exposure) {
        results.push_back(analyse_exposure({study, service, options, exposure}));
    }
    service.shutdown();
    return results;
}

}  // namespace coxmed
