#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "coxmed/core/probe_source.hpp"

namespace coxmed {

/// Rows are the lines of a text file, or the first axis of a dataset as h5ls prints its shape.
enum class SampleAxis : std::uint8_t { automatic, rows, columns };

struct MatrixOptions {
    std::vector<std::filesystem::path> files;  ///< Multiple files are joined by probes or by samples.
    std::string dataset;                       ///< The HDF5 path of the values. Required if there are several matrices.
    std::string probe_names;                   ///< A dataset or a text file.
    std::string sample_names;                  ///< A dataset or a text file.
    SampleAxis sample_axis = SampleAxis::automatic;
    bool match_by_position = false;           ///< Accept a matrix without sample names.
    std::filesystem::path exclude_probes;     ///< A file of probe names to exclude.
    std::filesystem::path scratch_directory;  ///< The directory for the scratch file of decoded values.
    std::vector<std::string> missing;         ///< Additional missing-value codes, in the syntax of --missing.
    std::vector<std::string> not_missing;     ///< Common missing-value codes that are valid data (--not-missing).
    bool clamp_beta_values = false;           ///< Clamp values just outside [0, 1], for the M-value transform.
    /// The maximum bytes of decoded values in a rank's memory. The remainder spills to `scratch`.
    std::size_t max_staging_bytes = std::size_t{512} << 20;
    /// Reads only a prefix of a large text file. For inspection, not for analysis.
    bool preview = false;
};

/// The axis that MatrixOptions::preview truncated.
enum class TruncatedAxis : std::uint8_t { none, probes, samples };

/// Counts the `names` that are ids of the phenotype table, to distinguish sample names from probe names.
using SampleMatchCounter = std::function<std::size_t(std::span<const std::string> names)>;

/// The result of MatrixFile::audit_values.
struct ValueAudit {
    std::vector<std::size_t> failed_samples;  ///< Ascending indexes of selected samples with over half missing.
    std::vector<std::string> notices;
};

/// One or more matrix files, read as one matrix. Every rank stores all names. Duplicate probe names become name,
/// name.1, name.2.
class MatrixFile : public ProbeSource {
public:
    /// All samples in file order. Unnamed samples are numbered from 1.
    [[nodiscard]] virtual const std::vector<std::string>& sample_names() const = 0;

    /// False only with MatrixOptions::match_by_position.
    [[nodiscard]] virtual bool has_sample_names() const = 0;

    /// The name in the file, without the suffix that disambiguates duplicates.
    [[nodiscard]] virtual std::string get_original_name(std::size_t probe) const = 0;

    /// Restricts read() to these `indexes` of sample_names(), in this order. load_partition must be called afterwards.
    /// Values that were decoded for a superset of these samples stay cached.
    virtual void select_samples(std::vector<std::size_t> indexes) = 0;

    /// Collective. Loads the local partition and validates the selected samples' values. Afterwards read() applies
    /// MatrixOptions::clamp_beta_values, and throws InputError at an undeclared missing-value code such as -9.
    [[nodiscard]] virtual ValueAudit audit_values(Executor& executor, Progress& progress) = 0;

    /// One line per file on its format and axes, then one line each for the join and the probe exclusion.
    [[nodiscard]] virtual std::vector<std::string> describe_layout() const = 0;

    /// Warnings for the user as complete sentences, for example on ignored columns.
    [[nodiscard]] virtual std::vector<std::string> get_notices() const = 0;

    /// The number of probes removed by MatrixOptions::exclude_probes.
    [[nodiscard]] virtual std::size_t count_excluded_probes() const = 0;

    /// The minimum bytes of memory for reading on one rank with `thread_count` threads.
    [[nodiscard]] virtual std::size_t estimate_read_bytes(std::size_t thread_count) const = 0;

    /// The total size of the decoded values on all ranks, in memory or in scratch files.
    [[nodiscard]] virtual std::size_t compute_staged_bytes() const = 0;

    [[nodiscard]] virtual TruncatedAxis get_truncated_axis() const = 0;

    /// Returns the first probes without loading a partition, or no rows if decoding them is too expensive.
    [[nodiscard]] virtual Matrix read_preview(Executor& executor) = 0;
};

/// Collective. Infers the layout from the files' contents. `overlap` is empty if there is no phenotype table.
/// A text file has no probe index, so it is parsed here; HDF5 values are decoded when the partition is loaded.
[[nodiscard]] std::unique_ptr<MatrixFile> open_matrix(const MatrixOptions& options, const SampleMatchCounter& overlap,
                                                      Executor& executor, Progress& progress);
[[nodiscard]] std::unique_ptr<MatrixFile> open_matrix(const MatrixOptions& options, const SampleMatchCounter& overlap,
                                                      Executor& executor);

}  // namespace coxmed
