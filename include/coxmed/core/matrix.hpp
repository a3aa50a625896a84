#pragma once

#include <algorithm>
#include <cstddef>
#include <limits>
#include <new>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace coxmed {

/// Represents a missing or undefined value.
inline constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

/// Requests huge pages for a large allocation, which reduces its page faults.
void advise_huge_pages(void* memory, std::size_t byte_count);

/// Allocates cache-line-aligned memory, and leaves elements uninitialised unless a value is given.
template <class T>
struct AlignedAllocator {
    using value_type = T;
    static constexpr std::align_val_t alignment{64};

    AlignedAllocator() = default;
    template <class U>
    explicit AlignedAllocator(const AlignedAllocator<U>& /*other*/) {}

    T* allocate(std::size_t count) {
        void* const memory = ::operator new(count * sizeof(T), alignment);
        advise_huge_pages(memory, count * sizeof(T));
        return static_cast<T*>(memory);
    }
    void deallocate(T* memory, std::size_t /*count*/) { ::operator delete(memory, alignment); }
    void construct(T* address) { ::new (static_cast<void*>(address)) T; }
    void construct(T* address, const T& value) { ::new (static_cast<void*>(address)) T(value); }
    bool operator==(const AlignedAllocator&) const = default;
};

template <class T>
using AlignedVector = std::vector<T, AlignedAllocator<T>>;

/// The stride of a row of `column_count` values: a multiple of the widest SIMD vector.
constexpr std::size_t compute_stride(std::size_t column_count) { return (column_count + 15) / 16 * 16; }

/// row_count * compute_stride(column_count). Throws std::bad_array_new_length if that exceeds the maximum allocation.
[[nodiscard]] std::size_t compute_padded_size(std::size_t row_count, std::size_t column_count);

/// Throws std::logic_error, which names the operation whose operands have incompatible shapes.
[[noreturn]] void throw_shape_error(const char* operation);

inline void require_shape(bool is_valid, const char* operation) {
    if (!is_valid) throw_shape_error(operation);
}

template <class T>
class Rows;
template <class T>
class BasicMatrix;

/// One row of a BasicMatrix: aligned, and followed by zeros up to compute_stride(size()). Only a matrix can construct
/// one, so a SIMD kernel that takes it may load and store whole vectors. A subspan of it is a plain std::span.
template <class T>
class PaddedRow : public std::span<T> {
public:
    PaddedRow() = default;
    template <class U>
        requires std::is_same_v<const U, T>
    PaddedRow(PaddedRow<U> row) : std::span<T>(row.data(), row.size()) {}

    /// The values and the padding. A kernel that overwrites the padding restores its zeros.
    [[nodiscard]] std::span<T> with_padding() const { return {this->data(), compute_stride(this->size())}; }

private:
    friend class Rows<T>;
    PaddedRow(T* data, std::size_t size) : std::span<T>(data, size) {}
};

/// A view of consecutive rows of a BasicMatrix. Only a matrix can construct one.
template <class T>
class Rows {
public:
    Rows() = default;
    operator Rows<const T>() const
        requires(!std::is_const_v<T>)
    {
        return {data_, row_count_, column_count_};
    }

    [[nodiscard]] std::size_t rows() const { return row_count_; }
    [[nodiscard]] std::size_t columns() const { return column_count_; }
    [[nodiscard]] std::size_t stride() const { return compute_stride(column_count_); }
    [[nodiscard]] T* data() const { return data_; }
    [[nodiscard]] PaddedRow<T> row(std::size_t index) const { return {data_ + index * stride(), column_count_}; }
    [[nodiscard]] Rows slice(std::size_t first, std::size_t count) const {
        require_shape(first <= row_count_ && count <= row_count_ - first, "Rows::slice");
        return {data_ + first * stride(), count, column_count_};
    }
    T& operator[](std::size_t row, std::size_t column) const { return data_[row * stride() + column]; }

private:
    friend class Rows<std::remove_const_t<T>>;
    friend class BasicMatrix<std::remove_const_t<T>>;
    Rows(T* data, std::size_t row_count, std::size_t column_count)
        : data_(data), row_count_(row_count), column_count_(column_count) {}

    T* data_ = nullptr;
    std::size_t row_count_ = 0;
    std::size_t column_count_ = 0;
};

