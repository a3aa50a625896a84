#pragma once

#include <format>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace coxmed::report {

/// An HTML or SVG fragment. format_markup() escapes its string arguments, which prevents injection from user input.
class Markup {
public:
    Markup() = default;
    /// Does not escape `source`, which must consist of program literals and numbers.
    [[nodiscard]] static Markup from_trusted(std::string source) {
        Markup result;
        result.source_ = std::move(source);
        return result;
    }

    Markup& operator+=(const Markup& other) {
        source_ += other.source_;
        return *this;
    }
    [[nodiscard]] const std::string& source() const { return source_; }

private:
    std::string source_;
};

/// Removes and returns the first code point of the non-empty UTF-8 `text`. Invalid sequences, control characters,
/// bidirectional overrides and code points that XML forbids are returned as U+FFFD.
[[nodiscard]] char32_t consume_code_point(std::string_view& text);

/// The result is safe in element content and in quoted attribute values.
[[nodiscard]] std::string escape_markup(std::string_view text);
[[nodiscard]] inline std::string_view escape_markup(const Markup& fragment) { return fragment.source(); }
template <class Number>
    requires std::is_arithmetic_v<Number>
[[nodiscard]] Number escape_markup(Number value) {
    return value;
}

/// std::format, with every argument escaped unless it is Markup itself.
template <class... Args>
[[nodiscard]] Markup format_markup(std::format_string<decltype(escape_markup(std::declval<const Args&>()))...> pattern,
                                   const Args&... args) {
    return Markup::from_trusted(std::format(pattern, escape_markup(args)...));
}

}  // namespace coxmed::report
