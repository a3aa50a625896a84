#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace coxmed::cli {

class Command;

struct NamedCommand {
    std::string_view name;
    std::unique_ptr<Command> (*make)();
};

/// coxmed's commands, in the order of the help.
[[nodiscard]] std::span<const NamedCommand> get_commands();

/// Runs the program on the arguments after its name. Returns the exit code.
[[nodiscard]] int run_program(std::span<const std::string> arguments,
                              std::span<const NamedCommand> commands = get_commands());

}  // namespace coxmed::cli
