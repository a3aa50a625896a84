#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "coxmed/cli/value_codec.hpp"

namespace coxmed::cli {

/// One option, bound to its variable.
struct Option {
    std::string name;         ///< Without the dashes.
    std::string placeholder;  ///< "COL", "FILE". If empty, the choices are shown.
    std::string help;
    std::string section;
    ValueType type = ValueType::text;
    std::vector<std::string> choices;
    bool is_list = false;
    bool splits_at_commas = false;
    bool is_required = false;
    bool shows_default = true;
    bool is_given = false;
    std::function<void(std::string_view)> assign;      ///< Sets the variable, or appends to a list.
    std::function<void()> clear;                       ///< Removes a list's default values.
    std::function<std::vector<std::string>()> values;  ///< The current values; empty if unset.

    Option& set_required();
    Option& disable_splitting();  ///< List values are not split at commas. Paths never are.
    Option& hide_default();       ///< The help text explains the default itself.
};

/// A command's options. Parsing, config files, --help, the man page, shell completion and run.json all come from
/// here. A variable's value when it is added is the default, and the variable must outlive this.
///
///     options.begin_section("Model");
///     options.add("time", "COL", time_, make_text_codec(), "Follow-up time.").set_required();
///     options.add("level", "A", level_, make_real_codec({.above = 0, .below = 1}), "Error rate to control.");
///     options.add("samples", "N", sizes_, make_count_codec({.min = 10}), "Sample sizes.");  // a vector: 300,500
class Options {
public:
    /// The heading of the options that follow.
    void begin_section(std::string title) { section_ = std::move(title); }

    Option& add_flag(std::string name, bool& variable, std::string help);

    template <class T>
    Option& add(std::string name, std::string placeholder, T& variable, const ValueCodec<T>& codec, std::string help) {
        Option& option =
            register_option(std::move(name), std::move(placeholder), std::move(help), codec.type, codec.choices);
        option.assign = [&variable, parse = codec.parse](std::string_view text) { variable = parse(text); };
        option.values = [&variable, format = codec.format] { return make_value_list(format(variable)); };
        return option;
    }

    /// Stays empty unless it is given.
    template <class T>
    Option& add(std::string name, std::string placeholder, std::optional<T>& variable, const ValueCodec<T>& codec,
                std::string help) {
        Option& option =
            register_option(std::move(name), std::move(placeholder), std::move(help), codec.type, codec.choices);
        option.assign = [&variable, parse = codec.parse](std::string_view text) { variable = parse(text); };
        option.values = [&variable, format = codec.format] {
            return make_value_list(variable ? format(*variable) : "");
        };
        return option;
    }

    /// A list: `--x a,b`, `--x a b` and `--x a --x b` are the same.
    template <class T>
    Option& add(std::string name, std::string placeholder, std::vector<T>& variable, const ValueCodec<T>& codec,
                std::string help) {
        Option& option =
            register_option(std::move(name), std::move(placeholder), std::move(help), codec.type, codec.choices);
        option.is_list = true;
        option.splits_at_commas = codec.type != ValueType::path;
        option.assign = [&variable, parse = codec.parse](std::string_view text) { variable.push_back(parse(text)); };
        option.clear = [&variable] { variable.clear(); };
        option.values = [&variable, format = codec.format] {
            std::vector<std::string> formatted;
            formatted.reserve(variable.size());
            for (const T& value : variable) formatted.push_back(format(value));
            return formatted;
        };
        return option;
    }

    /// Sets the variables from the arguments after the command's name and from the file that --config names.
    /// Throws InputError.
    void parse(std::span<const std::string> arguments);

    /// Whether the command line or the config file set it.
    [[nodiscard]] bool is_given(std::string_view name) const;

    [[nodiscard]] const std::deque<Option>& get_entries() const { return options_; }

private:
    Option& register_option(std::string name, std::string placeholder, std::string help, ValueType type,
                            std::vector<std::string> choices);
    static std::vector<std::string> make_value_list(std::string value);

    std::deque<Option> options_;
    std::string section_ = "Options";
};

}  // namespace coxmed::cli
