#include "coxmed/mediation/factor_phenotypes.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "coxmed/stats/distributions.hpp"
#include "coxmed/stats/products.hpp"
#include "coxmed/stats/standardise.hpp"

namespace coxmed {
namespace {

constexpr std::size_t max_association_count = 3;

/// Linear regression on a numeric column, or one-way analysis of variance on level indices, over non-missing samples.
PhenotypeAssociation test_association(const std::string& name, std::span<const double> scores,
                                      std::span<const double> values, bool categorical) {
    std::vector<std::size_t> observed_samples;
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::isnan(values[i])) observed_samples.push_back(i);
    }
    Matrix data(0, values.size());
    data.append(scores);
    data.append(values);
    data = subset_columns(data, observed_samples);
    if (standardise_probe(data.row(0)).status != ProbeStatus::ok) return {name};
    const auto total_df = static_cast<double>(observed_samples.size() - 1);
    double model_df = 1;
    double r_squared = 0;
    if (categorical) {
        std::vector<double> sums(static_cast<std::size_t>(std::ranges::max(data.row(1))) + 1);
        std::vector<double> counts(sums.size());
        for (std::size_t i = 0; i < observed_samples.size(); ++i) {
            sums[static_cast<std::size_t>(data[1, i])] += data[0, i];
            ++counts[static_cast<std::size_t>(data[1, i])];
        }
        for (const auto [sum, count] : std::views::zip(sums, counts)) r_squared += sum * sum / count / total_df;
        model_df = static_cast<double>(sums.size() - 1);
    } else {
        standardise_probe(data.row(1));
        r_squared = std::pow(dot(data.row(0), data.row(1)) / total_df, 2);
    }
    const double residual_df = total_df - model_df;
    if (!(residual_df >= 1 && model_df >= 1 && r_squared >= 0)) return {name};
    return {name, 1 - (1 - r_squared) * total_df / residual_df, compute_r_squared_p(r_squared, model_df, residual_df)};
}

}  // namespace

std::vector<std::vector<PhenotypeAssociation>> find_factor_phenotypes(MatrixView scores,
                                                                      std::span<const PhenotypeColumn> columns) {
    std::vector<std::vector<PhenotypeAssociation>> by_factor(scores.rows());
    for (std::size_t factor = 0; factor < scores.rows(); ++factor) {
        std::vector<PhenotypeAssociation> tests;
        for (const auto& [name, numbers, levels] : columns) {
            if (!numbers.empty()) tests.push_back(test_association(name, scores.row(factor), numbers, false));
            if (!levels.empty()) tests.push_back(test_association(name, scores.row(factor), levels, true));
        }
        const double threshold = 0.05 / static_cast<double>(tests.size());
        std::erase_if(tests, [&](const PhenotypeAssociation& test) { return !(test.p <= threshold); });
        std::ranges::stable_sort(tests, std::greater{}, &PhenotypeAssociation::r_squared);
        std::vector<PhenotypeAssociation>& associations = by_factor[factor];
        for (const PhenotypeAssociation& test : tests) {
            if (associations.size() < max_association_count &&
                !std::ranges::contains(associations, test.column, &PhenotypeAssociation::column))
                associations.push_back(test);
        }
    }
    return by_factor;
}

}  // namespace coxmed
