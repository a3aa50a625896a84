// Runs random option combinations on small random studies. COXMED_RANDOM_RUNS sets the number of cases, and
// COXMED_RANDOM_FIRST the index of the first. A case depends only on its index.

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

#include "coxmed/stats/random.hpp"
#include "support/program.hpp"
#include "support/shared_data.hpp"

namespace coxmed::test {
namespace {

/// One study, as matrix.tsv and pheno.csv, and one command line.
class RandomCase {
public:
    explicit RandomCase(std::size_t index) : random_(20270107, {index}) {}

    void write_study(TemporaryDirectory& directory) {
        const int sample_count = draw_one({4, 8, 12, 20, 30, 30, 45, 45, 60, 90});
        const double event_rate = draw_one({0.05, 0.15, 0.3, 0.6, 0.6, 0.9, 1.0});
        const double exposure_rate = draw_one({0.08, 0.5, 0.5, 0.5});
        const double effect = draw_one({0.0, 0.5, 1.5, 8.0});
        const double time_step = draw_one({1e-6, 1e-6, 1.0, 20.0});
        std::vector<double> mediator;
        std::vector<double> event;
        std::vector<double> exposure;
        std::string pheno = "id,time,event,exposure,dose,group,age,site,start,weight,count,family\n";
        std::string matrix = "probe";
        for (int i = 0; i < sample_count; ++i) {
            exposure.push_back(draw_bool(exposure_rate) ? 1 : 0);
            event.push_back(draw_bool(event_rate) ? 1 : 0);
            mediator.push_back(2 * exposure.back() + random_.draw_normal());
            const double failure = 30 * random_.draw_exponential() * std::exp(-effect * (mediator.back() - 1));
            const double time = std::ceil(failure / time_step) * time_step;
            pheno += std::format("s{},{:.10g},{},{}", i, time, event.back(), exposure.back());
            pheno += std::format(",{:.3f}", exposure.back() + random_.draw_exponential());
            pheno += std::format(",{}", draw_one({"a", "a", "b", "b", "c"}));
            pheno += draw_bool(0.02) ? ",NA" : std::format(",{}", 40 + random_.draw_integer(40));
            pheno += std::format(",{}", draw_bool(0.06) ? "rare" : draw_one({"east", "west"}));
            pheno += std::format(",{:.10g}", time * random_.draw_uniform(0, 0.9));
            pheno += std::format(",{:.3f}", 0.01 + random_.draw_exponential());
            pheno += std::format(",{},f{}\n", 1 + random_.draw_integer(3), i / 3);
            matrix += std::format("\ts{}", i);
        }
        const bool has_beta_values = draw_bool(0.5);
        const double missing_rate = draw_one({0.0, 0.0, 0.03, 0.3});
        for (int probe = 0, probe_count = draw_one({1, 2, 5, 17, 40, 70}); probe < probe_count; ++probe) {
            matrix += std::format("\ncg{}", probe);
            const std::uint64_t kind = probe == 0 ? 0 : random_.draw_integer(24);
            for (std::size_t i = 0; i < mediator.size(); ++i) {
                // A duplicate, a correlated probe, a constant, two that separate, one with an outlier, or noise.
                const double noise = random_.draw_normal();
                const std::array values{mediator[i], mediator[i] + noise,  1.0,  event[i],
                                        exposure[i], i == 0 ? 1e4 : noise, noise};
                const double value = values.at(std::min<std::size_t>(kind, values.size() - 1));
                matrix += draw_bool(missing_rate)
                              ? "\tNA"
                              : std::format("\t{:.5f}", has_beta_values ? 1 / (1 + std::exp(-value)) : value);
            }
        }
        directory.write_file("pheno.csv", pheno);
        directory.write_file("matrix.tsv", matrix + '\n');
    }

