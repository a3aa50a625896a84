#include "coxmed/simulation/simulated_study.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <optional>
#include <ranges>

#include "coxmed/core/error.hpp"
#include "coxmed/simulation/experiment.hpp"
#include "coxmed/simulation/real_probes.hpp"
#include "simulation/probe_rows.hpp"
#include "simulation/survival_times.hpp"

namespace coxmed {
namespace {

// The rows of SimulatedStudy::shared_.
constexpr std::size_t ones_row = 0;
constexpr std::size_t exposure_row = 1;
constexpr std::size_t covariates_row = 2;
constexpr std::size_t first_factor_row = 3;

std::vector<std::size_t> draw_subset(std::size_t population_size, std::size_t count, RandomStream stream) {
    std::vector<std::size_t> selected(population_size);
    std::ranges::iota(selected, 0);
    stream.shuffle(selected);
    selected.resize(count);
    return selected;
}

/// Uniform on (0, 1) without a rate, and otherwise Bernoulli.
Column draw_column(const std::string& name, std::size_t sample_count, std::optional<double> rate, RandomStream stream) {
    Column column{name, name, std::vector<double>(sample_count)};
    for (double& value : column.values) {
        value = stream.draw_uniform();
        if (rate) value = value < *rate ? 1 : 0;
    }
    return column;
}

bool has_simulated_covariates(const MediationDesign& design) { return !design.real || !design.real->has_covariates(); }

/// Normal loadings, scaled to `norm` so that the factors give every probe the same variance.
void draw_loadings(std::span<RowTerm> factors, double norm, RandomStream& stream, std::vector<float>& loadings) {
    if (factors.empty()) return;
    loadings.resize(factors.size());
    stream.fill_normal(loadings);
    const double squares = std::inner_product(loadings.begin(), loadings.end(), loadings.begin(), 1e-30);
    const auto scale = static_cast<float>(norm / std::sqrt(squares));
    for (std::size_t j = 0; j < factors.size(); ++j) factors[j].weight = loadings[j] * scale;
}

/// Noise with the correlation r^|j - k| between probes j and k of one chain: e_k = r e_(k-1) + sqrt(1 - r^2) z_k.
/// Chains are short, so that any probe can be generated without all those before it.
class NoiseChain {
public:
    NoiseChain(double correlation, std::size_t sample_count, const RandomStream& streams)
        : correlation_(correlation), streams_(streams), rows_(2, sample_count) {}

