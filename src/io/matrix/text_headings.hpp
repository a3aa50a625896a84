#pragma once

#include <string_view>

// Classifies the column headings of a text matrix. Matching is case-insensitive and ignores punctuation.

namespace coxmed::reading {

/// "chr", "#chrom", "CHR_hg38".
[[nodiscard]] bool is_chromosome_heading(std::string_view heading);

/// A chromosome, position, strand or bead address.
[[nodiscard]] bool is_annotation_heading(std::string_view heading);

/// One sample's detection p-value or signal intensity: "Detection Pval", "S1.Signal_A".
[[nodiscard]] bool is_auxiliary_heading(std::string_view heading);

/// One sample's beta value, where a sample has several columns: "S1.AVG_Beta", "Beta_value".
[[nodiscard]] bool is_beta_heading(std::string_view heading);

}  // namespace coxmed::reading
