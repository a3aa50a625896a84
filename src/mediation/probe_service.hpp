#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "mediation/scan.hpp"

namespace coxmed {

/// A set of probes with their standardised values.
struct ProbeSet {
    explicit ProbeSet(std::size_t sample_count) : values(0, sample_count) {}

    [[nodiscard]] std::size_t size() const { return probes.size(); }
    [[nodiscard]] bool contains(std::size_t probe) const;
    void add(const ProbeSet& other, std::size_t row);
    [[nodiscard]] ProbeSet copy_without(std::size_t row) const;
    /// The probes of `requested` that the set contains, in the order of `requested`.
    [[nodiscard]] ProbeSet select_subset(std::span<const std::size_t> requested) const;

    std::vector<std::size_t> probes;
    std::vector<double> sd;
    Matrix values;
};

struct CorrelationQuery {
    std::size_t max_count = 0;  ///< The maximum number of probes returned for each target.
    double min_r_squared = 0;   ///< Weaker correlations are ignored.
    bool partial = false;       ///< Conditional on the exposures, covariates and latent factors.
};

/// Selection runs on rank 0, which requests probe values and correlations from the ranks that own the partitions.
class ProbeService {
public:
    explicit ProbeService(const ScannedStudy& study) : study_(study) {}

    /// The other ranks handle requests here until rank 0 calls shutdown().
    void serve_requests() const;
    void shutdown() const;

    [[nodiscard]] ProbeSet fetch(std::vector<std::size_t> probes) const;

    /// For each row of `targets`, the ok probes most correlated with it, strongest first. Reads the whole matrix.
    [[nodiscard]] std::vector<std::vector<std::size_t>> find_most_correlated(MatrixView targets,
                                                                             const CorrelationQuery& query) const;

private:
    const ScannedStudy& study_;
};

}  // namespace coxmed
