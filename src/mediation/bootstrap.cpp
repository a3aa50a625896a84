#include "mediation/bootstrap.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "coxmed/core/error.hpp"
#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/random.hpp"
#include "mediation/effects.hpp"
#include "mediation/findings.hpp"
#include "mediation/selection.hpp"

namespace coxmed {
namespace {

constexpr std::array effect_fields{&Effects::total,
                                   &Effects::direct,
                                   &Effects::indirect,
                                   &Effects::direct_plus_indirect,
                                   &Effects::proportion_mediated,
                                   &Effects::via_factors};

/// The final model of one exposure, which every draw refits.
struct FinalModel {
    std::vector<std::size_t> probes;
    std::vector<std::size_t> counted_probes;  ///< The probes that the indirect effect includes.
};

class ResampledSource final : public ProbeSource {
public:
    ResampledSource(const ProbeSource& source, std::span<const std::size_t> samples)
        : source_(source), samples_(samples) {}

    [[nodiscard]] std::size_t probe_count() const override { return source_.probe_count(); }
    [[nodiscard]] std::size_t sample_count() const override { return samples_.size(); }
    [[nodiscard]] std::string name(std::size_t probe) const override { return source_.name(probe); }
    [[nodiscard]] std::size_t block_size() const override { return source_.block_size(); }