    [[nodiscard]] std::span<const float> generate_noise(std::size_t probe) {
        constexpr std::size_t chain_length = 64;
        const std::size_t first = probe - probe % chain_length;
        if (next_probe_ <= first || next_probe_ > probe + 1) {
            streams_.split(first).fill_normal(rows_.row(0));
            next_probe_ = first + 1;
        }
        const RowTerm innovation{static_cast<float>(std::sqrt(1 - correlation_ * correlation_)), rows_.row(1)};
        for (; next_probe_ <= probe; ++next_probe_) {
            streams_.split(next_probe_).fill_normal(rows_.row(1));
            mix_row(rows_.row(0), static_cast<float>(correlation_), {&innovation, 1});
        }
        return rows_.row(0);
    }

private:
    double correlation_;
    RandomStream streams_;
    BasicMatrix<float> rows_;  ///< e and z
    std::size_t next_probe_ = 0;
};

}  // namespace

std::size_t count_tracked_probes(const MediationDesign& design) {
    const std::size_t capacity = (design.probe_count - 1) / design.get_spacing() + 1;
    return std::max(compute_planted_effects(design).size(), std::min<std::size_t>(capacity, 10));
}

std::string SimulatedStudy::get_probe_name(const MediationDesign& design, std::size_t probe) {
    return design.real ? design.real->get_name(probe) : std::format("M{}", probe + 1);
}

SimulatedStudy::SimulatedStudy(const MediationDesign& design, std::uint64_t seed, std::size_t replicate)
    : design_(&design),
      root_(seed, {compute_stream_key(describe_design(design)), replicate}),
      alpha_streams_(make_stream(Draw::alphas)),
      effects_(compute_planted_effects(design)) {
    draw_variables();
    draw_shared_rows();
    select_tracked_probes();
    generate_planted_probes();
    draw_prognostic_probes();
    study_.outcome = draw_survival(compute_log_hazards(), design.censoring, make_stream(Draw::survival));
    draw_sampling_design();
}

RandomStream SimulatedStudy::make_stream(Draw draw) const { return root_.split(std::to_underlying(draw)); }

void SimulatedStudy::draw_variables() {
    const RandomStream variables = make_stream(Draw::variables);
    if (const auto& real = design_->real) {
        real_samples_ = draw_subset(real->sample_count(), design_->sample_count, make_stream(Draw::samples));
        std::ranges::sort(real_samples_);
        // Real variables are randomly permuted over the samples, so that the planted effects are the only ones.
        study_ = subset_samples(real->variables(), draw_subset(real->sample_count(), design_->sample_count, variables));
    }
    if (study_.exposures.empty()) study_.exposures.push_back(draw_exposure(variables.split(0)));
    if (has_simulated_covariates(*design_)) {
        study_.outcome_covariates = {draw_column("z1", design_->sample_count, design_->z1_rate, variables.split(1)),
                                     draw_column("z2", design_->sample_count, std::nullopt, variables.split(2))};
        study_.mediator_covariates = study_.outcome_covariates;
    }
    const std::size_t digit_count = std::to_string(design_->sample_count).size();
    study_.sample_ids.resize(design_->sample_count);
    for (std::size_t i = 0; i < design_->sample_count; ++i)
        study_.sample_ids[i] = std::format("S{:0{}}", i + 1, digit_count);
}

Column SimulatedStudy::draw_exposure(RandomStream draws) const {
    Column exposure = draw_column("exposure", design_->sample_count, std::nullopt, draws);
    for (std::size_t i = 0; i < design_->sample_count; ++i) {
        double rate = design_->exposure_rate;
        if (design_->real && design_->confounder_log_odds != 0) {
            double log_odds = std::log(rate / (1 - rate));
            for (std::size_t j = 0; j < design_->confounder_count; ++j)
                log_odds += design_->confounder_log_odds * design_->real->components()[j, real_samples_[i]];
            rate = 1 / (1 + std::exp(-log_odds));
        }
        exposure.values[i] = exposure.values[i] < rate ? 1 : 0;
    }
    return exposure;
}

void SimulatedStudy::draw_shared_rows() {
    const std::size_t factor_count = design_->factor_variance_fraction > 0 ? design_->hidden_factor_count : 0;
    shared_ = BasicMatrix<float>(first_factor_row + factor_count, design_->sample_count);
    std::ranges::fill(shared_.row(ones_row), 1.F);
    std::ranges::copy(study_.exposures.front().values, shared_.row(exposure_row).begin());
    if (has_simulated_covariates(*design_)) {
        const std::vector<Column>& z = study_.mediator_covariates;
        for (std::size_t i = 0; i < design_->sample_count; ++i) {
            shared_[covariates_row, i] = static_cast<float>(design_->z1_probe_effect * z[0].values[i] +
                                                            design_->z2_probe_effect * z[1].values[i]);
        }
    }
    RandomStream scores = make_stream(Draw::factors);
    for (std::size_t j = 0; j < factor_count; ++j) scores.fill_normal(shared_.row(first_factor_row + j));
    const RowTerm shift{static_cast<float>(design_->confounder_shift), shared_.row(exposure_row)};
    for (std::size_t j = 0; j < std::min(factor_count, design_->confounder_count); ++j)
        mix_row(shared_.row(first_factor_row + j), 1, {&shift, 1});
}

void SimulatedStudy::select_tracked_probes() {
    RandomStream draws = make_stream(Draw::positions);
    for (const std::size_t count = count_tracked_probes(*design_); tracked_.size() < count;) {
        const std::size_t probe =
            design_->real ? draws.draw_integer(probe_count()) : tracked_.size() * design_->get_spacing();
        if (!std::ranges::contains(tracked_, probe)) tracked_.push_back(probe);
    }
    for (std::size_t k = 0; k < effects_.size(); ++k) planted_index_[tracked_[k]] = k;
}

void SimulatedStudy::generate_planted_probes() {
    BasicMatrix<float> planted(effects_.size(), design_->sample_count);
    BasicMatrix<float> mediator_sum(1, design_->sample_count);  // over the preceding mediators
    for (std::size_t k = 0; k < effects_.size(); ++k) {
        generate_probes(std::span{tracked_}.subspan(k, 1), planted.slice(k, 1));
        if (!effects_[k].dependent) continue;
        mix_row(planted.row(k), 1, {{RowTerm{static_cast<float>(design_->dependence), mediator_sum.row(0)}}});
        mix_row(mediator_sum.row(0), 1, {{RowTerm{1, planted.row(k)}}});
    }
    planted_ = std::move(planted);
}

void SimulatedStudy::draw_prognostic_probes() {
    RandomStream draws = make_stream(Draw::prognostic);
    while (prognostic_beta_.size() < design_->prognostic_probe_count) {
        const std::size_t probe = draws.draw_integer(probe_count());
        if (!std::ranges::contains(tracked_, probe))
            prognostic_beta_[probe] = design_->effect_scale * design_->prognostic_sd * draws.draw_normal();
    }
}

void SimulatedStudy::draw_sampling_design() {
    Outcome& outcome = study_.outcome;
    for (std::size_t i = 0; i < design_->sample_count && design_->cluster_count > 0; ++i)
        outcome.cluster.push_back(static_cast<std::uint32_t>(i % design_->cluster_count));
    if (design_->subcohort_fraction == 1) return;
    RandomStream draws = make_stream(Draw::subcohort);
    outcome.robust = true;
    for (std::size_t i = 0; i < design_->sample_count; ++i) {
        outcome.weight.push_back(outcome.event[i] != 0 ? 1 : 1 / design_->subcohort_fraction);
        if (draws.draw_uniform() < design_->subcohort_fraction || outcome.event[i] != 0) analysed_samples_.push_back(i);
    }
    if (analysed_samples_.empty()) throw InputError{"no sample has an event or is in the subcohort"};
    study_ = subset_samples(study_, analysed_samples_);
}

std::vector<double> SimulatedStudy::compute_log_hazards() const {
    std::vector<double> eta(design_->sample_count, std::log(design_->baseline_hazard));
    const auto add_term = [&](double effect, auto&& values) {
        for (std::size_t i = 0; i < eta.size(); ++i) eta[i] += effect * values[i];
    };
    add_term(design_->exposure_effect, study_.exposures.front().values);
    if (has_simulated_covariates(*design_)) {
        add_term(design_->z1_effect, study_.outcome_covariates[0].values);
        add_term(design_->z2_effect, study_.outcome_covariates[1].values);
    }
    for (std::size_t k = 0; k < effects_.size(); ++k) add_term(effects_[k].beta, planted_.row(k));
    BasicMatrix<float> prognostic(1, design_->sample_count);
    for (const auto& [probe, beta] : prognostic_beta_) {
        generate_probes({&probe, 1}, prognostic);
        add_term(beta, prognostic.row(0));
    }
    for (std::size_t j = 0; j < design_->confounder_count; ++j) {
        if (design_->real) {
            const auto get_score = [&](std::size_t sample) { return design_->real->components()[j, sample]; };
            add_term(design_->confounder_effect, real_samples_ | std::views::transform(get_score));
        } else {
            add_term(design_->confounder_effect, shared_.row(first_factor_row + j));
        }
    }
    return eta;
}

double SimulatedStudy::compute_direct_alpha(std::size_t probe) const {
    if (prognostic_beta_.contains(probe)) return 0;
    const std::size_t block_start = design_->shared_alpha ? probe - probe % design_->block_size : probe;
    if (const auto planted = planted_index_.find(block_start); planted != planted_index_.end()) {
        return effects_[planted->second].direct_alpha;
    }
    if (design_->related_fraction == 0) return 0;
    RandomStream draws = alpha_streams_.split(block_start);
    if (draws.draw_uniform() >= design_->related_fraction) return 0;
    const double magnitude = design_->effect_scale * draws.draw_uniform(design_->related_min, design_->related_max);
    return draws.draw_integer(2) == 0 ? magnitude : -magnitude;
}

PlantedEffect SimulatedStudy::get_true_effect(std::size_t probe) const {
    if (const auto planted = planted_index_.find(probe); planted != planted_index_.end()) {
        return effects_[planted->second];
    }
    if (const auto prognostic = prognostic_beta_.find(probe); prognostic != prognostic_beta_.end())
        return {.beta = prognostic->second};
    const double alpha = compute_direct_alpha(probe);
    return {.direct_alpha = alpha, .alpha = alpha};
}

/// e = sqrt(s) loadings . factors + sqrt(1 - s) (sqrt(r) block + sqrt(1 - r) idiosyncratic), with s the factors'
/// fraction of the variance and r the correlation within blocks.
void SimulatedStudy::generate_probes(std::span<const std::size_t> probes, Rows<float> out) const {
    const MediationDesign& design = *design_;
    const double unexplained_sd = design.noise_sd * std::sqrt(1 - design.factor_variance_fraction);
    const auto idiosyncratic_sd = static_cast<float>(unexplained_sd * std::sqrt(1 - design.block_correlation));
    const double factors_sd = design.noise_sd * std::sqrt(design.factor_variance_fraction);
    const bool correlated = design.block_correlation > 0;
    BasicMatrix<float> block_noise(correlated ? 1 : 0, design_->sample_count);
    std::optional<std::size_t> block;

    std::vector<RowTerm> terms;
    terms.reserve(shared_.rows() + 2);
    for (std::size_t j = 0; j < shared_.rows(); ++j) terms.emplace_back(1.F, shared_.row(j));
    if (correlated) {
        terms.emplace_back(static_cast<float>(unexplained_sd * std::sqrt(design.block_correlation)),
                           block_noise.row(0));
    }
    const auto factors = std::span{terms}.subspan(first_factor_row, shared_.rows() - first_factor_row);
    std::vector<float> loadings;
    std::optional<NoiseChain> chain;
    if (design.neighbour_correlation > 0)
        chain.emplace(design.neighbour_correlation, design.sample_count, make_stream(Draw::chains));
    const auto excess_noise = static_cast<float>(design.exposed_noise_ratio - 1);

    if (design.real) design.real->read(probes, real_samples_, out);
    const RandomStream probe_streams = make_stream(Draw::probes);
    for (std::size_t i = 0; i < probes.size(); ++i) {
        const auto planted = planted_index_.find(probes[i]);
        if (planted != planted_index_.end() && planted->second < planted_.rows()) {
            std::ranges::copy(planted_.row(planted->second), out.row(i).begin());
            continue;
        }
        if (correlated && block != probes[i] / design.block_size) {
            block = probes[i] / design.block_size;
            make_stream(Draw::blocks).split(*block).fill_normal(block_noise.row(0));
        }
        RandomStream draws = probe_streams.split(probes[i]);
        terms[ones_row].weight = static_cast<float>(draws.draw_uniform());
        terms[exposure_row].weight = static_cast<float>(compute_direct_alpha(probes[i]));
        draw_loadings(factors, factors_sd, draws, loadings);
        if (chain) {
            std::ranges::copy(chain->generate_noise(probes[i]), out.row(i).begin());
        } else if (!design.real) {
            draws.fill_normal(out.row(i));
        }
        if (excess_noise != 0) {
            std::ranges::transform(out.row(i), shared_.row(exposure_row), out.row(i).begin(),
                                   [&](float noise, float exposed) { return noise + noise * excess_noise * exposed; });
        }
        mix_row(out.row(i), idiosyncratic_sd, terms);
    }
}

void SimulatedStudy::cache_probes(BasicMatrix<float>& storage, std::size_t max_bytes) {
    storage.reshape(std::min(probe_count(), max_bytes / sizeof(float) / compute_stride(design_->sample_count)),
                    design_->sample_count);
    std::vector<std::size_t> indices;
    for (std::size_t first = 0; first < storage.rows(); first += indices.size()) {
        indices.resize(std::min(block_size(), storage.rows() - first));
        std::ranges::iota(indices, first);
        generate_probes(indices, storage.slice(first, indices.size()));
    }
    cache_ = std::as_const(storage).view();
}

void SimulatedStudy::read(std::span<const std::size_t> probes, Rows<double> out) const {
    const auto copy_row = [&](Rows<const float> rows, std::size_t row, std::size_t out_row) {
        if (analysed_samples_.empty()) {
            widen_row(rows.row(row), out.row(out_row));
        } else {
            std::ranges::transform(analysed_samples_, out.row(out_row).begin(),
                                   [&](std::size_t sample) { return rows[row, sample]; });
        }
    };
    std::size_t copied_count = 0;
    for (; copied_count < probes.size() && probes[copied_count] < cache_.rows(); ++copied_count)
        copy_row(cache_, probes[copied_count], copied_count);
    BasicMatrix<float> values;
    for (; copied_count < probes.size(); copied_count += values.rows()) {
        values.reshape(std::min(block_size(), probes.size() - copied_count), design_->sample_count);
        generate_probes(probes.subspan(copied_count, values.rows()), values);
        for (std::size_t i = 0; i < values.rows(); ++i) copy_row(values, i, copied_count + i);
    }
}

}  // namespace coxmed
