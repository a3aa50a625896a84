#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "coxmed/core/executor.hpp"
#include "coxmed/core/phenotype_column.hpp"
#include "coxmed/core/study.hpp"
#include "coxmed/core/study_summary.hpp"
#include "coxmed/io/matrix_file.hpp"

namespace coxmed {

/// The order of the fields in a date such as 01/02/2024.
enum class DateOrder : std::uint8_t { automatic, dmy, mdy, ymd };

enum class DecimalMark : std::uint8_t { automatic, point, comma };

/// How to read a quoted field that spans lines with the table's field count. `automatic` throws.
enum class MultilineFields : std::uint8_t { automatic, split, keep };

/// Which columns of the phenotype table define the study. Values are as users type them: a list's entry is one column
/// name or else a comma-separated list. Every variable is optional.
struct StudyOptions {
    std::filesystem::path file;  ///< A delimited table or an h5ad. If empty, the matrices are h5ad files with `obs`.
    std::string id;              ///< By default, the column that matches the matrix's sample names.

    /// Without an event column, the study's outcome is all zeros, for the caller to simulate.
    std::string event;
    std::vector<std::string> event_values;  ///< The values that mean an event.
    std::string time;        ///< COL, or A,B for the first of these columns that has a value. Likewise end_date.
    std::string start_date;  ///< With end_date, instead of `time`, which is then in days.
    std::string end_date;
    DateOrder date_order = DateOrder::automatic;
    std::string entry;  ///< On the scale of `time`, or a date if that comes from dates.
    std::string weights;
    std::string cluster;  ///< COL, or COL:N for its first N characters.
    std::vector<std::string> strata;

    std::vector<std::string> exposures;
    std::vector<std::string> contrasts;  ///< FROM,TO or, with several exposures, COL=FROM,TO.
    std::vector<std::string> covariates;
    std::vector<std::string> mediator_covariates;  ///< In addition to `covariates`.
    std::vector<std::string> outcome_covariates;   ///< Likewise.
    std::string confounder;

    std::vector<std::string> categorical;
    std::vector<std::string> references;         ///< COL=LEVEL
    std::vector<std::string> missing;            ///< More codes for a missing value: CODE or COL=CODE.
    std::vector<std::string> where;              ///< COL=VALUE, COL!=VALUE, COL<NUMBER and so on.
    std::filesystem::path keep_samples;          ///< A list of ids, or of the matrix's sample names.
    std::vector<std::string> tcga_sample_types;  ///< Only the arrays whose barcodes have these: "01".
    DecimalMark decimal = DecimalMark::automatic;
    std::vector<std::string> not_missing;  ///< Valid values that resemble missing codes: VALUE or COL=VALUE.
    MultilineFields multiline_fields = MultilineFields::automatic;
    bool read_all_columns = false;  ///< Fills LoadedStudy::columns.
};

struct LoadedStudy {
    Study study;
    StudySummary summary;
    std::unique_ptr<MatrixFile> matrix;    ///< Its samples are the study's, in the study's order.
    std::vector<PhenotypeColumn> columns;  ///< On rank 0, if requested: those that vary, of the first 5,000.
};

/// Collective. Opens the matrix, matches its samples to the phenotype table and codes the variables.
/// Arrays that lack most probes are dropped, unless `should_audit` is given and returns false (on every rank): then no
/// value is decoded. Every rank gets the same study.
[[nodiscard]] LoadedStudy load_study(const MatrixOptions& matrix, const StudyOptions& options, Executor& executor,
                                     Progress& progress,
                                     const std::function<bool(const MatrixFile&)>& should_audit = {});

/// For open_matrix, where the phenotype table only has to identify the sample axis.
[[nodiscard]] SampleMatchCounter make_phenotype_overlap(const StudyOptions& options);

/// Summary statistics of a phenotype column.
struct ColumnProfile {
    std::string name;
    std::size_t missing_count = 0;
    std::size_t distinct_count = 0;
    bool is_usable_as_event = false;  ///< It has two values, and needs no --event-value.
    bool is_usable_as_time = false;   ///< Numbers, none of them negative, with more than two values.
    std::string value_summary;        ///< For display: "numbers from 38 to 87", "FEMALE (310), MALE (444)".
};

/// Describes every column of the table that load_study would read.
[[nodiscard]] std::vector<ColumnProfile> profile_phenotypes(const MatrixOptions& matrix, const StudyOptions& options);

}  // namespace coxmed
