#include <format>
#include <optional>

#include "coxmed/cli/command.hpp"
#include "coxmed/cli/input_options.hpp"
#include "coxmed/io/native_writer.hpp"

namespace coxmed::cli {
namespace {

class ConvertCommand final : public Command {
public:
    [[nodiscard]] CommandInfo get_info() const override {
        return {.summary = "Write a matrix in the layout that is fastest to read",
                .example = "coxmed convert --matrix methylation.tsv.gz --out matrix.h5",
                .description =
                    "Every command reads any matrix as it is. Converting a compressed or text matrix once saves "
                    "decoding it in every run.\n"
                    "The HDF5 file has /values (probes x samples, contiguous, NaN for missing), /probes and /samples.",
                .output = OutputKind::file};
    }

    void declare_options(Options& options) override {
        add_matrix_options(options, matrix_).set_required();
        options.add("pheno", "FILE", study_.file, make_path_codec(),
                    "A phenotype table, whose ids identify the sample axis. No sample is excluded.");
        options.add("missing", "CODE", matrix_.missing, make_text_codec(),
                    "More codes for a missing value, such as -9.");
        options.begin_section("Output");
        options.add("precision", "", precision_,
                    make_choice_codec<Precision>({{"float", Precision::float32}, {"double", Precision::float64}}),
                    "float keeps 7 significant digits, and double takes twice the disk space.");
    }

    void run(Context& context) override {
        Executor& executor = context.executor();
        std::optional<ResultFile> result;
        if (executor.is_root())
            result.emplace(context.common().out, context.common().overwrite, context.get_input_files());
        const SampleMatchCounter overlap = study_.file.empty() ? SampleMatchCounter{} : make_phenotype_overlap(study_);
        const auto matrix = open_matrix(limit_staging_memory(matrix_, context), overlap, executor, context.progress());
        for (const std::string& line : matrix->describe_layout()) context.print(line + '\n');
        for (const std::string& notice : matrix->get_notices()) context.report_warning(notice);

        ResourceEstimate estimate = estimate_pass_resources(matrix->probe_count(), matrix->sample_count(), 32, 3e-9);
        add_read_cost(estimate, *matrix, executor);
        if (!context.check_resources(estimate)) return;
        write_native(result ? result->staging_path() : "", *matrix, precision_, executor, context.progress());
        if (!result) return;
        result->commit();
        context.print(std::format("{} holds {} probes of {} samples.\n", context.common().out.string(),
                                  matrix->probe_count(), matrix->sample_count()));
    }

private:
    MatrixOptions matrix_;
    StudyOptions study_;
    Precision precision_ = Precision::float32;
};

}  // namespace

std::unique_ptr<Command> make_convert_command() { return std::make_unique<ConvertCommand>(); }

}  // namespace coxmed::cli
