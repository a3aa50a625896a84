#include "io/matrix/value_audit.hpp"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "io/study/missing_codes.hpp"

namespace coxmed::reading {
namespace {

/// With fewer probes, missing values do not indicate an array's quality.
constexpr std::size_t min_audited_probe_count = 10;

/// An upper bound on log2 of a count.
constexpr double max_log_count = 32;

/// All probes of a small matrix, else 32 evenly spaced runs of 8. Runs need few reads where samples are rows.
std::vector<std::size_t> select_audit_subset(std::size_t probe_count) {
    constexpr std::size_t run_count = 32;
    constexpr std::size_t run_length = 8;
    std::vector<std::size_t> probes(std::min(probe_count, run_count * run_length));
    for (std::size_t i = 0; i < probes.size(); ++i)
        probes[i] = i + (probe_count - probes.size()) * (i / run_length) / (run_count - 1);
    return probes;
}

struct ValueRange {
    double minimum = HUGE_VAL;  ///< Of the values that are not common missing-value codes.
    double maximum = -HUGE_VAL;
    double min_code = HUGE_VAL;  ///< Of the common codes, at least those outside [minimum, maximum].
    double max_code = -HUGE_VAL;
    bool has_proportion = false;      ///< In (0, 1).
    bool has_small_negative = false;  ///< In (-9, 0).
    bool has_fraction = false;

    void add_value(double value) {
        has_proportion = has_proportion || (value > 0 && value < 1);
        has_small_negative = has_small_negative || (value > -9 && value < 0);
        has_fraction = has_fraction || std::abs(value - std::trunc(value)) > 0;
        if (!(value < minimum || value > maximum) || value == min_code || value == max_code) return;
        const bool is_code = pheno::is_common_missing_code(value);
        (is_code ? min_code : minimum) = std::min(is_code ? min_code : minimum, value);
        (is_code ? max_code : maximum) = std::max(is_code ? max_code : maximum, value);
    }

    void merge(const ValueRange& other) {
        minimum = std::min(minimum, other.minimum);
        maximum = std::max(maximum, other.maximum);
        min_code = std::min(min_code, other.min_code);
        max_code = std::max(max_code, other.max_code);
        has_proportion = has_proportion || other.has_proportion;
        has_small_negative = has_small_negative || other.has_small_negative;
        has_fraction = has_fraction || other.has_fraction;
    }

    [[nodiscard]] bool has_beta_range() const {
        return has_proportion && minimum >= -beta_tolerance && maximum <= 1 + beta_tolerance;
    }