    [[nodiscard]] std::string draw_command() {
        line_ = draw_one({"scan", "scan", "scan", "scan", "scan", "improve", "improve", "simulate", "simulate",
                          "simulate", "generate", "convert", "inspect"});
        const std::string command = line_;
        if (command == "scan") add_scan_options();
        if (command == "improve") add_improve_options();
        if (command == "simulate") add_simulate_options();
        if (command == "generate") add_design_options();
        if (command == "convert") {
            line_ += " --matrix matrix.tsv";
            add_option(0.5, "pheno", {"pheno.csv"});
            add_option(0.5, "precision", {"float", "double"});
            add_option(0.3, "samples-in", {"rows", "columns"});
        }
        if (command == "inspect") {
            line_ += draw_one({" --matrix matrix.tsv", " --pheno pheno.csv", " --matrix matrix.tsv --pheno pheno.csv"});
            add_option(0.4, "time", {"time --event event --exposure exposure", "age"});
            add_option(0.2, "covariates", {"age,site"});
        } else {
            line_ += " --out out";
            add_option(0.03, "dry-run", {""});
        }
        add_option(1, "threads", {"1", "1", "2"});
        add_option(1, "seed", {"1", "2", "3", "4"});
        return line_ + " --quiet";
    }

private:
    template <class T>
    T draw_one(std::initializer_list<T> values) {
        return values.begin()[random_.draw_integer(values.size())];
    }

    bool draw_bool(double probability) { return random_.draw_uniform() < probability; }

    void add_option(double probability, std::string_view name, std::initializer_list<const char*> values) {
        if (draw_bool(probability)) line_ += std::format(" --{} {}", name, draw_one(values));
    }

    void add_input_options() {
        line_ += " --matrix matrix.tsv --pheno pheno.csv --time time --event event";
        add_option(0.1, "where", {"age>50", "site=east", "count!=1"});
        add_option(0.15, "transform", {"m-value", "standardize"});
        add_option(0.2, "max-missing", {"0", "0.5", "0.95"});
        add_option(0.3, "ties", {"efron", "breslow"});
    }

    void add_method_options(std::string_view method) {
        line_ += std::format(" --method {}", method);
        add_option(0.3, "level", {"0.001", "0.3", "0.9"});
        if (method == "one-step" || method == "naive") return;
        add_option(0.3, "keep", {"1", "3", "100"});
        if (method == "calibrated") add_option(0.3, "control", {"fwer", "fdr", "fdr --fdr-method hdmt"});
        add_option(method == "hima" ? 0.1 : 0.4, "factors", {"0", "1", "2", "5", "auto"});
        if (method != "published") return;
        add_option(0.4, "screen", {"outcome", "exposure", "correlation"});
        add_option(0.4, "penalty", {"lasso", "scad", "mcp --gamma 1.1", "scad --gamma 2.1"});
    }

    void add_scan_options() {
        add_input_options();
        add_option(1, "exposure",
                   {"exposure", "exposure", "exposure", "dose", "group", "site", "exposure dose",
                    "dose --contrast 0,1000", "count --categorical count"});
        add_option(0.4, "covariates", {"age", "age,site", "site", "family"});
        add_option(0.1, "mediator-covariates", {"weight", "group"});
        add_option(0.1, "outcome-covariates", {"weight", "group"});
        add_option(0.15, "bootstrap", {"2", "5"});
        const std::string_view method = draw_one({"calibrated", "calibrated", "published", "hima"});
        add_method_options(method);
        const double design_probability = method == "hima" ? 0.02 : 0.2;
        add_option(design_probability, "strata", {"site", "group", "family"});
        add_option(design_probability, "entry", {"start"});
        add_option(design_probability, "weights", {"weight", "count"});
        add_option(design_probability, "cluster", {"family", "site", "id:2"});
    }

    void add_improve_options() {
        add_input_options();
        add_option(1, "confounder", {"age", "age", "dose", "count"});
        add_option(0.7, "model", {"varying", "literal", "constant", "constant"});
        add_option(0.3, "covariates", {"exposure", "site", "group,weight"});
        add_option(0.3, "horizons", {"10,20,40", "20,20,1e9"});
        add_option(0.5, "folds", {"0", "2", "10", "100"});
        add_option(1, "perturbations", {"0", "1", "4"});
    }

    void add_design_options() {
        add_option(1, "samples", {"10", "15", "30", "60", "100"});
        add_option(1, "probes", {"10", "20", "50"});
        add_option(0.5, "design", {"independent", "blocks", "regions", "factors", "confounded"});
        add_option(0.2, "exposure-rate", {"0.05", "0.95"});
        add_option(0.15, "z1-rate", {"0.02", "0.98"});
        add_option(0.1, "noise-sd", {"0.001", "30"});
        add_option(0.1, "dependence", {"0.5", "3"});
        add_option(0.1, "baseline-hazard", {"1e-6", "1000"});
        add_effect_options();
    }

