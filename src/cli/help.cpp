#include "cli/help.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "cli/declared_command.hpp"
#include "coxmed/core/version.hpp"

namespace coxmed::cli {
namespace {

constexpr std::string_view program_summary = "mediation analysis and marker screening for survival outcomes";
constexpr std::string_view program_example =
    "coxmed generate --samples 500 --probes 10000 --out example\n"
    "coxmed scan --matrix example/matrix.h5 --pheno example/pheno.csv --time time --event event \\\n"
    "            --exposure exposure --covariates z1,z2 --out results";
constexpr std::string_view launch_note =
    "Every command runs the same way alone, under mpirun and under srun --mpi=pmix.";
constexpr std::string_view exit_codes =
    "0 done, 2 bad usage or input, 3 stopped by a signal with progress saved, 1 anything else.";

std::vector<std::string_view> split_help_text(std::string_view text, char separator) {
    std::vector<std::string_view> tokens;
    for (const auto token : std::views::split(text, separator)) {
        if (!token.empty()) tokens.emplace_back(token);
    }
    return tokens;
}

std::string join_help_words(const std::vector<std::string>& words, char separator) {
    return words | std::views::join_with(separator) | std::ranges::to<std::string>();
}

/// Appends the words of `text` to `start`, in lines of up to 100 columns that begin at `indent`.
std::string wrap_help_text(std::string start, std::string_view text, std::size_t indent) {
    std::string lines;
    std::string line = std::move(start);
    if (!line.empty() && line.size() + 2 > indent) lines = std::exchange(line, {}) + '\n';
    for (const std::string_view word : split_help_text(text, ' ')) {
        if (line.size() > indent && line.size() + word.size() >= 100) lines += std::exchange(line, {}) + '\n';
        line.resize(line.size() > indent ? line.size() + 1 : indent, ' ');
        line += word;
    }
    return lines + line + '\n';
}

std::string format_help_example(std::string_view example) {
    std::string text = "Example:\n";
    for (const std::string_view line : split_help_text(example, '\n')) text += std::format("  {}\n", line);
    return text;
}

std::string format_option_usage(const Option& option) {
    if (option.type == ValueType::flag) return "--" + option.name;
    const bool has_list_suffix =
        !option.is_list || option.placeholder.ends_with("...") || option.placeholder.contains(',');
    return std::format("--{} {}{}", option.name, option.placeholder,
                       has_list_suffix           ? ""
                       : option.splits_at_commas ? ",..."
                                                 : "...");
}

std::string format_option_description(const Option& option) {
    if (option.is_required) return option.help + " Required.";
    if (!option.shows_default || option.values().empty()) return option.help;
    return std::format("{} Default: {}.", option.help, join_help_words(option.values(), ','));
}

/// Escapes `text` as one literal roff line.
std::string format_roff_line(std::string_view text) {
    std::string line = "\\&";
    for (const char character : text) {
        line += character == '\\'   ? "\\e"
                : character == '-'  ? "\\-"
                : character == '\'' ? "\\(aq"
                                    : std::string{character};
    }
    return line + '\n';
}

std::string format_roff_example(std::string_view example) {
    std::string text = ".PP\n.EX\n";
    for (const std::string_view line : split_help_text(example, '\n')) text += format_roff_line(line);
    return text + ".EE\n";
}

std::string format_roff_command(const DeclaredCommand& command) {
    std::string text =
        std::format(".SH COXMED {}\n{}", command.name, format_roff_line(std::format("{}.", command.info.summary)));
    text += format_roff_example(command.info.example);
    for (const std::string_view paragraph : split_help_text(command.info.description, '\n')) {
        text += ".PP\n" + format_roff_line(paragraph);
    }
    std::string section;
    for (const Option& option : command.options.get_entries()) {
        if (std::exchange(section, option.section) != option.section) text += ".SS " + format_roff_line(section);
        text += ".TP\n.B " + format_roff_line(format_option_usage(option)) +
                format_roff_line(format_option_description(option));
    }
    return text;
}

/// The branches of a bash `case` on "command:previous word".
std::string format_completion_cases(const DeclaredCommand& command) {
    std::string cases;
    std::string names = "--help";
    for (const Option& option : command.options.get_entries()) {
        names += " --" + option.name;
        if (option.type == ValueType::flag) continue;
        const std::string action = option.type == ValueType::path
                                       ? "compopt -o default"
                                       : std::format("words='{}'", join_help_words(option.choices, ' '));
        cases += std::format("    {}:--{}) {} ;;\n", command.name, option.name, action);
    }
    return cases + std::format("    {}:*) words='{}' ;;\n", command.name, names);
}

}  // namespace

std::string format_overview(std::span<const NamedCommand> commands) {
    std::string text =
        std::format("coxmed: {}\n\n{}\nCommands:\n", program_summary, format_help_example(program_example));
    for (const NamedCommand& command : commands) {
        text += wrap_help_text(std::format("  {}", command.name), command.make()->get_info().summary, 12);
    }
    return text + std::format(
                      "\n'coxmed COMMAND --help' lists a command's options, and 'coxmed --version' gives the "
                      "version.\n{}\nExit codes: {}\n",
                      launch_note, exit_codes);
}

std::string format_command_help(const NamedCommand& command) {
    const DeclaredCommand declared{command};
    std::string text = std::format("coxmed {}: {}\n\n", command.name, declared.info.summary);
    text += format_help_example(declared.info.example);
    for (const std::string_view paragraph : split_help_text(declared.info.description, '\n')) {
        text += '\n' + wrap_help_text("", paragraph, 0);
    }
    std::string section;
    for (const Option& option : declared.options.get_entries()) {
        if (std::exchange(section, option.section) != option.section) text += std::format("\n{}:\n", section);
        text += wrap_help_text("  " + format_option_usage(option), format_option_description(option), 28);
    }
    return text;
}

std::string format_man_page(std::span<const NamedCommand> commands) {
    std::string text = std::format(
        ".TH COXMED 1 \"\" \"coxmed {}\"\n.SH NAME\ncoxmed \\- {}\n"
        ".SH SYNOPSIS\n.B coxmed\n.I command\n.RI [ options ]\n.br\n"
        ".B coxmed \\-\\-help | \\-\\-version | \\-\\-man\\-page | \\-\\-bash\\-completion\n.SH DESCRIPTION\n{}{}",
        version, program_summary, format_roff_line(launch_note), format_roff_example(program_example));
    for (const NamedCommand& command : commands) text += format_roff_command(DeclaredCommand{command});
    return text + ".SH EXIT STATUS\n" + format_roff_line(exit_codes) +
           ".SH SEE ALSO\n.BR mpirun (1),\n.BR sbatch (1)\n";
}

std::string format_bash_completion(std::span<const NamedCommand> commands) {
    std::string names = "--help --version";
    std::string cases;
    for (const NamedCommand& command : commands) {
        names += std::format(" {}", command.name);
        cases += format_completion_cases(DeclaredCommand{command});
    }
    return std::format(R"(# Completion of coxmed's commands and options for bash.
_coxmed() {{
    local words='' command=${{COMP_WORDS[1]}}
    ((COMP_CWORD > 1)) || command=''
    case $command:$3 in
    :*) words='{}' ;;
{}    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -F _coxmed coxmed
)",
                       names, cases);
}

}  // namespace coxmed::cli
