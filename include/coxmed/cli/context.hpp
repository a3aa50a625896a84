#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "coxmed/cli/options.hpp"
#include "coxmed/cli/resource_estimate.hpp"
#include "coxmed/core/executor.hpp"
#include "coxmed/core/progress.hpp"
#include "coxmed/io/output_directory.hpp"

namespace coxmed {
class Cluster;
}

namespace coxmed::cli {

class StageProgress;

/// The options that all commands share.
struct CommonOptions {
    std::filesystem::path out;
    bool overwrite = false;
    bool dry_run = false;
    std::size_t threads = 0;
    std::uint64_t seed = 1;
    bool quiet = false;
};

/// The execution environment of a command. A typical run, on every rank:
///
///     const auto directory = context.open_output_directory({"probes.tsv", "run.json"});  // null except on rank 0
///     ... open the inputs ...
///     if (!context.check_resources(estimate)) return;  // --dry-run ends here
///     ... compute, and on rank 0 write to directory->file("probes.tsv") ...
///     context.gather_usage();
///     if (!directory) return;
///     auto record = context.make_run_record();  record["events"] = ...;
///     write_json(directory->file("run.json"), record);
///     directory->commit();
///     context.print(summary);
class Context {
public:
    Context(std::vector<std::string> arguments, const Options& options, const CommonOptions& common, Cluster& cluster);
    ~Context();

    [[nodiscard]] Executor& executor() const;
    [[nodiscard]] Progress& progress() const;
    [[nodiscard]] const CommonOptions& common() const { return common_; }
    [[nodiscard]] const Options& options() const { return options_; }

    /// Shell-quoted: "coxmed scan --time 'days to death' ...".
    [[nodiscard]] std::string format_command_line() const;

    /// Rank 0 writes `text` to standard output without adding a newline, even with --quiet.
    void print(std::string_view text) const;

    /// Rank 0 writes one line to standard error, and stores it for run.json.
    void report_warning(std::string message);

    /// The files that the options name, apart from --out and --scratch.
    [[nodiscard]] InputFiles get_input_files() const;

    /// Opens --out as a directory on rank 0, honouring --overwrite. Null on the other ranks.
    [[nodiscard]] std::unique_ptr<OutputDirectory> open_output_directory(std::vector<std::string> files,
                                                                         std::string kind = "results") const;

    /// Collective. Call it once the sizes are known. With --dry-run it prints the estimates and returns false.
    /// Throws InputError if `estimate` exceeds the memory limit.
    [[nodiscard]] bool check_resources(const ResourceEstimate& estimate) const;

    /// The size limit of this rank's probe cache: min(node limit / ranks on the node, process limit) / 4.
    [[nodiscard]] double get_cache_limit() const;

    /// Collective. Gathers the other ranks' peak memory for make_run_record(), which reads that of rank 0.
    void gather_usage();

    /// Rank 0. Ends the current stage and returns the common fields of run.json: program, version, command,
    /// format_command_line, options, ranks, threads, seconds (per stage, and total), peak_memory_mb (of any rank),
    /// rank_0_peak_memory_mb, rank_0_received_bytes and warnings.
    [[nodiscard]] nlohmann::ordered_json make_run_record() const;

private:
    std::vector<std::string> arguments_;
    const Options& options_;
    const CommonOptions& common_;
    Cluster& cluster_;
    std::unique_ptr<StageProgress> progress_;
    std::vector<std::string> warnings_;
    std::size_t remote_peak_bytes_ = 0;
};

/// Quotes `text` unless a shell already parses it as one literal word.
[[nodiscard]] std::string quote_shell_word(std::string_view text);

/// Bytes that are not UTF-8 become U+FFFD, and NaN becomes null.
void write_json(const std::filesystem::path& path, const nlohmann::ordered_json& record);

}  // namespace coxmed::cli
