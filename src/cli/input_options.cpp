#include "coxmed/cli/input_options.hpp"

#include <algorithm>

namespace coxmed::cli {

Option& add_matrix_options(Options& options, MatrixOptions& matrix) {
    options.begin_section("Matrix");
    Option& files = options.add("matrix", "FILE", matrix.files, make_path_codec(),
                                "Probes by samples, or the transpose: HDF5, h5ad, loom or delimited text, plain or "
                                "gzip. Several files are joined, by probes or by samples.");
    options.add("dataset", "PATH", matrix.dataset, make_text_codec(),
                "The HDF5 dataset of the values, if there are several.");
    options.add("probe-names", "SOURCE", matrix.probe_names, make_text_codec(),
                "A dataset or text file of probe names.");
    options.add("sample-names", "SOURCE", matrix.sample_names, make_text_codec(),
                "A dataset or text file of sample names.");
    options.add("samples-in", "", matrix.sample_axis,
                make_choice_codec<SampleAxis>(
                    {{"auto", SampleAxis::automatic}, {"rows", SampleAxis::rows}, {"columns", SampleAxis::columns}}),
                "Where the samples are, if the file is ambiguous.");
    options.add_flag("match-by-position", matrix.match_by_position,
                     "Pair the samples of a matrix without names with the table's rows, in order.");
    options.add("exclude-probes", "FILE", matrix.exclude_probes, make_path_codec(), "Probes to exclude, one a line.");
    options.add("scratch", "DIR", matrix.scratch_directory, make_path_codec(),
                "Where a decoded matrix may be kept during the run.");
    return files;
}

MatrixOptions limit_staging_memory(MatrixOptions matrix, const Context& context) {
    matrix.max_staging_bytes = std::min(matrix.max_staging_bytes, static_cast<std::size_t>(context.get_cache_limit()));
    return matrix;
}

void add_read_cost(ResourceEstimate& estimate, const MatrixFile& matrix, const Executor& executor) {
    constexpr double seconds_per_staged_byte = 2e-9;
    const std::size_t staged_byte_count = matrix.compute_staged_bytes();
    estimate.rank_bytes += static_cast<double>(matrix.estimate_read_bytes(executor.thread_count()));
    estimate.cache_bytes =
        static_cast<double>(std::min(MatrixOptions{}.max_staging_bytes, staged_byte_count / executor.rank_count()));
    estimate.parallel_seconds += seconds_per_staged_byte * static_cast<double>(staged_byte_count);
}

void add_phenotype_options(Options& options, StudyOptions& study) {
    options.begin_section("Phenotype table");
    options.add("pheno", "FILE", study.file, make_path_codec(),
                "One row a sample: CSV, TSV or an h5ad. Default: the obs table of an h5ad matrix.");
    options.add("id", "COL", study.id, make_text_codec(),
                "Sample ids. Default: the column that matches the matrix's sample names.");
    options
        .add("where", "COL=VALUE", study.where, make_text_codec(),
             "Use only the rows with this value, or one of a list. Also !=, <, <=, > and >=. May be repeated.")
        .disable_splitting();
    options.add("keep-samples", "FILE", study.keep_samples, make_path_codec(),
                "Use only these samples: ids or the matrix's sample names, one a line.");
    options.add("tcga-sample-type", "CODE", study.tcga_sample_types, make_text_codec(),
                "Use only barcodes of these sample types (01) or vials (01A). A patient gets the first listed.");
    options
        .add("missing", "[COL=]CODE", study.missing, make_text_codec(),
             "More codes for a missing value, such as -9: in the matrix and all columns, or in one column.")
        .disable_splitting();
    options
        .add("not-missing", "[COL=]VALUE", study.not_missing, make_text_codec(),
             "Real values that look like codes for a missing one, such as 99 or Unknown.")
        .disable_splitting();
    options.add(
        "multiline-fields", "", study.multiline_fields,
        make_choice_codec<MultilineFields>(
            {{"auto", MultilineFields::automatic}, {"split", MultilineFields::split}, {"keep", MultilineFields::keep}}),
        "Whether a quoted field that spans whole rows is split into those rows, or kept as one value.");
    options.add("decimal", "", study.decimal,
                make_choice_codec<DecimalMark>(
                    {{"auto", DecimalMark::automatic}, {"point", DecimalMark::point}, {"comma", DecimalMark::comma}}),
                "The table's decimal mark, if its numbers are ambiguous.");
}

Option& add_outcome_options(Options& options, StudyOptions& study) {
    options.begin_section("Outcome");
    options.add("time", "COL[,COL]", study.time, make_text_codec(),
                "Time to the event or to censoring, from the first column that has a value.");
    Option& event = options.add("event", "COL", study.event, make_text_codec(),
                                "Whether the event happened: 0/1, true/false, yes/no, dead/alive or event/censored.");
    options.add("event-value", "VALUE", study.event_values, make_text_codec(), "The values that mean an event.")
        .disable_splitting();
    options.add("start-date", "COL", study.start_date, make_text_codec(), "With --end-date, instead of --time.");
    options.add("end-date", "COL[,COL]", study.end_date, make_text_codec(),
                "The date of the event or of censoring, from the first column that has a value.");
    options.add("date-order", "", study.date_order,
                make_choice_codec<DateOrder>({{"auto", DateOrder::automatic},
                                              {"dmy", DateOrder::dmy},
                                              {"mdy", DateOrder::mdy},
                                              {"ymd", DateOrder::ymd}}),
                "How to read a date such as 01/02/2024, if the column is ambiguous.");
    return event;
}

void add_survival_design_options(Options& options, StudyOptions& study) {
    options.begin_section("Survival design");
    options
        .add("strata", "COLS", study.strata, make_text_codec(),
             "Give each combination of these a separate baseline hazard.")
        .disable_splitting();
    options.add("entry", "COL", study.entry, make_text_codec(),
                "Delayed entry: the time or date at which follow-up begins.");
    options.add("weights", "COL", study.weights, make_text_codec(),
                "Sampling weights. Unless all are equal, variances are robust.");
    options.add("cluster", "COL[:N]", study.cluster, make_text_codec(),
                "Robust variances for groups of related samples, named by a column or its first N characters.");
}

Option& add_exposure_options(Options& options, StudyOptions& study) {
    options.begin_section("Exposure");
    Option& exposure =
        options
            .add("exposure", "COL", study.exposures, make_text_codec(),
                 "Binary, numeric or with several levels. Several exposures are each adjusted for the others.")
            .disable_splitting();
    options
        .add("contrast", "[COL=]FROM,TO", study.contrasts, make_text_codec(),
             "The two values or levels to compare. Default: one unit, or each level against the reference.")
        .disable_splitting();
    return exposure;
}

void add_covariate_options(Options& options, StudyOptions& study) {
    options.begin_section("Covariates");
    options
        .add("covariates", "COLS", study.covariates, make_text_codec(), "Columns to adjust for. Text means categories.")
        .disable_splitting();
    options
        .add("categorical", "COLS", study.categorical, make_text_codec(), "Read these columns' numbers as categories.")
        .disable_splitting();
    options
        .add("reference", "COL=LEVEL", study.references, make_text_codec(),
             "A column's reference level. Default: the unexposed one, such as never, no or 0, else the first in sorted "
             "order.")
        .disable_splitting();
}

void add_annotation_option(Options& options, std::filesystem::path& file) {
    options.add("annotation", "FILE", file, make_path_codec(),
                "An Illumina manifest or a table that gives each probe's chromosome, position and gene.");
}

}  // namespace coxmed::cli
