#pragma once

#include <cstddef>
#include <string>

namespace coxmed::cli {

/// A job's estimated memory and time, excluding the program image. Times are for one core of a current server.
struct ResourceEstimate {
    std::string job;              ///< For --dry-run: "365307 probes x 754 samples".
    double root_bytes = 0;        ///< On rank 0 only.
    double gathered_bytes = 0;    ///< Receive buffers on rank 0, if the other ranks hold all the probes.
    double rank_bytes = 0;        ///< On every rank.
    double thread_bytes = 0;      ///< For every thread.
    double cache_bytes = 0;       ///< On every rank, for decoded probes. With less, the run uses a scratch file.
    double serial_seconds = 0;    ///< Independent of the core count.
    double parallel_seconds = 0;  ///< Divided among all threads of all ranks.
};

/// Estimates one pass over a matrix that stores `bytes_per_probe` of results on rank 0, names included, and takes
/// `seconds_per_value` for each probe and sample.
[[nodiscard]] ResourceEstimate estimate_pass_resources(std::size_t probe_count, std::size_t sample_count,
                                                       double bytes_per_probe, double seconds_per_value);

/// Estimates a mediation scan with `column_count` covariate columns (including the exposure and latent factors) that
/// keeps `screened_count` probes.
[[nodiscard]] ResourceEstimate estimate_scan_resources(std::size_t probe_count, std::size_t sample_count,
                                                       std::size_t column_count, std::size_t screened_count,
                                                       bool has_latent_factors);

}  // namespace coxmed::cli
