#include "coxmed/core/matrix.hpp"

#include <sys/mman.h>

#include <memory>
#include <stdexcept>
#include <string>

namespace coxmed {

void advise_huge_pages(void* memory, std::size_t byte_count) {
    constexpr std::size_t huge_page_size = std::size_t{2} << 20U;
    if (byte_count < 2 * huge_page_size || std::align(huge_page_size, huge_page_size, memory, byte_count) == nullptr)
        return;
    ::madvise(memory, byte_count / huge_page_size * huge_page_size, MADV_HUGEPAGE);
}

std::size_t compute_padded_size(std::size_t row_count, std::size_t column_count) {
    constexpr std::size_t max_size = std::numeric_limits<std::ptrdiff_t>::max() / sizeof(double);
    if (column_count > max_size || (column_count > 0 && row_count > max_size / compute_stride(column_count))) {
        throw std::bad_array_new_length{};
    }
    return row_count * compute_stride(column_count);
}

void throw_shape_error(const char* operation) {
    throw std::logic_error{std::string{operation} + ": the operands have incompatible shapes"};
}

}  // namespace coxmed
