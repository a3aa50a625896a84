#include "coxmed/stats/ranking.hpp"

#include <algorithm>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <numeric>
#include <utility>

namespace coxmed {

std::vector<std::size_t> argsort(std::span<const double> values, std::size_t count) {
    count = std::min(count, values.size());
    const bool keeps_all = count == values.size();
    std::vector<std::pair<double, std::size_t>> selected;  // unless all are kept, a max-heap
    selected.reserve(count);
    for (std::size_t i = 0; i < values.size() && count > 0; ++i) {
        if (std::isnan(values[i])) continue;
        if (selected.size() == count) {
            if (values[i] >= selected.front().first) continue;
            std::ranges::pop_heap(selected);
            selected.pop_back();
        }
        selected.emplace_back(values[i], i);
        if (!keeps_all) std::ranges::push_heap(selected);
    }
    boost::sort::pdqsort_branchless(selected.begin(), selected.end(), [](const auto& a, const auto& b) {
        return a.first == b.first ? a.second < b.second : a.first < b.first;
    });
    std::vector<std::size_t> indices;
    indices.reserve(selected.size());
    for (const auto& [value, index] : selected) indices.push_back(index);
    return indices;
}

std::vector<double> sort_values(std::vector<double> values) {
    std::erase_if(values, [](double value) { return std::isnan(value); });
    boost::sort::pdqsort_branchless(values.begin(), values.end());
    return values;
}

std::pair<double, double> find_middle_values(std::vector<double> values) {
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (values.empty()) values.push_back(std::numeric_limits<double>::quiet_NaN());
    const auto middle = values.begin() + std::ssize(values) / 2;
    std::ranges::nth_element(values, middle);
    return {values.size() % 2 == 1 ? *middle : *std::max_element(values.begin(), middle), *middle};
}

double compute_median(std::vector<double> values) {
    const auto [lower, upper] = find_middle_values(std::move(values));
    return std::midpoint(lower, upper);
}

}  // namespace coxmed
