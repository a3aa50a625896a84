#include <format>
#include <ranges>

#include "cli/simulation/design_options.hpp"
#include "coxmed/cli/command.hpp"
#include "coxmed/core/error.hpp"
#include "coxmed/io/native_writer.hpp"
#include "coxmed/io/output_file.hpp"
#include "coxmed/io/tsv.hpp"
#include "coxmed/simulation/simulated_study.hpp"

namespace coxmed::cli {
namespace {

/// Writes full precision, so that a scan of the files reads exactly the same replicate.
void write_generated_phenotypes(const std::filesystem::path& path, const Study& study) {
    const Outcome& outcome = study.outcome;
    std::string text = std::format("id,time,event,exposure,z1,z2{}{}\n", outcome.weight.empty() ? "" : ",weight",
                                   outcome.cluster.empty() ? "" : ",cluster");
    for (std::size_t i = 0; i < study.size(); ++i) {
        text += std::format("{},{},{},{},{},{}", study.sample_ids[i], outcome.time[i], outcome.event[i],
                            study.exposures[0].values[i], study.outcome_covariates[0].values[i],
                            study.outcome_covariates[1].values[i]);
        if (!outcome.weight.empty()) text += std::format(",{}", outcome.weight[i]);
        if (!outcome.cluster.empty()) text += std::format(",c{}", outcome.cluster[i] + 1);
        text += '\n';
    }
    write_file(path, text);
}

/// Writes the probes with a non-zero alpha or beta. Returns the number of mediators.
std::size_t write_generated_truth(const std::filesystem::path& path, const SimulatedStudy& data) {
    std::vector<std::size_t> active;
    for (std::size_t probe = 0; probe < data.probe_count(); ++probe) {
        if (const PlantedEffect effect = data.get_true_effect(probe); effect.alpha != 0 || effect.beta != 0)
            active.push_back(probe);
    }
    std::size_t mediator_count = 0;
    write_tsv(path, {"probe", "alpha", "beta", "indirect", "mediator"}, active.size(), [&](std::size_t i, TsvRow& row) {
        const PlantedEffect effect = data.get_true_effect(active[i]);
        row.add_text(data.name(active[i])).add_number(effect.alpha).add_number(effect.beta);
        row.add_number(effect.is_mediator() ? effect.alpha * effect.beta : 0).add_integer(effect.is_mediator());
        mediator_count += effect.is_mediator() ? 1 : 0;
    });
    return mediator_count;
}

/// Collective. Returns rank 0's path of matrix.h5 on every rank.
std::filesystem::path broadcast_matrix_path(const OutputDirectory* directory, Executor& executor) {
    const std::string path = directory != nullptr ? absolute(directory->make_staging_path("matrix.h5")).string() : "";
    return std::string{std::from_range, broadcast_values(executor, std::vector<char>{std::from_range, path})};
}

class GenerateCommand final : public Command {
public:
    [[nodiscard]] CommandInfo get_info() const override {
        return {.summary = "Write a simulated study as files",
                .example = "coxmed generate --samples 754 --probes 365307 --out example",
                .description =
                    "Writes one replicate of a mediation design: matrix.h5, pheno.csv, and truth.tsv with the "
                    "probes that have any effect. The values are those that `simulate` analyses with the "
                    "same design and seed."};
    }

    void declare_options(Options& options) override {
        design_.declare_options(options);
        options.add("replicate", "R", replicate_, make_count_codec({.min = 1}), "Which replicate to write.");
    }

    void run(Context& context) override {
        const MediationDesign design = get_single_design();
        const auto directory = context.open_output_directory({"matrix.h5", "pheno.csv", "truth.tsv"}, "study");
        if (!context.check_resources(estimate_pass_resources(design.probe_count, design.sample_count, 32, 5e-9)))
            return;

        SimulatedStudy data{design, context.common().seed, replicate_ - 1};
        write_native(broadcast_matrix_path(directory.get(), context.executor()), data, data.study().sample_ids,
                     Precision::float32, context.executor(), context.progress());
        if (!directory) return;
        write_generated_phenotypes(directory->make_staging_path("pheno.csv"), data.study());
        const std::size_t mediator_count = write_generated_truth(directory->make_staging_path("truth.tsv"), data);
        directory->commit();
        context.print(std::format("{} holds {} probes of {} samples, with {} events and {} mediators.\n",
                                  context.common().out.string(), design.probe_count, data.sample_count(),
                                  data.study().outcome.count_events(), mediator_count));
    }

private:
    [[nodiscard]] MediationDesign get_single_design() const {
        const DesignGrid grid = design_.make_grid();
        if (std::ranges::any_of(grid.names, [](const std::string& name) { return name.starts_with("real"); })) {
            throw InputError{
                "generate writes generated probes only. Use `coxmed simulate` for the designs on real ones."};
        }
        const std::vector designs = expand_grid(grid);
        if (designs.size() > 1) {
            throw InputError{
                std::format("these options span {} designs, but generate writes one. Give each option but "
                            "--alpha and --beta a single value.",
                            designs.size())};
        }
        return designs.front();
    }

    DesignOptions design_;
    std::size_t replicate_ = 1;
};

}  // namespace

std::unique_ptr<Command> make_generate_command() { return std::make_unique<GenerateCommand>(); }

}  // namespace coxmed::cli
