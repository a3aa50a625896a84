#include "cli/simulation/real_input.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "coxmed/cli/input_options.hpp"
#include "coxmed/cli/study_output.hpp"
#include "coxmed/core/error.hpp"

namespace coxmed::cli {

void RealInput::declare_options(Options& options) {
    const auto first_option_index = std::ssize(options.get_entries());
    add_matrix_options(options, matrix_);
    add_phenotype_options(options, study_);
    add_outcome_options(options, study_);
    add_exposure_options(options, study_);
    add_covariate_options(options, study_);
    for (const Option& option : options.get_entries() | std::views::drop(first_option_index))
        option_names_.push_back(option.name);
}

std::shared_ptr<RealProbes> RealInput::load_probes(const ProbeCleaning& cleaning, Context& context,
                                                   ResourceEstimate& estimate) const {
    if (matrix_.files.empty()) {
        for (const std::string& name : option_names_) {
            if (context.options().is_given(name)) throw InputError{std::format("--{} needs --matrix", name)};
        }
        return nullptr;
    }
    LoadedStudy loaded = open_study(context, matrix_, study_, cleaning.transform);
    if (const std::size_t contrast_count = loaded.study.exposures.size(); contrast_count > 1) {
        throw InputError{
            std::format("--exposure gives {} contrasts, but a simulation plants its effects on one. Name a "
                        "binary or numeric column, or omit it to simulate the exposure.",
                        contrast_count)};
    }
    context.print(describe_study(loaded.summary) + "\n");
    add_read_cost(estimate, *loaded.matrix, context.executor());
    const double matrix_bytes = static_cast<double>(loaded.matrix->probe_count() * loaded.study.size() * sizeof(float));
    const double cache_bytes = std::min<double>(RealProbes::default_cache_bytes, context.get_cache_limit());
    estimate.rank_bytes += matrix_bytes <= cache_bytes ? matrix_bytes : 0;
    return std::make_shared<RealProbes>(std::move(loaded.matrix), std::move(loaded.study), cleaning, context.executor(),
                                        context.progress(), static_cast<std::size_t>(cache_bytes));
}

}  // namespace coxmed::cli
