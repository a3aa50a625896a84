#include "io/study/text.hpp"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

#include "coxmed/io/delimited.hpp"

namespace coxmed::pheno {

std::string fold_case(std::string_view text) {
    if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return to_lower_case(text);
    constexpr auto form =
        static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    utf8proc_uint8_t* mapped = nullptr;
    const auto size =
        utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &mapped, form);
    const std::unique_ptr<void, void (*)(void*)> owner{mapped, std::free};
    return size < 0 ? to_lower_case(text) : std::string(mapped, mapped + size);
}

std::string make_level_key(std::string_view text) {
    text = trim(text);
    const std::size_t mark = text.find_last_not_of('0');
    if (mark != std::string_view::npos && (text[mark] == '.' || text[mark] == ',')) {
        const std::string_view integer_part = text.substr(0, mark);
        const std::string_view digits = integer_part.substr(integer_part.starts_with('-') ? 1 : 0);
        // In 25.000 the mark may separate thousands. Codes have one digit.
        if (is_all_digits(digits) && (text.size() - mark != 4 || digits.size() == 1)) return std::string{integer_part};
    }
    std::string key = fold_case(text);
    if (key.size() > 1 && key.ends_with('.')) key.pop_back();
    std::ranges::replace_if(key, [](char c) { return c == '\t' || c == '\n' || c == '\r'; }, ' ');
    key.erase(std::ranges::unique(key, [](char a, char b) { return a == ' ' && b == ' '; }).begin(), key.end());
    return key;
}

std::string extract_letters(std::string_view text) {
    return {std::from_range, to_lower_case(text) | std::views::filter([](char c) {
                                 return is_letter(c) || static_cast<unsigned char>(c) >= 0x80;
                             })};
}

std::vector<std::string> split_list(std::string_view text) {
    std::vector<std::string> parts;
    for (const auto part : std::views::split(text, ',')) {
        if (const std::string_view name = trim(std::string_view{part}); !name.empty()) parts.emplace_back(name);
    }
    return parts;
}

}  // namespace coxmed::pheno
