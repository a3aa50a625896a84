#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/quoting.hpp"
#include "io/text_list.hpp"

namespace coxmed::reading {

/// A hash table of indexes into a TextList, which must outlive it.
class NameIndex {
public:
    /// Inserts all `names`. The list may grow to `capacity` names, if that is larger.
    explicit NameIndex(const TextList& names, std::size_t capacity = 0);

    /// Inserts `index`, or records it as a duplicate if its name is already present.
    void insert(std::size_t index);

    /// The first index of `name`.
    [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;

    /// The ascending indexes whose name was already present.
    [[nodiscard]] const std::vector<std::size_t>& duplicates() const { return duplicates_; }

private:
    [[nodiscard]] std::size_t find_slot(std::string_view name) const;

    const TextList& names_;
    std::vector<std::uint32_t> slots_;  ///< An index plus one, or 0 for an empty slot.
    std::vector<std::size_t> duplicates_;
};

/// "cg00000029" for EPIC v2's "cg00000029_TC21", whose suffix gives the strands, design type and replicate.
/// Other names are returned unchanged.
[[nodiscard]] std::string_view strip_design_suffix(std::string_view name);

/// For each name, 0 at its first occurrence, then the next n for which "name.n" is unused. Empty without duplicates.
[[nodiscard]] std::vector<std::uint32_t> number_duplicates(const TextList& names);

}  // namespace coxmed::reading
