#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <format>
#include <ranges>

#include "coxmed/core/error.hpp"
#include "coxmed/io/study_file.hpp"
#include "support/temporary_directory.hpp"

namespace coxmed {

using StringList = std::vector<std::string>;

/// Eight samples, s1 to s8, whose columns a test replaces or adds to.
class PhenotypeLoader : public testing::Test {
protected:
    void set_column(const std::string& name, const StringList& cells) {
        const auto found = std::ranges::find(columns, name, &std::pair<std::string, StringList>::first);
        (found == columns.end() ? columns.emplace_back(name, StringList{}) : *found).second = cells;
    }

    [[nodiscard]] std::string format_table(char separator = '\t') const {
        std::string text;
        for (std::size_t row = 0; row <= columns.front().second.size(); ++row) {
            for (const auto& [name, cells] : columns) text += (row == 0 ? name : cells.at(row - 1)) + separator;
            text.back() = '\n';
        }
        return text;
    }

    LoadedStudy load_phenotypes(const std::string& text) {
        std::string matrix = "probe";
        for (const std::string& name : arrays) matrix += '\t' + name;
        for (const char* probe : {"\ncg1", "\ncg2"}) {
            matrix += probe;
            for (std::size_t i = 0; i < arrays.size(); ++i) matrix += std::format("\t{}.5", i);
        }
        options.file = directory.write_file("pheno.csv", text);
        SerialExecutor executor;
        Progress progress;
        const MatrixOptions files{.files = {directory.write_file("m.tsv", matrix + '\n')},
                                  .match_by_position = match_by_position};
        LoadedStudy loaded = load_study(files, options, executor, progress);
        loaded.matrix->load_partition(executor, progress);
        return loaded;
    }
    LoadedStudy load_phenotypes() { return load_phenotypes(format_table()); }

    std::string get_load_error(const std::string& text) {
        try {
            load_phenotypes(text);
        } catch (const InputError& error) {
            return error.what();
        }
        return "no error";
    }
    std::string get_load_error() { return get_load_error(format_table()); }

    /// The column of the matrix that each sample was matched to.
    static std::vector<int> read_positions(const LoadedStudy& loaded) {
        Matrix values(1, loaded.study.size());
        loaded.matrix->read(std::vector<std::size_t>{0}, values);
        return {values.row(0).begin(), values.row(0).end()};
    }

    static StringList format_dropped(const LoadedStudy& loaded) {
        StringList reasons;
        for (const auto& samples : loaded.summary.dropped) {
            reasons.push_back(std::format("{} {}", samples.count, samples.reason));
        }
        return reasons;
    }

    static StringList get_column_names(const std::vector<Column>& coded_columns) {
        return coded_columns | std::views::transform(&Column::name) | std::ranges::to<StringList>();
    }

    static StringList make_numbered_ids(std::string_view prefix, std::string_view suffix = "") {
        StringList ids;
        for (int i = 1; i <= 8; ++i) ids.push_back(std::format("{}{}{}", prefix, i, suffix));
        return ids;
    }

    test::TemporaryDirectory directory;
    bool match_by_position = false;
    StringList arrays = make_numbered_ids("s");
    std::vector<std::pair<std::string, StringList>> columns{{"id", arrays},
                                                            {"time", {"5", "3", "8", "1", "9", "4", "7", "2"}},
                                                            {"dead", {"1", "0", "1", "1", "0", "1", "0", "1"}},
                                                            {"x", {"0", "1", "1", "0", "1", "0", "0", "1"}}};
    StudyOptions options{.event = "dead", .time = "time", .exposures = {"x"}};
};

}  // namespace coxmed
