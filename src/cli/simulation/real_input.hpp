#pragma once

#include <memory>
#include <string>
#include <vector>

#include "coxmed/cli/context.hpp"
#include "coxmed/io/study_file.hpp"
#include "coxmed/simulation/real_probes.hpp"

namespace coxmed::cli {

/// The options that name a real matrix to plant effects in.
class RealInput {
public:
    void declare_options(Options& options);

    /// Collective. Null without --matrix. Adds the memory that the probes take to `estimate`.
    [[nodiscard]] std::shared_ptr<RealProbes> load_probes(const ProbeCleaning& cleaning, Context& context,
                                                          ResourceEstimate& estimate) const;

private:
    MatrixOptions matrix_;
    StudyOptions study_;
    std::vector<std::string> option_names_{"transform", "max-missing"};  ///< All that need --matrix.
};

}  // namespace coxmed::cli
