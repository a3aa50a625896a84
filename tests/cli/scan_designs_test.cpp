// Every design, exposure and transform against lm, coxph and cox.zph. scan_reference/make.R makes the tables.

#include "cli/scan_fixture.hpp"

namespace coxmed::test {
namespace {

std::filesystem::path get_reference_file(const std::string& name) {
    return std::filesystem::path{COXMED_SOURCE_DIR} / "tests/cli/scan_reference" / name;
}

struct ReferenceCase {
    std::string name;
    std::string options;
};

void PrintTo(const ReferenceCase& reference, std::ostream* out) { *out << reference.name; }

std::vector<ReferenceCase> read_reference_cases() {
    std::vector<ReferenceCase> cases;
    for (const auto& row : PlainTable{get_reference_file("cases.tsv")}.rows) cases.push_back({row.at(0), row.at(1)});
    return cases;
}

class ScanAgainstR : public ScanFixture, public testing::WithParamInterface<ReferenceCase> {
protected:
    /// A reference row holds its case, its exposure, the output row's first cell, and a subset of its columns.
    void expect_matches_reference(const std::string& file) const {
        const PlainTable actual = read_table(file);
        const PlainTable expected{get_reference_file(file)};
        const bool has_multiple_exposures = std::ranges::contains(actual.header, "exposure");
        const auto exposure_column = std::ranges::find(actual.header, "exposure") - actual.header.begin();
        std::size_t compared_count = 0;
        for (std::size_t row = 0; row < expected.rows.size(); ++row) {
            const std::vector<std::string>& keys = expected.rows[row];
            if (keys[0] != GetParam().name) continue;
            SCOPED_TRACE(std::format("{} of {} in {}", keys[2], keys[1], file));
            const auto found = std::ranges::find_if(actual.rows, [&](const std::vector<std::string>& cells) {
                return cells.front() == keys[2] && (!has_multiple_exposures || cells[exposure_column] == keys[1]);
            });
            ASSERT_NE(found, actual.rows.end());
            for (const std::string& column : expected.header | std::views::drop(3)) {
                expect_close(actual.get_number(found - actual.rows.begin(), column), expected.get_number(row, column),
                             column);
            }
            ++compared_count;
        }
        EXPECT_EQ(compared_count, actual.rows.size()) << file;
    }

private:
    /// Relative tolerance 1e-6. For a p-value it applies to z, and log p is about -z^2 / 2.
    static void expect_close(double actual, double expected, const std::string& column) {
        if (std::isnan(expected)) {
            EXPECT_TRUE(std::isnan(actual)) << column;
        } else if (column.ends_with("_p") || column.contains("_p_")) {
            EXPECT_NEAR(std::log(actual), std::log(expected), 2e-6 * (1 - std::log(expected))) << column;
        } else {
            EXPECT_NEAR(actual, expected, 1e-6 * std::abs(expected)) << column;
        }
    }
};

TEST_P(ScanAgainstR, MatchesInEveryTable) {
    run_successful_scan("--method published --time time --event event " + GetParam().options,
                        {"--matrix", get_reference_file("matrix.tsv"), "--pheno", get_reference_file("pheno.tsv")});
    for (const char* file : {"probes.tsv", "mediators.tsv", "effects.tsv", "ph_test.tsv"})
        expect_matches_reference(file);
}

INSTANTIATE_TEST_SUITE_P(Designs, ScanAgainstR, testing::ValuesIn(read_reference_cases()));

}  // namespace
}  // namespace coxmed::test
