#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct gzFile_s;  // NOLINT(readability-identifier-naming): zlib's

namespace coxmed {

/// A line of a table or list may have 64 MB and 2 million fields, and a line of a matrix 1.5 GB.
enum class LineLimit : std::uint8_t { table, matrix };

/// A UTF-8 text file, plain or gzip, read in blocks of complete lines. The byte order mark is dropped, and every line
/// ends in "\n" or "\r\n". A file that is missing, truncated, corrupt or binary causes an InputError.
class TextInput {
public:
    explicit TextInput(std::filesystem::path path, LineLimit limit = LineLimit::table);

    /// Appends about `byte_count` bytes of complete lines, at least one. Returns false at the end of the file.
    bool append_lines(std::string& text, std::size_t byte_count);

    [[nodiscard]] bool is_compressed() const;
    /// The number of bytes consumed from the file.
    [[nodiscard]] std::size_t get_file_offset() const;

private:
    bool append_bytes(std::string& text, std::size_t byte_count);
    void detect_encoding();
    void check_line_size(std::string_view line, bool is_complete) const;

    std::filesystem::path path_;
    LineLimit limit_;
    std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
    std::string remaining_text_;        ///< Buffered, not yet returned.
    bool has_cr_line_endings_ = false;  ///< Lines end in "\r" alone.
};

/// Reads the entire file, or the text before `end_marker` if that is given and occurs. Throws, without reading further,
/// once there are too many lines for `max_row_count` rows.
[[nodiscard]] std::string read_text(const std::filesystem::path& path, std::size_t max_row_count,
                                    std::string_view end_marker = {});

/// Consumes the first field of `text`, and leaves the separator or line break that follows it. Outer spaces and
/// quotes are dropped, and "" within quotes is one quote. A quote that is not closed at a field's end is plain text.
[[nodiscard]] std::string consume_field(std::string_view& text, char separator);

/// Splits text into records of fields, as consume_field reads them. The separator ' ' stands for any run of spaces.
/// Records whose fields are all empty are skipped.
class RecordReader {
public:
    RecordReader(std::string_view text, char separator, std::size_t first_line = 1)
        : remaining_text_(text), separator_(separator), next_line_(first_line) {}

    /// Returns false at the end.
    bool read_record(std::vector<std::string>& fields);

    /// The line on which the last record starts.
    [[nodiscard]] std::size_t line() const { return line_; }
    /// The text after the last record, and the number of its first line.
    [[nodiscard]] std::string_view remaining_text() const { return remaining_text_; }
    [[nodiscard]] std::size_t next_line() const { return next_line_; }

private:
    std::string_view remaining_text_;
    char separator_;
    std::size_t next_line_;
    std::size_t line_ = 0;
};

/// A table's header position, separator and column count.
struct TableLayout {
    char separator = ',';
    std::size_t offset = 0;        ///< The header's byte offset, after any titles, comments and blank rows.
    std::size_t line = 1;          ///< The header's line number.
    std::size_t column_count = 0;  ///< The modal field count, 0 without rows. R's header has one field fewer.
};

/// Selects the tab, semicolon, comma or bar that gives the first records equal field counts, or else spaces.
[[nodiscard]] TableLayout detect_table_layout(std::string_view text);

/// Whether a line starts with '#' or GEO's '!'.
[[nodiscard]] bool is_comment(std::string_view line);

/// Removes leading and trailing spaces, tabs, line breaks and no-break spaces.
[[nodiscard]] std::string_view trim(std::string_view text);

/// Converts A to Z to lower case.
[[nodiscard]] std::string to_lower_case(std::string_view text);

/// The runs of letters or of digits, in lower case: "osTime_2" gives os, time and 2. Non-ASCII bytes are letters.
[[nodiscard]] std::vector<std::string> split_words(std::string_view text);

/// Empty, NA, N/A, NaN, ".", <NA>, NULL, a spreadsheet's error such as #N/A or #NULL!, or words in square brackets as
/// TCGA has them; in any letter case.
[[nodiscard]] bool is_missing_token(std::string_view field);

/// Parses all of `field` as a number with `decimal_mark` ('.' or ','). "Inf" is a number and "NaN" is not.
[[nodiscard]] std::optional<double> parse_number(std::string_view field, char decimal_mark = '.');

/// A list of names, one a line. Quotes, blank lines and comments are dropped. In a table the names are the first
/// column, or the second where the first contains R's or pandas' row numbers. A heading is returned like any name,
/// unless row numbers show it to be one.
[[nodiscard]] std::vector<std::string> read_name_list(const std::filesystem::path& path);

}  // namespace coxmed