    /// Bounds beyond which a code is no measurement. Counts are unbounded, and their logarithms may be -1 or -3.
    [[nodiscard]] CodeLimits get_code_limits() const {
        if (has_beta_range()) return {.lower = -1, .upper = 2};
        if (minimum > maximum) return {};
        const double limit = std::max({9.0, -5 * minimum, 5 * maximum});
        if (minimum < 0) return {.lower = -limit, .upper = limit};
        // Percentages and logarithms are at most 100. Integer scores that include -1 also include -2, or end at 2.
        const double upper = has_fraction && maximum <= 100 ? 999 : HUGE_VAL;
        if (has_fraction ? maximum > max_log_count : maximum > 2 && min_code >= -1)
            return {.lower = -1, .upper = upper};
        return {.lower = has_small_negative ? -limit : -9, .upper = upper};
    }
};

struct PassTotals {
    std::vector<std::size_t> value_counts;  ///< By sample.
    ValueFilter::Counts filtered;
    ValueRange range;
};

/// Collective. Every rank gets the totals over `probes`, of which it reads those in its `partition`.
PassTotals sum_over_probes(const ProbeSource& source, ProbeRange partition, std::span<const std::size_t> probes,
                           const ValueFilter& filter, bool computes_range, Executor& executor, Progress& progress) {
    struct ThreadTotals {
        ValueFilter::Counts filtered;
        ValueRange range;
    };
    const std::size_t sample_count = source.sample_count();
    std::vector<ThreadTotals> by_thread(executor.thread_count());
    std::vector missing_counts(executor.thread_count(), std::vector<std::uint32_t>(sample_count));
    const std::span local{std::ranges::lower_bound(probes, partition.first),
                          std::ranges::lower_bound(probes, partition.end())};
    for_each_block(source, local, executor, [&](auto block, Rows<double> values, std::size_t thread) {
        ThreadTotals totals = by_thread[thread];
        const ValueFilter::Counts counts = filter.apply(source, block, values);
        totals.filtered.missing_count += counts.missing_count;
        totals.filtered.clamped_count += counts.clamped_count;
        std::uint32_t* const sample_missing_counts = missing_counts[thread].data();
        for (std::size_t i = 0; i < block.size(); ++i) {
            const double* const row = values.row(i).data();
            for (std::size_t j = 0; j < sample_count; ++j) sample_missing_counts[j] += std::isnan(row[j]) ? 1 : 0;
            for (std::size_t j = 0; computes_range && j < sample_count; ++j) totals.range.add_value(row[j]);
        }
        by_thread[thread] = totals;
        progress.advance(block.size());
    });

    for (const auto& sample_missing_counts : missing_counts | std::views::drop(1))
        std::ranges::transform(sample_missing_counts, missing_counts.front(), missing_counts.front().begin(),
                               std::plus{});
    const std::vector by_rank = gather_values(executor, std::move(missing_counts.front()));
    std::vector value_counts(sample_count, probes.size());
    for (std::size_t i = 0; i < by_rank.size(); ++i) value_counts[i % sample_count] -= by_rank[i];
    PassTotals totals{.value_counts = broadcast_values(executor, std::move(value_counts))};
    for (const ThreadTotals& thread_totals :
         broadcast_values(executor, gather_values(executor, std::move(by_thread)))) {
        totals.filtered.missing_count += thread_totals.filtered.missing_count;
        totals.filtered.clamped_count += thread_totals.filtered.clamped_count;
        totals.range.merge(thread_totals.range);
    }
    return totals;
}

/// The samples whose fraction of values is below `threshold` times that of the most complete sample. So neither
/// probes that are masked in all samples nor probes that a batch's platform lacks count against a sample.
std::vector<std::size_t> find_incomplete_samples(std::span<const std::size_t> value_counts,
                                                 std::span<const std::size_t> stored_counts, double threshold) {
    const auto get_fraction = [&](std::size_t sample) {
        return static_cast<double>(value_counts[sample]) /
               static_cast<double>(std::max<std::size_t>(stored_counts[sample], 1));
    };
    const auto samples = std::views::iota(0UZ, value_counts.size());
    const double limit = threshold * std::ranges::max(samples | std::views::transform(get_fraction));
    return samples | std::views::filter([&](std::size_t sample) { return get_fraction(sample) < limit; }) |
           std::ranges::to<std::vector>();
}

}  // namespace

AuditResult audit_probes(const ProbeSource& unfiltered, ProbeRange partition, const StoredProbeCounter& count_stored,
                         const MatrixOptions& options, Executor& executor, Progress& progress) {
    const std::vector missing_codes = parse_missing_codes(options.missing).numbers;
    const std::vector subset = select_audit_subset(unfiltered.probe_count());
    Progress null_progress;
    PassTotals totals =
        sum_over_probes(unfiltered, partition, subset, ValueFilter{missing_codes}, true, executor, null_progress);
    const ValueRange range = totals.range;

    CodeLimits limits = range.get_code_limits();
    limits.valid_values = parse_missing_codes(options.not_missing).numbers;
    const bool has_undeclared_code = range.min_code <= range.max_code && (limits.is_undeclared_code(range.min_code) ||
                                                                          limits.is_undeclared_code(range.max_code));
    AuditResult result{.filter = ValueFilter{missing_codes, std::move(limits), options.clamp_beta_values}};

    // If half of a sample's probes are missing, 3/4 present in the subset is 8 standard deviations above the mean.
    const bool may_have_failed = unfiltered.probe_count() >= min_audited_probe_count &&
                                 !find_incomplete_samples(totals.value_counts, count_stored(subset), 0.75).empty();
    if (may_have_failed || has_undeclared_code || options.clamp_beta_values) {
        const auto all_probes = std::views::iota(0UZ, unfiltered.probe_count()) | std::ranges::to<std::vector>();
        progress.begin_stage("checking values", partition.count);
        totals = sum_over_probes(unfiltered, partition, all_probes, result.filter, false, executor, progress);
        if (all_probes.size() >= min_audited_probe_count)
            result.audit.failed_samples = find_incomplete_samples(totals.value_counts, count_stored(all_probes), 0.5);
    }
    if (totals.filtered.missing_count > 0 && !missing_codes.empty()) {
        result.audit.notices.emplace_back(
            "The matrix contains a code of --missing, which is also treated as missing there. --missing COL=CODE "
            "applies to one column of the phenotype table only.");
    }
    if (totals.filtered.clamped_count > 0 && range.has_beta_range()) {
        result.audit.notices.push_back(
            std::format("{} beta values are outside 0 to 1 by at most {}, and are clamped for the M-value transform.",
                        totals.filtered.clamped_count, beta_tolerance));
    }
    return result;
}

}  // namespace coxmed::reading
