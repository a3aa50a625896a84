#include <algorithm>
#include <cmath>
#include <format>

#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/ranking.hpp"
#include "coxmed/survival/debiased_lasso.hpp"
#include "mediation/duplicate_probes.hpp"
#include "mediation/penalised_selection.hpp"
#include "mediation/selection.hpp"

namespace coxmed {
namespace {

Selection select_hima(const Search& search) {
    const StudyModels& models = search.study.models;
    const std::vector sort_keys = search.map_ok_probes([&](std::size_t probe) {
        return -std::abs(search.alpha()[probe].value * search.study.scan.probes[probe].beta.value);
    });
    Selection selection{.model = JointModel(models, ProbeSet(models.base.columns())),
                        .screened = argsort(sort_keys, search.get_keep_count())};
    const ProbeSet pool = fetch_distinct_probes(search, selection.screened);

    Matrix x = pool.values;
    x.append(standardise_rows(models.base));
    const RiskSets breslow(models.risk_sets.outcome(), Ties::breslow);
    const CrossValidatedLasso lasso =
        cross_validate_lasso(breslow, x, search.study.options.seed, *search.study.executor);
    if (lasso.lambda.empty()) return selection;
    selection.path = {"cross-validated deviance", lasso.lambda, lasso.deviance, lasso.best_index};
    record_coefficients(pool, lasso.coefficients, selection.path);

    // As in HIMA, the tests include only the screened probes.
    const std::vector debiased = debias_lasso(breslow, x, lasso.coefficients[lasso.best_index], pool.size());
    std::vector<Mediator> tested;
    std::vector<PathPValues> pairs;
    for (std::size_t row = 0; row < pool.size(); ++row) {
        const auto [beta, se] = debiased[row];
        if (std::isnan(beta)) continue;
        const Estimate estimate{beta / pool.sd[row], se / pool.sd[row], compute_normal_p_value(beta / se)};
        Mediator& mediator =
            tested.emplace_back(make_mediator(pool.probes[row], search.alpha()[pool.probes[row]], estimate));
        mediator.joint_p_adj = std::min(mediator.joint_p * static_cast<double>(pool.size()), 1.0);
        mediator.sobel_p_adj = std::min(mediator.indirect.p * static_cast<double>(pool.size()), 1.0);
        pairs.push_back({mediator.alpha.p, estimate.p});
    }
    add_q_values(tested, FilterCount{pairs}, estimate_null_proportions(pairs));
    set_significance(tested, search.options);

    std::erase_if(tested, [](const Mediator& mediator) { return !mediator.significant; });
    std::ranges::stable_sort(tested, {}, &Mediator::joint_p);
    selection.mediators = std::move(tested);
    ProbeSet selected(x.columns());
    for (const Mediator& mediator : selection.mediators) {
        selected.add(pool, std::ranges::find(pool.probes, mediator.probe) - pool.probes.begin());
    }
    JointModel model(models, std::move(selected));
    selection.refitted = model.is_usable();
    if (selection.refitted) selection.model = std::move(model);
    return selection;
}

/// The procedure of HIMA::hima_survival.
class HimaMethod final : public SelectionMethod {
public:
    using SelectionMethod::SelectionMethod;

    [[nodiscard]] std::size_t get_default_keep_count(const SelectionOptions& /*options*/,
                                                     std::size_t sample_count) const override {
        return compute_screen_size(1, sample_count);
    }

    [[nodiscard]] Selection select(const Search& search) const override { return select_hima(search); }

    [[nodiscard]] MethodDescription describe(const SelectionOptions& /*options*/,
                                             const MethodPhrases& phrases) const override {
        return {std::format(
            "Following the HIMA package, the {} with the largest products |αβ| entered a Cox lasso tuned by "
            "cross-validation, with Breslow's ties, whose estimates of β were then de-biased. The significant "
            "probes formed the final model. ",
            phrases.screened_probes)};
    }
};

}  // namespace

const SelectionMethod& get_hima_method() {
    static const HimaMethod method(
        {.key = Method::hima,
         .name = "hima",
         .uses_penalty = false,
         .supports_survival_designs = false,
         .fixed_control = ErrorControl::fdr_hdmt,
         .screened_copy_count = 31,  // each of ten folds holds one copy, and two more of the active probes
         .estimate_note =
             "Each probe's comes from the de-biased lasso, and the overall effects from an unpenalised refit."});
    return method;
}

}  // namespace coxmed
