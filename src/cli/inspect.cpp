#include <algorithm>
#include <cmath>
#include <format>
#include <limits>

#include "cli/suggested_command.hpp"
#include "coxmed/cli/command.hpp"
#include "coxmed/cli/input_options.hpp"
#include "coxmed/cli/study_output.hpp"
#include "coxmed/core/error.hpp"
#include "coxmed/io/h5ad_obs.hpp"

namespace coxmed::cli {
namespace {

/// "400: cg01, cg02, cg03, ..."
std::string format_name_preview(std::size_t count, bool is_lower_bound, const auto& get_name) {
    constexpr std::size_t max_name_count = 3;
    std::string text = std::format("{}{}: ", is_lower_bound ? "over " : "", count);
    for (std::size_t i = 0; i < std::min(count, max_name_count); ++i) text += (i > 0 ? ", " : "") + get_name(i);
    return count > max_name_count ? text + ", ..." : text;
}

std::string describe_first_values(const Matrix& values) {
    if (values.rows() == 0) return "not read, since decoding even the first probes would be slow";
    double min_value = std::numeric_limits<double>::infinity();
    double max_value = -min_value;
    std::size_t missing_count = 0;
    for (std::size_t probe = 0; probe < values.rows(); ++probe) {
        for (const double value : values.row(probe)) {
            missing_count += std::isnan(value) ? 1 : 0;
            min_value = std::fmin(min_value, value);
            max_value = std::fmax(max_value, value);
        }
    }
    if (min_value > max_value) return std::format("all missing in the first {} probes", values.rows());
    return std::format("from {:.4g} to {:.4g} in the first {} probes, with {} of {} missing", min_value, max_value,
                       values.rows(), missing_count, values.rows() * values.columns());
}

std::string describe_matrix(MatrixFile& matrix, Executor& executor) {
    std::vector<std::vector<std::string>> rows;
    for (const std::string& line : matrix.describe_layout()) rows.push_back({rows.empty() ? "layout" : "", line});
    rows.push_back(
        {"probes", format_name_preview(matrix.probe_count(), matrix.get_truncated_axis() == TruncatedAxis::probes,
                                       [&](std::size_t i) { return matrix.name(i); })});
    rows.push_back(
        {"samples", format_name_preview(matrix.sample_count(), matrix.get_truncated_axis() == TruncatedAxis::samples,
                                        [&](std::size_t i) { return matrix.sample_names()[i]; })});
    rows.push_back({"values", describe_first_values(matrix.read_preview(executor))});
    return "Matrix\n" + align_columns(rows) + '\n';
}

std::string describe_columns(std::span<const ColumnProfile> columns) {
    std::vector<std::vector<std::string>> rows{{"column", "missing", "values"}};
    for (const ColumnProfile& column : columns) {
        rows.push_back({column.name, std::to_string(column.missing_count), column.value_summary});
    }
    return "Phenotype table\n" + align_columns(rows) + '\n';
}

class InspectCommand final : public Command {
public:
    [[nodiscard]] CommandInfo get_info() const override {
        return {.summary = "Say what a matrix and a phenotype table hold, and how a scan would read them",
                .example = "coxmed inspect --matrix methylation.h5 --pheno pheno.csv",
                .description =
                    "Shows the matrix's layout, the table's columns and how the samples match, and prints a scan "
                    "command to start from. Variables that are named are coded as a scan would code them.\n"
                    "Only the start of a large text matrix is read.",
                .output = OutputKind::none};
    }

    void declare_options(Options& options) override {
        add_matrix_options(options, matrix_);
        add_phenotype_options(options, study_);
        add_outcome_options(options, study_);
        add_exposure_options(options, study_);
        add_covariate_options(options, study_);
        add_survival_design_options(options, study_);
    }

    void run(Context& context) override {
        if (matrix_.files.empty() && study_.file.empty()) throw InputError("inspect needs --matrix, --pheno or both");
        matrix_ = limit_staging_memory(matrix_, context);
        matrix_.preview = true;
        matrix_.missing = study_.missing;
        const bool has_table = !study_.file.empty() || std::ranges::all_of(matrix_.files, has_h5ad_obs);
        const std::vector columns = has_table ? profile_phenotypes(matrix_, study_) : std::vector<ColumnProfile>{};
        const bool can_match = !matrix_.files.empty() && print_matrix_summary(context, has_table);
        if (has_table) context.print(describe_columns(columns));
        std::string id_column;
        if (can_match) {
            const StudySummary summary = open_study(context, matrix_, study_).summary;
            context.print(describe_study(summary) + '\n');
            id_column = summary.id_column;
        }
        context.print(suggest_scan_command(context.options(), columns, id_column));
    }

private:
    /// Returns whether its samples can be matched to the table, in which case open_study reports the notices.
    bool print_matrix_summary(Context& context, bool has_table) const {
        const SampleMatchCounter overlap = study_.file.empty() ? SampleMatchCounter{} : make_phenotype_overlap(study_);
        const auto matrix = open_matrix(matrix_, overlap, context.executor());
        context.print(describe_matrix(*matrix, context.executor()));
        if (has_table && matrix->get_truncated_axis() != TruncatedAxis::samples) return true;
        if (has_table) {
            context.print(
                "Only the first samples of the matrix were read, so the samples are not matched and the variables "
                "are not checked here. scan --dry-run does both.\n\n");
        }
        for (const std::string& notice : matrix->get_notices()) context.report_warning(notice);
        return false;
    }

    MatrixOptions matrix_;
    StudyOptions study_;
};

}  // namespace

std::unique_ptr<Command> make_inspect_command() { return std::make_unique<InspectCommand>(); }

}  // namespace coxmed::cli
