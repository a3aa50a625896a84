#include <algorithm>
#include <cmath>
#include <format>
#include <functional>
#include <numeric>
#include <ranges>

#include "coxmed/stats/ranking.hpp"
#include "mediation/credible_sets.hpp"
#include "mediation/duplicate_probes.hpp"
#include "mediation/penalised_selection.hpp"
#include "mediation/selection.hpp"
#include "mediation/selection_bias.hpp"
#include "mediation/stepwise.hpp"

namespace coxmed {
namespace {

/// The expected number of null probes that enter the model as prognostic. A lower value leaves more of the variation in
/// survival unexplained, and a higher one adds noise; both reduce power.
constexpr double expected_null_entry_count = 0.25;

/// The fraction of the level allocated to the test. The remainder covers proxies of a prognostic probe that pass with a
/// credible set that excludes it.
constexpr double tested_fraction = 0.9;

/// Tests the probes of a model against the scan's p-values of all probes.
class CalibratedTest {
public:
    explicit CalibratedTest(const Search& search)
        : search_(search),
          null_proportions_(estimate_conservative_null_proportions(search.pairs)),
          multiplier_(static_cast<double>(search.study.scan.alpha.size()) / tested_fraction) {}

    /// Sets the mediators of a selection whose model has converged, and their effects given that they passed.
    void test_mediators(Selection& selection, const StepwiseSearch& stepwise) const {
        const JointModel& model = selection.model;
        std::vector<Mediator>& mediators = selection.mediators = make_mediators(model, search_.alpha());
        std::vector<double> beta_p(mediators.size());
        std::vector<double> joint_p(mediators.size());
        search_.study.executor->for_each(mediators.size(), [&](std::size_t row, std::size_t /*thread*/) {
            beta_p[row] = model.compute_corrected_beta_p(row, model.refit_without(row));
            joint_p[row] = std::max(mediators[row].alpha.p, beta_p[row]);
        });
        for (const auto [row, mediator] : std::views::enumerate(mediators)) {
            if (would_pass(joint_p[row], copy_without(joint_p, row)))
                beta_p[row] = std::max(beta_p[row], stepwise.compute_leave_one_out_p(model, row));
            mediator.joint_p = std::max(mediator.alpha.p, beta_p[row]);
            mediator.joint_p_adj = adjust_p_value(mediator.joint_p);
            mediator.sobel_p_adj = adjust_p_value(mediator.indirect.p);
        }
        add_q_values(mediators, search_.filter_count, null_proportions_, multiplier_);
        set_significance(mediators, search_.options);
        add_credible_sets(search_, model, mediators);

        std::ranges::transform(mediators, joint_p.begin(), &Mediator::joint_p);
        std::vector<PassedTest> passed;
        for (const auto [row, mediator] : std::views::enumerate(mediators)) {
            if (mediator.significant)
                passed.push_back({&mediator, beta_p[row], find_p_threshold(copy_without(joint_p, row))});
        }
        selection.bias = adjust_for_selection(search_.study, passed, model.design().rows());
        selection.p_threshold = find_p_threshold(joint_p);
    }

    /// Whether a probe with `joint_p` would pass, given the joint p-values of the model's other probes.
    [[nodiscard]] bool would_pass(double joint_p, std::span<const double> other_joint_p) const {
        if (search_.options.control == ErrorControl::fwer) return adjust_p_value(joint_p) <= search_.options.level;
        std::vector all_joint_p{joint_p};
        all_joint_p.append_range(other_joint_p);
        const std::vector q = search_.options.control == ErrorControl::fdr
                                  ? compute_adafilter_q_values(all_joint_p, search_.filter_count)
                                  : compute_hdmt_q_values(all_joint_p, null_proportions_);
        return multiplier_ * q.front() <= search_.options.level;
    }

private:
    [[nodiscard]] double adjust_p_value(double p) const {
        return std::min(multiplier_ * search_.filter_count.adjust_p_value(p), 1.0);
    }