    void read(std::span<const std::size_t> probes, Rows<double> out) const override {
        thread_local Matrix original;
        original.reshape(probes.size(), source_.sample_count());
        source_.read(probes, original);
        for (std::size_t i = 0; i < probes.size(); ++i) {
            std::ranges::transform(samples_, out.row(i).begin(),
                                   [row = original.row(i)](std::size_t j) { return row[j]; });
        }
    }

private:
    const ProbeSource& source_;
    std::span<const std::size_t> samples_;
};

struct Resample {
    std::vector<std::size_t> samples;
    Study study;
};

Resample draw_resample(const Study& study, RandomStream random) {
    const std::vector<std::uint32_t>& cluster = study.outcome.cluster;
    std::vector<std::vector<std::size_t>> units(cluster.empty() ? study.size() : std::ranges::max(cluster) + 1);
    for (std::size_t i = 0; i < study.size(); ++i) units[cluster.empty() ? i : cluster[i]].push_back(i);
    Resample resample;
    std::vector<std::uint32_t> cluster_ids;  // each drawn copy of a cluster is a separate cluster
    for (std::uint32_t copy = 0; copy < units.size(); ++copy) {
        resample.samples.append_range(units[random.draw_integer(units.size())]);
        cluster_ids.resize(resample.samples.size(), copy);
    }
    resample.study = subset_samples(study, resample.samples);
    if (!cluster.empty()) resample.study.outcome.cluster = std::move(cluster_ids);
    return resample;
}

/// For one exposure: the effect_fields, then for each probe of the final model its indirect effect and whether it was
/// called. Empty if that model cannot be fitted.
std::vector<double> compute_draw_statistics(const ScannedStudy& scanned, std::size_t exposure,
                                            const FinalModel& final_model, const ExposureResult& result) {
    const JointModel model(scanned.models, ProbeService(scanned).fetch(final_model.probes));
    std::vector<double> values;
    if (!model.is_usable()) return values;
    const Effects effects =
        decompose_effect(model, exposure, scanned.scan.alpha[exposure], final_model.counted_probes).effects;
    for (const auto field : effect_fields) values.push_back((effects.*field).estimate.value);
    for (const Mediator& refitted : make_mediators(model, scanned.scan.alpha[exposure])) {
        const bool is_called = std::ranges::any_of(result.mediators, [&](const Mediator& mediator) {
            return mediator.significant && (mediator.probe == refitted.probe ||
                                            std::ranges::contains(mediator.credible_set_members, refitted.probe));
        });
        values.insert(values.end(), {refitted.indirect.value, is_called ? 1.0 : 0.0});
    }
    return values;
}

Bytes run_draw(const ScannedStudy& original, SelectionOptions selection, std::span<const FinalModel> models,
               std::size_t draw) {
    const Resample resample =
        draw_resample(*original.models.study, RandomStream(original.options.seed, {0xb007, draw}));
    ResampledSource source(*original.source, resample.samples);
    ScanOptions options = original.options;
    options.factor_count = original.scan.factor_count;  // duplicated samples would add spurious factors
    selection.diagnostics = false;
    SerialExecutor executor;
    Progress progress;
    Bytes record;
    try {
        const ScannedStudy scanned(resample.study, source, options, executor, progress);
        const std::vector results = find_mediators(scanned, selection);
        for (std::size_t exposure = 0; exposure < models.size(); ++exposure) {
            serialize_range(record, compute_draw_statistics(scanned, exposure, models[exposure], results[exposure]));
        }
    } catch (const UnfittableModel&) {
        record.clear();
    }
    return record;
}

void summarise_bootstrap(std::span<const std::vector<double>> draws, ExposureResult& result) {
    result.bootstrap_sample_count = draws.size();
    if (draws.empty()) return;
    const auto get_sorted_column = [&](std::size_t index) {
        std::vector<double> values;
        for (const auto& draw : draws) {
            if (!std::isnan(draw[index])) values.push_back(draw[index]);
        }
        std::ranges::sort(values);
        return values;
    };
    const auto compute_interval = [&](std::size_t index) {
        const std::vector values = get_sorted_column(index);
        return values.empty() ? Interval{} : Interval{compute_quantile(values, 0.025), compute_quantile(values, 0.975)};
    };
    std::size_t column_index = 0;
    for (const auto field : effect_fields) {
        Effect& effect = result.effects.*field;
        if (!std::isnan(effect.estimate.value)) effect.bootstrap = compute_interval(column_index);
        ++column_index;
    }
    for (Mediator& mediator : result.mediators) {
        mediator.bootstrap = compute_interval(column_index++);
        mediator.selection_frequency = static_cast<double>(std::ranges::count(get_sorted_column(column_index++), 1.0)) /
                                       static_cast<double>(draws.size());
    }
}

}  // namespace

void add_bootstrap(const ScannedStudy& study, const SelectionOptions& options, std::size_t draw_count,
                   std::span<ExposureResult> results) {
    Executor& executor = *study.executor;
    std::vector<FinalModel> models(study.scan.alpha.size());
    for (std::size_t exposure = 0; exposure < models.size(); ++exposure) {
        auto& [probes, counted_probes] = models[exposure];
        if (executor.is_root()) {
            for (const Mediator& mediator : results[exposure].mediators) probes.push_back(mediator.probe);
            counted_probes = get_counted_probes(results[exposure].mediators, options.method);
        }
        probes = broadcast_values(executor, std::move(probes));
        counted_probes = broadcast_values(executor, std::move(counted_probes));
    }
    study.source->load_all_probes(executor, *study.progress);

    study.progress->begin_stage("bootstrap", draw_count);
    std::vector<std::size_t> tasks(draw_count);
    std::ranges::iota(tasks, 0);
    std::vector<std::vector<std::vector<double>>> statistics(models.size());
    executor.distribute_tasks(
        tasks, [&](std::size_t draw, std::size_t /*thread*/) { return run_draw(study, options, models, draw); },
        [&](std::size_t /*draw*/, const Bytes& record) {
            ByteReader reader{record};
            for (std::size_t exposure = 0; !reader.is_at_end(); ++exposure) {
                if (std::vector values = reader.read_vector<double>(); !values.empty())
                    statistics[exposure].push_back(std::move(values));
            }
            study.progress->advance(1);
            return true;
        });
    for (std::size_t exposure = 0; exposure < results.size(); ++exposure)
        summarise_bootstrap(statistics[exposure], results[exposure]);
}

}  // namespace coxmed
