#include "coxmed/improvement/design.hpp"

#include <algorithm>
#include <format>
#include <numeric>
#include <string>
#include <vector>

#include "coxmed/core/error.hpp"
#include "coxmed/stats/distributions.hpp"
#include "coxmed/survival/cox.hpp"
#include "improvement/marker_model.hpp"
#include "improvement/reclassification.hpp"

namespace coxmed {
namespace {

HorizonTimes compute_quartiles(std::vector<double> times) {
    std::ranges::sort(times);
    HorizonTimes quartiles{};
    std::ranges::transform(horizon_quantiles, quartiles.begin(), [&](double q) { return compute_quantile(times, q); });
    return quartiles;
}

void validate_confounder(std::vector<double> values, const SplineKnots& knots, EffectModel model) {
    const auto [low, median, high] = knots;
    if (low == high) {
        throw InputError(std::format("the confounder is {} in every sample; choose one that varies", low));
    }
    if (model == EffectModel::constant) return;
    std::ranges::sort(values);
    const auto distinct_count = static_cast<std::size_t>(std::ranges::unique(values).begin() - values.begin());
    if (distinct_count < spline_basis_size) {
        throw InputError(
            std::format("the confounder has only {} distinct values, and a spline in it needs {}; use --model constant",
                        distinct_count, spline_basis_size));
    }
    if (median == low || median == high) {
        throw InputError(
            std::format("the confounder's median, {}, is also its {}, so it cannot be an interior spline knot; "
                        "use --model constant",
                        median, median == low ? "minimum" : "maximum"));
    }
}

void append_standardised_row(Matrix& columns, std::span<const double> values) {
    columns.append(values);
    standardise_probe(columns.row(columns.rows() - 1));
}

Matrix make_confounder_columns(std::span<const double> confounder, const SplineKnots& knots, EffectModel model) {
    Matrix columns(0, confounder.size());
    if (model == EffectModel::constant) {
        append_standardised_row(columns, confounder);
        return columns;
    }
    columns = compute_effect_basis(EffectModel::literal, knots, confounder);
    for (std::size_t j = 0; j < columns.rows(); ++j) {
        const std::span row = columns.row(j);
        const double mean = std::reduce(row.begin(), row.end()) / static_cast<double>(row.size());
        for (double& value : row) value -= mean;
    }
    return columns;
}

[[noreturn]] void throw_confounder_error(const Study& study, EffectModel model) {
    throw InputError(
        std::format("the baseline model cannot be fitted: {} has no finite estimate from {} events in {} samples; {}",
                    model == EffectModel::constant ? "the confounder's effect" : "the spline in the confounder",
                    study.outcome.count_events(), study.size(),
                    model == EffectModel::constant ? "choose another confounder" : "use --model constant"));
}

[[noreturn]] void throw_covariate_error(const Column& column, FitStatus status) {
    if (status == FitStatus::collinear) {
        throw InputError(
            std::format("the baseline model cannot be fitted: '{}' is collinear with the confounder and the covariates "
                        "before it; remove '{}' from --covariates",
                        column.name, column.term));
    }
    throw InputError(
        std::format("the baseline model cannot be fitted: the effect of '{}' has no finite estimate, as for a level "
                    "without events; merge its rare levels, or remove '{}' from --covariates",
                    column.name, column.term));
}

/// Throws InputError naming the first column whose addition makes the baseline fit fail.
void validate_baseline(const Study& study, const ImprovementDesign& design) {
    const RiskSets risk_sets(study.outcome, design.ties);
    if (has_finite_maximum(fit_cox(risk_sets, design.baseline))) return;
    const std::size_t confounder_column_count = design.baseline.rows() - study.outcome_covariates.size();
    for (std::size_t column_count = confounder_column_count; column_count <= design.baseline.rows(); ++column_count) {
        const CoxFit fit = fit_cox(risk_sets, design.baseline.slice(0, column_count));
        if (has_finite_maximum(fit)) continue;
        if (column_count == confounder_column_count) throw_confounder_error(study, design.model);
        throw_covariate_error(study.outcome_covariates[column_count - confounder_column_count - 1], fit.status);
    }
}

}  // namespace

ImprovementDesign make_improvement_design(const Study& study, const ImprovementOptions& options) {
    const Outcome& outcome = study.outcome;
    if (outcome.count_events() == 0) throw InputError("no sample has an event, so there is no risk to predict");
    if (!outcome.entry.empty() || !outcome.stratum.empty() || !outcome.weight.empty() ||
        outcome.requires_robust_variance()) {
        throw InputError(
            "improvement screening does not support delayed entry, strata, weights or clusters; remove those options");
    }
    ImprovementDesign design{.model = options.model,
                             .ties = options.ties,
                             .knots = compute_median_knots(study.confounder),
                             .horizons = options.horizons ? *options.horizons : compute_quartiles(outcome.time)};
    validate_confounder(study.confounder, design.knots, design.model);
    design.basis = compute_effect_basis(design.model, design.knots, study.confounder);
    design.baseline = make_confounder_columns(study.confounder, design.knots, design.model);
    for (const Column& covariate : study.outcome_covariates) append_standardised_row(design.baseline, covariate.values);
    validate_baseline(study, design);
    return design;
}

ImprovementDesign subset_samples(const ImprovementDesign& design, std::span<const std::size_t> sample_indices) {
    return {.model = design.model,
            .ties = design.ties,
            .knots = design.knots,
            .horizons = design.horizons,
            .baseline = subset_columns(design.baseline, sample_indices),
            .basis = subset_columns(design.basis, sample_indices)};
}

Matrix compute_effect_basis(EffectModel model, const SplineKnots& knots, std::span<const double> points) {
    if (model == EffectModel::constant) {
        Matrix ones(1, points.size());
        std::ranges::fill(ones.row(0), 1.0);
        return ones;
    }
    Matrix basis = compute_cubic_basis(knots, points);
    if (model == EffectModel::varying) return basis;
    return Matrix(basis.slice(1, spline_basis_size - 1));
}

Horizon count_cases_and_controls(const Outcome& outcome, double time) {
    Horizon horizon{.time = time};
    for (std::size_t i = 0; i < outcome.size(); ++i) {
        const EventStatus status = get_event_status(outcome, i, time);
        horizon.case_count += status == EventStatus::had_event ? 1 : 0;
        horizon.control_count += status == EventStatus::event_free ? 1 : 0;
    }
    return horizon;
}

void validate_horizons(const Outcome& outcome, const HorizonTimes& horizons) {
    std::vector<double> event_times;
    for (std::size_t i = 0; i < outcome.size(); ++i) {
        if (outcome.event[i] != 0) event_times.push_back(outcome.time[i]);
    }
    const double first_event = std::ranges::min(event_times);
    const double first_horizon = std::ranges::min(horizons);
    if (first_event <= first_horizon) return;
    const auto [lower_quartile, median, upper_quartile] = compute_quartiles(std::move(event_times));
    throw InputError(
        std::format("no event occurs by the horizon {:.10g} (the first is at {}), so risks cannot be evaluated there; "
                    "use --horizons {},{},{}, the quartiles of the event times",
                    first_horizon, first_event, lower_quartile, median, upper_quartile));
}

}  // namespace coxmed
