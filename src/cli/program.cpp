#include "coxmed/cli/program.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <format>
#include <stdexcept>

#include "cli/declared_command.hpp"
#include "cli/help.hpp"
#include "cli/terminal.hpp"
#include "coxmed/core/error.hpp"
#include "coxmed/core/suggest.hpp"
#include "coxmed/core/version.hpp"
#include "coxmed/parallel/cluster.hpp"

namespace coxmed::cli {
namespace {

bool is_help_flag(std::string_view argument) { return argument == "--help" || argument == "-h"; }

const NamedCommand& find_command(std::string_view name, std::span<const NamedCommand> commands) {
    std::vector<std::string> names;
    for (const NamedCommand& command : commands) {
        if (command.name == name) return command;
        names.emplace_back(command.name);
    }
    if (name.starts_with('-')) {
        throw InputError(std::format("a command must come before {}. See 'coxmed --help'.", name));
    }
    throw InputError(
        std::format("unknown command '{}'.{} See 'coxmed --help'.", name, format_name_suggestion(name, names)));
}

/// Returns the text for --help, --version, --man-page or --bash-completion, or nullopt for other arguments.
std::optional<std::string> get_info_text(std::span<const std::string> arguments,
                                         std::span<const NamedCommand> commands) {
    if (arguments.empty()) throw InputError("no command given.\n\n" + format_overview(commands));
    const std::string& first = arguments.front();
    if (first == "--version") return std::format("coxmed {}\n", version);
    if (first == "--man-page") return format_man_page(commands);
    if (first == "--bash-completion") return format_bash_completion(commands);
    if (first == "help" && arguments.size() > 1) return format_command_help(find_command(arguments[1], commands));
    if (first == "help" || is_help_flag(first)) return format_overview(commands);
    if (std::ranges::any_of(arguments, is_help_flag)) return format_command_help(find_command(first, commands));
    return std::nullopt;
}

void run_command(std::span<const std::string> arguments, std::span<const NamedCommand> commands, Cluster& cluster) {
    if (const auto text = get_info_text(arguments, commands)) {
        if (cluster.is_root()) write_output(*text);
        return;
    }
    DeclaredCommand declared{find_command(arguments.front(), commands)};
    declared.common.threads = cluster.get_node_resources().core_count;
    declared.options.parse(arguments.subspan(1));
    cluster.set_thread_count(declared.common.threads);
    Context context{{arguments.begin(), arguments.end()}, declared.options, declared.common, cluster};
    declared.command->run(context);
}

Failure translate_current_exception() {
    try {
        throw;
    } catch (const RemoteRankError&) {
        return {};
    } catch (const InputError& error) {
        return {2, error.what()};
    } catch (const Interrupted& error) {
        return {3, error.what()};
    } catch (const std::bad_alloc&) {
        return {1, "out of memory. Give the job more memory or fewer --threads; --dry-run estimates what it needs."};
    } catch (const std::logic_error& error) {
        return {1, std::format("internal error: {}. This is a bug in coxmed; report it with the command line.",
                               error.what())};
    } catch (const std::exception& error) {
        return {1, error.what()};
    }
}

void report_failure(const Failure& failure) {
    write_diagnostic(std::format("coxmed: {}{}", failure.exit_code == 3 ? "" : "error: ", failure.message));
}

}  // namespace

int run_program(std::span<const std::string> arguments, std::span<const NamedCommand> commands) {
    std::signal(SIGXFSZ, SIG_IGN);  // a file past `ulimit -f` is then a failed write, with a message
    std::unique_ptr<Cluster> cluster;
    Failure failure;
    try {
        cluster = start_cluster();
        run_command(arguments, commands, *cluster);
        cluster->finalize();
        return 0;
    } catch (const std::exception&) {
        failure = translate_current_exception();
    }
    if (cluster) return cluster->handle_failure(failure, report_failure);
    if (is_first_process()) report_failure(failure);
    return failure.exit_code;
}

}  // namespace coxmed::cli
