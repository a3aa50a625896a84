#include "mediation/factors.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include "coxmed/stats/latent_factors.hpp"
#include "coxmed/stats/products.hpp"
#include "coxmed/stats/robust_regression.hpp"
#include "mediation/probe_groups.hpp"

namespace coxmed {
namespace {

/// Below this many probes, a local group of them can have a larger eigenvalue than the noise.
constexpr std::size_t small_panel_size = 1'000;

bool is_constant_within_strata(const Column& column, const Outcome& outcome) {
    std::map<std::uint32_t, double> values;
    for (const auto [stratum, value] : std::views::zip(outcome.stratum, column.values)) {
        if (values.try_emplace(stratum, value).first->second != value) return false;
    }
    return !values.empty();
}

/// The covariates that both the linear and the Cox models adjust for. The variation of a covariate that only one has
/// must remain in the factors, so that the other adjusts for it.
Matrix get_shared_covariates(const Study& study) {
    Matrix covariates(0, study.size());
    for (const Column& column : study.mediator_covariates) {
        if (std::ranges::contains(study.outcome_covariates, column.values, &Column::values) ||
            is_constant_within_strata(column, study.outcome))
            covariates.append(column.values);
    }
    return covariates;
}

/// For each factor: its sign, which makes its loadings sum to a positive number; its mean squared loading; and its
/// delta for each exposure. Least squares estimates alpha + loadings . delta and most alphas are 0, so delta is the
/// robust slope of those estimates on the loadings, both in units of the probe's residual standard deviation.
std::vector<double> fit_factor_parameters(Matrix loadings, std::size_t exposure_count) {
    const std::size_t factor_count = loadings.rows() - 1 - exposure_count;
    const std::size_t record_size = 2 + exposure_count;
    std::vector<double> parameters(factor_count * record_size);
    for (std::size_t k = 0; k < factor_count; ++k) {
        const std::span<const double> row = loadings.row(exposure_count + k);
        parameters[k * record_size] = std::reduce(row.begin(), row.end()) < 0 ? -1 : 1;
        parameters[k * record_size + 1] = compute_sum_of_squares(row) / static_cast<double>(row.size());
    }
    const std::vector inverse_sd(
        std::from_range, loadings.row(loadings.rows() - 1) | std::views::transform([](double sd) { return 1 / sd; }));
    multiply_rows(loadings, inverse_sd, loadings);
    for (std::size_t exposure = 0; exposure < exposure_count; ++exposure) {
        const std::vector delta =
            fit_robust_regression(loadings.slice(exposure_count, factor_count), loadings.row(exposure));
        for (std::size_t k = 0; k < factor_count; ++k) parameters[k * record_size + 2 + exposure] = delta[k];
    }
    return parameters;
}

/// Every member function that uses the executor is collective.
class FactorEstimator {
public:
    FactorEstimator(const StudyModels& models, const ProbeSource& source, ProbeRange partition,
                    const ScanOptions& options, Executor& executor)
        : models_(models),
          study_(*models.study),
          source_(source),
          partition_(partition),
          options_(options),
          executor_(executor),
          exposures_(to_matrix(study_.exposures, study_.size())),
          covariates_(get_shared_covariates(study_)),
          basis_(models.adjustment_basis) {
        if (options.calibrated) {
            Matrix predictors = exposures_;
            predictors.append(covariates_);
            basis_ = OrthonormalBasis::make_with_intercept(predictors);
        }
        const std::size_t sampled_count = std::min(source.probe_count(), max_factor_probe_count);
        for (std::size_t i = 0; i < sampled_count; ++i) probes_.push_back(i * source.probe_count() / sampled_count);
    }

    [[nodiscard]] std::size_t get_max_factor_count() const {
        constexpr std::size_t max_automatic_count = 20;
        // The robust fit of delta needs several probes, and the linear models several samples, for each factor.
        if (options_.calibrated) {
            return std::min({options_.factor_count.value_or(max_automatic_count), probes_.size() / 4,
                             (study_.size() - models_.adjustment_basis.rows().rows()) / 4});
        }
        return options_.factor_count.value_or(
            probes_.size() < small_panel_size ? 0
                                              : std::min(max_automatic_count, models_.event_count / events_per_factor));
    }

