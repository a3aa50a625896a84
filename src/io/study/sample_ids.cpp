#include "io/study/sample_ids.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <limits>
#include <map>
#include <ranges>
#include <utility>

#include "coxmed/io/delimited.hpp"
#include "io/study/barcode.hpp"
#include "io/study/dictionary.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

using IdList = std::span<const std::string_view>;

/// R's make.names(name).
std::string make_r_name(std::string_view name) {
    const auto is_alphabetic = [](char c) { return is_letter(c) || static_cast<unsigned char>(c) >= 0x80; };
    const bool has_valid_start =
        !name.empty() && (is_alphabetic(name[0]) || (name[0] == '.' && (name.size() == 1 || !is_digit(name[1]))));
    std::string result = has_valid_start ? "" : "X";
    for (const char c : name) result += is_alphabetic(c) || is_digit(c) || c == '_' ? c : '.';
    return result;
}

/// "7" for 007, 7.0 and R's X007; "100000" for 1e+05 and R's X1e.05. Empty if the name is not an integer.
std::string normalize_integer(std::string_view name) {
    if (name.starts_with('X')) name.remove_prefix(1);
    if (name.empty() || !is_digit(name.front())) return {};
    std::string text = make_level_key(name);
    if (const std::size_t exponent = std::min(text.find("e+"), text.find("e.")); exponent != std::string::npos) {
        text[exponent + 1] = '+';
        const double value = parse_number(text).value_or(0.5);
        return value == std::trunc(value) ? std::format("{:.0f}", value) : "";
    }
    return is_all_digits(text) ? text.substr(std::min(text.find_first_not_of('0'), text.size() - 1)) : "";
}

// Each of the next functions returns a part of a name, or an empty text if the name has no such proper part.

/// A path's last part, without _Grn.idat or _Red.idat.gz.
std::string_view get_file_name(std::string_view name) {
    std::string_view part = name.substr(name.find_last_of("/\\") + 1);
    for (const std::string_view suffix : {".gz", ".idat", "_Grn", "_Red"}) {
        if (part.ends_with(suffix)) part.remove_suffix(suffix.size());
    }
    // 12/03/24 and 120/80 are not paths.
    return part.size() < name.size() && std::ranges::any_of(name, is_letter) ? part : std::string_view{};
}

/// 200123450001_R01C01, at any offset. It names one physical array, so it may be the whole name too.
std::string_view get_sentrix_position(std::string_view name) {
    constexpr std::size_t min_chip_digits = 9;
    const std::size_t separator = name.rfind("_R", name.size() - std::min<std::size_t>(name.size(), 7));
    if (separator == std::string_view::npos || separator < min_chip_digits) return {};
    const std::size_t start = name.find_last_not_of("0123456789", separator - 1) + 1;
    const bool is_valid = separator - start >= min_chip_digits && is_all_digits(name.substr(separator + 2, 2)) &&
                          name[separator + 4] == 'C' && is_all_digits(name.substr(separator + 5, 2));
    return is_valid ? name.substr(start, separator + 7 - start) : std::string_view{};
}

/// In an IDAT's name, GEO's accession or else the fields before the Sentrix position.
std::string_view get_leading_fields(std::string_view name) {
    name = name.substr(name.find_last_of("/\\") + 1);
    if (name.starts_with("GSM") && name.contains('_') && is_all_digits(name.substr(3, name.find('_') - 3)))
        return name.substr(0, name.find('_'));
    const std::string_view position = get_sentrix_position(name);
    const std::size_t start = position.empty() ? 0 : name.find(position);
    return start > 1 ? name.substr(0, start - 1) : std::string_view{};
}

/// The suffixes that are common to all `names` and that start at a separator, from the shortest: "_Beta", ".AVG_Beta".
std::vector<std::string_view> list_common_suffixes(IdList names) {
    auto nonempty = names | std::views::filter(std::not_fn(&std::string_view::empty));
    if (std::ranges::distance(nonempty) < 2) return {};
    std::string_view common_suffix = nonempty.front();
    for (const std::string_view name : nonempty) {
        if (Barcode::parse(name)) return {};  // Its last fields distinguish tumour from normal tissue.
        while (!name.ends_with(common_suffix)) common_suffix.remove_prefix(1);
    }
    std::vector<std::string_view> suffixes;
    for (std::size_t start = common_suffix.size(); start-- > 0 && suffixes.size() < 6;) {
        if (std::string_view{"._- :("}.contains(common_suffix[start])) suffixes.push_back(common_suffix.substr(start));
    }
    return suffixes;
}

/// One part of each name of a list.
struct IdParts {
    IdPart part;
    std::vector<std::string_view> texts;
};

