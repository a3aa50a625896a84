#pragma once

#include "coxmed/cli/context.hpp"
#include "coxmed/cli/options.hpp"
#include "coxmed/io/study_file.hpp"

namespace coxmed::cli {

// The groups of input options. Each begins a section, which a command may extend.

/// --matrix and its format options. Returns --matrix, which most commands require.
Option& add_matrix_options(Options& options, MatrixOptions& matrix);

/// Returns `matrix` with max_staging_bytes capped at the rank's cache limit.
[[nodiscard]] MatrixOptions limit_staging_memory(MatrixOptions matrix, const Context& context);

/// Adds the memory and time that reading the matrix takes.
void add_read_cost(ResourceEstimate& estimate, const MatrixFile& matrix, const Executor& executor);

/// --pheno and --id, and the options that filter samples and parse cells.
void add_phenotype_options(Options& options, StudyOptions& study);

/// --time or dates, and --event. Returns --event.
Option& add_outcome_options(Options& options, StudyOptions& study);

/// --strata, --entry, --weights and --cluster.
void add_survival_design_options(Options& options, StudyOptions& study);

/// --exposure and --contrast. Returns --exposure.
Option& add_exposure_options(Options& options, StudyOptions& study);

/// --covariates, --categorical and --reference.
void add_covariate_options(Options& options, StudyOptions& study);

/// --annotation, in the current section.
void add_annotation_option(Options& options, std::filesystem::path& file);

}  // namespace coxmed::cli
