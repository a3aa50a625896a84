#include "coxmed/io/study_file.hpp"

#include <algorithm>
#include <format>

#include "coxmed/io/delimited.hpp"
#include "coxmed/io/h5ad_obs.hpp"
#include "io/study/column_profile.hpp"
#include "io/study/design.hpp"
#include "io/study/outcome.hpp"
#include "io/study/phenotype_table.hpp"
#include "io/study/row_filter.hpp"
#include "io/study/samples.hpp"

namespace coxmed {
namespace pheno {
namespace {

/// If one file were both inputs, the time and the event would be scanned as probes.
void check_separate_files(const MatrixOptions& matrix, const StudyOptions& options) {
    for (const auto& file : matrix.files) {
        std::error_code ignored_error;
        if (!matrix.exclude_probes.empty() || !equivalent(file, options.file, ignored_error) || is_hdf5(file)) continue;
        throw InputError(
            std::format("{} is both the matrix and the phenotype table. List its columns of numbers that are not "
                        "probes in a file for --exclude-probes",
                        file.string()));
    }
}

/// --missing and --not-missing also apply to the matrix. With a semicolon-separated table, "-9,5" is one number, not a
/// list.
MatrixOptions add_missing_codes(MatrixOptions matrix, const StudyOptions& options, const Table& table) {
    matrix.not_missing.append_range(options.not_missing);
    if (!options.missing.empty()) matrix.missing.clear();
    for (const std::string& entry : options.missing) {
        const auto number = table.separator() == ';' ? parse_number(entry, ',') : std::nullopt;
        matrix.missing.push_back(number ? std::format("{}", *number) : entry);
    }
    return matrix;
}

}  // namespace
}  // namespace pheno

LoadedStudy load_study(const MatrixOptions& matrix, const StudyOptions& options, Executor& executor, Progress& progress,
                       const std::function<bool(const MatrixFile&)>& should_audit) {
    progress.begin_stage("phenotypes");
    const pheno::Table table = pheno::read_phenotypes(matrix, options);
    const pheno::ColumnRoles roles = pheno::find_roles(table, options);
    const pheno::Cells cells{table, options};

    // A GEO series matrix has the phenotypes above its table.
    if (!table.is_transposed() || !table.has_column("geo_accession")) pheno::check_separate_files(matrix, options);

    LoadedStudy loaded;
    pheno::SampleSelector samples{cells, roles, options, loaded.summary};
    loaded.matrix = open_matrix(
        pheno::add_missing_codes(matrix, options, table),
        [&](std::span<const std::string> names) { return samples.count_overlap(names); }, executor, progress);
    loaded.summary.notices = loaded.matrix->get_notices();
    pheno::add_table_notices(table, roles, loaded.summary);
    const auto& names = loaded.matrix->sample_names();
    // Position never overrules names that the table has in full.
    if (matrix.match_by_position &&
        !(loaded.matrix->has_sample_names() && samples.count_overlap(names) >= names.size())) {
        samples.match_by_position(names.size());
    } else {
        samples.match_by_name(names);
    }
    samples.keep_complete_cases();
    loaded.matrix->select_samples(samples.list_positions());
    if (!should_audit || should_audit(*loaded.matrix)) {
        const ValueAudit audit = loaded.matrix->audit_values(executor, progress);
        loaded.summary.notices.append_range(audit.notices);
        samples.drop_failed_arrays(audit.failed_samples);
        loaded.matrix->select_samples(samples.list_positions());
    }

    const pheno::RowList rows = samples.list_rows();
    loaded.study.sample_ids = samples.list_ids();
    loaded.study.outcome = pheno::read_outcome(cells, roles, options, rows, loaded.summary);
    pheno::add_design(cells, roles, rows, loaded.study, loaded.summary);
    if (options.read_all_columns && executor.is_root()) loaded.columns = pheno::read_phenotype_columns(cells, rows);
    return loaded;
}

SampleMatchCounter make_phenotype_overlap(const StudyOptions& options) {
    const auto table = std::make_shared<const pheno::Table>(pheno::read_phenotypes({}, options));
    const auto candidates = std::make_shared<const pheno::IdCandidates>(*table, pheno::find_roles(*table, options),
                                                                        pheno::list_all_rows(*table));
    return [table, candidates](std::span<const std::string> names) { return candidates->count_overlap(names); };
}

std::vector<ColumnProfile> profile_phenotypes(const MatrixOptions& matrix, const StudyOptions& options) {
    const pheno::Table table = pheno::read_phenotypes(matrix, options);
    const pheno::Cells cells{table, options};
    std::vector<ColumnProfile> profiles;
    profiles.reserve(table.columns());
    for (std::size_t column = 0; column < table.columns(); ++column) {
        profiles.push_back(pheno::profile_column(cells, column));
    }
    return profiles;
}

}  // namespace coxmed
