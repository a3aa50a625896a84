#pragma once

#include <cstddef>
#include <span>
#include <vector>

// Throughout, a NaN p-value marks an untested hypothesis: it is not counted, and its adjusted value is NaN.
namespace coxmed {

/// The chi-squared p-value of min(wald, likelihood_ratio) / (1 + other_column_count / event_count). Either statistic
/// alone is anticonservative on skewed probes, and both are inflated when there are few events per column.
[[nodiscard]] double compute_conservative_p_value(double wald, double likelihood_ratio, double df,
                                                  std::size_t other_column_count, std::size_t event_count);

/// Holm's step-down adjustment.
[[nodiscard]] std::vector<double> compute_holm_p_values(std::span<const double> p);

/// The number of hypotheses that the Benjamini-Hochberg procedure rejects at the false discovery rate `level`.
[[nodiscard]] std::size_t count_discoveries(std::span<const double> p, double level);

/// The genomic inflation factor: the median of the p-values' chi-squared statistics, over its value under the null.
[[nodiscard]] double compute_inflation_factor(std::vector<double> p);

/// The p-values of the two paths of a mediator, which must both be non-null.
struct PathPValues {
    double alpha;
    double beta;

    [[nodiscard]] bool is_tested() const { return alpha >= 0 && beta >= 0; }
    [[nodiscard]] double get_max_p() const { return alpha < beta ? beta : alpha; }
    [[nodiscard]] double get_min_p() const { return alpha < beta ? alpha : beta; }
};

/// The AdaFilter count (Wang, Gui, Su, Sabatti and Owen, 2022): only a pair that is extreme on one path can be a
/// false positive at a threshold on the larger p-value.
class FilterCount {
public:
    explicit FilterCount(std::span<const PathPValues> pairs);

    /// max(1, #{pairs whose smaller p-value is at most the threshold})
    [[nodiscard]] double operator()(double threshold) const;

    /// min(1, p * count(p)), which controls the family-wise error rate.
    [[nodiscard]] double adjust_p_value(double p) const;

private:
    std::vector<double> min_p_;  ///< Ascending.
};

/// The proportions of pairs with both paths null, and with exactly one null, as HIMA estimates them for HDMT.
struct NullProportions {
    double both_null = 1;
    double one_null = 0;
    double pair_count = 0;  ///< The number of tested pairs.
};

[[nodiscard]] NullProportions estimate_null_proportions(std::span<const PathPValues> pairs);

/// estimate_null_proportions, with `one_null` raised to the excess of pairs that have a p-value below 0.01. HIMA's
/// estimate uses the large p-values, which latent factors shift jointly, and then it often underestimates `one_null`.
[[nodiscard]] NullProportions estimate_conservative_null_proportions(std::span<const PathPValues> pairs);

/// False-discovery q-values of the hypotheses whose larger p-values, t, are `max_p`: the minimum of expected(s) /
/// #{max_p <= s} over the given s >= t. The expected number of false positives at s is s * count(s) for AdaFilter, and
/// pair_count * (one_null * s + both_null * s^2) for HDMT.
[[nodiscard]] std::vector<double> compute_adafilter_q_values(std::span<const double> max_p, const FilterCount& count);
[[nodiscard]] std::vector<double> compute_hdmt_q_values(std::span<const double> max_p,
                                                        const NullProportions& proportions);

}  // namespace coxmed
