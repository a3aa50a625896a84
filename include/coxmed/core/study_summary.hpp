#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

namespace coxmed {

/// The samples excluded for one reason. Each sample counts under the first reason that applies.
struct DroppedSamples {
    std::string reason;  ///< "not in the matrix", "missing age".
    std::size_t count = 0;
    std::vector<std::string> examples;  ///< The first few ids, sorted.
};

/// How a variable of the phenotype table enters the models.
struct VariableCoding {
    /// "time", "event", "entry", "exposure", "covariate", "mediator covariate", "outcome covariate", "confounder",
    /// "strata", "cluster" or "weights".
    std::string role;
    std::string variable;
    std::string coding;  ///< A description: "yes (n = 120) against no (n = 634)".
};

/// A human-readable summary of a Study's samples and of the coding of its variables.
struct StudySummary {
    std::string phenotype_file;
    std::string id_column;
    std::string id_matching;  ///< "exactly", "as TCGA barcodes".
    std::size_t table_row_count = 0;
    std::size_t matrix_sample_count = 0;
    std::size_t used_sample_count = 0;
    std::size_t event_count = 0;
    /// The rows of the table that were excluded, and the matrix's samples that have no row.
    std::vector<DroppedSamples> dropped;
    std::vector<VariableCoding> variables;
    /// For each of the study's exposure columns, the labels of its low and high values: "never" and "current".
    std::vector<std::array<std::string, 2>> exposure_groups;
    std::vector<std::string> notices;  ///< Complete sentences, such as why a covariate was dropped.
};

}  // namespace coxmed
