#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "coxmed/core/probe_source.hpp"
#include "coxmed/core/study.hpp"
#include "coxmed/stats/standardise.hpp"

namespace coxmed {

/// The usable probes of a real matrix, standardised, as the noise of a design.
class RealProbes {
public:
    /// A matrix up to this many bytes in single precision is cached in memory; a larger one is read for each replicate.
    static constexpr std::size_t default_cache_bytes = std::size_t{512} << 20U;

    /// Collective. Reads every probe once. `variables` belong to the source's samples, and may have no column.
    /// An exposure that is not binary is standardised, so that the planted effects do not depend on its unit.
    RealProbes(std::unique_ptr<ProbeSource> source, Study variables, const ProbeCleaning& cleaning, Executor& executor,
               Progress& progress, std::size_t max_cache_bytes = default_cache_bytes);

    /// Finds up to `count` leading principal components, identically on every rank.
    void find_components(std::size_t count);

    [[nodiscard]] std::size_t probe_count() const { return usable_.size(); }
    [[nodiscard]] std::size_t sample_count() const { return source_->sample_count(); }
    [[nodiscard]] std::string get_name(std::size_t probe) const { return source_->name(usable_[probe]); }
    [[nodiscard]] const Study& variables() const { return variables_; }
    [[nodiscard]] bool has_covariates() const {
        return !variables_.mediator_covariates.empty() || !variables_.outcome_covariates.empty();
    }
    /// The samples' scores, one component per row, with variance 1.
    [[nodiscard]] const Matrix& components() const { return components_; }
    /// Changes with any value or name that a simulation uses, and with nothing else.
    [[nodiscard]] std::uint64_t fingerprint() const { return fingerprint_; }

    /// Writes the values of `samples` for the ascending indices in `probes` to `out`. Thread-safe.
    void read(std::span<const std::size_t> probes, std::span<const std::size_t> samples, Rows<float> out) const;

private:
    std::unique_ptr<ProbeSource> source_;
    Study variables_;
    ProbeCleaning cleaning_;
    std::vector<std::size_t> usable_;
    BasicMatrix<float> cache_;  ///< All of the source's probes, or none.
    Matrix components_;
    std::uint64_t fingerprint_ = 0;
};

}  // namespace coxmed