    /// The largest joint p-value that would pass, by bisection of its logarithm.
    [[nodiscard]] double find_p_threshold(std::span<const double> other_joint_p) const {
        double passing_log_p = -700;
        double failing_log_p = 0;
        while (failing_log_p - passing_log_p > 1e-9) {
            const double middle = std::midpoint(passing_log_p, failing_log_p);
            (would_pass(std::exp(middle), other_joint_p) ? passing_log_p : failing_log_p) = middle;
        }
        return std::exp(passing_log_p);
    }

    const Search& search_;
    NullProportions null_proportions_;
    double multiplier_;
};

/// The default method, which docs/method.md describes.
class CalibratedMethod final : public SelectionMethod {
public:
    using SelectionMethod::SelectionMethod;

    /// The cap keeps the memory linear in the samples.
    [[nodiscard]] std::size_t get_default_keep_count(const SelectionOptions& /*options*/,
                                                     std::size_t sample_count) const override {
        return std::min<std::size_t>(compute_screen_size(2, sample_count), 500);
    }

    [[nodiscard]] Selection select(const Search& search) const override {
        const auto screen_probes_by = [&](auto p_value) {
            return argsort(
                search.map_ok_probes([&](std::size_t probe) { return std::invoke(p_value, search.pairs[probe]); }),
                search.get_keep_count());
        };
        const std::vector prognostic = screen_probes_by(&PathPValues::beta);
        std::vector screened = screen_probes_by(&PathPValues::get_max_p);
        screened.append_range(prognostic);
        std::ranges::sort(screened);
        screened.erase(std::ranges::unique(screened).begin(), screened.end());

        const CalibratedTest test(search);
        ProbeSet pool = fetch_distinct_probes(search, screened);
        Selection selection = select_on_path(search, pool.select_subset(prognostic), PathCriterion::ebic);
        const auto tested_count = static_cast<double>(std::ranges::count_if(search.pairs, &PathPValues::is_tested));
        StepwiseSearch stepwise(search, std::move(pool), expected_null_entry_count / tested_count,
                                std::bind_front(&CalibratedTest::would_pass, &test));
        selection.model = stepwise.run_until_converged(std::move(selection.model));
        test.test_mediators(selection, stepwise);
        selection.screened = std::move(screened);
        return selection;
    }

    [[nodiscard]] MethodDescription describe(const SelectionOptions& /*options*/,
                                             const MethodPhrases& phrases) const override {
        return {.selection = std::format(
                    "The p-value for α was the larger of those of the t test and of a sandwich test with a leverage "
                    "correction (HC2). The p-value for β came from the smaller of the Wald and likelihood-ratio "
                    "statistics, with a small-sample correction. Screening kept the {} with the smallest p-values for "
                    "β or for both paths. The search began with {}. Probes then entered and left one at a time, until "
                    "the model held those that passed the test below and those that clearly predicted survival, each "
                    "given the rest. A probe that passed was tested again in a model selected without it. ",
                    phrases.screened_probes, phrases.penalised_model),
                .family_wise_correction = "the Bonferroni form of AdaFilter over all probes",
                .after_tests =
                    "Each probe that passed was compared with the probes correlated with it, which gave posterior "
                    "probabilities and a 99.5% credible set. It was called significant if probes related to the "
                    "exposure (p ≤ 0.05) held at least 90% of the probability. Adjusted values were divided by 0.9, "
                    "to allow for errors in that step. The effects of significant probes were adjusted for selection, "
                    "by conditioning both paths on having passed the test and by shrinking β for overfitting. "};
    }
};

}  // namespace

const SelectionMethod& get_calibrated_method() {
    static const CalibratedMethod method({.key = Method::calibrated,
                                          .name = "calibrated",
                                          .revision = 2,
                                          .calibrated = true,
                                          .corrects_for_screening = true});
    return method;
}

}  // namespace coxmed
