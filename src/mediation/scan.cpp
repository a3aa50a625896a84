#include "mediation/scan.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "coxmed/core/error.hpp"
#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/source_probe.hpp"
#include "coxmed/survival/batched_cox.hpp"
#include "mediation/beta_test.hpp"
#include "mediation/factors.hpp"

namespace coxmed {
namespace {

/// Fits both paths of each probe in a block, and stores them at the probe's index in this rank's partition.
class BlockScanner {
public:
    explicit BlockScanner(ScannedStudy& study)
        : study_(study),
          cox_(study.models.risk_sets, study.models.base),
          beta_test_(study.models, cox_.null_fit(), study.models.base.rows()) {
        if (cox_.null_fit().has_converged()) return;
        throw UnfittableModel(
            std::format("the Cox model cannot be fitted with {} latent factors and {} events; lower --factors",
                        study.scan.outcome_factor_count, study.models.event_count));
    }

    void operator()(std::span<const std::size_t> probes, Rows<double> values, std::size_t /*thread*/) const {
        std::vector<ProbeScale> scales(probes.size());
        for (std::size_t i = 0; i < probes.size(); ++i)
            scales[i] = standardise_source_probe(*study_.source, probes[i], values.row(i), study_.options.cleaning);
        LinearFits linear;
        study_.models.linear.fit(values, linear);
        for (std::size_t i = 0; i < probes.size(); ++i) {
            if (scales[i].status != ProbeStatus::ok || linear.collinear[i] == 0) continue;
            scales[i].status = ProbeStatus::collinear;
            std::ranges::fill(values.row(i), 0);
        }
        MarkerFits cox;
        cox_.fit(values, cox);

        for (std::size_t i = 0; i < probes.size(); ++i) {
            const std::size_t local_index = probes[i] - study_.partition.first;
            ProbeResult& result = study_.scan.probes[local_index];
            result.missing_count = scales[i].missing_count;
            result.status = scales[i].status == ProbeStatus::ok ? cox.status[i] : scales[i].status;
            if (scales[i].status == ProbeStatus::ok) store_alpha(linear, i, scales[i].sd, local_index);
            if (result.status == ProbeStatus::ok) store_beta(cox, i, scales[i].sd, local_index);
        }
        study_.progress->advance(probes.size());
    }

private:
    void store_alpha(const LinearFits& fits, std::size_t row, double sd, std::size_t local_index) const {
        for (std::size_t exposure = 0; exposure < fits.estimate.columns(); ++exposure) {
            study_.scan.alpha[exposure][local_index] =
                study_.models.linear.test_coefficient(fits, row, exposure).scale_by(sd);
        }
    }

    void store_beta(const MarkerFits& fits, std::size_t row, double sd, std::size_t local_index) const {
        const double beta = fits.beta[row, 0];
        const double se = std::sqrt(fits.variance[row, 0]);
        ProbeResult& result = study_.scan.probes[local_index];
        result.beta = {beta / sd, se / sd, compute_normal_p_value(beta / se)};
        result.beta_p_lrt = compute_chi_squared_p_value(2 * fits.loglik_gain[row]);
        result.beta_p = study_.models.calibrated
                            ? beta_test_.compute_p(beta / se, fits.loglik_gain[row], fits.design_effect[row])
                            : result.beta.p;
        result.sd = sd;
        study_.local_is_ok[local_index] = 1;
    }

    ScannedStudy& study_;
    BatchedCox cox_;
    BetaTest beta_test_;
};

}  // namespace

ScannedStudy::ScannedStudy(const Study& study, ProbeSource& probe_source, const ScanOptions& scan_options,
                           Executor& task_executor, Progress& stage_progress)
    : source(&probe_source),
      executor(&task_executor),
      progress(&stage_progress),
      options(scan_options),
      models(study, scan_options),
      partition(probe_source.load_partition(task_executor, stage_progress)),
      local_is_ok(partition.count) {
    models.add_factors(estimate_factors(models, probe_source, partition, options, task_executor, stage_progress));
    scan.factor_count = models.factors.scores.rows();
    scan.outcome_factor_count = models.outcome_factor_count;
    scan.factor_scores = models.factors.scores;
    scan.factor_variance = models.factors.variance_explained;
    scan.stratified_terms = models.stratified_terms;

    stage_progress.begin_stage("scan", partition.count);
    const auto allocate_results = [&](auto& results, auto initial_value) {
        results.reserve(task_executor.is_root() ? probe_source.probe_count() : partition.count);
        results.resize(partition.count, initial_value);
    };
    allocate_results(scan.probes, ProbeResult{});
    scan.alpha.resize(study.exposures.size());
    for (auto& alpha : scan.alpha) allocate_results(alpha, Estimate{});
    const BlockScanner scanner(*this);
    for_each_block(probe_source, partition, task_executor, std::cref(scanner));

    scan.probes = gather_values(task_executor, std::move(scan.probes));
    for (auto& alpha : scan.alpha) alpha = gather_values(task_executor, std::move(alpha));
}

}  // namespace coxmed
