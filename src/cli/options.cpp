#include "coxmed/cli/options.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>
#include <stdexcept>

#include <boost/program_options/cmdline.hpp>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "cli/config_file.hpp"
#include "coxmed/core/error.hpp"
#include "coxmed/core/suggest.hpp"
#include "coxmed/io/delimited.hpp"

namespace coxmed::cli {
namespace {

namespace po = boost::program_options;

Option& find_option(std::deque<Option>& options, const std::string& name, const std::string& location) {
    std::vector<std::string> names;
    for (Option& option : options) {
        if (option.name == normalize_option_name(name)) return option;
        names.push_back(option.name);
    }
    const auto nearest = find_nearest_name(name, names);
    const char* dashes = location.empty() ? "--" : "";
    throw InputError(
        std::format("{}unknown option '{}{}'. {}", location, dashes, name,
                    nearest ? std::format("Did you mean '{}{}'?", dashes, *nearest) : "--help lists them."));
}

/// Boost only tokenizes the arguments into options and values; find_option validates the names.
std::vector<po::option> split_arguments(std::span<const std::string> arguments) {
    namespace style = po::command_line_style;
    const po::options_description empty_description;
    try {
        return po::command_line_parser{std::vector(arguments.begin(), arguments.end())}
            .options(empty_description)
            .style(style::allow_long | style::long_allow_adjacent | style::long_allow_next)
            .allow_unregistered()
            .run()
            .options;
    } catch (const po::error& error) {
        throw InputError(std::format("{}.", error.what()));
    }
}

std::vector<OptionSetting> parse_command_line(std::span<const std::string> arguments, std::deque<Option>& options) {
    std::vector<OptionSetting> settings;
    const Option* current_option = nullptr;  // the option that receives positional tokens
    std::size_t value_count = 0;
    const auto finish_option = [&] {
        if (current_option == nullptr || value_count > 0) return;
        if (current_option->type != ValueType::flag)
            throw InputError(std::format("--{} needs a value.", current_option->name));
        settings.push_back({.name = current_option->name});
    };
    for (const po::option& token : split_arguments(arguments)) {
        if (!token.string_key.empty()) {
            finish_option();
            current_option = &find_option(options, token.string_key, "");
            value_count = 0;
        }
        for (const std::string& value : token.value) {
            if (current_option == nullptr || (value_count++ > 0 && !current_option->is_list)) {
                throw InputError(
                    std::format("unexpected argument '{}'. Options start with two dashes, and a value "
                                "with spaces needs quotes.",
                                value));
            }
            settings.push_back({current_option->name, value});
        }
    }
    finish_option();
    return settings;
}

void assign_value(Option& option, std::string_view value, const std::string& location) {
    try {
        option.assign(value);
    } catch (const InputError& error) {
        throw InputError(std::format("{}--{} is '{}', but {}", location, option.name, value, error.what()));
    }
}

/// Skips options that an earlier call set.
void apply_settings(const std::vector<OptionSetting>& settings, std::deque<Option>& options) {
    std::set<const Option*> assigned_options;
    for (const auto& [name, value, location] : settings) {
        Option& option = find_option(options, name, location);
        if (option.is_given && !assigned_options.contains(&option)) continue;
        const bool is_repeated = !assigned_options.insert(&option).second;
        const std::vector previous_values =
            is_repeated && !option.is_list ? option.values() : std::vector<std::string>{};
        if (option.is_list && !is_repeated) option.clear();
        option.is_given = true;
        if (option.type == ValueType::flag && value.empty()) {
            assign_value(option, "true", location);
        } else if (option.splits_at_commas) {
            for (const auto field : std::views::split(value, ',')) {
                const std::string_view item = trim(std::string_view{field});
                if (!item.empty()) assign_value(option, item, location);
            }
        } else if (!option.is_list || !value.empty()) {
            assign_value(option, value, location);
        }
        if (is_repeated && !option.is_list && option.values() != previous_values) {
            throw InputError(
                std::format("{}--{} is given twice, with different values. Keep one.", location, option.name));
        }
    }
}

void check_required(const std::deque<Option>& options) {
    std::string missing;
    for (const Option& option : options) {
        if (option.is_required && (!option.is_given || option.values().empty())) {
            missing += (missing.empty() ? "--" : ", --") + option.name;
        }
    }
    if (!missing.empty()) throw InputError(std::format("missing {}. --help shows an example.", missing));
}

}  // namespace

Option& Option::set_required() {
    is_required = true;
    return hide_default();
}

Option& Option::disable_splitting() {
    splits_at_commas = false;
    return *this;
}

Option& Option::hide_default() {
    shows_default = false;
    return *this;
}

Option& Options::add_flag(std::string name, bool& variable, std::string help) {
    return add(std::move(name), "", variable, make_flag_codec(), std::move(help)).hide_default();
}

void Options::parse(std::span<const std::string> arguments) {
    apply_settings(parse_command_line(arguments, options_), options_);
    if (const auto config = std::ranges::find(options_, "config", &Option::name);
        config != options_.end() && config->is_given) {
        const std::vector settings = read_config(config->values().front());
        if (const auto nested = std::ranges::find(settings, "config", &OptionSetting::name); nested != settings.end()) {
            throw InputError(nested->location + "a config file cannot name another. Copy its lines here.");
        }
        apply_settings(settings, options_);
    }
    check_required(options_);
}

bool Options::is_given(std::string_view name) const {
    const auto option = std::ranges::find(options_, name, &Option::name);
    if (option == options_.end()) throw std::logic_error(std::format("--{} was never declared", name));
    return option->is_given;
}

Option& Options::register_option(std::string name, std::string placeholder, std::string help, ValueType type,
                                 std::vector<std::string> choices) {
    if (std::ranges::contains(options_, name, &Option::name))
        throw std::logic_error("--" + name + " is declared twice");
    if (placeholder.empty()) placeholder = choices | std::views::join_with('|') | std::ranges::to<std::string>();
    return options_.emplace_back(std::move(name), std::move(placeholder), std::move(help), section_, type,
                                 std::move(choices));
}

std::vector<std::string> Options::make_value_list(std::string value) {
    if (value.empty()) return {};
    return {std::move(value)};
}

}  // namespace coxmed::cli
