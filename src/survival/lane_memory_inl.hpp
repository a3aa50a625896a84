// Included once for each instruction set, hence Highway's toggling guard.
#if defined(COXMED_SURVIVAL_LANE_MEMORY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef COXMED_SURVIVAL_LANE_MEMORY_INL
#undef COXMED_SURVIVAL_LANE_MEMORY_INL
#else
#define COXMED_SURVIVAL_LANE_MEMORY_INL
#endif

#include <hwy/highway.h>

#include <array>
#include <cstring>
#include <vector>

#include "coxmed/core/matrix.hpp"

HWY_BEFORE_NAMESPACE();
namespace coxmed::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using DoubleTag = hn::ScalableTag<double>;
using DoubleVector = hn::Vec<DoubleTag>;
using FloatTag = hn::ScalableTag<float>;
using FloatVector = hn::Vec<FloatTag>;
inline constexpr std::size_t double_lane_count = hn::MaxLanes(DoubleTag{});

/// Allocates vector arrays from thread-local buffers that are reused across blocks. At most one instance per thread.
class LaneMemory {
public:
    /// The vectors hold zeros, or stale values from a previous block.
    template <class V>
    [[nodiscard]] V* allocate(std::size_t count) {
        get_thread_buffers().resize(std::max(get_thread_buffers().size(), next_buffer_ + 1));
        AlignedVector<unsigned char>& buffer = get_thread_buffers()[next_buffer_++];
        if (buffer.size() < count * sizeof(V)) buffer.assign(count * sizeof(V), 0);
        return reinterpret_cast<V*>(buffer.data());
    }

private:
    static std::vector<AlignedVector<unsigned char>>& get_thread_buffers() {
        thread_local std::vector<AlignedVector<unsigned char>> buffers;
        return buffers;
    }

    std::size_t next_buffer_ = 0;
};

template <class V>
HWY_INLINE void zero_lanes(V* vectors, std::size_t count) {
    if (count > 0) std::memset(static_cast<void*>(vectors), 0, count * sizeof(V));
}

/// The vector whose lanes i and i + 1, for even i, are rows[i][column] and rows[i][column + 1].
template <class D>
HWY_INLINE hn::Vec<D> load_row_pairs(D d, const double* const* rows, std::size_t column) {
    if constexpr (hn::MaxLanes(D{}) == 2) {
        return hn::Load(d, rows[0] + column);
    } else {
        const hn::Half<D> half;
        return hn::Combine(d, load_row_pairs(half, rows + hn::MaxLanes(half), column),
                           load_row_pairs(half, rows, column));
    }
}

/// Calls visit(sample, values) for each sample, where lane i of `values` is from the marker marker_indices[i].
HWY_INLINE void transpose_markers(MatrixView markers, const std::size_t* marker_indices, auto visit) {
    const DoubleTag d;
    std::array<const double*, double_lane_count> rows{};
    for (std::size_t lane = 0; lane < double_lane_count; ++lane) rows[lane] = markers.row(marker_indices[lane]).data();
    for (std::size_t sample = 0; sample < markers.columns(); sample += 2) {
        const DoubleVector even = load_row_pairs(d, rows.data(), sample);
        const DoubleVector odd = load_row_pairs(d, rows.data() + 1, sample);
        visit(sample, hn::InterleaveLower(d, even, odd));
        if (sample + 1 < markers.columns()) visit(sample + 1, hn::InterleaveUpper(d, even, odd));
    }
}

/// The vector whose lane i is get_value(i).
template <class D, class GetValue>
HWY_INLINE hn::Vec<D> generate_vector(D d, GetValue get_value) {
    std::array<hn::TFromD<D>, hn::MaxLanes(D{})> lanes;
    for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] = static_cast<hn::TFromD<D>>(get_value(i));
    return hn::LoadU(d, lanes.data());
}

[[nodiscard]] HWY_INLINE std::array<double, double_lane_count> extract_lanes(DoubleVector vector) {
    std::array<double, double_lane_count> lanes;
    hn::StoreU(vector, DoubleTag{}, lanes.data());
    return lanes;
}

HWY_INLINE DoubleVector promote_half(const FloatVector& vector, std::size_t half) {
    const hn::Rebind<float, DoubleTag> tag;
    return hn::PromoteTo(DoubleTag{},
                         hn::LoadU(tag, reinterpret_cast<const float*>(&vector) + half * double_lane_count));
}

HWY_INLINE void demote_into_half(DoubleVector values, FloatVector& vector, std::size_t half) {
    const hn::Rebind<float, DoubleTag> tag;
    hn::StoreU(hn::DemoteTo(tag, values), tag, reinterpret_cast<float*>(&vector) + half * double_lane_count);
}

}  // namespace coxmed::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
