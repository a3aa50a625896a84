#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace coxmed::pheno {

/// The part of a name that is compared, in the order in which the parts are tried.
enum class IdPart : std::uint8_t { whole, file_name, leading_fields, sentrix_position, without_suffix };

/// The equality rules for two parts, from the strictest.
enum class IdMatchRule : std::uint8_t { exact, r_name, barcode, letter_case, number };

struct IdLink {
    std::uint32_t left = 0;
    std::uint32_t right = 0;
    IdPart part = IdPart::whole;
    IdMatchRule rule = IdMatchRule::exact;
};

/// Lists of each name's first field, first two fields and so on: C3L-00001 for C3L-00001-02. A name with too few fields
/// has an empty text. Lists whose prefixes name a project or plate, and so repeat often, are omitted.
[[nodiscard]] std::vector<std::vector<std::string_view>> list_name_prefixes(std::span<const std::string_view> names);

/// The pairs of names that identify one sample. A linked name gets no link under a weaker rule, but may have several
/// under one rule. An empty name has none. Only `right`, the matrix's side, may lose a shared suffix or, if no names
/// match otherwise, be truncated to one of list_name_prefixes().
[[nodiscard]] std::vector<IdLink> link_ids(std::span<const std::string_view> left,
                                           std::span<const std::string_view> right);

/// Calls `visitor` with each name's index and each of its keys. Two names that link_ids may pair share a key,
/// unless it pairs them by list_name_prefixes().
void visit_id_keys(std::span<const std::string_view> names, bool should_remove_suffix,
                   const std::function<void(std::size_t index, const std::string& key)>& visitor);

/// "exactly", or the link count of each part and rule.
[[nodiscard]] std::string describe_links(std::span<const IdLink> links);

}  // namespace coxmed::pheno
