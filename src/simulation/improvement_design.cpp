#include "coxmed/simulation/improvement_design.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numbers>
#include <string>
#include <utility>
#include <vector>

#include "coxmed/stats/ranking.hpp"

namespace coxmed {
namespace {

/// The paper's functions f1 to f11.
double evaluate_effect_function(int function_index, double u) {
    const double quadratic = (3 * u - 1) * (3 * u - 1);
    const double angle = 2 * std::numbers::pi * u;
    switch (function_index) {
        case 1:
            return quadratic;
        case 2:
            return 3 * u * u * u + 0.5 * u;
        case 3:
            return 3 * std::sin(angle);
        case 4:
            return 3 * std::exp(-4 * u);
        case 5:
            return 2 * std::exp(-quadratic) + std::exp(-4 * (u - 3) * (u - 3));
        case 6: {
            const double s = std::sin(angle);
            const double c = std::cos(angle);
            return 0.2 * s + 0.2 * c + 0.3 * s * s + 0.4 * c * c * c + 0.5 * s * s * s;
        }
        case 7:
            return 1.5 * u;
        case 8:
            return 2 * u;
        case 9:
            return 2 * u * u * u;
        case 10:
            return 1.5 * u * u * u + 0.5 * u;
        default:
            return 2.5 * u;
    }
}

/// The active markers cycle through `functions`, `run_length` markers at a time.
struct EffectPattern {
    std::size_t active_count = 0;
    std::size_t run_length = 1;
    std::vector<int> functions;
};

const EffectPattern& get_effect_pattern(EffectCase effects) {
    static const std::array<EffectPattern, effect_case_names.size()> patterns{{{20, 1, {1, 2, 3, 4}},
                                                                               {20, 1, {1, 5, 6, 4}},
                                                                               {30, 1, {7, 8, 4, 9, 5, 1}},
                                                                               {30, 5, {1, 5, 9, 4, 10, 11}},
                                                                               {50, 1, {7, 8, 4, 9, 5}},
                                                                               {50, 1, {8, 4, 2, 5, 1}},
                                                                               {}}};
    return patterns.at(std::to_underlying(effects));
}

/// X_1 = e_1 and X_k = 0.8 X_(k-1) + 0.6 e_k. Stores only the latest marker; an earlier one restarts the chain.
class AutoregressiveMarkers final : public ProbeSource {
public:
    AutoregressiveMarkers(std::size_t marker_count, std::size_t sample_count, const RandomStream& random)
        : marker_count_(marker_count), random_(random), latest_(sample_count), noise_(sample_count) {}

    [[nodiscard]] std::size_t probe_count() const override { return marker_count_; }
    [[nodiscard]] std::size_t sample_count() const override { return latest_.size(); }
    [[nodiscard]] std::string name(std::size_t probe) const override { return "X" + std::to_string(probe + 1); }

    void read(std::span<const std::size_t> probes, Rows<double> out) const override {
        const std::scoped_lock lock(mutex_);
        for (std::size_t i = 0; i < probes.size(); ++i) {
            if (probes[i] + 1 < generated_count_) generated_count_ = 0;
            while (generated_count_ <= probes[i]) generate_next_marker();
            std::ranges::copy(latest_, out.row(i).begin());
        }
    }

private:
    void generate_next_marker() const {
        random_.split(generated_count_).fill_normal(noise_);
        if (generated_count_++ == 0) {
            latest_ = noise_;
            return;
        }
        std::ranges::transform(latest_, noise_, latest_.begin(), [](double x, double e) { return 0.8 * x + 0.6 * e; });
    }

    std::size_t marker_count_;
    RandomStream random_;
    mutable std::mutex mutex_;
    mutable std::size_t generated_count_ = 0;
    mutable std::vector<double> latest_;
    mutable std::vector<double> noise_;
};

std::vector<double> compute_true_log_hazards(EffectCase effects, std::span<const double> confounder,
                                             const ProbeSource& markers) {
    std::vector<double> eta(confounder.size(), 1.0);
    Matrix x(1, eta.size());
    for (std::size_t k = 0; k < get_active_marker_count(effects); ++k) {
        markers.read({&k, 1}, x);
        for (std::size_t i = 0; i < eta.size(); ++i) eta[i] += compute_true_effect(effects, k, confounder[i]) * x[0, i];
    }
    return eta;
}

Outcome draw_ranked_outcome(std::span<const double> log_hazards, RandomStream random) {
    Outcome outcome{.time = std::vector<double>(log_hazards.size())};
    std::vector<double> log_times;
    for (const double eta : log_hazards) {
        const double failure = std::log(random.draw_exponential()) - eta;
        const double censoring = std::log(random.draw_uniform(0, 10));
        log_times.push_back(std::min(failure, censoring));
        outcome.event.push_back(failure <= censoring ? 1 : 0);
    }
    double rank = 0;
    for (const std::size_t i : argsort(log_times)) outcome.time[i] = ++rank;
    return outcome;
}

}  // namespace

std::size_t get_active_marker_count(EffectCase effects) { return get_effect_pattern(effects).active_count; }

double compute_true_effect(EffectCase effects, std::size_t marker, double u) {
    const EffectPattern& pattern = get_effect_pattern(effects);
    return evaluate_effect_function(pattern.functions[marker / pattern.run_length % pattern.functions.size()], u);
}

VaryingEffectsData draw_varying_effects(const VaryingEffectsDesign& design, const RandomStream& random) {
    VaryingEffectsData data{
        .markers = std::make_unique<AutoregressiveMarkers>(design.marker_count, design.sample_count, random.split(0))};
    RandomStream confounders = random.split(1);
    data.study.confounder.resize(design.sample_count);
    std::ranges::generate(data.study.confounder, [&] { return confounders.draw_uniform(0, design.u_max); });
    data.study.outcome = draw_ranked_outcome(
        compute_true_log_hazards(design.effects, data.study.confounder, *data.markers), random.split(2));
    return data;
}

}  // namespace coxmed