    /// W: the leading components of the probes' residuals on the exposures and covariates.
    [[nodiscard]] Matrix find_residual_components() {
        BasicMatrix<float> residuals = gather_residuals();
        Bytes result;
        if (executor_.is_root()) {
            if (options_.calibrated && probes_.size() < small_panel_size)
                keep_probes(select_group_representatives(residuals.slice(0, probes_.size())), residuals);
            // With few probes, no factor reaches twice the largest noise eigenvalue.
            const bool has_few_probes = options_.calibrated && probes_.size() <= 40;
            const FactorOptions factor_options{.max_count = get_max_factor_count(),
                                               .is_count_fixed = options_.factor_count.has_value(),
                                               .residual_df = study_.size() - basis_.rows().rows(),
                                               .seed = options_.seed,
                                               .noise_edge_multiple = has_few_probes ? 1.2 : 2};
            Matrix scores = compute_latent_factors(residuals.slice(0, probes_.size()), factor_options, executor_);
            basis_.residualise(scores);  // removes the single-precision rounding error
            for (std::size_t j = 0; j < scores.rows(); ++j) serialize_range(result, scores.row(j));
        }
        probes_ = broadcast_values(executor_, std::move(probes_));
        result = executor_.broadcast(std::move(result));
        Matrix components(0, study_.size());
        for (ByteReader reader{result}; !reader.is_at_end();) components.append(reader.read_vector<double>());
        return components;
    }

    /// Converts W to U = W + X~ delta'.
    void add_exposure_differences(LatentFactors& factors) const {
        Matrix loadings = gather_loadings(factors.scores);
        const std::size_t record_size = 2 + exposures_.rows();
        std::vector<double> parameters;
        if (executor_.is_root()) parameters = fit_factor_parameters(std::move(loadings), exposures_.rows());
        parameters = broadcast_values(executor_, std::move(parameters));

        Matrix residual_exposures = exposures_;
        OrthonormalBasis::make_with_intercept(covariates_).residualise(residual_exposures);
        for (std::size_t k = 0; k < factors.scores.rows(); ++k) {
            const std::span record = std::span{parameters}.subspan(k * record_size, record_size);
            factors.variance_explained.push_back(record[1]);
            const Matrix shift = combine_rows(record.subspan(2), residual_exposures);
            for (std::size_t i = 0; i < study_.size(); ++i)
                factors.scores[k, i] = record[0] * (factors.scores[k, i] + shift[0, i]);
        }
        factors.loading_model = make_loading_model(factors.scores);
    }

private:
    [[nodiscard]] std::span<const std::size_t> get_local_probes() const {
        return {std::ranges::lower_bound(probes_, partition_.first),
                std::ranges::lower_bound(probes_, partition_.end())};
    }

    /// Keeps the entries of probes_ at the ascending `indices`, and moves their rows to the start of `rows`.
    void keep_probes(std::span<const std::size_t> indices, Rows<float> rows) {
        for (std::size_t i = 0; i < indices.size(); ++i) {
            probes_[i] = probes_[indices[i]];
            if (i != indices[i]) std::ranges::copy(rows.row(indices[i]), rows.row(i).begin());
        }
        probes_.resize(indices.size());
    }

