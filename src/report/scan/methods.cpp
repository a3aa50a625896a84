#include <ranges>

#include "report/page/text_format.hpp"
#include "report/scan/formatting.hpp"
#include "report/scan/report_text.hpp"

namespace coxmed::report {
namespace {

std::string describe_adjustment(const std::vector<Column>& covariates) {
    return covariates.empty() ? "with no covariates" : "adjusted for " + format_term_list(covariates);
}

std::string describe_models(const ScanRun& run) {
    const Study& study = run.study;
    std::string text = std::format(
        "For each probe, the effect of {} on the probe (α) was estimated by linear regression, {}. The effect of the "
        "probe on survival (β) was estimated by Cox regression given the exposure, {}. ",
        format_term_list(study.exposures), describe_adjustment(study.mediator_covariates),
        describe_adjustment(study.outcome_covariates));
    if (study.exposures.size() > 1) {
        text +=
            std::format("Each of the {} exposure contrasts was adjusted for the others and had its own final model. ",
                        study.exposures.size());
    }
    const bool is_factor_count_automatic = !run.scan_options.factor_count;
    const ProbeScan& scan = run.scan;
    const std::string_view count_origin = is_factor_count_automatic ? ", their number chosen from the data" : "";
    if (scan.factor_count > 0 && run.scan_options.calibrated) {
        text += std::format(
            "To allow for hidden causes such as cell mixture and batch, the linear models also held {} (principal "
            "components of the probes' residuals{}), and the Cox models with probes held {}. The factors' difference "
            "by exposure was estimated by robust regression of the probes' effects on their loadings, as in CATE. ",
            format_count(scan.factor_count, "latent factor"), count_origin,
            scan.outcome_factor_count == scan.factor_count ? "them too"
                                                           : std::format("{} of them", scan.outcome_factor_count));
    } else if (scan.outcome_factor_count > 0) {
        text += std::format(
            "To allow for hidden causes such as cell mixture and batch, the Cox models with probes also held {} "
            "(principal components of the probes' residuals{}). ",
            format_count(scan.outcome_factor_count, "latent factor"), count_origin);
    } else if (is_factor_count_automatic) {
        text += "The automatic choice of latent factors gave none. ";
    }
    if (!scan.stratified_terms.empty()) {
        text += std::format("Because events were few, the Cox models allowed for {} by stratification. ",
                            format_list(scan.stratified_terms));
    }
    return text + describe_cox_design(study, run.summary, run.scan_options.ties);
}

std::string describe_penalty(const ScanRun& run) {
    const Penalty& penalty = run.selection_options.penalty;
    const std::string name =
        penalty.kind == PenaltyKind::lasso
            ? "the lasso penalty"
            : std::format("the {} (γ = {})",
                          penalty.kind == PenaltyKind::mcp ? "minimax concave penalty" : "SCAD penalty",
                          format_shortest(penalty.get_concavity()));
    const std::string& criterion = run.results.front().path.criterion_name;
    return std::format("a Cox model with {} on the probes{}", name, criterion.empty() ? "" : ", tuned by " + criterion);
}

std::string describe_selection(const ScanRun& run) {
    const SelectionOptions& options = run.selection_options;
    const MethodDescription method =
        get_selection_method(options.method)
            .describe(options, {format_count(run.results.front().screened.size(), "probe"), describe_penalty(run)});
    std::string correction = method.family_wise_correction;
    if (get_controlled_value(options) == &Mediator::q_hdmt) correction = "HDMT's mixture of null distributions";
    if (get_controlled_value(options) == &Mediator::q_adafilter)
        correction = "the Benjamini–Hochberg form of AdaFilter";
    return std::format(
        "{}Mediation was tested by joint significance (the larger of the p-values for α and β), with {}, at {}. {}",
        method.selection, correction, describe_error_rate(run), method.after_tests);
}

std::string describe_effects(const ScanRun& run) {
    const ExposureResult& result = run.results.front();
    std::string text = "The indirect effect of a probe is αβ on the log hazard scale, with Sobel's standard error. ";
    if (run.get_traits().calibrated) {
        text += "The overall indirect effect is the sum over the significant probes. ";
        if (run.scan.outcome_factor_count > 0)
            text +=
                "The effect via the latent factors is the sum of each one's difference by exposure times its log "
                "hazard ratio. ";
        text += "The direct effect is the rest of the exposure's effect in the final model";
    } else {
        text += "The direct effect is the exposure's coefficient in the final model";
    }
    text +=
        ", refitted without penalty, and the total effect is its coefficient in the model with the covariates alone. ";
    if (result.bootstrap_sample_count > 0) {
        text += std::format(
            "On each of {}{}, the final model was refitted, for percentile intervals, and the whole selection "
            "was repeated, for selection frequencies. ",
            format_count(result.bootstrap_sample_count, "bootstrap sample"),
            run.study.outcome.cluster.empty() ? "" : " of whole clusters");
    }
    if (!result.hazards_tests.empty()) text += "Proportional hazards in the final model were checked by a score test. ";
    return text;
}

}  // namespace

std::string describe_scan_methods(const ScanRun& run, const StatusCounts& statuses) {
    std::string text =
        std::format("Mediation was analysed with coxmed {} (seed {}). ", run.provenance.version, run.scan_options.seed);
    text += describe_samples(run.study, statuses, run.scan_options.cleaning, "probe") + describe_models(run);
    if (!run.results.empty()) text += describe_selection(run) + describe_effects(run);
    return text;
}

}  // namespace coxmed::report
