#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "coxmed/cli/context.hpp"
#include "coxmed/core/annotation.hpp"
#include "coxmed/core/probe_status.hpp"
#include "coxmed/io/study_file.hpp"
#include "coxmed/io/tsv.hpp"
#include "coxmed/stats/standardise.hpp"

namespace coxmed::cli {

/// Collective. Loads the study, and reports its notices as warnings.
[[nodiscard]] LoadedStudy open_study(Context& context, MatrixOptions matrix, const StudyOptions& options,
                                     Transform transform = Transform::none);

/// Returns an empty annotation on ranks other than 0, or if `file` is empty.
[[nodiscard]] Annotation open_annotation(Context& context, const std::filesystem::path& file, const MatrixFile& matrix);

/// For the terminal: the samples used and dropped, and the coding of each variable.
[[nodiscard]] std::string describe_study(const StudySummary& summary);

/// Rows of cells as indented lines with aligned columns. Control characters become spaces.
[[nodiscard]] std::string align_columns(const std::vector<std::vector<std::string>>& rows);

/// Adds inputs, samples_used, events, samples_dropped and variables to a run's record.
void record_study(nlohmann::ordered_json& record, const LoadedStudy& loaded);

/// The probe count per status.
struct StatusCounts {
    std::array<std::size_t, probe_status_names.size()> counts{};

    void add(ProbeStatus status) { ++counts.at(std::to_underlying(status)); }
    /// "9861 (8067 ok, 1794 missing)"
    [[nodiscard]] std::string format_text() const;
    /// total, and each status.
    [[nodiscard]] nlohmann::ordered_json to_json() const;
};

/// The columns chr, pos and gene of a result table; nothing without an annotation.
void add_annotation_header(std::vector<std::string>& header, const Annotation& annotation);
void add_annotation_cells(TsvRow& row, const Annotation& annotation, std::size_t probe);

}  // namespace coxmed::cli
