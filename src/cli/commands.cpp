#include <array>

#include "coxmed/cli/command.hpp"
#include "coxmed/cli/program.hpp"

namespace coxmed::cli {

std::span<const NamedCommand> get_commands() {
    static constexpr auto commands = std::to_array<NamedCommand>({
        {"inspect", make_inspect_command},
        {"scan", make_scan_command},
        {"improve", make_improve_command},
        {"simulate", make_simulate_command},
        {"generate", make_generate_command},
        {"convert", make_convert_command},
    });
    return commands;
}

}  // namespace coxmed::cli
