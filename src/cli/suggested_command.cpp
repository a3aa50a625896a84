#include "cli/suggested_command.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <vector>

#include "cli/column_guess.hpp"
#include "coxmed/cli/context.hpp"
#include "coxmed/io/delimited.hpp"

namespace coxmed::cli {
namespace {

std::string wrap_command_line(std::span<const std::string> arguments) {
    std::string text;
    std::string line = "  coxmed scan";
    for (const std::string& argument : arguments) {
        if (line.size() + argument.size() > 100) text += std::exchange(line, "   ") + " \\\n";
        line += ' ' + argument;
    }
    return text + line + '\n';
}

}  // namespace

std::string suggest_scan_command(const Options& options, std::span<const ColumnProfile> columns,
                                 const std::string& id_column) {
    std::vector<std::string> arguments;
    std::vector<ColumnProfile> unused_columns{std::from_range, columns};
    const auto mark_used = [&](const std::string& name) {
        std::erase_if(unused_columns,
                      [&](const ColumnProfile& column) { return to_lower_case(column.name) == to_lower_case(name); });
    };
    mark_used(id_column);
    ModelColumns given_columns;
    const auto add_argument = [&](std::string_view option, const std::string& value) {
        arguments.push_back(
            std::format("--{}{}{}", option, value.starts_with('-') ? '=' : ' ', quote_shell_word(value)));
        if (option == "time" || option == "end-date") {
            given_columns.time = value;
        } else if (option == "event") {
            given_columns.event = value;
        } else if (option == "exposure" || option == "covariates" || option == "strata") {
            for (const auto name : std::views::split(value, ',')) mark_used({std::from_range, name});
        }
    };
    if (!options.is_given("matrix")) add_argument("matrix", "FILE");
    for (const Option& option : options.get_entries()) {
        if (!option.is_given || option.section == "Common options") continue;
        for (const std::string& value : option.values()) {
            if (option.type != ValueType::flag) {
                add_argument(option.name, value);
            } else if (value == "true") {
                arguments.push_back("--" + option.name);
            }
        }
    }
    if (columns.empty()) add_argument("pheno", "FILE");

    const ModelColumns guess = guess_model_columns(unused_columns, given_columns);
    bool has_guesses = false;
    std::string unresolved_options;
    const auto suggest_column = [&](const std::string& option, const std::string& column) {
        if (options.is_given(option) || (option == "time" && options.is_given("start-date"))) return;
        add_argument(option, column.empty() ? "COLUMN" : column);
        has_guesses = has_guesses || !column.empty();
        if (column.empty()) unresolved_options += (unresolved_options.empty() ? "--" : ", --") + option;
    };
    suggest_column("time", guess.time);
    suggest_column("event", guess.event);
    const auto event = std::ranges::find(columns, guess.event, &ColumnProfile::name);
    const bool needs_event_value = event != columns.end() && !event->is_usable_as_event && !options.is_given("event") &&
                                   !options.is_given("event-value");
    if (needs_event_value) add_argument("event-value", "VALUE");
    suggest_column("exposure", guess.exposure);
    std::string instructions =
        has_guesses ? " Its columns are guesses from their names: check them, and add --covariates." : "";
    if (columns.empty()) {
        instructions = " Fill in the words in capitals.";
    } else if (!unresolved_options.empty()) {
        instructions += std::format("\nNothing was found for {}: replace COLUMN.", unresolved_options);
    }
    if (needs_event_value) instructions += "\nReplace VALUE by the value that means an event.";
    add_argument("out", "results");
    return std::format("A scan to start from.{}\n{}", instructions, wrap_command_line(arguments));
}

}  // namespace coxmed::cli
