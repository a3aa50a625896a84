#include "report/page/markup.hpp"

#include <boost/locale/utf.hpp>

namespace coxmed::report {
namespace {

constexpr char32_t replacement_character = U'\uFFFD';

bool is_printable(char32_t c) {
    const bool is_control = c < 0x20 || (c >= 0x7F && c < 0xA0);
    const bool is_bidi_control = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    return !is_control && !is_bidi_control && c != 0xFFFE && c != 0xFFFF && c <= 0x10FFFF;
}

}  // namespace

char32_t consume_code_point(std::string_view& text) {
    auto next = text.begin();
    const char32_t c = boost::locale::utf::utf_traits<char>::decode(next, text.end());
    text.remove_prefix(c > 0x10FFFF ? 1 : static_cast<std::size_t>(next - text.begin()));
    if (c == '\t' || c == '\n' || c == '\r') return ' ';
    return is_printable(c) ? c : replacement_character;
}

std::string escape_markup(std::string_view text) {
    std::string result;
    while (!text.empty()) {
        const char32_t c = consume_code_point(text);
        switch (c) {
            case '&':
                result += "&amp;";
                break;
            case '<':
                result += "&lt;";
                break;
            case '>':
                result += "&gt;";
                break;
            case '"':
                result += "&quot;";
                break;
            case '\'':
                result += "&#39;";
                break;
            default:
                boost::locale::utf::utf_traits<char>::encode(c, std::back_inserter(result));
        }
    }
    return result;
}

}  // namespace coxmed::report
