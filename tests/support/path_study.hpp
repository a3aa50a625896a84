#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "coxmed/core/study.hpp"
#include "support/shared_data.hpp"

namespace coxmed::test {

/// A table of id, time, event, `covariate_count` covariates and then markers: the input format of the reference paths.
struct PathStudy {
    explicit PathStudy(const std::filesystem::path& file, std::size_t covariate_count = 3)
        : unpenalised_count(covariate_count) {
        const PlainTable table(file);
        outcome.time = table.get_numbers("time");
        outcome.event.assign_range(table.get_numbers("event"));
        names.assign(table.header.begin() + 3, table.header.end());
        columns = Matrix(names.size(), outcome.size());
        for (std::size_t i = 0; i < outcome.size(); ++i) {
            for (std::size_t j = 0; j < names.size(); ++j) columns[j, i] = std::stod(table.rows[i][j + 3]);
        }
    }

    [[nodiscard]] MatrixView get_covariates() const { return columns.slice(0, unpenalised_count); }
    [[nodiscard]] MatrixView get_markers() const {
        return columns.slice(unpenalised_count, columns.rows() - unpenalised_count);
    }

    std::size_t unpenalised_count;
    Outcome outcome;
    std::vector<std::string> names;
    Matrix columns;
};

}  // namespace coxmed::test
