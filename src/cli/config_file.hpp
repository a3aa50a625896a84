#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace coxmed::cli {

/// One value for one option, as it was typed.
struct OptionSetting {
    std::string name;
    std::string value;
    std::string location;  ///< "study.ini:7: ", or empty for the command line.
};

/// Lower case, with dashes for underscores and spaces.
[[nodiscard]] std::string normalize_option_name(std::string_view raw_name);

/// Reads INI lines, `name = value`. Comments start with # or ; and headings such as [model] only structure the file.
/// Unlike in Boost's reader, a # within a word or quotes is part of the value, and errors have line numbers.
[[nodiscard]] std::vector<OptionSetting> parse_config(std::string_view text, const std::string& file);
[[nodiscard]] std::vector<OptionSetting> read_config(const std::filesystem::path& path);

}  // namespace coxmed::cli
