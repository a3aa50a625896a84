#pragma once

#include <gtest/gtest.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <ranges>
#include <stdexcept>
#include <string>
#include <vector>

namespace coxmed::test {

/// A path in the reference data directory, which is a sibling of the checkout.
inline std::filesystem::path get_shared_data_path(const std::filesystem::path& relative = {}) {
    return std::filesystem::path{COXMED_SOURCE_DIR} / ".." / "shared" / "data" / relative;
}

/// The bytes of a file, decompressed if it is gzip.
inline std::string read_file(const std::filesystem::path& path) {
    gzFile file = gzopen(path.c_str(), "rb");
    if (file == nullptr) throw std::runtime_error("cannot read " + path.string());
    std::string text;
    std::array<char, 65536> buffer{};
    for (int byte_count = 0; (byte_count = gzread(file, buffer.data(), buffer.size())) > 0;)
        text.append(buffer.data(), byte_count);
    gzclose(file);
    return text;
}

/// A well-formed table with no quoting, parsed independently of the code under test.
struct PlainTable {
    std::vector<std::string> header;
    std::vector<std::vector<std::string>> rows;

    explicit PlainTable(const std::filesystem::path& path, char separator = '\t') {
        const std::string text = read_file(path);
        for (const auto line : std::views::split(text, '\n')) {
            if (line.empty()) continue;
            auto& cells = header.empty() ? header : rows.emplace_back();
            for (const auto cell : std::views::split(line, separator)) cells.emplace_back(cell.begin(), cell.end());
        }
    }

    [[nodiscard]] const std::string& get_text(std::size_t row, const std::string& column) const {
        return rows.at(row).at(std::ranges::find(header, column) - header.begin());
    }

    [[nodiscard]] double get_number(std::size_t row, const std::string& column) const {
        const std::string& cell = get_text(row, column);
        return cell == "NA" ? NAN : std::strtod(cell.c_str(), nullptr);
    }

    [[nodiscard]] std::vector<double> get_numbers(const std::string& column) const {
        std::vector<double> values(rows.size());
        for (std::size_t row = 0; row < rows.size(); ++row) values[row] = get_number(row, column);
        return values;
    }
};

}  // namespace coxmed::test

#define SKIP_WITHOUT_SHARED_DATA()                                      \
    if (!std::filesystem::exists(coxmed::test::get_shared_data_path())) \
    GTEST_SKIP() << "no reference data in ../shared/data"
