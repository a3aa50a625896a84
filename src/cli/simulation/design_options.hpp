#pragma once

#include <string>
#include <vector>

#include "coxmed/cli/options.hpp"
#include "coxmed/simulation/mediation_design.hpp"

namespace coxmed::cli {

/// The options that choose and change designs, for `simulate` and `generate`.
class DesignOptions {
public:
    /// `other_names` are designs that the command builds itself.
    void declare_options(Options& options, const std::vector<std::string>& other_names = {});

    /// Holds only what was given. Throws InputError if a value is invalid.
    [[nodiscard]] DesignGrid make_grid() const;

private:
    std::vector<std::string> names_;
    std::vector<double> alpha_;
    std::vector<double> beta_;
    std::vector<std::vector<double>> values_{get_design_parameters().size()};
};

}  // namespace coxmed::cli