    /// On rank 0, reduces probes_ to the usable ones, and returns their standardised residuals in the first rows.
    [[nodiscard]] BasicMatrix<float> gather_residuals() {
        const std::span local_probes = get_local_probes();
        BasicMatrix<float> residuals;
        residuals.reshape(executor_.is_root() ? probes_.size() : local_probes.size(), study_.size());
        const auto total_sum_squares = static_cast<double>(study_.size() - 1);
        std::vector<std::uint8_t> usable(local_probes.size());
        for_each_block(source_, local_probes, executor_, [&](auto block, Rows<double> values, std::size_t /*thread*/) {
            const std::size_t first = std::ranges::lower_bound(local_probes, block.front()) - local_probes.begin();
            for (std::size_t i = 0; i < values.rows(); ++i) standardise_probe(values.row(i), options_.cleaning);
            basis_.residualise(values);
            for (std::size_t i = 0; i < values.rows(); ++i) {
                const double residual_sum_squares = compute_sum_of_squares(values.row(i));
                usable[first + i] = residual_sum_squares > collinearity_tolerance * total_sum_squares ? 1 : 0;
                const double scale = usable[first + i] != 0 ? std::sqrt(total_sum_squares / residual_sum_squares) : 0;
                scale_to_floats(values.row(i), scale, residuals.row(first + i));
            }
        });

        std::size_t row_count = local_probes.size();
        Bytes message;
        for (std::size_t i = 0; i < row_count && !executor_.is_root(); ++i) serialize_range(message, residuals.row(i));
        for (const Bytes& received : executor_.gather(std::move(message))) {
            for (ByteReader reader{received}; !reader.is_at_end();)
                std::ranges::copy(reader.read_vector<float>(), residuals.row(row_count++).begin());
        }
        usable = gather_values(executor_, std::move(usable));
        const std::vector indices(
            std::from_range,
            std::views::iota(0UZ, usable.size()) | std::views::filter([&](std::size_t i) { return usable[i] != 0; }));
        keep_probes(indices, residuals);
        return residuals;
    }

    [[nodiscard]] LinearModel make_loading_model(MatrixView scores) const {
        Matrix predictors = exposures_;
        predictors.append(scores);
        return {predictors, covariates_, {.time = study_.outcome.time, .weight = study_.outcome.weight}};
    }

    /// On rank 0, a column for each probe that the factors do not explain fully: its coefficients for the exposures and
    /// the factors, and then its residual standard deviation.
    [[nodiscard]] Matrix gather_loadings(MatrixView scores) const {
        const LinearModel model = make_loading_model(scores);
        const std::span local_probes = get_local_probes();
        const std::size_t record_size = exposures_.rows() + scores.rows() + 1;
        std::vector records(local_probes.size() * record_size, no_value);
        for_each_block(source_, local_probes, executor_, [&](auto block, Rows<double> values, std::size_t /*thread*/) {
            const std::size_t first = std::ranges::lower_bound(local_probes, block.front()) - local_probes.begin();
            for (std::size_t i = 0; i < values.rows(); ++i) standardise_probe(values.row(i), options_.cleaning);
            LinearFits fits;
            model.fit(values, fits);
            for (std::size_t i = 0; i < values.rows(); ++i) {
                if (fits.collinear[i] != 0) continue;
                *std::ranges::copy(fits.estimate.row(i), &records[(first + i) * record_size]).out = fits.residual_sd[i];
            }
        });
        std::erase_if(records, [](double value) { return std::isnan(value); });
        records = gather_values(executor_, std::move(records));
        Matrix loadings(record_size, records.size() / record_size);
        for (std::size_t i = 0; i < records.size(); ++i) loadings[i % record_size, i / record_size] = records[i];
        return loadings;
    }

    const StudyModels& models_;
    const Study& study_;
    const ProbeSource& source_;
    ProbeRange partition_;
    const ScanOptions& options_;
    Executor& executor_;
    Matrix exposures_;
    Matrix covariates_;
    OrthonormalBasis basis_;           ///< The basis that the probes are residualised on.
    std::vector<std::size_t> probes_;  ///< The probes that the factors are estimated from, ascending.
};

}  // namespace

LatentFactors estimate_factors(const StudyModels& models, const ProbeSource& source, ProbeRange partition,
                               const ScanOptions& options, Executor& executor, Progress& progress) {
    LatentFactors factors{.scores = Matrix(0, source.sample_count())};
    FactorEstimator estimator(models, source, partition, options, executor);
    if (estimator.get_max_factor_count() == 0) return factors;
    progress.begin_stage("latent factors");
    factors.scores = estimator.find_residual_components();
    if (options.calibrated && factors.scores.rows() > 0) estimator.add_exposure_differences(factors);
    return factors;
}

}  // namespace coxmed