/// A row-major matrix. Data have one variable (a probe, a covariate) per row and one sample per column.
/// Rows are aligned and padded with zeros, so that SIMD loops need no remainder.
template <class T>
class BasicMatrix {
public:
    BasicMatrix() = default;
    /// Zero-initialised.
    BasicMatrix(std::size_t row_count, std::size_t column_count)
        : values_(compute_padded_size(row_count, column_count), T{}),
          row_count_(row_count),
          column_count_(column_count) {}
    explicit BasicMatrix(Rows<const T> source)
        : values_(source.data(), source.data() + source.rows() * source.stride()),
          row_count_(source.rows()),
          column_count_(source.columns()) {}

    BasicMatrix(const BasicMatrix&) = default;
    BasicMatrix& operator=(const BasicMatrix&) = default;
    /// The source is left with 0 rows, so that its shape never exceeds its storage.
    BasicMatrix(BasicMatrix&& source) noexcept
        : values_(std::move(source.values_)),
          row_count_(std::exchange(source.row_count_, 0)),
          column_count_(source.column_count_) {}
    BasicMatrix& operator=(BasicMatrix&& source) noexcept {
        values_ = std::exchange(source.values_, {});
        row_count_ = std::exchange(source.row_count_, 0);
        column_count_ = source.column_count_;
        return *this;
    }
    ~BasicMatrix() = default;

    /// Reuses the memory. The caller writes every value.
    void reshape(std::size_t row_count, std::size_t column_count) {
        row_count_ = 0;  // in case the allocation fails
        values_.clear();
        values_.resize(compute_padded_size(row_count, column_count));
        row_count_ = row_count;
        column_count_ = column_count;
        for (std::size_t i = 0; i < row_count; ++i)
            std::fill_n(data() + i * stride() + column_count, stride() - column_count, T{});
    }

    /// Appends a row of columns() values, which must not alias this matrix.
    void append(std::span<const T> values) {
        require_shape(values.size() == column_count_, "BasicMatrix::append");
        values_.resize((row_count_ + 1) * stride(), T{});
        std::ranges::copy(values, row(row_count_++).begin());
    }
    void append(Rows<const T> source) {
        for (std::size_t i = 0; i < source.rows(); ++i) append(source.row(i));
    }

    [[nodiscard]] std::size_t rows() const { return row_count_; }
    [[nodiscard]] std::size_t columns() const { return column_count_; }
    [[nodiscard]] std::size_t stride() const { return compute_stride(column_count_); }
    [[nodiscard]] T* data() { return values_.data(); }
    [[nodiscard]] const T* data() const { return values_.data(); }
    [[nodiscard]] PaddedRow<T> row(std::size_t index) { return view().row(index); }
    [[nodiscard]] PaddedRow<const T> row(std::size_t index) const { return view().row(index); }
    [[nodiscard]] Rows<T> slice(std::size_t first, std::size_t count) { return view().slice(first, count); }
    [[nodiscard]] Rows<const T> slice(std::size_t first, std::size_t count) const { return view().slice(first, count); }
    T& operator[](std::size_t row, std::size_t column) { return view()[row, column]; }
    const T& operator[](std::size_t row, std::size_t column) const { return view()[row, column]; }

    [[nodiscard]] Rows<T> view() { return {data(), row_count_, column_count_}; }
    [[nodiscard]] Rows<const T> view() const { return {data(), row_count_, column_count_}; }
    operator Rows<T>() { return view(); }
    operator Rows<const T>() const { return view(); }

private:
    AlignedVector<T> values_;
    std::size_t row_count_ = 0;
    std::size_t column_count_ = 0;
};

using Matrix = BasicMatrix<double>;
using MatrixView = Rows<const double>;

/// A matrix of one row with a copy of the values.
[[nodiscard]] inline Matrix make_row_matrix(std::span<const double> values) {
    Matrix matrix(0, values.size());
    matrix.append(values);
    return matrix;
}

/// Copies the given `columns`, which may repeat, of each row.
[[nodiscard]] inline Matrix subset_columns(MatrixView rows, std::span<const std::size_t> columns) {
    Matrix subset;
    subset.reshape(rows.rows(), columns.size());
    for (std::size_t i = 0; i < rows.rows(); ++i) {
        std::ranges::transform(columns, subset.row(i).begin(), [row = rows.row(i)](std::size_t j) { return row[j]; });
    }
    return subset;
}

}  // namespace coxmed

template <class T>
inline constexpr bool std::ranges::enable_borrowed_range<coxmed::PaddedRow<T>> = true;
template <class T>
inline constexpr bool std::ranges::enable_view<coxmed::PaddedRow<T>> = true;
