#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <format>
#include <limits>
#include <random>
#include <set>
#include <thread>

#include "coxmed/core/error.hpp"
#include "coxmed/io/output_directory.hpp"
#include "coxmed/io/output_file.hpp"
#include "coxmed/io/tsv.hpp"
#include "support/shared_data.hpp"
#include "support/temporary_directory.hpp"

namespace coxmed {
namespace {

template <class Value>
std::string format_tsv_cell(const Value& value) {
    TsvRow row;
    if constexpr (std::is_floating_point_v<Value>) {
        row.add_number(value);
    } else {
        row.add_text(value);
    }
    return std::string{row.lines().substr(0, row.lines().size() - 1)};
}

TEST(TsvWriter, NumberFormatMatchesPrintf) {
    for (const double value : {1.0, -1.0, 0.5, 100.0, 1e11, 1e12, 999999999999.7, 0.99999999999996, 1e-4, 9.9e-5,
                               1e-300, 1.2345678901234e-299, 5e-324, 1.7e308, 120.5, 1e100, -3.25e-100}) {
        EXPECT_EQ(format_tsv_cell(value), std::format("{:.12g}", value));
    }
    for (int power = -307; power <= 308; ++power) {
        const double value = std::stod(std::format("1e{}", power));
        for (const double adjacent : {std::nextafter(value, 0.0), value, std::nextafter(value, HUGE_VAL)}) {
            EXPECT_EQ(format_tsv_cell(adjacent), std::format("{:.12g}", adjacent));
        }
    }
    EXPECT_EQ(format_tsv_cell(std::nan("")), "NA");
    EXPECT_EQ(format_tsv_cell(-HUGE_VAL), "-Inf");
    EXPECT_EQ(format_tsv_cell(-0.0), "0");
}

TEST(TsvWriter, RandomNumbersAreRoundedToTwelveDigits) {
    std::mt19937_64 random{1};
    for (int i = 0; i < 50'000; ++i) {
        const double value = i % 2 == 0 ? std::bit_cast<double>(random()) : std::normal_distribution{0.0, 50.0}(random);
        if (!std::isnormal(value)) continue;
        const std::string cell = format_tsv_cell(value);  // may round differently only near a tie
        ASSERT_TRUE(cell == std::format("{:.12g}", value * (1 - 5e-16)) ||
                    cell == std::format("{:.12g}", value * (1 + 5e-16)))
            << cell << std::format(" for {}", value);
    }
}

TEST(TsvWriter, EscapesFormulasAndSeparators) {
    for (const char* plain_text : {"cg00000029", "HLA-DRB1", "a b,c", "5'UTR", "-1", "-", "Größe", "<script>"}) {
        EXPECT_EQ(format_tsv_cell(plain_text), plain_text);
    }
    EXPECT_EQ(format_tsv_cell("=1+1"), "'=1+1");
    EXPECT_EQ(format_tsv_cell(" @SUM(A1)"), "' @SUM(A1)");
    EXPECT_EQ(format_tsv_cell("-1+1"), "'-1+1");
    EXPECT_EQ(format_tsv_cell("a\tb\r\n"), "a\\tb\\r\\n");
    EXPECT_EQ(format_tsv_cell("=\"a\""), "\"'=\"\"a\"\"\"");
    EXPECT_EQ(format_tsv_cell(""), "NA");
}

TEST(TsvWriter, PreservesRowOrderAndValidatesCellCount) {
    const test::TemporaryDirectory temporary_directory;
    std::string expected = "n\thalf\n";
    for (int i = 0; i < 20'000; ++i) expected += std::format("{}\t{}\n", i, i / 2.0);
    const auto fill_row = [](std::size_t i, TsvRow& row) { row.add_integer(i).add_number(static_cast<double>(i) / 2); };
    write_tsv(temporary_directory / "t.tsv", {"n", "half"}, 20'000, fill_row);
    EXPECT_TRUE(test::read_file(temporary_directory / "t.tsv") == expected);
    EXPECT_THROW(write_tsv(temporary_directory / "t.tsv", {"n"}, 1, fill_row), std::logic_error);
}

class OutputDirectoryTest : public testing::Test {
protected:
    void write_results(const std::vector<std::string>& names, const std::string& content,
                       OutputDirectoryOptions options = {}) {
        options.files = {names.front()};
        OutputDirectory results{output_directory, options};
        for (const std::string& name : names) write_file(results.make_staging_path(name), content);
        results.commit();
    }

    [[nodiscard]] std::set<std::string> list_contents() const {
        std::set<std::string> found;
        for (const auto& entry : std::filesystem::recursive_directory_iterator{output_directory}) {
            const std::string name = entry.path().lexically_relative(output_directory);
            if (entry.is_directory() || name.starts_with(".coxmed-files")) continue;
            found.insert(name + '=' + test::read_file(entry.path()));
        }
        return found;
    }

    using Files = std::set<std::string>;
    test::TemporaryDirectory temporary_directory;
    std::filesystem::path output_directory = temporary_directory / "a/out";
};

TEST_F(OutputDirectoryTest, RequiresOverwriteAndPreservesUnrelatedFiles) {
    temporary_directory.write_file("a/out/notes.txt", "mine");
    write_results({"matrix.h5"}, "data", {.kind = "study"});
    write_results({"probes.tsv", "run.json", "figures/old.svg"}, "1");
    temporary_directory.write_file("a/out/figures/edited.svg", "mine");
    EXPECT_THROW(write_results({"top.tsv"}, "2"), InputError);
    write_results({"top.tsv", "run.json"}, "2", {.overwrite = true});
    EXPECT_EQ(list_contents(),
              (Files{"figures/edited.svg=mine", "matrix.h5=data", "notes.txt=mine", "run.json=2", "top.tsv=2"}));
}

TEST_F(OutputDirectoryTest, RejectsOrBacksUpConflictingFiles) {
    temporary_directory.write_file("a/out/figures/qq.svg", "mine");
    temporary_directory.write_file("a/out/pheno.csv", "mine");
    EXPECT_THROW(write_results({"pheno.csv"}, "1"), InputError);
    write_results({"run.json", "figures/qq.svg"}, "1");
    EXPECT_EQ(list_contents(), (Files{"figures/qq.svg=1", "figures/qq.svg.~1~=mine", "pheno.csv=mine", "run.json=1"}));
}

TEST_F(OutputDirectoryTest, DiscardsUncommittedFiles) {
    const auto write_without_commit = [&] {
        const OutputDirectory results{output_directory, {.overwrite = true}};
        write_file(results.make_staging_path("run.json"), "unfinished");
    };
    write_without_commit();
    EXPECT_TRUE(std::filesystem::is_empty(temporary_directory.path()));
    write_results({"run.json"}, "1");
    write_without_commit();
    EXPECT_EQ(list_contents(), Files{"run.json=1"});
}

TEST_F(OutputDirectoryTest, CompletesInterruptedCommit) {
    write_results({"a.tsv", "b.tsv", "run.json"}, "1");
    temporary_directory.write_file("a/out/a.tsv", "2");
    temporary_directory.write_file("a/out/.coxmed-whole/b.tsv", "2");
    temporary_directory.write_file("a/out/.coxmed-whole/run.json", "2");
    EXPECT_THROW(write_results({"a.tsv"}, "3"), InputError);
    EXPECT_EQ(list_contents(), (Files{"a.tsv=2", "b.tsv=2", "run.json=2"}));
}

TEST_F(OutputDirectoryTest, WaitsForLockRelease) {
    const std::jthread lock_owner{[lock = std::make_unique<DirectoryLock>(output_directory)] mutable {
        std::this_thread::sleep_for(std::chrono::milliseconds{100});
        lock.reset();
    }};
    write_results({"run.json"}, "1");
    EXPECT_EQ(list_contents(), Files{"run.json=1"});
}

TEST_F(OutputDirectoryTest, LockExcludesOtherRunsButNotOtherParts) {
    {
        const OutputDirectory first{output_directory, {}};
        EXPECT_THROW(write_results({"run.json"}, "2", {.overwrite = true}), InputError);
        EXPECT_THROW((DirectoryLock{output_directory, 1}), InputError);
    }
    const DirectoryLock part_lock{output_directory, 1};
    EXPECT_NO_THROW((DirectoryLock{output_directory, 2}));
    EXPECT_THROW((DirectoryLock{output_directory, 1}), InputError);
    EXPECT_THROW(write_results({"run.json"}, "2"), InputError);
}

TEST_F(OutputDirectoryTest, ResultFileIsCommittedAtomically) {
    const auto write = [&](const char* content, bool overwrite, bool commit) {
        ResultFile result{output_directory / "m.h5", overwrite};
        EXPECT_THROW((ResultFile{output_directory / "m.h5", true}), InputError);
        write_file(result.staging_path(), content);
        if (commit) result.commit();
    };
    write("1", false, true);
    EXPECT_THROW(write("2", false, true), InputError);
    write("3", true, false);
    EXPECT_EQ(list_contents(), Files{"m.h5=1"});
    write("4", true, true);
    EXPECT_EQ(list_contents(), Files{"m.h5=4"});
    EXPECT_THROW((ResultFile{output_directory, true}), InputError);
    EXPECT_THROW((OutputDirectory{output_directory / "m.h5", {}}), InputError);
}

}  // namespace
}  // namespace coxmed
