#include "coxmed/io/tsv.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>

#include "coxmed/io/output_file.hpp"

namespace coxmed {
namespace {

constexpr int tsv_digits = 12;
constexpr int tsv_max_exponent = 305;

/// 10^-305 to 10^305. The extra bits of long double absorb the rounding of the repeated products.
constexpr auto tsv_powers = [] {
    std::array<double, 2 * tsv_max_exponent + 1> powers{};
    long double power = 1;
    for (int i = 0; i <= tsv_max_exponent; ++i, power *= 10) {
        powers[tsv_max_exponent + i] = static_cast<double>(power);
        powers[tsv_max_exponent - i] = static_cast<double>(1 / power);
    }
    return powers;
}();

/// "0000" to "9999".
constexpr auto tsv_quads = [] {
    std::array<std::array<char, 4>, 10'000> quads{};
    for (int i = 0; i < 10'000; ++i) {
        for (int index = 3, remainder = i; index >= 0; --index, remainder /= 10) {
            quads[i][index] = static_cast<char>('0' + remainder % 10);
        }
    }
    return quads;
}();

char* write_cell_text(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

/// Writes digits * 10^(exponent - 11), for 12 digits, with no trailing zeros. May overwrite 32 bytes.
/// The digits stay in registers, and their number is counted rather than searched for: a branch on either is
/// mispredicted.
[[gnu::always_inline]] inline char* format_digits(char* out, std::uint64_t digits, int exponent) {
    static_assert(std::endian::native == std::endian::little);
    const auto get_quad = [](std::uint32_t value) -> std::uint64_t {
        return std::bit_cast<std::uint32_t>(tsv_quads[value]);
    };
    const auto first = static_cast<std::uint32_t>(digits / 10'000);
    const std::uint64_t head = get_quad(first / 10'000) | get_quad(first % 10'000) << 32U;
    const auto tail = static_cast<std::uint32_t>(get_quad(static_cast<std::uint32_t>(digits % 10'000)));
    const int length = tail != 0x3030'3030U ? tsv_digits - std::countl_zero(tail ^ 0x3030'3030U) / 8
                                            : 8 - std::countl_zero(head ^ 0x3030'3030'3030'3030U) / 8;
    const auto write_digits = [&](char* destination) {
        std::memcpy(destination, &head, 8);
        std::memcpy(destination + 8, &tail, 4);
    };
    const bool is_scientific = exponent < -4 || exponent >= tsv_digits;
    if (exponent < 0 && !is_scientific) {
        write_cell_text(out, "0.000000");
        write_digits(out + 1 - exponent);
        return out + 1 - exponent + length;
    }
    write_digits(out + 1);
    const int integer_length = is_scientific ? 1 : exponent + 1;
    for (int i = 0; i < integer_length; ++i) out[i] = out[i + 1];
    out[integer_length] = '.';
    out += length > integer_length ? length + 1 : integer_length;
    if (!is_scientific) return out;
    out = write_cell_text(out, exponent < 0 ? "e-" : "e+");
    const int magnitude = std::abs(exponent);
    return write_cell_text(out, std::string_view{tsv_quads[magnitude].data(), 4}.substr(magnitude < 100 ? 2 : 1));
}

/// Scales to a 12-digit integer, several times faster than to_chars with a precision. The scaling error is at most
/// 3e-4 of the last digit, which matters only for a value that close to a rounding tie.
char* write_cell_number(char* out, double value) {
    const double magnitude = std::abs(value);
    if (!(magnitude > 1e-290 && magnitude < 1e290)) [[unlikely]] {
        if (std::isnan(value)) return write_cell_text(out, "NA");
        if (std::isinf(value)) return write_cell_text(out, value < 0 ? "-Inf" : "Inf");
        if (value == 0) return write_cell_text(out, "0");
        return std::to_chars(out, out + 32, value, std::chars_format::general, tsv_digits).ptr;
    }
    *out = '-';
    out += value < 0 ? 1 : 0;
    const int binary_exponent = static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> 52) - 1023;
    int exponent = (binary_exponent * 78'913) >> 18;  // floor(e log10(2)): exact, or one too small
    exponent += magnitude >= tsv_powers[tsv_max_exponent + exponent + 1] ? 1 : 0;
    // Adding 2^52 rounds to an integer and leaves it in the low bits.
    const double scaled = magnitude * tsv_powers[tsv_max_exponent + tsv_digits - 1 - exponent] + 0x1p52;
    std::uint64_t digits = std::bit_cast<std::uint64_t>(scaled) & ((1ULL << 52) - 1);
    if (digits >= 1'000'000'000'000) [[unlikely]] {
        digits /= 10;
        ++exponent;
    }
    return format_digits(out, digits, exponent);
}

bool is_spreadsheet_formula(std::string_view text) {
    const std::size_t start = text.find_first_not_of(' ');
    if (start == std::string_view::npos) return false;
    const char first = text[start];
    if (first != '+' && first != '-') return first == '=' || first == '@';
    return text.find_first_not_of("0123456789.", start + 1) !=
           std::string_view::npos;  // a signed number is not a formula
}

char* write_escaped_cell(char* out, std::string_view text) {
    const bool needs_quotes = text.contains('"');
    if (needs_quotes) *out++ = '"';
    if (is_spreadsheet_formula(text)) *out++ = '\'';
    for (const char character : text) {
        switch (character) {
            case '\t':
                out = write_cell_text(out, "\\t");
                break;
            case '\n':
                out = write_cell_text(out, "\\n");
                break;
            case '\r':
                out = write_cell_text(out, "\\r");
                break;
            case '\0':
                out = write_cell_text(out, "\\0");
                break;
            case '"':
                out = write_cell_text(out, "\"\"");
                break;
            default:
                *out++ = character;
        }
    }
    if (needs_quotes) *out++ = '"';
    return out;
}

/// Assigns file offsets in block order, regardless of which thread finishes first.
class BlockOffsetAllocator {
public:
    explicit BlockOffsetAllocator(std::size_t start) : end_offset_(start) {}

    /// Waits for the preceding blocks. Returns nullopt after cancel().
    std::optional<std::size_t> allocate_offset(std::size_t block, std::size_t byte_count) {
        std::unique_lock lock{mutex_};
        condition_.wait(lock, [&] { return next_block_ == block || is_cancelled_; });
        if (is_cancelled_) return std::nullopt;
        ++next_block_;
        end_offset_ += byte_count;
        condition_.notify_all();
        return end_offset_ - byte_count;
    }

    void cancel() {
        const std::scoped_lock lock{mutex_};
        is_cancelled_ = true;
        condition_.notify_all();
    }

private:
    std::mutex mutex_;
    std::condition_variable condition_;
    std::size_t next_block_ = 0;
    std::size_t end_offset_;
    bool is_cancelled_ = false;
};

}  // namespace

inline char* TsvRow::reserve_bytes(std::size_t byte_count) {
    if (buffer_.size() - size_ <= byte_count) [[unlikely]] {
        buffer_.resize(2 * (size_ + byte_count + 1));
    }
    return buffer_.data() + size_;
}

TsvRow& TsvRow::end_cell(char* end) {
    *end = '\t';
    size_ = end + 1 - buffer_.data();
    ++cell_count_;
    return *this;
}

TsvRow& TsvRow::add_text(std::string_view value) {
    if (value.empty()) value = "NA";
    char* out = reserve_bytes(2 * value.size() + 3);
    unsigned char min_byte = 0xff;  // every byte that needs escaping is <= the double quote
    for (std::size_t i = 0; i < value.size(); ++i) {
        out[i] = value[i];
        min_byte = std::min(min_byte, static_cast<unsigned char>(value[i]));
    }
    const bool is_plain = min_byte > '"' && !is_spreadsheet_formula(value);
    return end_cell(is_plain ? out + value.size() : write_escaped_cell(out, value));
}

TsvRow& TsvRow::add_number(double value) { return end_cell(write_cell_number(reserve_bytes(40), value)); }

TsvRow& TsvRow::add_int64(std::int64_t value) {
    char* out = reserve_bytes(20);
    return end_cell(std::to_chars(out, out + 20, value).ptr);
}

std::size_t TsvRow::end_line() {
    if (cell_count_ > 0) buffer_[size_ - 1] = '\n';
    return std::exchange(cell_count_, 0);
}

void write_tsv(const std::filesystem::path& path, const std::vector<std::string>& header, std::size_t row_count,
               const RowFiller& fill_row, Executor& executor) {
    OutputFile file{path};
    TsvRow names;
    for (const std::string& name : header) names.add_text(name);
    names.end_line();
    file.append(names.lines());

    struct alignas(64) Buffer {  // avoids false sharing
        TsvRow row;
    };
    const std::size_t block_row_count = std::max<std::size_t>(1, 24'000 / (header.size() + 1));
    std::vector<Buffer> buffers(executor.thread_count());
    BlockOffsetAllocator offset_allocator{names.lines().size()};
    executor.for_each((row_count + block_row_count - 1) / block_row_count, [&](std::size_t block, std::size_t thread) {
        TsvRow& row = buffers[thread].row;
        row.clear();
        try {
            for (std::size_t index = block * block_row_count;
                 index < std::min(row_count, (block + 1) * block_row_count); ++index) {
                fill_row(index, row);
                if (row.end_line() != header.size())
                    throw std::logic_error("a row's cell count differs from the header's in " + path.string());
            }
        } catch (...) {
            offset_allocator.cancel();
            throw;
        }
        if (const auto offset = offset_allocator.allocate_offset(block, row.lines().size()))
            file.write_at(*offset, row.lines());
    });
    file.close();
}

void write_tsv(const std::filesystem::path& path, const std::vector<std::string>& header, std::size_t row_count,
               const RowFiller& fill_row) {
    SerialExecutor serial;
    write_tsv(path, header, row_count, fill_row, serial);
}

}  // namespace coxmed
