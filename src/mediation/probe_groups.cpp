#include "mediation/probe_groups.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <ranges>

#include "coxmed/stats/products.hpp"

namespace coxmed {
namespace {

constexpr float min_linkage_gap = 0.15F;
constexpr float min_group_correlation = 0.35F;
constexpr float duplicate_correlation = 0.999F;
constexpr std::size_t max_group_size = 30;

struct CorrelationEdge {
    float correlation = -1;
    std::size_t from = 0;
    std::size_t to = 0;
};

/// The maximum spanning tree on |r| by Prim's algorithm, strongest edge first.
std::vector<CorrelationEdge> find_spanning_tree(Rows<const float> probes) {
    BasicMatrix<float> products(probes.rows(), probes.rows());
    dot_rows(probes, probes, products);
    std::vector<CorrelationEdge> pending(probes.rows() - 1);
    for (std::size_t i = 0; i < pending.size(); ++i) pending[i].to = i + 1;
    std::vector<CorrelationEdge> tree;
    tree.reserve(pending.size());
    for (std::size_t added = 0; !pending.empty(); added = tree.back().to) {
        for (CorrelationEdge& edge : pending) {
            const float correlation = std::abs(products[added, edge.to]) / static_cast<float>(probes.columns() - 1);
            if (correlation > edge.correlation) edge = {correlation, added, edge.to};
        }
        const auto strongest = std::ranges::max_element(pending, {}, &CorrelationEdge::correlation);
        tree.push_back(*strongest);
        pending.erase(strongest);
    }
    std::ranges::stable_sort(tree, std::greater{}, &CorrelationEdge::correlation);
    return tree;
}

}  // namespace

std::vector<std::size_t> select_group_representatives(Rows<const float> probes) {
    if (probes.rows() == 0) return {};
    std::vector<std::size_t> cluster(probes.rows());  // by probe: the first probe of its cluster
    std::ranges::iota(cluster, 0);
    std::vector<std::size_t> representative = cluster;
    std::vector linkage(probes.rows(), 1.F);  // by cluster: its weakest edge
    const auto reduce_if_local = [&](std::size_t first, float outer_correlation) {
        const auto size = static_cast<std::size_t>(std::ranges::count(cluster, first));
        if (size > std::min(max_group_size, probes.rows() / 4) && linkage[first] < duplicate_correlation) return;
        if (linkage[first] < std::max(min_group_correlation, outer_correlation + min_linkage_gap)) return;
        for (std::size_t probe = 0; probe < cluster.size(); ++probe) {
            if (cluster[probe] == first) representative[probe] = first;
        }
    };
    for (const auto [correlation, from, to] : find_spanning_tree(probes)) {
        const auto [first, second] = std::minmax({cluster[from], cluster[to]});
        reduce_if_local(first, correlation);
        reduce_if_local(second, correlation);
        std::ranges::replace(cluster, second, first);
        linkage[first] = correlation;
    }
    reduce_if_local(0, 0);
    return {std::from_range, std::views::iota(0UZ, probes.rows()) |
                                 std::views::filter([&](std::size_t probe) { return representative[probe] == probe; })};
}

}  // namespace coxmed