    void add_effect_options() {
        add_option(0.6, "censoring", {"0", "0.5", "0.9", "0.97"});
        add_option(0.3, "effect-scale", {"0.1", "3", "20"});
        add_option(0.15, "mediators", {"1", "6"});
        add_option(0.15, "null", {""});
    }

    void add_simulate_options() {
        add_option(1, "replicates", {"1", "3"});
        const std::uint64_t kind = random_.draw_integer(5);
        if (kind == 0) {
            line_ += " --design improvement --probes 50";
            add_option(1, "samples", {"20", "30", "60"});
            add_option(0.7, "case", {"I", "III", "VI", "null"});
            add_option(0.3, "u-max", {"0.01", "10"});
            add_option(0.5, "model", {"literal", "constant"});
            return;
        }
        if (kind == 1) {
            add_input_options();
            add_option(0.6, "exposure", {"exposure", "dose", "age"});
            add_option(0.3, "covariates", {"site", "weight"});
            add_option(0.3, "design", {"real", "real-confounded"});
            add_effect_options();
        } else {
            add_design_options();
        }
        add_method_options(draw_one({"calibrated", "calibrated", "published", "hima", "one-step", "naive"}));
    }

    RandomStream random_;
    std::string line_;
};

std::size_t get_count_variable(const char* name, std::size_t default_value) {
    const char* text = std::getenv(name);
    return text == nullptr ? default_value : std::stoul(text);
}

/// "FILE:COLUMN" for each column of the tables in `directory` that holds an infinity.
std::string find_infinite_columns(const std::filesystem::path& directory) {
    std::string columns;
    std::error_code not_a_directory;
    for (const auto& entry : std::filesystem::directory_iterator{directory, not_a_directory}) {
        if (entry.path().extension() != ".tsv") continue;
        const PlainTable table{entry.path()};
        for (std::size_t column = 0; column < table.header.size(); ++column) {
            const auto is_infinite = [&](const auto& cells) {
                return column < cells.size() && std::isinf(std::strtod(cells[column].c_str(), nullptr));
            };
            if (std::ranges::any_of(table.rows, is_infinite))
                columns += std::format(" {}:{}", entry.path().filename().string(), table.header[column]);
        }
    }
    return columns;
}

TEST(RandomOptions, ExitWithSuccessOrInputErrorAndWriteNoInfinity) {
    constexpr std::size_t default_run_count = 300;
    const std::size_t first = get_count_variable("COXMED_RANDOM_FIRST", 0);
    const std::size_t run_count = get_count_variable("COXMED_RANDOM_RUNS", default_run_count);
    std::map<std::string, std::pair<std::size_t, std::size_t>> successes_and_runs;
    for (std::size_t index = first; index < first + run_count; ++index) {
        TemporaryDirectory directory;
        RandomCase random_case{index};
        random_case.write_study(directory);
        const std::string line = random_case.draw_command();
        const ProcessResult result = run_coxmed(directory.path(), split_arguments(line));
        auto& [success_count, command_count] = successes_and_runs[split_arguments(line).front()];
        success_count += result.exit_code == 0 ? 1 : 0;
        ++command_count;

        const std::string infinite_columns = find_infinite_columns(directory / "out");
        const bool is_input_error = result.exit_code == 2 && result.err.contains("coxmed: error: ");
        if ((result.exit_code == 0 || is_input_error) && infinite_columns.empty()) continue;
        const std::filesystem::path copy = directory.path().string() + std::format("-case-{}", index);
        std::filesystem::copy(directory.path(), copy, std::filesystem::copy_options::recursive);
        ADD_FAILURE() << std::format("case {} in {}: exit code {}, infinite columns [{}]: coxmed {}\n{}", index,
                                     copy.string(), result.exit_code, infinite_columns, line, result.err);
    }
    if (run_count < default_run_count) return;
    // Input errors alone would leave the analyses untested.
    EXPECT_EQ(successes_and_runs.size(), 6);
    for (const auto& [command, counts] : successes_and_runs) {
        RecordProperty(command, std::format("{} of {} succeeded", counts.first, counts.second));
        EXPECT_GT(4 * counts.first, counts.second) << command;
    }
}

}  // namespace
}  // namespace coxmed::test
