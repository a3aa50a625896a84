#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "coxmed/io/matrix_file.hpp"
#include "io/matrix/axes.hpp"
#include "io/matrix/bytes.hpp"
#include "io/matrix/tiles.hpp"

namespace coxmed::reading {

/// The matrix of one file.
class MatrixPart {
public:
    virtual ~MatrixPart() = default;

    /// The first probe of a partition that starts at `fraction` of the file. Monotonic from 0 to axes.probe_count.
    [[nodiscard]] virtual std::size_t find_partition_start(double fraction) const = 0;

    /// Whether `probes` can be read without calling load().
    [[nodiscard]] virtual bool is_loaded(ProbeRange probes) const = 0;

    /// Decodes `probes`, replacing those loaded before. Reports one progress step per cell, over all samples.
    virtual void load(ProbeRange probes, std::span<const std::size_t> samples, Executor& executor,
                      Progress& progress) = 0;

    /// Discards the decoded values unless they include `samples`.
    virtual void select_samples(std::span<const std::size_t> /*samples*/) {}

    /// The minimum number of cells that load() decodes.
    [[nodiscard]] virtual std::size_t get_min_load_cell_count() const { return 0; }

    /// The buffer size that load() requires.
    [[nodiscard]] virtual std::size_t estimate_load_bytes(std::size_t thread_count) const = 0;

    [[nodiscard]] virtual const ByteSource& bytes() const = 0;

    std::string file;
    std::string format;  ///< A description for the user.
    std::vector<std::string> notices;
    Axes axes;
    TileGrid grid;                  ///< Of bytes().
    bool is_read_in_place = false;  ///< bytes() is the input file.
    bool is_partial = false;        ///< A preview stopped before the last row.
};

/// A byte range of a file, as fractions of its size.
struct FileRange {
    double start = 0;
    double end = 1;
};

/// The arguments common to open_hdf5 and open_text.
struct OpenContext {
    const MatrixOptions& options;
    const SampleMatchCounter& overlap;
    StagingArea& staging;
    Executor& executor;
    Progress& progress;
};

[[nodiscard]] std::unique_ptr<MatrixPart> open_hdf5(const std::filesystem::path& path, const OpenContext& context);

/// Reads all names and, in the same pass, parses the probes in `expected_partition`. Reports bytes as progress.
[[nodiscard]] std::unique_ptr<MatrixPart> open_text(const std::filesystem::path& path, FileRange expected_partition,
                                                    const OpenContext& context);

[[nodiscard]] inline bool contains_range(ProbeRange outer, ProbeRange inner) {
    return inner.count == 0 || (outer.first <= inner.first && inner.end() <= outer.end());
}

}  // namespace coxmed::reading
