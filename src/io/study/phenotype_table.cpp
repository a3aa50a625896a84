#include "io/study/phenotype_table.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "coxmed/core/limits.hpp"
#include "coxmed/io/delimited.hpp"
#include "coxmed/io/h5ad_obs.hpp"
#include "io/study/cells.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

/// Illumina's sample sheets and minfi name an array by two columns.
void add_sentrix_column(Table& table) {
    const auto find_column = [&](std::initializer_list<std::string_view> names) {
        return *std::ranges::find_if(std::views::iota(0UZ), [&](std::size_t column) {
            return column == table.columns() || std::ranges::contains(names, extract_letters(table.name(column)));
        });
    };
    const std::size_t chip = find_column({"sentrixid", "sentrixbarcode", "sentrixbarcodea", "slide", "chip", "chipid"});
    const std::size_t position = find_column({"sentrixposition", "sentrixpositiona", "array", "chipposition"});
    if (chip == table.columns() || position == table.columns()) return;
    TextList names;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const std::string_view chip_id = table.cell(chip, row);
        names.push_back(chip_id.empty()
                            ? ""
                            : std::format("{}_{}", chip_id.substr(0, chip_id.rfind(".0")), table.cell(position, row)));
    }
    table.add_column(std::format("{}+{}", table.name(chip), table.name(position)), std::move(names));
}

/// For a `list` of columns, adds one of that name with each row's first value that is not missing.
void add_coalesced_column(Table& table, const std::string& list, std::string_view option, const StudyOptions& options) {
    if (!list.contains(',') || table.has_column(list)) return;
    const std::vector columns = table.find_columns({&list, 1}, option);
    if (columns.empty()) return;
    const Cells cells{table, options};
    TextList values;
    std::vector<std::size_t> source_columns;
    source_columns.reserve(table.rows());
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const auto source =
            std::ranges::find_if(columns, [&](std::size_t column) { return !cells.is_missing(column, row); });
        source_columns.push_back(source == columns.end() ? columns.front() : *source);
        values.push_back(source == columns.end() ? "" : table.cell(*source, row));
    }
    table.add_column(std::string{trim(list)}, std::move(values), std::move(source_columns));
}

Table normalize_table(Table table, const StudyOptions& options) {
    table.remove_key_prefixes();
    add_sentrix_column(table);
    add_coalesced_column(table, options.time, "--time", options);
    add_coalesced_column(table, options.end_date, "--end-date", options);
    return table;
}

}  // namespace

Table parse_phenotypes(std::string file, std::string_view text, const StudyOptions& options) {
    const bool is_geo = text.contains("\n!Sample_characteristics_ch") || text.contains("\n!Sample_geo_accession");
    return normalize_table(
        is_geo ? Table::parse_geo_header(std::move(file), text)
               : Table::parse(std::move(file), text, list_expected_names(options), options.multiline_fields),
        options);
}

Table read_phenotypes(const MatrixOptions& matrix, const StudyOptions& options) {
    if (options.file.empty()) {
        if (matrix.files.empty() || !std::ranges::all_of(matrix.files, is_hdf5)) {
            for (const auto& file : matrix.files) std::ignore = TextInput{file};  // throws for a missing file
            throw InputError(
                "--pheno is required, unless the matrix is an h5ad file whose obs contains the phenotypes");
        }
        return normalize_table(Table::read_obs(matrix.files), options);
    }
    if (is_hdf5(options.file)) return normalize_table(Table::read_obs({&options.file, 1}), options);
    return parse_phenotypes(options.file.string(), read_text(options.file, max_samples, "!series_matrix_table_begin"),
                            options);
}

void add_table_notices(const Table& table, const ColumnRoles& roles, StudySummary& summary) {
    if (table.is_transposed()) {
        summary.notices.push_back(std::format("{} has a column for each sample, and was transposed.", table.file()));
    }
    for (const std::size_t column : roles.list_variables()) {
        const std::string prefix = table.get_removed_prefix(column);
        if (prefix.empty()) continue;
        summary.notices.push_back(std::format("The prefix {} was removed from the values of {}.", quote_text(prefix),
                                              quote_text(table.name(column))));
    }
}

}  // namespace coxmed::pheno
