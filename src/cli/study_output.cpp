#include "coxmed/cli/study_output.hpp"

#include <algorithm>
#include <format>
#include <numeric>
#include <ranges>

#include <nlohmann/json.hpp>

#include "coxmed/cli/input_options.hpp"
#include "coxmed/io/annotation_file.hpp"

namespace coxmed::cli {
namespace {

std::string describe_dropped(const DroppedSamples& dropped) {
    std::string examples;
    const std::size_t shown_count = std::min<std::size_t>(dropped.examples.size(), 2);
    for (std::size_t i = 0; i < shown_count; ++i) examples += (i > 0 ? ", " : "") + dropped.examples[i];
    return std::format("{} ({}{})", dropped.reason, examples, dropped.count > shown_count ? ", ..." : "");
}

}  // namespace

LoadedStudy open_study(Context& context, MatrixOptions matrix, const StudyOptions& options, Transform transform) {
    matrix.clamp_beta_values = transform == Transform::m_value;
    // The audit decodes the matrix. It runs in a preview or dry run only on a small matrix, else if memory allows.
    const auto should_audit = [&](const MatrixFile& file) {
        constexpr std::size_t max_preview_cell_count = 20'000'000;
        if (matrix.preview || context.common().dry_run) {
            const bool is_small = file.get_truncated_axis() == TruncatedAxis::none &&
                                  file.probe_count() * file.sample_count() <= max_preview_cell_count;
            if (!is_small) {
                context.print(
                    "The matrix is large, so its values are not checked here. A run also looks for missing codes and "
                    "for samples that lack most probes.\n\n");
            }
            return is_small;
        }
        ResourceEstimate estimate =
            estimate_pass_resources(file.probe_count(), file.sample_count(), sizeof(std::size_t), 0);
        add_read_cost(estimate, file, context.executor());
        return context.check_resources(estimate);
    };
    LoadedStudy loaded = load_study(limit_staging_memory(matrix, context), options, context.executor(),
                                    context.progress(), should_audit);
    for (const std::string& notice : loaded.summary.notices) context.report_warning(notice);
    return loaded;
}

Annotation open_annotation(Context& context, const std::filesystem::path& file, const MatrixFile& matrix) {
    if (file.empty() || !context.executor().is_root()) return {};
    context.progress().begin_stage("annotation");
    Annotation annotation =
        read_annotation(file, matrix.probe_count(), [&](std::size_t probe) { return matrix.get_original_name(probe); });
    if (annotation.matched_count < matrix.probe_count()) {
        context.report_warning(std::format("{} lists {} of the {} probes. The others have NA for chr, pos and gene.",
                                           file.string(), annotation.matched_count, matrix.probe_count()));
    }
    return annotation;
}

std::string align_columns(const std::vector<std::vector<std::string>>& rows) {
    const auto count_code_points = [](const std::string& cell) -> std::size_t {
        return std::ranges::count_if(cell, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
    };
    std::vector<std::size_t> widths;
    for (const auto& row : rows) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], count_code_points(row[i]));
    }
    std::string text;
    for (const auto& row : rows) {
        std::string line;
        for (std::size_t i = 0; i < row.size(); ++i)
            line += "  " + row[i] + std::string(widths[i] - count_code_points(row[i]), ' ');
        std::ranges::replace_if(line, [](unsigned char byte) { return byte < ' '; }, ' ');
        text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    }
    return text;
}

std::string describe_study(const StudySummary& summary) {
    std::string text = std::format("Samples: {} used{}, of {} in the phenotype table and {} in the matrix\n",
                                   summary.used_sample_count,
                                   summary.event_count > 0 ? std::format(" ({} events)", summary.event_count) : "",
                                   summary.table_row_count, summary.matrix_sample_count);
    std::vector<std::vector<std::string>> samples{
        {"matched", summary.id_matching + (summary.id_column.empty() ? "" : ", with the ids in " + summary.id_column)}};
    for (const DroppedSamples& dropped : summary.dropped) {
        samples.push_back({"dropped", std::format("{} {}", dropped.count, describe_dropped(dropped))});
    }
    text += align_columns(samples);
    std::vector<std::vector<std::string>> variables;
    variables.reserve(summary.variables.size());
    for (const VariableCoding& variable : summary.variables) {
        variables.push_back({variable.role, variable.variable, variable.coding});
    }
    return variables.empty() ? text : text + "\nVariables\n" + align_columns(variables);
}

void record_study(nlohmann::ordered_json& record, const LoadedStudy& loaded) {
    const StudySummary& summary = loaded.summary;
    auto& inputs = record["inputs"];
    inputs["matrix"] = loaded.matrix->describe_layout();
    inputs["matrix_samples"] = summary.matrix_sample_count;
    inputs["excluded_probes"] = loaded.matrix->count_excluded_probes();
    inputs["pheno"] = summary.phenotype_file;
    inputs["pheno_rows"] = summary.table_row_count;
    inputs["id_column"] = summary.id_column;
    inputs["id_matching"] = summary.id_matching;
    record["samples_used"] = summary.used_sample_count;
    record["events"] = summary.event_count;
    auto& dropped = record["samples_dropped"] = nlohmann::ordered_json::object();
    for (const DroppedSamples& samples : summary.dropped) dropped[samples.reason] = samples.count;
    auto& variables = record["variables"] = nlohmann::ordered_json::array();
    for (const VariableCoding& variable : summary.variables) {
        auto& entry = variables.emplace_back();
        entry["role"] = variable.role;
        entry["name"] = variable.variable;
        entry["coding"] = variable.coding;
    }
}

std::string StatusCounts::format_text() const {
    std::string parts;
    for (const auto [name, count] : std::views::zip(probe_status_names, counts)) {
        if (count > 0) parts += std::format("{}{} {}", parts.empty() ? "" : ", ", count, name);
    }
    return std::format("{} ({})", std::reduce(counts.begin(), counts.end()), parts);
}

nlohmann::ordered_json StatusCounts::to_json() const {
    nlohmann::ordered_json record;
    record["total"] = std::reduce(counts.begin(), counts.end());
    for (const auto [name, count] : std::views::zip(probe_status_names, counts)) record[std::string{name}] = count;
    return record;
}

void add_annotation_header(std::vector<std::string>& header, const Annotation& annotation) {
    if (!annotation.empty()) header.insert(header.end(), {"chr", "pos", "gene"});
}

void add_annotation_cells(TsvRow& row, const Annotation& annotation, std::size_t probe) {
    if (annotation.empty()) return;
    row.add_text(annotation.get_chromosome(probe));
    if (const std::uint32_t position = annotation.sites[probe].position; position > 0) {
        row.add_integer(position);
    } else {
        row.add_missing();
    }
    row.add_text(annotation.get_gene(probe));
}

}  // namespace coxmed::cli
