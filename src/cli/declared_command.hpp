#pragma once

#include "coxmed/cli/command.hpp"
#include "coxmed/cli/program.hpp"

namespace coxmed::cli {

/// A command with its specific and common options declared.
struct DeclaredCommand {
    explicit DeclaredCommand(const NamedCommand& named);
    DeclaredCommand(const DeclaredCommand&) = delete;
    DeclaredCommand& operator=(const DeclaredCommand&) = delete;

    std::string_view name;
    std::unique_ptr<Command> command;
    CommandInfo info;
    CommonOptions common;
    Options options;

private:
    std::filesystem::path config_;
};

}  // namespace coxmed::cli
