#include <gmock/gmock.h>

#include "coxmed/core/probe_source.hpp"
#include "coxmed/core/study.hpp"
#include "coxmed/core/suggest.hpp"

namespace coxmed {
namespace {

using testing::ElementsAre;

TEST(ByteReader, RoundTripsValuesAndThrowsOnTruncatedInput) {
    Bytes bytes;
    serialize_value(bytes, 2.5);
    serialize_range(bytes, std::vector{1, 2, 3});
    ByteReader reader{bytes};
    EXPECT_EQ(reader.read_value<double>(), 2.5);
    EXPECT_THAT(reader.read_vector<int>(), ElementsAre(1, 2, 3));
    EXPECT_TRUE(reader.is_at_end());

    ByteReader truncated_reader{std::span{bytes}.subspan(sizeof(double), bytes.size() - sizeof(double) - 1)};
    EXPECT_THROW(std::ignore = truncated_reader.read_vector<int>(), std::runtime_error);
}

static_assert(!std::is_constructible_v<PaddedRow<double>, std::span<double>>);
static_assert(!std::is_constructible_v<PaddedRow<double>, std::vector<double>&>);
static_assert(!std::is_constructible_v<PaddedRow<double>, double*, std::size_t>);
static_assert(!std::is_constructible_v<PaddedRow<double>, PaddedRow<const double>>);
static_assert(!std::is_assignable_v<PaddedRow<double>&, std::span<double>>);
static_assert(!std::is_constructible_v<Rows<double>, double*, std::size_t, std::size_t>);
static_assert(std::is_convertible_v<PaddedRow<double>, std::span<const double>>);

TEST(Matrix, RowsAreAlignedAndZeroPadded) {
    Matrix matrix = make_row_matrix(std::vector(17, 2.0));
    matrix.append(std::vector(17, 3.0));
    const PaddedRow<const double> row = matrix.row(1);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(row.data()) % 64, 0);
    ASSERT_EQ(row.with_padding().size(), 32);
    EXPECT_EQ(std::ranges::count(row, 3.0), 17);
    EXPECT_EQ(std::ranges::count(row.with_padding(), 0.0), 15);
}

TEST(Matrix, RejectsShapesThatExceedItsStorage) {
    Matrix matrix(2, 3);
    EXPECT_THROW(matrix.append(std::vector(20, 1.0)), std::logic_error);
    EXPECT_THROW(std::ignore = matrix.slice(1, 2), std::logic_error);
    EXPECT_THROW(matrix.reshape(1ULL << 60U, 16), std::bad_alloc);  // the product wraps to 0
    EXPECT_EQ(matrix.rows(), 0);
}

TEST(ProbeSource, FetchesProbesInAnyOrderAndWithRepeats) {
    Matrix values(600, 3);
    for (std::size_t probe = 0; probe < values.rows(); ++probe) values[probe, 2] = static_cast<double>(probe);
    const MemorySource source(values);
    SerialExecutor executor;
    const std::vector<std::size_t> requested{599, 4, 300, 4};
    const Matrix fetched = fetch_probes(source, {0, 600}, requested, executor);
    ASSERT_EQ(fetched.rows(), requested.size());
    for (std::size_t i = 0; i < requested.size(); ++i) EXPECT_EQ((fetched[i, 2]), requested[i]);
}

TEST(Outcome, SubsettingSamplesRenumbersStrata) {
    const Outcome outcome{.time = {1, 2, 3}, .event = {1, 0, 1}, .stratum = {0, 1, 2}};
    const Outcome subset = subset_samples(outcome, std::vector<std::size_t>{0, 2, 2});
    EXPECT_THAT(subset.time, ElementsAre(1, 3, 3));
    EXPECT_THAT(subset.stratum, ElementsAre(0, 1, 1));
    EXPECT_EQ(subset.count_events(), 3);
    EXPECT_TRUE(subset.weight.empty());
}

TEST(FindNearestName, ReturnsOnlyNamesWithinTheDistanceThreshold) {
    const std::vector<std::string> names{"age", "stage", "smoker"};
    EXPECT_EQ(find_nearest_name("Smokr", names), "smoker");
    EXPECT_EQ(find_nearest_name("height", names), std::nullopt);
}

}  // namespace
}  // namespace coxmed
