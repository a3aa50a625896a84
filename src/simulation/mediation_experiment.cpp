#include "coxmed/simulation/mediation_experiment.hpp"

#include <algorithm>
#include <format>
#include <map>
#include <mutex>
#include <ranges>
#include <set>
#include <utility>

#include "coxmed/core/fingerprint.hpp"
#include "coxmed/mediation/analysis.hpp"
#include "coxmed/simulation/real_probes.hpp"
#include "coxmed/simulation/runner.hpp"
#include "coxmed/stats/latent_factors.hpp"
#include "simulation/mediation_score.hpp"

namespace coxmed {
namespace {

/// The maximum cache size of a thread for a replicate that is read several times.
constexpr std::size_t max_replicate_cache_bytes = std::size_t{128} << 20U;

/// Reuses matrices, because page faults on new memory take nearly as long as generating a replicate.
class StoragePool {
public:
    BasicMatrix<float> acquire() {
        const std::scoped_lock lock{mutex_};
        if (free_.empty()) return {};
        BasicMatrix<float> storage = std::move(free_.back());
        free_.pop_back();
        return storage;
    }

    void release(BasicMatrix<float> storage) {
        const std::scoped_lock lock{mutex_};
        free_.push_back(std::move(storage));
    }

private:
    std::mutex mutex_;
    std::vector<BasicMatrix<float>> free_;
};

/// The tables with rows for each replicate.
class ReplicateTableWriter {
public:
    ReplicateTableWriter(const OpenTable& open, std::span<const std::string> label_names)
        : calls_(open("replicates.tsv", label_names,
                      {"replicate", "test", "events", "latent_factors", "model_size", "true_mediators", "found",
                       "calls", "fp", "stand_ins", "false_calls"})),
          estimates_(open("estimates.tsv", label_names, {"replicate", "probe", "truth", "estimate", "se"})) {}

    void write(std::span<const std::string> labels, std::size_t replicate, const MediationScore& score,
               const MediationDesign& design, const MediationAccumulator& accumulator) const {
        for (const auto [name, test] : std::views::zip(test_names, score.tests)) {
            std::string probe_names;
            for (const std::size_t probe : test.false_probes) {
                probe_names += (probe_names.empty() ? "" : ",") + SimulatedStudy::get_probe_name(design, probe);
            }
            calls_(labels, {replicate + 1, std::string{name}, score.event_count, score.factor_count, score.model_size,
                            accumulator.mediator_count(), test.found_count, test.call_count, test.false_call_count,
                            test.member_count, probe_names.empty() ? "NA" : probe_names});
        }
        for (const auto& [index, indirect, se] : score.estimates) {
            estimates_(labels, {replicate + 1, accumulator.get_probe_summary(index).probe,
                                accumulator.get_probe_summary(index).truth, indirect, se});
        }
    }

private:
    RowWriter calls_;
    RowWriter estimates_;
};

/// The distinct values of get_text over `designs`, in order, joined by `separator`.
template <class Function>
std::string join_distinct_values(std::span<const MediationDesign> designs, Function get_text,
                                 std::string_view separator = ",") {
    std::set<std::string> seen{"NA"};
    std::string joined;
    for (const MediationDesign& design : designs) {
        const std::string& value = get_text(design);
        if (seen.insert(value).second) joined += (joined.empty() ? "" : std::string{separator}) + value;
    }
    return joined;
}

/// Size, censoring and `null` always label a scenario; another parameter does if the grid varies it.
std::vector<const DesignParameter*> find_label_parameters(std::span<const MediationDesign> designs) {
    std::vector<const DesignParameter*> parameters;
    for (const DesignParameter& parameter : get_design_parameters()) {
        const auto has_different_values = [&](const MediationDesign& a, const MediationDesign& b) {
            return a.name == b.name && parameter.format_value(a) != parameter.format_value(b);
        };
        constexpr auto default_labels = std::to_array<std::string_view>({"samples", "probes", "censoring", "null"});
        if (std::ranges::contains(default_labels, parameter.name) ||
            std::ranges::adjacent_find(designs, has_different_values) != designs.end()) {
            parameters.push_back(&parameter);
        }
    }
    return parameters;
}

class MediationExperiment final : public Experiment {
public:
    MediationExperiment(std::vector<MediationDesign> designs, MethodComparison methods, std::uint64_t seed)
        : designs_(std::move(designs)),
          methods_(std::move(methods)),
          seed_(seed),
          label_parameters_(find_label_parameters(designs_)) {}