/// The proper parts that some of the names have.
std::vector<IdParts> list_id_parts(IdList names, bool should_remove_suffix) {
    std::vector<IdParts> parts;
    const auto add_part = [&](IdPart part, const auto& get_part) {
        if (std::ranges::all_of(names, &std::string_view::empty, get_part)) return;
        parts.push_back({part, {std::from_range, names | std::views::transform(get_part)}});
    };
    add_part(IdPart::file_name, &get_file_name);
    add_part(IdPart::leading_fields, &get_leading_fields);
    add_part(IdPart::sentrix_position, &get_sentrix_position);
    if (!should_remove_suffix) return parts;
    std::vector suffixes = list_common_suffixes(names);
    // GenomeStudio's reports have other columns of numbers beside those with this suffix.
    suffixes.insert(suffixes.begin(), ".AVG_Beta");
    for (const std::string_view suffix : suffixes) {
        add_part(IdPart::without_suffix, [&](std::string_view name) {
            return name.substr(0, name.ends_with(suffix) ? name.size() - suffix.size() : 0);
        });
    }
    return parts;
}

/// A multimap from keys to positions.
class IdIndex {
public:
    void add(std::string_view key, std::uint32_t position) {
        const std::uint32_t number = keys_.add(key);
        last_entries_.resize(keys_.size(), none);
        entries_.push_back(
            {position, std::exchange(last_entries_[number], static_cast<std::uint32_t>(entries_.size()))});
    }

    void visit(std::string_view key, const auto& visitor) const {
        const std::optional<std::uint32_t> number = keys_.find(key);
        for (std::uint32_t entry_index = number ? last_entries_[*number] : none; entry_index != none;
             entry_index = entries_[entry_index].previous) {
            visitor(entries_[entry_index].position);
        }
    }

private:
    static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();
    struct Entry {
        std::uint32_t position;
        std::uint32_t previous;
    };

    Dictionary keys_;
    std::vector<std::uint32_t> last_entries_;
    std::vector<Entry> entries_;
};

class IdLinker {
public:
    IdLinker(std::size_t left_count, std::size_t right_count)
        : is_left_linked_(left_count), is_right_linked_(right_count) {}

    /// Tries each rule on the names that are still unlinked. The lists contain one part of each name.
    void link_parts(IdList left, IdList right, IdPart part) {
        using enum IdMatchRule;
        for (const IdMatchRule rule : {exact, r_name, barcode, letter_case, number}) {
            if (!has_unlinked(left, is_left_linked_) || !has_unlinked(right, is_right_linked_)) return;
            const std::size_t first_new = links.size();
            const auto add_link = [&](std::uint32_t i, std::uint32_t j) {
                if (!is_left_linked_[i] && !is_right_linked_[j]) links.push_back({i, j, part, rule});
            };
            if (rule == barcode) {
                link_barcode_prefixes(left, right, true, add_link);
                link_barcode_prefixes(right, left, false, [&](auto j, auto i) { add_link(i, j); });
            } else {
                link_equal_keys(left, right, rule, add_link);
            }
            for (const IdLink& link : std::span{links}.subspan(first_new))
                is_left_linked_[link.left] = is_right_linked_[link.right] = true;
        }
    }

    std::vector<IdLink> links;

private:
    static bool has_unlinked(IdList names, const std::vector<bool>& is_linked) {
        return std::ranges::any_of(std::views::iota(0UZ, names.size()),
                                   [&](std::size_t i) { return !is_linked[i] && !names[i].empty(); });
    }

    static std::string make_key(std::string_view name, IdMatchRule rule) {
        if (name.empty() || rule == IdMatchRule::exact) return std::string{name};
        if (rule == IdMatchRule::r_name) return make_r_name(name);
        return rule == IdMatchRule::letter_case ? fold_case(name) : normalize_integer(name);
    }

    void link_equal_keys(IdList left, IdList right, IdMatchRule rule, const auto& add_link) const {
        // Where 7 and 007 are two samples, 07 is neither of them.
        Dictionary linked_numbers;
        for (const IdLink& link : rule == IdMatchRule::number ? std::span{links} : std::span<const IdLink>{}) {
            linked_numbers.add(normalize_integer(left[link.left]));
        }
        IdIndex index;
        for (std::uint32_t j = 0; j < right.size(); ++j) {
            if (is_right_linked_[j]) continue;
            if (const std::string key = make_key(right[j], rule); !key.empty() && !linked_numbers.find(key))
                index.add(key, j);
        }
        for (std::uint32_t i = 0; i < left.size(); ++i) {
            if (is_left_linked_[i]) continue;
            const std::string key = make_key(left[i], rule);
            index.visit(key, [&](std::uint32_t j) {
                // "a-1" and "a+1" have the same R name, but neither was made from the other.
                if (rule != IdMatchRule::r_name || key == left[i] || key == right[j]) add_link(i, j);
            });
        }
    }

