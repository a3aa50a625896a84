#include "cli/config_file.hpp"

#include <cctype>
#include <format>

#include "coxmed/core/error.hpp"
#include "coxmed/io/delimited.hpp"

namespace coxmed::cli {
namespace {

constexpr std::string_view config_version = "1";
constexpr std::size_t max_config_bytes = 1 << 20;

/// Returns the value in `rest`, without quotes or a trailing comment.
std::string_view parse_config_value(std::string_view rest) {
    const std::string_view value = trim(rest);
    if (value.starts_with('"') || value.starts_with('\'')) {
        const std::size_t closing_quote = value.find(value.front(), 1);
        const std::string_view suffix =
            closing_quote == std::string_view::npos ? value : trim(value.substr(closing_quote + 1));
        if (suffix.empty() || suffix.starts_with('#') || suffix.starts_with(';'))
            return value.substr(1, closing_quote - 1);
    }
    for (std::size_t i = 1; i < rest.size(); ++i) {
        const bool is_comment = (rest[i] == '#' || rest[i] == ';') && (rest[i - 1] == ' ' || rest[i - 1] == '\t');
        if (is_comment) return trim(rest.substr(0, i));
    }
    return value;
}

/// Also accepts `name: value`, and `--name value` as pasted from a command line.
OptionSetting parse_config_line(std::string_view line, std::string location) {
    if (line.starts_with("--")) line.remove_prefix(2);
    const std::size_t name_end = std::min(line.find_first_of("=: \t"), line.size());
    std::string_view rest = line.substr(name_end);
    if (const auto value = trim(rest); value.starts_with('=') || value.starts_with(':')) rest = value.substr(1);
    return {normalize_option_name(line.substr(0, name_end)), std::string{parse_config_value(rest)},
            std::move(location)};
}

}  // namespace

std::string normalize_option_name(std::string_view raw_name) {
    std::string name{raw_name};
    for (char& character : name) {
        character = character == '_' || character == ' '
                        ? '-'
                        : static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
    }
    return name;
}

std::vector<OptionSetting> parse_config(std::string_view text, const std::string& file) {
    std::vector<OptionSetting> settings;
    for (std::size_t line_number = 1; !text.empty(); ++line_number) {
        const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
        const std::string_view line = trim(text.substr(0, end));
        text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
        if (line.empty() || line.starts_with('#') || line.starts_with(';')) continue;
        if (line.starts_with('[') && parse_config_value(line).ends_with(']')) continue;
        OptionSetting setting = parse_config_line(line, std::format("{}:{}: ", file, line_number));
        if (setting.name != "config-version") {
            settings.push_back(std::move(setting));
        } else if (setting.value != config_version) {
            throw InputError(std::format("{}config-version is '{}', but this coxmed reads version {}. Upgrade coxmed.",
                                         setting.location, setting.value, config_version));
        }
    }
    return settings;
}

std::vector<OptionSetting> read_config(const std::filesystem::path& path) {
    std::string text;
    for (TextInput file{path}; text.size() <= max_config_bytes && file.append_lines(text, max_config_bytes);) {
    }
    if (text.size() > max_config_bytes) {
        throw InputError(std::format("--config {} is over 1 MB. Give a file of 'name = value' lines.", path.string()));
    }
    return parse_config(text, path.string());
}

}  // namespace coxmed::cli
