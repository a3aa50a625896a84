#pragma once

#include <string>
#include <vector>

#include "cli/simulation/checkpointed_study.hpp"
#include "coxmed/simulation/improvement_experiment.hpp"
#include "coxmed/simulation/mediation_design.hpp"

namespace coxmed::cli {

/// `simulate --design improvement`
class ImprovementStudy {
public:
    static constexpr const char* design_name = "improvement";

    /// Call it after the options of the mediation studies, of which this study accepts only a few.
    void declare_options(Options& options);

    /// Whether --design requests this study. Throws InputError for options that belong to the other kind of study.
    [[nodiscard]] bool is_selected(const DesignGrid& designs, const Options& options) const;

    /// Collective.
    void run(const DesignGrid& designs, const StudyScope& scope, Context& context) const;

private:
    ImprovementGrid grid_;
    std::vector<std::string> mediation_only_options_;
};

}  // namespace coxmed::cli
