#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "io/matrix/part.hpp"

namespace coxmed::reading {

/// Maps a probe or sample index of the joined matrix to its index in one file.
struct IndexMapping {
    static constexpr std::uint32_t absent = std::numeric_limits<std::uint32_t>::max();

    std::size_t first = 0;
    std::size_t count = 0;
    std::vector<std::uint32_t> order;  ///< For joined indexes first, first + 1 and so on. Empty for the identity.

    [[nodiscard]] std::size_t at(std::size_t index) const {
        if (index < first || index >= first + count) return absent;
        return order.empty() ? index - first : order[index - first];
    }
};

/// The axes of the joined matrix and their mappings to the files.
struct MatrixJoin {
    bool is_by_samples = false;
    std::size_t probe_count = 0;
    TextList probe_names;  ///< Empty if there are none.
    TextList sample_names;
    std::vector<IndexMapping> probe_mappings;  ///< By file.
    std::vector<IndexMapping> sample_mappings;
    std::string description;                 ///< Empty for one file.
    std::size_t incomplete_probe_count = 0;  ///< Probes that are absent from at least one batch.
    std::size_t suffix_match_count = 0;  ///< Probes with an EPIC v2 suffix that match an unsuffixed name in a batch.
};

/// Concatenates files with equal samples by probes, and files with disjoint samples by samples, matching probes by
/// name. A partial overlap is an InputError unless the common samples match no phenotype row. Consumes the names.
[[nodiscard]] MatrixJoin join_parts(std::span<const std::unique_ptr<MatrixPart>> parts,
                                    const SampleMatchCounter& overlap);

}  // namespace coxmed::reading
