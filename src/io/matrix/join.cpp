#include "io/matrix/join.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "coxmed/core/error.hpp"
#include "coxmed/core/limits.hpp"

namespace coxmed::reading {
namespace {

using Parts = std::span<const std::unique_ptr<MatrixPart>>;

constexpr std::string_view join_rule =
    "Several files must have either the same samples and disjoint probes, or disjoint samples";

void append_names(TextList& names, const TextList& additional_names) {
    for (std::size_t i = 0; i < additional_names.size(); ++i) names.push_back(additional_names[i]);
}

void check_joined_limit(std::size_t count, std::size_t limit, std::string_view axis_name) {
    if (count > limit)
        throw InputError(
            std::format("the matrices together have {} {} or more, and the limit is {}", count, axis_name, limit));
}

/// Throws if an entry of the concatenated `names` occurs in two files.
void check_disjoint(Parts parts, const TextList& names, std::span<const IndexMapping> mappings,
                    std::string_view axis_name) {
    const auto find_file = [&](std::size_t joined_index) {
        return std::ranges::upper_bound(mappings, joined_index, {}, &IndexMapping::first) - mappings.begin() - 1;
    };
    const NameIndex index{names};
    for (const std::size_t duplicate : index.duplicates()) {
        const auto first_file = find_file(*index.find(names[duplicate]));
        if (first_file == find_file(duplicate) || names[duplicate].empty()) continue;
        throw InputError(std::format("{} and {} both contain the {} {}. {}", parts[first_file]->file,
                                     parts[find_file(duplicate)]->file, axis_name, quote_text(names[duplicate]),
                                     join_rule));
    }
}

IndexMapping match_samples(const MatrixPart& first, const MatrixPart& part) {
    const auto map_samples = [](const MatrixPart& source, const MatrixPart& target) {
        const NameIndex index{target.axes.sample_names};
        std::vector<std::uint32_t> order(source.axes.sample_count);
        for (std::size_t i = 0; i < order.size(); ++i) {
            const auto found = index.find(source.axes.sample_names[i]);
            if (!found) {
                throw InputError(
                    std::format("the sample {} is in {} but not in {}, though other samples are in several files. {}",
                                quote_text(source.axes.sample_names[i]), source.file, target.file, join_rule));
            }
            order[i] = static_cast<std::uint32_t>(*found);
        }
        return order;
    };
    map_samples(part, first);
    return {.count = first.axes.sample_count, .order = map_samples(first, part)};
}

MatrixJoin join_by_probes(Parts parts) {
    MatrixJoin join{.sample_names = parts.front()->axes.sample_names};
    const bool has_probe_names =
        std::ranges::any_of(parts, [](const auto& part) { return !part->axes.probe_names.empty(); });
    for (const auto& part : parts) {
        join.sample_mappings.push_back(match_samples(*parts.front(), *part));
        join.probe_mappings.push_back({join.probe_count, part->axes.probe_count});
        join.probe_count += part->axes.probe_count;
        check_joined_limit(join.probe_count, max_probes, "probes");
        append_names(join.probe_names, std::exchange(part->axes.probe_names, {}));
        while (has_probe_names && join.probe_names.size() < join.probe_count) join.probe_names.push_back("");
    }
    check_disjoint(parts, join.probe_names, join.probe_mappings, "probe");
    join.description = std::format("{} files with the same samples, joined by probes", parts.size());
    return join;
}

/// Maps the probes of `part` to `joined`, and appends the new ones to it.
IndexMapping match_probes(const MatrixPart& part, TextList& joined) {
    const TextList& names = part.axes.probe_names;
    if (names.empty()) {
        throw InputError(std::format(
            "{}: batches are joined by their probes' names, and this file has none. Specify --probe-names", part.file));
    }
    if (names == joined) return {.count = names.size()};
    NameIndex index{joined, joined.size() + names.size()};
    const auto throw_duplicate_probe = [&](std::string_view name) {
        throw InputError(std::format(
            "{}: its probes differ from those of the preceding files in content or order, and the probe name {} is "
            "duplicated, so they cannot be matched. Sort the files identically, or make the names unique",
            part.file, quote_text(name)));
    };
    if (!index.duplicates().empty()) throw_duplicate_probe(joined[index.duplicates().front()]);
    std::vector order(joined.size(), IndexMapping::absent);
    for (std::size_t i = 0; i < names.size(); ++i) {
        const std::size_t joined_index = index.find(names[i]).value_or(joined.size());
        if (joined_index == joined.size()) {
            joined.push_back(names[i]);
            index.insert(joined_index);
            order.push_back(IndexMapping::absent);
        }
        if (std::exchange(order[joined_index], static_cast<std::uint32_t>(i)) != IndexMapping::absent)
            throw_duplicate_probe(names[i]);
    }
    check_joined_limit(joined.size(), max_probes, "probes");
    return {.count = order.size(), .order = std::move(order)};
}

/// If some files have a base name and others have it with EPIC v2 suffixes, each suffixed probe maps to the base
/// probe's values in the former. The suffixed probes replace the base probe, at its index.
void merge_design_suffixes(MatrixJoin& join) {
    const TextList& names = join.probe_names;
    if (std::ranges::all_of(join.probe_mappings, [](const IndexMapping& mapping) { return mapping.order.empty(); }))
        return;
    const NameIndex index{names};
    std::vector<std::size_t> base_rows(names.size());
    std::vector<bool> coexists(names.size());  // by base row: one file has both names, so they are different probes
    for (std::size_t row = 0; row < names.size(); ++row) {
        const std::size_t base_row = base_rows[row] = index.find(strip_design_suffix(names[row])).value_or(row);
        const auto has_both = [&](const IndexMapping& mapping) {
            return mapping.at(row) != IndexMapping::absent && mapping.at(base_row) != IndexMapping::absent;
        };
        if (base_row != row && std::ranges::any_of(join.probe_mappings, has_both)) coexists[base_row] = true;
    }
    std::vector<bool> is_replaced(names.size());
    for (std::size_t row = 0; row < names.size(); ++row) {
        if (coexists[base_rows[row]]) base_rows[row] = row;
        if (base_rows[row] == row) continue;
        is_replaced[base_rows[row]] = true;
        ++join.suffix_match_count;
    }
    if (join.suffix_match_count == 0) return;

    auto rows = std::views::iota(0UZ, names.size()) | std::ranges::to<std::vector>();
    std::erase_if(rows, [&](std::size_t row) { return is_replaced[row]; });
    std::ranges::stable_sort(rows, {}, [&](std::size_t row) { return std::min(row, base_rows[row]); });
    for (IndexMapping& mapping : join.probe_mappings) {
        std::vector<std::uint32_t> order(rows.size());
        std::ranges::transform(rows, order.begin(), [&](std::size_t row) {
            return static_cast<std::uint32_t>(std::min(mapping.at(row), mapping.at(base_rows[row])));
        });
        mapping = {.count = rows.size(), .order = std::move(order)};
    }
    TextList merged;
    for (const std::size_t row : rows) merged.push_back(names[row]);
    join.probe_names = std::move(merged);
}

/// Throws if a batch has no probe in common with the preceding batches.
void check_common_probes(Parts parts, const MatrixJoin& join) {
    std::vector<bool> is_known(join.probe_count);
    for (std::size_t part = 0; part < parts.size(); ++part) {
        bool has_common_probe = part == 0;
        for (std::size_t probe = 0; probe < join.probe_count; ++probe) {
            if (join.probe_mappings[part].at(probe) == IndexMapping::absent) continue;
            has_common_probe = has_common_probe || is_known[probe];
            is_known[probe] = true;
        }
        if (has_common_probe) continue;
        throw InputError(std::format("{} has neither a sample nor a probe in common with the preceding files. {}",
                                     parts[part]->file, join_rule));
    }
}

MatrixJoin join_by_samples(Parts parts, const SampleMatchCounter& overlap) {
    MatrixJoin join{.is_by_samples = true, .probe_names = parts.front()->axes.probe_names};
    for (const auto& part : parts) {
        join.sample_mappings.push_back({join.sample_names.size(), part->axes.sample_count});
        append_names(join.sample_names, part->axes.sample_names);
        check_joined_limit(join.sample_names.size(), max_samples, "samples");
        join.probe_mappings.push_back(match_probes(*part, join.probe_names));
        part->axes.probe_names = {};
    }
    if (has_matched_duplicates(join.sample_names, overlap))
        check_disjoint(parts, join.sample_names, join.sample_mappings, "sample");
    merge_design_suffixes(join);
    join.probe_count = join.probe_names.size();
    check_common_probes(parts, join);
    join.description = std::format("{} files with different samples, joined by samples", parts.size());
    for (std::size_t probe = 0; probe < join.probe_count; ++probe) {
        join.incomplete_probe_count +=
            std::ranges::any_of(join.probe_mappings,
                                [&](const IndexMapping& mapping) { return mapping.at(probe) == IndexMapping::absent; })
                ? 1
                : 0;
    }
    return join;
}

}  // namespace

MatrixJoin join_parts(Parts parts, const SampleMatchCounter& overlap) {
    Axes& first = parts.front()->axes;
    if (parts.size() == 1) {
        return {.probe_count = first.probe_count,
                .probe_names = std::move(first.probe_names),
                .sample_names = std::move(first.sample_names),
                .probe_mappings = {{0, first.probe_count}},
                .sample_mappings = {{0, first.sample_count}}};
    }
    for (const auto& part : parts) {
        if (!part->axes.sample_names.empty()) continue;
        throw InputError(std::format(
            "{}: several files are joined by their samples' names, and this one has none. Specify --sample-names",
            part->file));
    }
    TextList names = first.sample_names;
    append_names(names, parts[1]->axes.sample_names);
    return has_matched_duplicates(names, overlap) ? join_by_probes(parts) : join_by_samples(parts, overlap);
}

}  // namespace coxmed::reading
