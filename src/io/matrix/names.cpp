#include "io/matrix/names.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <unordered_map>

namespace coxmed::reading {

NameIndex::NameIndex(const TextList& names, std::size_t capacity)
    : names_(names), slots_(std::bit_ceil(2 * std::max(names.size(), capacity) + 1)) {
    for (std::size_t index = 0; index < names.size(); ++index) insert(index);
}

std::size_t NameIndex::find_slot(std::string_view name) const {
    const std::size_t mask = slots_.size() - 1;
    std::size_t slot = std::hash<std::string_view>{}(name)&mask;
    while (slots_[slot] != 0 && names_[slots_[slot] - 1] != name) slot = (slot + 1) & mask;
    return slot;
}

void NameIndex::insert(std::size_t index) {
    std::uint32_t& slot = slots_[find_slot(names_[index])];
    if (slot == 0) {
        slot = static_cast<std::uint32_t>(index + 1);
    } else {
        duplicates_.push_back(index);
    }
}

std::optional<std::size_t> NameIndex::find(std::string_view name) const {
    const std::uint32_t slot = slots_[find_slot(name)];
    return slot == 0 ? std::nullopt : std::optional<std::size_t>{slot - 1};
}

std::string_view strip_design_suffix(std::string_view name) {
    const std::size_t start = name.rfind('_');
    if (start == std::string_view::npos || start == 0) return name;
    const std::string_view suffix = name.substr(start + 1);
    const bool is_design = (suffix.size() == 4 || suffix.size() == 5) && (suffix[0] == 'T' || suffix[0] == 'B') &&
                           (suffix[1] == 'C' || suffix[1] == 'O') && (suffix[2] == '1' || suffix[2] == '2') &&
                           suffix.find_first_not_of("0123456789", 3) == std::string_view::npos;
    return is_design ? name.substr(0, start) : name;
}

namespace {

/// False if `names` has no duplicates. Unlike NameIndex, this accesses only a bit table that fits in the cache.
bool may_have_duplicates(const TextList& names) {
    std::vector<std::size_t> hashes(names.size());
    for (std::size_t i = 0; i < names.size(); ++i) hashes[i] = std::hash<std::string_view>{}(names[i]);
    const std::size_t mask = std::bit_ceil(16 * names.size()) - 1;
    std::vector<bool> seen(mask + 1);
    std::vector<bool> collided(mask + 1);
    for (const std::size_t hash : hashes) (seen[hash & mask] ? collided : seen)[hash & mask] = true;
    std::erase_if(hashes, [&](std::size_t hash) { return !collided[hash & mask]; });
    std::ranges::sort(hashes);
    return std::ranges::adjacent_find(hashes) != hashes.end();
}

}  // namespace

std::vector<std::uint32_t> number_duplicates(const TextList& names) {
    if (!may_have_duplicates(names)) return {};
    const NameIndex index{names};
    if (index.duplicates().empty()) return {};
    std::vector<std::uint32_t> numbers(names.size());
    std::unordered_map<std::string_view, std::uint32_t> last_numbers;
    for (const std::size_t duplicate : index.duplicates()) {
        std::uint32_t& number = last_numbers[names[duplicate]];
        do {
            ++number;
        } while (index.find(std::string{names[duplicate]} + '.' + std::to_string(number)));
        numbers[duplicate] = number;
    }
    return numbers;
}

}  // namespace coxmed::reading
