#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <format>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "support/program.hpp"
#include "support/shared_data.hpp"

namespace coxmed::test {

/// A synthetic study that a test may modify before it is written. The first two probes, M1 and M2, are mediators.
struct SyntheticStudy {
    std::vector<std::string> columns{"id", "time", "event", "x", "age", "site", "dose"};
    std::vector<std::vector<std::string>> rows;
    std::vector<std::string> probe_names;
    std::vector<std::vector<double>> probes;
    std::vector<std::size_t> matrix_order;  ///< The row of each column of the matrix.

    explicit SyntheticStudy(std::size_t sample_count = 300, std::size_t probe_count = 40, double effect = 0.7)
        : probes(probe_count, std::vector<double>(sample_count)), matrix_order(sample_count) {
        std::mt19937_64 random{7};
        std::normal_distribution normal;
        std::exponential_distribution exponential;
        std::ranges::iota(matrix_order, 0UZ);
        for (std::size_t k = 0; k < probe_count; ++k) probe_names.push_back(std::format("M{}", k + 1));
        for (std::size_t i = 0; i < sample_count; ++i) {
            const auto x = static_cast<double>(i % 2);
            double log_hazard = 0.3 * x;
            for (std::size_t k = 0; k < probe_count; ++k) {
                probes[k][i] = normal(random) + (k < 2 ? 1.3 * effect * x : 0);
                log_hazard += k < 2 ? effect * probes[k][i] : 0;
            }
            const double event_time =
                std::ceil(50 * exponential(random) / std::exp(log_hazard));  // whole days, so with ties
            const double censoring_time = std::ceil(150 * exponential(random));
            rows.push_back({std::format("s{}", i), std::format("{}", std::min(event_time, censoring_time)),
                            event_time <= censoring_time ? "1" : "0", std::format("{}", x),
                            std::format("{:.1f}", 60 + 8 * normal(random)),
                            std::string(1, static_cast<char>('a' + i % 3)),
                            std::format("{:.2f}", 10 * x + normal(random))});
        }
    }

    std::string& get_cell(std::size_t row, const std::string& column) {
        return rows.at(row).at(std::ranges::find(columns, column) - columns.begin());
    }

    void write_files(TemporaryDirectory& directory) const {
        const auto join_cells = [](const auto& cells) {
            return std::ranges::to<std::string>(std::views::join_with(cells, ','));
        };
        std::string pheno = join_cells(columns) + '\n';
        for (const auto& row : rows) pheno += join_cells(row) + '\n';
        directory.write_file("pheno.csv", pheno);
        std::string matrix = "probe";
        for (const std::size_t i : matrix_order) matrix += std::format("\ts{}", i);
        for (std::size_t k = 0; k < probes.size(); ++k) {
            matrix += '\n' + probe_names[k];
            for (const std::size_t i : matrix_order) matrix += std::format("\t{}", probes[k][i]);
        }
        directory.write_file("matrix.tsv", matrix + '\n');
    }
};

/// Runs `coxmed scan` with --out out and reads its tables.
class ScanFixture : public testing::Test {
protected:
    ProcessResult run_scan(const std::string& options, const std::vector<std::string>& extra_arguments = {},
                           const LaunchOptions& launch = {}) {
        std::vector arguments = split_arguments("scan --out out --overwrite " + options);
        arguments.append_range(extra_arguments);
        return run_coxmed(directory.path(), arguments, launch);
    }

    /// Returns standard output. Throws on a non-zero exit code.
    std::string run_successful_scan(const std::string& options, const std::vector<std::string>& extra_arguments = {},
                                    const LaunchOptions& launch = {}) {
        const ProcessResult result = run_scan(options, extra_arguments, launch);
        if (result.exit_code != 0) throw std::runtime_error(options + ": " + result.err);
        return result.out;
    }

    std::string scan_study(const SyntheticStudy& study, const std::string& options = "--exposure x",
                           const LaunchOptions& launch = {}) {
        study.write_files(directory);
        return run_successful_scan(input_options + options, {}, launch);
    }

    [[nodiscard]] PlainTable read_table(const std::string& name) const { return PlainTable{directory / "out" / name}; }

    [[nodiscard]] std::vector<std::string> read_column(const std::string& name, const std::string& column) const {
        const PlainTable parsed = read_table(name);
        std::vector<std::string> cells;
        cells.reserve(parsed.rows.size());
        for (std::size_t row = 0; row < parsed.rows.size(); ++row) cells.push_back(parsed.get_text(row, column));
        return cells;
    }

    [[nodiscard]] std::vector<std::string> read_significant_probes() const {
        const PlainTable mediators = read_table("mediators.tsv");
        std::vector<std::string> names;
        for (std::size_t row = 0; row < mediators.rows.size(); ++row) {
            if (mediators.get_text(row, "significant") == "1") names.push_back(mediators.get_text(row, "probe"));
        }
        std::ranges::sort(names);
        return names;
    }

    [[nodiscard]] std::string read_table_bytes() const {
        std::string bytes;
        for (const char* name : {"probes.tsv", "mediators.tsv", "effects.tsv", "ph_test.tsv"}) {
            bytes += read_file(directory / "out" / name);
        }
        return bytes;
    }

    const std::string input_options = "--matrix matrix.tsv --pheno pheno.csv --time time --event event ";
    TemporaryDirectory directory;
};

}  // namespace coxmed::test
