#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "coxmed/core/executor.hpp"

namespace coxmed {

/// Lines of a result table, cell by cell: `row.add_text(name).add_integer(n).add_number(p)`.
class TsvRow {
public:
    /// Plain text is unchanged, and empty text is NA. A spreadsheet formula gets a leading
    /// apostrophe, tabs and line breaks become \t, \n and \r, and text with a double quote is quoted as in CSV.
    TsvRow& add_text(std::string_view value);

    /// 12 significant digits, formatted as by "%.12g". NaN is NA, and infinity is Inf.
    TsvRow& add_number(double value);

    /// Also for bool, as 0 or 1.
    template <std::integral T>
    TsvRow& add_integer(T value) {
        return add_int64(static_cast<std::int64_t>(value));
    }

    TsvRow& add_missing() { return add_text({}); }

    /// For writers: ends the line and returns its cell count.
    std::size_t end_line();
    [[nodiscard]] std::string_view lines() const { return {buffer_.data(), size_}; }
    void clear() { size_ = 0; }

private:
    TsvRow& add_int64(std::int64_t value);
    char* reserve_bytes(std::size_t byte_count);
    TsvRow& end_cell(char* end);

    std::vector<char> buffer_;
    std::size_t size_ = 0;
    std::size_t cell_count_ = 0;
};

using RowFiller = std::function<void(std::size_t index, TsvRow& row)>;

/// Writes a table, calling `fill_row` for each row, concurrently on this rank's threads.
void write_tsv(const std::filesystem::path& path, const std::vector<std::string>& header, std::size_t row_count,
               const RowFiller& fill_row, Executor& executor);

/// The same on the calling thread, with the rows filled in order.
void write_tsv(const std::filesystem::path& path, const std::vector<std::string>& header, std::size_t row_count,
               const RowFiller& fill_row);

}  // namespace coxmed