    [[nodiscard]] std::size_t design_count() const override { return designs_.size(); }
    [[nodiscard]] std::vector<Setting> get_settings() const override;
    [[nodiscard]] std::map<std::string, std::uint32_t> get_revisions() const override;
    [[nodiscard]] std::size_t estimate_replicate_memory() const override;
    [[nodiscard]] Bytes run_replicate(std::size_t design, std::size_t replicate) const override;
    [[nodiscard]] SimulationSummary summarise_replicates(std::size_t replicate_count, const LoadReplicate& load,
                                                         const OpenTable& open) const override;

private:
    [[nodiscard]] bool reads_matrix_once() const;
    [[nodiscard]] Bytes analyse_variants(SimulatedStudy& data) const;
    [[nodiscard]] std::vector<std::string> get_label_names() const;
    [[nodiscard]] std::vector<ScenarioSummary> make_scenarios(const MediationDesign& design) const;

    std::vector<MediationDesign> designs_;
    MethodComparison methods_;
    std::uint64_t seed_;
    std::vector<const DesignParameter*> label_parameters_;
    mutable StoragePool pool_;
};

std::vector<Setting> MediationExperiment::get_settings() const {
    std::vector<Setting> settings{{"design", join_distinct_values(designs_, std::mem_fn(&MediationDesign::name))}};
    for (const std::size_t list_index : {0, 1}) {  // alpha and beta
        settings.emplace_back(
            describe_design(designs_.front())[list_index].name,
            join_distinct_values(
                designs_, [&](const MediationDesign& d) { return describe_design(d)[list_index].value; }, "; "));
    }
    for (const DesignParameter& parameter : get_design_parameters()) {
        if (std::ranges::none_of(designs_, [&](const MediationDesign& design) { return parameter.is_keyed(design); }))
            continue;
        settings.emplace_back(std::string{parameter.name},
                              join_distinct_values(designs_, [&](const MediationDesign& design) {
                                  return parameter.format_value(design);
                              }));
    }
    settings.append_range(methods_.settings);
    settings.emplace_back("seed", std::to_string(seed_));
    if (const auto& real = designs_.front().real) {
        settings.emplace_back("fingerprint of the input data", std::format("{:016x}", real->fingerprint()));
    }
    Fingerprint grid;
    for (const MediationDesign& design : designs_) grid.add(compute_stream_key(describe_design(design)));
    settings.emplace_back("fingerprint of the grid", std::format("{:016x}", grid.value()));
    return settings;
}

std::map<std::string, std::uint32_t> MediationExperiment::get_revisions() const {
    std::map<std::string, std::uint32_t> revisions;
    for (const AnalysisVariant& variant : methods_.variants) {
        const MethodTraits& traits = get_method_traits(variant.selection.method);
        revisions.emplace(traits.name, traits.revision);
    }
    return revisions;
}

bool MediationExperiment::reads_matrix_once() const {
    return std::ranges::all_of(methods_.variants, [](const AnalysisVariant& variant) {
        return variant.factor_count == 0 &&
               !get_selection_method(variant.selection.method).rereads_matrix(variant.selection);
    });
}

/// The cached values, the per-probe statistics, and the copies of probes for the latent factors and the joint models.
std::size_t MediationExperiment::estimate_replicate_memory() const {
    std::size_t max_bytes = 0;
    for (const MediationDesign& design : designs_) {
        const std::size_t row_bytes = compute_stride(design.sample_count) * sizeof(double);
        const std::size_t cache_bytes =
            reads_matrix_once() ? 0 : std::min(max_replicate_cache_bytes, design.probe_count * row_bytes / 2);
        for (const AnalysisVariant& variant : methods_.variants) {
            const std::size_t screened_count =
                std::min(design.probe_count, compute_keep_count(variant.selection, design.sample_count));
            const std::size_t factor_row_count =
                variant.factor_count == 0 ? 0 : std::min(design.probe_count, max_factor_probe_count) / 2;
            max_bytes = std::max(max_bytes, cache_bytes + 128 * design.probe_count +
                                                (3 * screened_count + factor_row_count + 64) * row_bytes);
        }
    }
    return max_bytes;
}

Bytes MediationExperiment::run_replicate(std::size_t design, std::size_t replicate) const {
    SimulatedStudy data{designs_[design], seed_, replicate};
    if (data.study().outcome.count_events() == 0) throw InputError{"every sample is censored"};
    const std::vector<double>& exposure = data.study().exposures.front().values;
    if (std::ranges::min(exposure) == std::ranges::max(exposure))
        throw InputError{"every sample has the same exposure"};
    if (reads_matrix_once()) return analyse_variants(data);
    BasicMatrix<float> storage = pool_.acquire();
    data.cache_probes(storage, max_replicate_cache_bytes);
    Bytes result = analyse_variants(data);
    pool_.release(std::move(storage));
    return result;
}

/// One record for each variant, so that each can fail independently.
Bytes MediationExperiment::analyse_variants(SimulatedStudy& data) const {
    SerialExecutor executor;
    Progress progress;
    std::map<std::pair<std::optional<std::size_t>, bool>, MediationAnalysis> scans;
    Bytes records;
    for (const AnalysisVariant& variant : methods_.variants) {
        const auto work = [&] {
            const bool calibrated = get_method_traits(variant.selection.method).calibrated;
            const ScanOptions options{
                .ties = methods_.ties, .factor_count = variant.factor_count, .seed = seed_, .calibrated = calibrated};
            const MediationAnalysis& analysis =
                scans.try_emplace({variant.factor_count, calibrated}, data.study(), data, options, executor, progress)
                    .first->second;
            SelectionOptions selection = variant.selection;
            selection.diagnostics = false;
            const ExposureResult result = std::move(analysis.select(selection).front());
            MediationScore score = score_mediators(result.mediators, data);
            if (calibrated) score.effects = score_effects(result, data);
            score.factor_count = analysis.scan().factor_count;
            return score.encode();
        };
        serialize_range(records, encode_replicate(try_replicate(work)));
    }
    return records;
}

std::vector<std::string> MediationExperiment::get_label_names() const {
    std::vector<std::string> names{"design"};
    for (const DesignParameter* parameter : label_parameters_)
        std::ranges::replace(names.emplace_back(parameter->name), '-', '_');
    names.append_range(methods_.label_names);
    return names;
}

std::vector<ScenarioSummary> MediationExperiment::make_scenarios(const MediationDesign& design) const {
    ScenarioSummary common{.labels = {design.name}};
    for (const DesignParameter* parameter : label_parameters_) common.labels.push_back(parameter->format_value(design));
    std::vector<ScenarioSummary> scenarios;
    for (const AnalysisVariant& variant : methods_.variants) {
        scenarios.emplace_back(common).labels.append_range(variant.labels);
    }
    return scenarios;
}

SimulationSummary MediationExperiment::summarise_replicates(std::size_t replicate_count, const LoadReplicate& load,
                                                            const OpenTable& open) const {
    SimulationSummary summary{.settings = get_settings(), .label_names = get_label_names()};
    const ReplicateTableWriter rows{open, summary.label_names};
    const FailureLog failures{open, summary.label_names};
    for (std::size_t index = 0; index < designs_.size(); ++index) {
        const MediationDesign& design = designs_[index];
        std::vector<ScenarioSummary> scenarios = make_scenarios(design);
        std::vector accumulators(scenarios.size(), MediationAccumulator{design});
        for (std::size_t replicate = 0; replicate < replicate_count; ++replicate) {
            const ReplicateRecord records = load(index, replicate);
            ByteReader reader{records ? *records : std::span<const std::byte>{}};
            for (auto [scenario, accumulator] : std::views::zip(scenarios, accumulators)) {
                const ReplicateRecord record = records ? decode_replicate(reader.read_vector<std::byte>()) : records;
                if (!record) {
                    failures.add(scenario, replicate, record.error());
                    continue;
                }
                const MediationScore score = MediationScore::decode(*record);
                ++scenario.replicate_count;
                accumulator.add(score);
                rows.write(scenario.labels, replicate, score, design, accumulator);
            }
        }
        for (auto [scenario, accumulator] : std::views::zip(scenarios, accumulators))
            accumulator.write_summary(scenario);
        summary.scenarios.append_range(scenarios | std::views::as_rvalue);
    }
    return summary;
}

}  // namespace

std::unique_ptr<Experiment> make_mediation_experiment(std::vector<MediationDesign> designs, MethodComparison methods,
                                                      std::uint64_t seed) {
    return std::make_unique<MediationExperiment>(std::move(designs), std::move(methods), seed);
}

}  // namespace coxmed
