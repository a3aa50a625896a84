#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace coxmed {

/// The genomic locations of a matrix's probes. Empty if the run has no annotation.
struct Annotation {
    /// 0 in a field means unknown.
    struct Site {
        std::uint32_t chromosome = 0;  ///< Index into `chromosomes`.
        std::uint32_t position = 0;
        std::uint32_t gene = 0;  ///< Index into `genes`.
    };

    std::vector<Site> sites;                   ///< One per probe, in matrix order.
    std::vector<std::string> chromosomes{""};  ///< Spelled as in the file, in genomic order: 1, 2, ..., X, Y.
    std::vector<std::string> genes{""};        ///< Several names at one site are joined by ';'.
    std::size_t matched_count = 0;             ///< The number of probes that the file lists.

    [[nodiscard]] bool empty() const { return sites.empty(); }
    [[nodiscard]] std::string_view get_chromosome(std::size_t probe) const {
        return chromosomes[sites[probe].chromosome];
    }
    [[nodiscard]] std::string_view get_gene(std::size_t probe) const { return genes[sites[probe].gene]; }
};

}  // namespace coxmed
