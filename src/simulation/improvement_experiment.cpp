#include "coxmed/simulation/improvement_experiment.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <string>
#include <utility>

#include "coxmed/core/error.hpp"
#include "coxmed/core/limits.hpp"
#include "coxmed/improvement/ranking.hpp"
#include "coxmed/improvement/screening.hpp"
#include "coxmed/stats/distributions.hpp"

namespace coxmed {
namespace {

struct ImprovementScenario {
    VaryingEffectsDesign design;
    EffectModel model;

    /// The parameters that determine the data.
    [[nodiscard]] std::vector<Setting> get_parameters() const {
        return {{"design", "improvement"},
                {"case", std::string{effect_case_names.at(std::to_underlying(design.effects))}},
                {"samples", std::to_string(design.sample_count)},
                {"probes", std::to_string(design.marker_count)},
                {"u_max", std::format("{}", design.u_max)}};
    }

    [[nodiscard]] std::vector<std::string> get_labels(std::string Setting::* field) const {
        std::vector settings = get_parameters();
        settings.emplace_back("model", std::string{to_string(model)});
        return {std::from_range, settings | std::views::transform(field)};
    }
};

struct ScreenedReplicate {
    std::size_t event_count = 0;
    std::size_t unfitted_count = 0;  ///< Markers whose status is not ok.
    std::size_t significant_count = 0;
    ByCriterion<std::size_t> min_size{};  ///< 0 if no marker is active.

    [[nodiscard]] static std::vector<std::string> get_column_names() {
        std::vector<std::string> names{"replicate", "events", "unfitted", "significant"};
        for (const std::string_view criterion : criterion_names) names.push_back(std::format("min_size_{}", criterion));
        return names;
    }

    [[nodiscard]] std::vector<TableCell> make_cells(std::size_t replicate) const {
        std::vector<TableCell> row{replicate + 1, event_count, unfitted_count, significant_count};
        for (const std::size_t size : min_size) row.push_back(size > 0 ? TableCell{size} : TableCell{no_value});
        return row;
    }
};

void validate_varying_effects(const VaryingEffectsDesign& design) {
    constexpr std::size_t min_sample_count = 20;  // two for each coefficient
    constexpr double max_u_max = 1000;
    if (design.sample_count < min_sample_count || design.sample_count > max_samples) {
        throw InputError(std::format("--samples is {}; expected a number from {} to {}", design.sample_count,
                                     min_sample_count, max_samples));
    }
    const std::size_t min_marker_count = std::max<std::size_t>(get_active_marker_count(design.effects), 1);
    if (design.marker_count < min_marker_count || design.marker_count > max_probes) {
        throw InputError(std::format("--probes is {}; case {} needs a number from {} to {}", design.marker_count,
                                     effect_case_names.at(std::to_underlying(design.effects)), min_marker_count,
                                     max_probes));
    }
    if (!(design.u_max > 0 && design.u_max <= max_u_max)) {
        throw InputError(
            std::format("--u-max is {}; expected a number above 0 and at most {}", design.u_max, max_u_max));
    }
}

ScreeningSummary summarise_criterion(std::string_view criterion, std::vector<double> sizes, std::size_t sample_count) {
    ScreeningSummary summary{.criterion = std::string{criterion},
                             .min_sizes = {std::from_range, sizes | std::views::take(max_plotted_replicate_count)}};
    if (sizes.empty()) return summary;
    RunningMean covered;
    for (const double size : sizes)
        covered.add(size <= static_cast<double>(compute_screened_count(sample_count)) ? 1 : 0);
    summary.coverage = covered.compute_mean();
    std::ranges::sort(sizes);
    summary.min_size_median = compute_quantile(sizes, 0.5);
    summary.min_size_q25 = compute_quantile(sizes, 0.25);
    summary.min_size_q75 = compute_quantile(sizes, 0.75);
    return summary;
}

template <class T, class Projection = std::identity>
std::string format_option_values(const std::vector<T>& values, Projection project = {}) {
    const auto format_value = [&](const T& value) { return std::format("{}", project(value)); };
    return {std::from_range, values | std::views::transform(format_value) | std::views::join_with(',')};
}

class ImprovementExperiment final : public Experiment {
public:
    explicit ImprovementExperiment(const ImprovementGrid& grid) : grid_(grid) {
        for (const auto& [effects, sample_count, marker_count, u_max, model] : std::views::cartesian_product(
                 grid.cases, grid.sample_counts, grid.marker_counts, grid.u_max, grid.models)) {
            scenarios_.push_back({{effects, sample_count, marker_count, u_max}, model});
            validate_varying_effects(scenarios_.back().design);
        }
    }

    [[nodiscard]] std::size_t design_count() const override { return scenarios_.size(); }

