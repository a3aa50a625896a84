#include "coxmed/cli/context.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include <nlohmann/json.hpp>

#include "cli/resources.hpp"
#include "cli/terminal.hpp"
#include "coxmed/core/version.hpp"
#include "coxmed/io/output_file.hpp"
#include "coxmed/parallel/cluster.hpp"
#include "coxmed/parallel/machine.hpp"

namespace coxmed::cli {
namespace {

nlohmann::ordered_json convert_option_to_json(const Option& option) {
    auto values = nlohmann::ordered_json::array();
    for (const std::string& value : option.values()) {
        const bool is_literal = option.type == ValueType::number || option.type == ValueType::flag;
        auto parsed = nlohmann::ordered_json::parse(is_literal ? value : "", nullptr, false);
        values.push_back(parsed.is_discarded() ? nlohmann::ordered_json(value) : std::move(parsed));
    }
    if (option.is_list) return values;
    return values.empty() ? nlohmann::ordered_json() : values.front();
}

}  // namespace

Context::Context(std::vector<std::string> arguments, const Options& options, const CommonOptions& common,
                 Cluster& cluster)
    : arguments_(std::move(arguments)),
      options_(options),
      common_(common),
      cluster_(cluster),
      progress_(std::make_unique<StageProgress>(cluster.is_root() && !common.quiet)) {}

Context::~Context() = default;

Executor& Context::executor() const { return cluster_; }
Progress& Context::progress() const { return *progress_; }

std::string Context::format_command_line() const {
    std::string line = "coxmed";
    for (const std::string& argument : arguments_) line += ' ' + quote_shell_word(argument);
    return line;
}

void Context::print(std::string_view text) const {
    if (!cluster_.is_root()) return;
    progress_->erase_bar();
    write_output(text);
}

void Context::report_warning(std::string message) {
    if (!cluster_.is_root()) return;
    progress_->erase_bar();
    write_diagnostic("coxmed: warning: " + message);
    warnings_.push_back(std::move(message));
}

InputFiles Context::get_input_files() const {
    InputFiles inputs;
    for (const Option& option : options_.get_entries()) {
        const bool may_name_file = option.type == ValueType::path || option.placeholder == "SOURCE";
        if (!may_name_file || option.name == "out" || option.name == "scratch") continue;
        for (const std::string& path : option.values()) inputs.add("--" + option.name, path);
    }
    return inputs;
}

std::unique_ptr<OutputDirectory> Context::open_output_directory(std::vector<std::string> files,
                                                                std::string kind) const {
    if (!cluster_.is_root()) return nullptr;
    return std::make_unique<OutputDirectory>(
        common_.out, OutputDirectoryOptions{std::move(files), common_.overwrite, std::move(kind), get_input_files()});
}

bool Context::check_resources(const ResourceEstimate& estimate) const {
    const JobLayout layout{.rank_count = cluster_.rank_count(),
                           .thread_count = cluster_.thread_count(),
                           .node = cluster_.get_node_resources()};
    if (!common_.dry_run) {
        ResourceEstimate with_cache = estimate;
        with_cache.rank_bytes += std::min(estimate.cache_bytes, get_cache_limit());
        check_memory_limits(with_cache, layout, read_node_memory_limit(), read_process_memory_limit());
        return true;
    }
    print(describe_resource_estimate(estimate, layout, read_node_memory_limit()));
    return false;
}

double Context::get_cache_limit() const {
    return 0.25 *
           std::min(read_node_memory_limit().bytes / static_cast<double>(cluster_.get_node_resources().rank_count),
                    read_process_memory_limit().bytes);
}

void Context::gather_usage() {
    for (const std::size_t bytes :
         gather_values(cluster_, std::vector{cluster_.is_root() ? 0 : read_peak_memory_bytes()})) {
        remote_peak_bytes_ = std::max(remote_peak_bytes_, bytes);
    }
}

nlohmann::ordered_json Context::make_run_record() const {
    const auto to_megabytes = [](std::size_t bytes) { return std::round(static_cast<double>(bytes) / 1e5) / 10; };
    nlohmann::ordered_json record;
    record["program"] = "coxmed";
    record["version"] = version;
    record["command"] = arguments_.front();
    record["command_line"] = format_command_line();
    for (const Option& option : options_.get_entries()) record["options"][option.name] = convert_option_to_json(option);
    record["ranks"] = cluster_.rank_count();
    record["threads"] = cluster_.thread_count();
    for (const auto& [stage, seconds] : progress_->collect_timings())
        record["seconds"][stage] = std::round(seconds * 1e4) / 1e4;
    const std::size_t local_peak_bytes = read_peak_memory_bytes();
    record["peak_memory_mb"] = to_megabytes(std::max(local_peak_bytes, remote_peak_bytes_));
    record["rank_0_peak_memory_mb"] = to_megabytes(local_peak_bytes);
    record["rank_0_received_bytes"] = cluster_.received_bytes();
    record["warnings"] = warnings_;
    return record;
}

std::string quote_shell_word(std::string_view text) {
    const auto is_safe = [](unsigned char character) {
        return std::isalnum(character) != 0 || std::string_view{"_-+=.,:/@%"}.contains(static_cast<char>(character));
    };
    if (!text.empty() && std::ranges::all_of(text, is_safe)) return std::string{text};
    std::string word = "'";
    for (const char character : text) word += character == '\'' ? std::string{"'\\''"} : std::string{character};
    return word + "'";
}

void write_json(const std::filesystem::path& path, const nlohmann::ordered_json& record) {
    write_file(path, record.dump(2, ' ', false, nlohmann::ordered_json::error_handler_t::replace) + '\n');
}

}  // namespace coxmed::cli
