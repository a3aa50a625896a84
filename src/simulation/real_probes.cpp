#include "coxmed/simulation/real_probes.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <optional>
#include <utility>

#include "coxmed/core/error.hpp"
#include "coxmed/core/fingerprint.hpp"
#include "coxmed/simulation/runner.hpp"
#include "coxmed/stats/latent_factors.hpp"
#include "coxmed/stats/source_probe.hpp"

namespace coxmed {
namespace {

template <class T>
void copy_samples(std::span<const T> row, std::span<const std::size_t> samples, std::span<float> out) {
    std::ranges::transform(samples, out.begin(), [&](std::size_t sample) { return static_cast<float>(row[sample]); });
}

void add_variables(Fingerprint& fingerprint, const Study& variables) {
    for (const auto* columns : {&variables.exposures, &variables.mediator_covariates, &variables.outcome_covariates}) {
        fingerprint.add(columns->size());
        for (const Column& column : *columns) fingerprint.add(column.values);
    }
}

}  // namespace

RealProbes::RealProbes(std::unique_ptr<ProbeSource> source, Study variables, const ProbeCleaning& cleaning,
                       Executor& executor, Progress& progress, std::size_t max_cache_bytes)
    : source_(std::move(source)), variables_(std::move(variables)), cleaning_(cleaning) {
    for (Column& exposure : variables_.exposures) {
        const bool is_binary =
            std::ranges::all_of(exposure.values, [](double value) { return value == 0 || value == 1; });
        if (!is_binary) exposure.values.assign_range(standardise_rows(make_row_matrix(exposure.values)).row(0));
    }
    source_->load_all_probes(executor, progress);
    const std::size_t count = source_->probe_count();
    if (count * compute_stride(sample_count()) * sizeof(float) <= max_cache_bytes)
        cache_.reshape(count, sample_count());
    progress.begin_stage("reading the probes", count);
    std::vector<std::optional<std::uint64_t>> hashes(count);  // of the usable probes
    for_each_block(*source_, {0, count}, executor, [&](auto probes, Rows<double> values, std::size_t /*thread*/) {
        std::vector<float> rounded(sample_count());
        for (std::size_t i = 0; i < probes.size(); ++i) {
            const ProbeScale scale = standardise_source_probe(*source_, probes[i], values.row(i), cleaning_);
            if (scale.status != ProbeStatus::ok) continue;
            const std::span<float> row = cache_.rows() > 0 ? cache_.row(probes[i]) : std::span{rounded};
            std::ranges::copy(values.row(i), row.begin());
            hashes[probes[i]] = Fingerprint{}.add(row).add(source_->name(probes[i])).value();
        }
        progress.advance(probes.size());
    });

    Fingerprint fingerprint;
    add_variables(fingerprint, variables_);
    for (std::size_t probe = 0; probe < count; ++probe) {
        if (!hashes[probe]) continue;
        usable_.push_back(probe);
        fingerprint.add(*hashes[probe]);
    }
    fingerprint_ = fingerprint.value();
    if (usable_.empty()) throw InputError{"every probe of the matrix is constant or has too many missing values"};
}

void RealProbes::find_components(std::size_t count) {
    count = std::min({count, probe_count() - 1, sample_count() / 2});
    if (count == 0) return;
    std::vector<std::size_t> sampled_probes(std::min(probe_count(), max_factor_probe_count));
    for (std::size_t i = 0; i < sampled_probes.size(); ++i)
        sampled_probes[i] = i * probe_count() / sampled_probes.size();
    std::vector<std::size_t> all_samples(sample_count());
    std::ranges::iota(all_samples, 0);
    BasicMatrix<float> values(sampled_probes.size(), sample_count());
    read(sampled_probes, all_samples, values);
    SerialExecutor executor;
    components_ = compute_latent_factors(
        values, {.max_count = count, .is_count_fixed = true, .residual_df = sample_count() - 1}, executor);
}

void RealProbes::read(std::span<const std::size_t> probes, std::span<const std::size_t> samples,
                      Rows<float> out) const {
    if (cache_.rows() > 0) {
        for (std::size_t i = 0; i < probes.size(); ++i)
            copy_samples(cache_.row(usable_[probes[i]]), samples, out.row(i));
        return;
    }
    std::vector<std::size_t> source_indices(probes.size());
    std::ranges::transform(probes, source_indices.begin(), [&](std::size_t probe) { return usable_[probe]; });
    Matrix values;
    values.reshape(source_indices.size(), source_->sample_count());
    try {
        source_->read(source_indices, values);
    } catch (const std::runtime_error& error) {
        throw InputReadError{error.what()};
    }
    for (std::size_t i = 0; i < source_indices.size(); ++i) {
        standardise_probe(values.row(i), cleaning_);
        copy_samples<double>(values.row(i), samples, out.row(i));
    }
}

}  // namespace coxmed