    /// Calls `add_link` with each barcode of `shorter` that is a prefix of one of `longer`.
    static void link_barcode_prefixes(IdList shorter, IdList longer, bool should_link_equal, const auto& add_link) {
        IdIndex index;
        for (std::uint32_t i = 0; i < shorter.size(); ++i) {
            if (const auto barcode = Barcode::parse(shorter[i])) index.add(barcode->text(), i);
        }
        for (std::uint32_t j = 0; j < longer.size(); ++j) {
            const std::optional<Barcode> barcode = Barcode::parse(longer[j]);
            if (!barcode) continue;
            for (const std::string_view prefix : barcode->list_prefixes()) {
                if (should_link_equal || prefix != barcode->text())
                    index.visit(prefix, [&](std::uint32_t i) { add_link(i, j); });
            }
        }
    }

    std::vector<bool> is_left_linked_;
    std::vector<bool> is_right_linked_;
};

}  // namespace

std::vector<std::vector<std::string_view>> list_name_prefixes(IdList names) {
    constexpr std::size_t max_field_count = 4;
    constexpr std::size_t max_arrays_per_prefix = 4;
    std::vector<std::vector<std::string_view>> lists;
    std::vector<std::size_t> ends(names.size());
    for (std::size_t field_count = 1; field_count <= max_field_count; ++field_count) {
        std::vector<std::string_view> prefixes(names.size());
        Dictionary distinct;
        std::size_t count = 0;
        for (auto&& [path, end, prefix] : std::views::zip(names, ends, prefixes)) {
            const std::string_view name = path.substr(path.find_last_of("/\\") + 1);
            end = std::min(name.find_first_of("-_. ", end + 1), name.size());
            // A barcode has its own rule, which keeps a tumour apart from normal tissue.
            if (end == name.size() || Barcode::parse(name.substr(0, end)) || !get_sentrix_position(name).empty() ||
                std::ranges::none_of(name.substr(0, end), is_letter))
                continue;
            prefix = name.substr(0, end);
            distinct.add(prefix);
            ++count;
        }
        if (distinct.size() > 1 && max_arrays_per_prefix * distinct.size() >= count)
            lists.push_back(std::move(prefixes));
    }
    return lists;
}

std::vector<IdLink> link_ids(IdList left, IdList right) {
    IdLinker linker{left.size(), right.size()};
    linker.link_parts(left, right, IdPart::whole);
    // A part is compared with a whole name, since plate1/A01 is not plate2/A01. Only Sentrix positions are unique.
    const std::vector left_parts = list_id_parts(left, false);
    for (const auto& [part, texts] : left_parts) linker.link_parts(texts, right, part);
    const auto left_positions = std::ranges::find(left_parts, IdPart::sentrix_position, &IdParts::part);
    for (const auto& [part, texts] : list_id_parts(right, true)) {
        const bool has_positions = part == IdPart::sentrix_position && left_positions != left_parts.end();
        linker.link_parts(has_positions ? IdList{left_positions->texts} : left, texts, part);
    }
    // Where other names match, s1_failed is not s1. Longer prefixes are the more specific.
    if (linker.links.empty()) {
        for (const auto& prefixes : list_name_prefixes(right) | std::views::reverse)
            linker.link_parts(left, prefixes, IdPart::leading_fields);
    }
    return std::move(linker.links);
}

void visit_id_keys(IdList names, bool should_remove_suffix,
                   const std::function<void(std::size_t index, const std::string& key)>& visitor) {
    const std::vector parts = list_id_parts(names, should_remove_suffix);
    for (std::size_t index = 0; index < names.size(); ++index) {
        const auto visit_text = [&](std::string_view text) {
            if (text.empty()) return;
            const std::optional<Barcode> barcode = Barcode::parse(text);
            const std::string number = normalize_integer(text);
            visitor(index, number.empty() ? fold_case(make_r_name(barcode ? barcode->patient() : text)) : 'x' + number);
        };
        visit_text(names[index]);
        for (const IdParts& part : parts) visit_text(part.texts[index]);
    }
}

std::string describe_links(std::span<const IdLink> links) {
    constexpr std::array<std::string_view, 5> part_names{"", "by file name, ", "by leading fields, ",
                                                         "by Sentrix position, ",
                                                         "without the suffix that the matrix's names share, "};
    constexpr std::array<std::string_view, 5> rule_names{"exactly", "as R respells names", "as TCGA barcodes",
                                                         "apart from letter case", "as numbers"};
    std::map<std::pair<IdPart, IdMatchRule>, std::size_t> counts;
    for (const IdLink& link : links) ++counts[{link.part, link.rule}];
    std::vector<std::string> descriptions;
    descriptions.reserve(counts.size());
    for (const auto& [method, count] : counts) {
        descriptions.push_back(std::format("{}{}{}", part_names.at(std::to_underlying(method.first)),
                                           rule_names.at(std::to_underlying(method.second)),
                                           counts.size() > 1 ? std::format(" ({})", count) : ""));
    }
    return format_truncated_list(descriptions, descriptions.size());
}

}  // namespace coxmed::pheno
