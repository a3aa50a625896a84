#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <format>
#include <system_error>
#include <utility>

#include "coxmed/core/error.hpp"
#include "coxmed/core/limits.hpp"
#include "coxmed/io/delimited.hpp"

namespace coxmed {
namespace {

constexpr std::size_t text_block_bytes = std::size_t{1} << 16;
/// Capacity for max_probes values in full precision.
constexpr std::size_t max_matrix_line_bytes = std::size_t{3} << 29;
constexpr std::size_t max_table_line_bytes = std::size_t{64} << 20;

}  // namespace

TextInput::TextInput(std::filesystem::path path, LineLimit limit)
    : path_(std::move(path)), limit_(limit), file_(gzopen(path_.c_str(), "rbe"), gzclose) {
    if (!file_) {
        throw InputError(std::format("{}: cannot be read: {}", path_.string(), std::generic_category().message(errno)));
    }
    gzbuffer(file_.get(), text_block_bytes);
    detect_encoding();
}

void TextInput::detect_encoding() {
    append_bytes(remaining_text_, text_block_bytes);
    if (remaining_text_.starts_with("\xFF\xFE") || remaining_text_.starts_with("\xFE\xFF")) {
        throw InputError(
            std::format("{}: the text is in UTF-16. Save it as UTF-8 (in Excel, as 'CSV UTF-8')", path_.string()));
    }
    if (remaining_text_.contains('\0')) {
        throw InputError(std::format(
            "{}: this is not a text file. Save a spreadsheet or an R object as CSV; of archives, only gzip is read",
            path_.string()));
    }
    if (remaining_text_.starts_with("\xEF\xBB\xBF")) remaining_text_.erase(0, 3);
    has_cr_line_endings_ = !remaining_text_.contains('\n') && remaining_text_.find('\r') < remaining_text_.size() - 1;
    if (has_cr_line_endings_) std::ranges::replace(remaining_text_, '\r', '\n');
}

bool TextInput::append_bytes(std::string& text, std::size_t byte_count) {
    const std::size_t start = text.size();
    std::size_t read_count = 0;
    text.resize_and_overwrite(start + byte_count, [&](char* data, std::size_t /*size*/) {
        read_count = gzfread(data + start, 1, byte_count, file_.get());
        if (has_cr_line_endings_) std::replace(data + start, data + start + read_count, '\r', '\n');
        return start + read_count;
    });
    const int error_number = errno;
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) {
        throw InputError(
            std::format("{}: cannot be read: {}", path_.string(), std::generic_category().message(error_number)));
    }
    if (status != Z_OK) {
        throw InputError(std::format("{}: the gzip data are {}. Copy or download the file again", path_.string(),
                                     status == Z_BUF_ERROR ? "truncated" : "corrupt"));
    }
    return read_count > 0;
}

void TextInput::check_line_size(std::string_view line, bool is_complete) const {
    if (limit_ == LineLimit::matrix) {
        if (line.size() <= max_matrix_line_bytes) return;
        throw InputError(
            std::format("{}: a line is longer than {} bytes. Save the matrix with one probe a line, or as HDF5",
                        path_.string(), max_matrix_line_bytes));
    }
    const auto is_separator = [](char c) { return c == '\t' || c == ',' || c == ';' || c == '|' || c == ' '; };
    const bool has_too_many_fields = is_complete && line.size() > max_samples &&
                                     std::cmp_greater(std::ranges::count_if(line, is_separator), max_samples);
    if (line.size() <= max_table_line_bytes && !has_too_many_fields) return;
    throw InputError(
        std::format("{}: a line has more than {} MB or {} fields, which is the limit for any text but a matrix. Check "
                    "that this is the right file, and that each row ends in a line break",
                    path_.string(), max_table_line_bytes >> 20U, max_samples));
}

bool TextInput::append_lines(std::string& text, std::size_t byte_count) {
    const std::size_t start = text.size();
    text += std::exchange(remaining_text_, {});
    std::size_t search_start = start;
    bool has_more = text.size() - start >= byte_count || append_bytes(text, byte_count - (text.size() - start));
    while (true) {
        const std::size_t newline_offset = std::string_view{text}.substr(search_start).rfind('\n');
        if (newline_offset != std::string_view::npos) {
            remaining_text_ = text.substr(search_start + newline_offset + 1);
            text.resize(search_start + newline_offset + 1);
            if (search_start > start) check_line_size(std::string_view{text}.substr(start, search_start - start), true);
            return true;
        }
        check_line_size(std::string_view{text}.substr(start), !has_more);
        if (!has_more) break;
        search_start = text.size();
        has_more = append_bytes(text, text_block_bytes);
    }
    if (text.size() == start) return false;
    text += '\n';
    return true;
}

bool TextInput::is_compressed() const { return gzdirect(file_.get()) == 0; }

std::size_t TextInput::get_file_offset() const {
    return static_cast<std::size_t>(std::max<z_off_t>(gzoffset(file_.get()), 0));
}

std::string read_text(const std::filesystem::path& path, std::size_t max_row_count, std::string_view end_marker) {
    TextInput input{path};
    std::string text;
    std::size_t line_count = 0;
    for (std::size_t start = 0; input.append_lines(text, 16 * text_block_bytes); start = text.size()) {
        if (const std::size_t end = text.find(end_marker, start); !end_marker.empty() && end != std::string::npos) {
            text.resize(end);
            break;
        }
        line_count += std::ranges::count(std::string_view{text}.substr(start), '\n');
        if (line_count > 3 * max_row_count) {  // Allows for titles, comments and a blank line after each row.
            throw InputError(
                std::format("{}: the file has more than {} rows, which is the limit", path.string(), max_row_count));
        }
    }
    return text;
}

}  // namespace coxmed
