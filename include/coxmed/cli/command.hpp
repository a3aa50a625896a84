#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "coxmed/cli/context.hpp"
#include "coxmed/cli/options.hpp"

namespace coxmed::cli {

/// What --out names. A command with no output has no --out, --overwrite or --dry-run.
enum class OutputKind : std::uint8_t { none, file, directory };

struct CommandInfo {
    std::string_view summary;      ///< One line, with no full stop.
    std::string_view example;      ///< One or more whole command lines.
    std::string_view description;  ///< Paragraphs, one a line.
    OutputKind output = OutputKind::directory;
};

/// One of the program's commands. Its members hold its options.
class Command {
public:
    virtual ~Command() = default;

    [[nodiscard]] virtual CommandInfo get_info() const = 0;

    /// Declares the command-specific options. DeclaredCommand adds CommonOptions.
    virtual void declare_options(Options& options) = 0;

    /// Runs on every rank. An exception on any rank is printed once and ends all ranks: InputError with exit code 2,
    /// Interrupted with 3 and any other with 1. Ranks with no remaining work may return early.
    virtual void run(Context& context) = 0;
};

// Each is defined in src/cli/<command>.cpp.
[[nodiscard]] std::unique_ptr<Command> make_scan_command();
[[nodiscard]] std::unique_ptr<Command> make_simulate_command();
[[nodiscard]] std::unique_ptr<Command> make_improve_command();
[[nodiscard]] std::unique_ptr<Command> make_generate_command();
[[nodiscard]] std::unique_ptr<Command> make_convert_command();
[[nodiscard]] std::unique_ptr<Command> make_inspect_command();

}  // namespace coxmed::cli