    [[nodiscard]] std::vector<Setting> get_settings() const override {
        const auto get_case_name = [](EffectCase effects) { return effect_case_names.at(std::to_underlying(effects)); };
        return {{"design", "improvement"},
                {"case", format_option_values(grid_.cases, get_case_name)},
                {"samples", format_option_values(grid_.sample_counts)},
                {"probes", format_option_values(grid_.marker_counts)},
                {"u-max", format_option_values(grid_.u_max)},
                {"model", format_option_values(grid_.models, [](EffectModel model) { return to_string(model); })},
                {"level", std::format("{}", grid_.level)},
                {"seed", std::to_string(grid_.seed)}};
    }

    [[nodiscard]] std::map<std::string, std::uint32_t> get_revisions() const override { return {{"improvement", 1}}; }

    [[nodiscard]] std::size_t estimate_replicate_memory() const override {
        const auto memory =
            estimate_screening_memory(std::ranges::max(grid_.marker_counts), std::ranges::max(grid_.sample_counts), 0);
        return memory.root_bytes + memory.thread_bytes;
    }

    [[nodiscard]] Bytes run_replicate(std::size_t design, std::size_t replicate) const override {
        const ImprovementScenario& scenario = scenarios_.at(design);
        const auto [study, markers] = draw_varying_effects(
            scenario.design, RandomStream(grid_.seed, {compute_stream_key(scenario.get_parameters()), replicate}));
        const ImprovementOptions options{.model = scenario.model, .level = grid_.level};
        SerialExecutor executor;
        Progress progress;
        const ImprovementResult result =
            test_markers(make_improvement_design(study, options), study.outcome, *markers, options, executor, progress);

        const std::size_t fitted_count = std::ranges::count(result.markers, ProbeStatus::ok, &MarkerStatistics::status);
        ScreenedReplicate record{.event_count = study.outcome.count_events(),
                                 .unfitted_count = markers->probe_count() - fitted_count,
                                 .significant_count = result.significant_count};
        const std::size_t active_count = get_active_marker_count(scenario.design.effects);
        for (std::size_t c = 0; c < criterion_count && active_count > 0; ++c) {
            record.min_size[c] = compute_minimum_model_size(result.markers, static_cast<Criterion>(c), active_count);
        }
        Bytes bytes;
        serialize_value(bytes, record);
        return bytes;
    }

    [[nodiscard]] SimulationSummary summarise_replicates(std::size_t replicate_count, const LoadReplicate& load,
                                                         const OpenTable& open) const override {
        SimulationSummary summary{.settings = get_settings(),
                                  .label_names = scenarios_.front().get_labels(&Setting::name)};
        const FailureLog failures(open, summary.label_names);
        const RowWriter write_replicate =
            open("replicates.tsv", summary.label_names, ScreenedReplicate::get_column_names());
        const RowWriter write_significance =
            open("significance.tsv", summary.label_names, {"replicates", "any_significant", "any_significant_se"});
        for (std::size_t design = 0; design < scenarios_.size(); ++design) {
            const ScenarioSummary& scenario = summary.scenarios.emplace_back(
                summarise_scenario(design, replicate_count, load, failures, write_replicate));
            write_significance(scenario.labels,
                               {scenario.replicate_count, scenario.any_significant.mean, scenario.any_significant.se});
        }
        return summary;
    }

private:
    [[nodiscard]] ScenarioSummary summarise_scenario(std::size_t design, std::size_t replicate_count,
                                                     const LoadReplicate& load, const FailureLog& failures,
                                                     const RowWriter& write) const {
        const ImprovementScenario& scenario = scenarios_[design];
        ScenarioSummary summary{.labels = scenario.get_labels(&Setting::value)};
        ByCriterion<std::vector<double>> sizes;
        RunningMean any_significant;
        for (std::size_t replicate = 0; replicate < replicate_count; ++replicate) {
            const ReplicateRecord loaded = load(design, replicate);
            if (!loaded) {
                failures.add(summary, replicate, loaded.error());
                continue;
            }
            const auto record = ByteReader{*loaded}.read_value<ScreenedReplicate>();
            write(summary.labels, record.make_cells(replicate));
            ++summary.replicate_count;
            any_significant.add(record.significant_count > 0 ? 1 : 0);
            for (std::size_t c = 0; c < criterion_count; ++c)
                sizes[c].push_back(static_cast<double>(record.min_size[c]));
        }
        summary.any_significant = any_significant.compute_mean();
        for (std::size_t c = 0; c < criterion_count && get_active_marker_count(scenario.design.effects) > 0; ++c) {
            summary.screening.push_back(
                summarise_criterion(criterion_names[c], std::move(sizes[c]), scenario.design.sample_count));
        }
        return summary;
    }

    ImprovementGrid grid_;
    std::vector<ImprovementScenario> scenarios_;
};

}  // namespace

std::unique_ptr<Experiment> make_improvement_experiment(const ImprovementGrid& grid) {
    return std::make_unique<ImprovementExperiment>(grid);
}

}  // namespace coxmed
