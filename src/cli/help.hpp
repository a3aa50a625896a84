#pragma once

#include <span>
#include <string>

#include "coxmed/cli/program.hpp"

namespace coxmed::cli {

[[nodiscard]] std::string format_overview(std::span<const NamedCommand> commands);
[[nodiscard]] std::string format_command_help(const NamedCommand& command);
[[nodiscard]] std::string format_man_page(std::span<const NamedCommand> commands);
[[nodiscard]] std::string format_bash_completion(std::span<const NamedCommand> commands);

}  // namespace coxmed::cli
