#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

#include "coxmed/stats/ranking.hpp"
#include "mediation/duplicate_probes.hpp"
#include "mediation/penalised_selection.hpp"
#include "mediation/selection.hpp"

namespace coxmed {
namespace {

std::vector<std::size_t> screen_probes(const Search& search) {
    const std::size_t keep_count = std::min(search.get_keep_count(), search.study.scan.probes.size());
    if (search.options.screen == Screen::correlation) {
        Matrix time(0, search.study.source->sample_count());
        time.append(search.study.models.risk_sets.outcome().time);
        return search.service.find_most_correlated(time, {.max_count = keep_count}).front();
    }
    // The statistics order the probes as their p-values do, also where those underflow.
    const std::vector sort_keys = search.map_ok_probes([&](std::size_t probe) {
        const bool by_outcome = search.options.screen == Screen::outcome;
        const Estimate& estimate = by_outcome ? search.study.scan.probes[probe].beta : search.alpha()[probe];
        return -std::abs(estimate.value / estimate.se);
    });
    return argsort(sort_keys, keep_count);
}

void test_with_bonferroni(const Search& search, std::span<Mediator> mediators, std::size_t test_count) {
    for (Mediator& mediator : mediators) {
        mediator.joint_p_adj = std::min(mediator.joint_p * static_cast<double>(test_count), 1.0);
        mediator.sobel_p_adj = std::min(mediator.indirect.p * static_cast<double>(test_count), 1.0);
    }
    add_q_values(mediators, search.filter_count, estimate_null_proportions(search.pairs));
    set_significance(mediators, search.options);
}

std::string_view describe_screen(Screen screen) {
    if (screen == Screen::exposure) return "the smallest p-values for α";
    if (screen == Screen::correlation) return "the strongest correlation with the observed time";
    return "the smallest Wald p-values for β";
}

/// Luo et al. (2020): screen, select by a penalty and BIC, and correct for the selected probes alone.
class PublishedMethod : public SelectionMethod {
public:
    using SelectionMethod::SelectionMethod;

    [[nodiscard]] std::size_t get_default_keep_count(const SelectionOptions& options,
                                                     std::size_t sample_count) const override {
        return compute_screen_size(options.screen == Screen::exposure ? 3 : 2, sample_count);
    }

    [[nodiscard]] bool rereads_matrix(const SelectionOptions& options) const override {
        return options.screen == Screen::correlation;
    }

    [[nodiscard]] Selection select(const Search& search) const override {
        std::vector screened = screen_probes(search);
        Selection selection = select_on_path(search, fetch_distinct_probes(search, screened), PathCriterion::bic);
        selection.screened = std::move(screened);
        selection.mediators = make_mediators(selection.model, search.alpha());
        test_with_bonferroni(search, selection.mediators, selection.mediators.size());
        return selection;
    }

    [[nodiscard]] MethodDescription describe(const SelectionOptions& options,
                                             const MethodPhrases& phrases) const override {
        return {std::format("Following Luo et al. (2020), the {} with {} entered {}, which selected the final model. ",
                            phrases.screened_probes, describe_screen(options.screen), phrases.penalised_model)};
    }
};

/// The published method without screening.
class OneStepMethod final : public PublishedMethod {
public:
    using PublishedMethod::PublishedMethod;

    [[nodiscard]] std::size_t get_default_keep_count(const SelectionOptions& /*options*/,
                                                     std::size_t /*sample_count*/) const override {
        return std::numeric_limits<std::size_t>::max();
    }

    [[nodiscard]] bool rereads_matrix(const SelectionOptions& /*options*/) const override { return true; }

    [[nodiscard]] MethodDescription describe(const SelectionOptions& /*options*/,
                                             const MethodPhrases& phrases) const override {
        return {std::format("All probes entered {}, which selected the final model. ", phrases.penalised_model)};
    }
};

/// Marginal tests with Bonferroni's correction over all probes.
class NaiveMethod final : public SelectionMethod {
public:
    using SelectionMethod::SelectionMethod;

    [[nodiscard]] std::size_t get_default_keep_count(const SelectionOptions& /*options*/,
                                                     std::size_t /*sample_count*/) const override {
        return 0;
    }

    [[nodiscard]] bool rereads_matrix(const SelectionOptions& /*options*/) const override { return false; }

    [[nodiscard]] Selection select(const Search& search) const override {
        const std::vector<ProbeResult>& probes = search.study.scan.probes;
        const std::size_t test_count = std::ranges::count(probes, ProbeStatus::ok, &ProbeResult::status);
        Selection selection{.model = JointModel(search.study.models, ProbeSet(search.study.source->sample_count()))};
        for (std::size_t probe = 0; probe < probes.size(); ++probe) {
            const double joint_p = std::max(probes[probe].beta.p, search.alpha()[probe].p);
            if (!search.study.is_ok(probe) || joint_p * static_cast<double>(test_count) > search.options.level)
                continue;
            selection.screened.push_back(probe);
            selection.mediators.push_back(make_mediator(probe, search.alpha()[probe], probes[probe].beta));
        }
        test_with_bonferroni(search, selection.mediators, test_count);
        return selection;
    }

    [[nodiscard]] MethodDescription describe(const SelectionOptions& /*options*/,
                                             const MethodPhrases& /*phrases*/) const override {
        return {"Each probe was tested alone. ", "Bonferroni's correction over all probes"};
    }
};

}  // namespace

const SelectionMethod& get_published_method() {
    static const PublishedMethod method({.key = Method::published, .name = "published", .uses_screen = true});
    return method;
}

const SelectionMethod& get_one_step_method() {
    static const OneStepMethod method(
        {.key = Method::one_step, .name = "one-step", .simulation_only = true, .uses_keep = false});
    return method;
}

const SelectionMethod& get_naive_method() {
    static const NaiveMethod method({.key = Method::naive,
                                     .name = "naive",
                                     .corrects_for_screening = true,
                                     .simulation_only = true,
                                     .uses_keep = false,
                                     .uses_penalty = false});
    return method;
}

}  // namespace coxmed
