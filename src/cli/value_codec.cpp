#include "coxmed/cli/value_codec.hpp"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <format>
#include <optional>

#include "cli/config_file.hpp"
#include "coxmed/core/error.hpp"
#include "coxmed/core/suggest.hpp"

namespace coxmed::cli {
namespace {

template <class T>
std::optional<T> try_parse_number(std::string_view text) {
    if (text.starts_with('+')) text.remove_prefix(1);
    T value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    return error == std::errc{} && end == text.data() + text.size() ? std::optional{value} : std::nullopt;
}

bool is_in_range(double value, NumericRange range) {
    return value >= range.min && value > range.above && value <= range.max && value < range.below;
}

[[noreturn]] void throw_invalid_number(std::string_view text, const char* kind, NumericRange range) {
    std::string bounds;
    for (const auto& [labels, bound] :
         {std::pair{"at least", range.min}, {"above", range.above}, {"at most", range.max}, {"below", range.below}}) {
        if (std::isfinite(bound)) bounds += std::format("{} {} {:.15g}", bounds.empty() ? "," : " and", labels, bound);
    }
    throw InputError(std::format("must be {}{}.{}", kind, bounds,
                                 text.contains(',') ? " Use a decimal point and no thousands separator." : ""));
}

}  // namespace

double parse_real(std::string_view text, NumericRange range) {
    const auto value = try_parse_number<double>(text);
    if (!value || !is_in_range(*value, range)) throw_invalid_number(text, "a number", range);
    return *value;
}

std::uint64_t parse_count(std::string_view text, NumericRange range) {
    auto count = try_parse_number<std::uint64_t>(text);
    // 1e5 is how R writes 100000. But 10.000 may be ten thousand, so a point needs an exponent, or to end in ".0".
    if (const auto real = try_parse_number<double>(text);
        !count && real && *real >= 0 && *real < 0x1p53 && *real == std::floor(*real) &&
        (text.contains('e') || text.contains('E') || text.ends_with(".0"))) {
        count = static_cast<std::uint64_t>(*real);
    }
    if (range.above < 0) range.min = std::max(range.min, 0.0);
    if (!count || !is_in_range(static_cast<double>(*count), range)) throw_invalid_number(text, "a whole number", range);
    return *count;
}

std::size_t parse_choice(std::string_view text, std::span<const std::string> names) {
    std::string choice_list;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (normalize_option_name(names[i]) == normalize_option_name(text)) return i;
        choice_list += (i == 0 ? "" : i + 1 < names.size() ? ", " : " or ") + names[i];
    }
    throw InputError(std::format("must be {}.{}", choice_list, format_name_suggestion(text, names)));
}

bool parse_flag(std::string_view text) {
    static const std::vector<std::string> labels{"true", "false", "yes", "no", "on", "off", "1", "0"};
    return parse_choice(text, labels) % 2 == 0;
}

std::string format_real(double value) { return std::format("{}", value); }

ValueCodec<std::string> make_text_codec() {
    return {.parse = [](std::string_view text) { return std::string{text}; },
            .format = [](const std::string& value) { return value; }};
}

ValueCodec<std::filesystem::path> make_path_codec() {
    const auto parse = [](std::string_view text) -> std::filesystem::path {
        if (text.empty()) throw InputError("must be a path.");
        const char* home = std::getenv("HOME");  // no shell expands ~ in a config file or after "--out="
        return text.starts_with("~/") && home != nullptr ? home + std::string{text.substr(1)} : std::string{text};
    };
    return {.parse = parse,
            .format = [](const std::filesystem::path& path) { return path.string(); },
            .type = ValueType::path};
}

ValueCodec<bool> make_flag_codec() {
    return {.parse = parse_flag,
            .format = [](const bool& value) { return value ? "true" : "false"; },
            .type = ValueType::flag};
}

ValueCodec<double> make_real_codec(NumericRange range) {
    return {.parse = [range](std::string_view text) { return parse_real(text, range); },
            .format = format_real,
            .type = ValueType::number};
}

}  // namespace coxmed::cli
