#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "coxmed/io/study_file.hpp"
#include "io/study/table.hpp"

namespace coxmed::pheno {

/// The columns that the options name.
struct ColumnRoles {
    std::optional<std::size_t> id;
    std::optional<std::size_t> time;
    std::optional<std::size_t> start_date;
    std::optional<std::size_t> end_date;
    std::optional<std::size_t> event;
    std::optional<std::size_t> entry;
    std::optional<std::size_t> weights;
    std::optional<std::size_t> cluster;
    std::size_t cluster_length = std::string::npos;  ///< The length of the cell prefix that is the cluster id.
    std::optional<std::size_t> confounder;
    std::vector<std::size_t> strata;
    std::vector<std::size_t> exposures;
    std::vector<std::size_t> mediator_covariates;
    std::vector<std::size_t> outcome_covariates;
    std::vector<std::size_t> categorical;
    std::vector<Assignment> references;
    std::vector<Assignment> contrasts;

    /// The columns in which a sample needs a value, each once.
    [[nodiscard]] std::vector<std::size_t> list_variables() const;
};

/// Throws if a column is unknown or has two conflicting roles.
[[nodiscard]] ColumnRoles find_roles(const Table& table, const StudyOptions& options);

/// The names that the table's header should contain.
[[nodiscard]] std::vector<std::string> list_expected_names(const StudyOptions& options);

}  // namespace coxmed::pheno
