#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <format>
#include <numeric>
#include <random>
#include <set>

#include "coxmed/core/error.hpp"
#include "coxmed/io/matrix_file.hpp"
#include "hdf5_file.hpp"
#include "support/temporary_directory.hpp"

namespace coxmed::test {

/// Seeded multiples of 1/1024, which every type represents exactly. The first and last cells are missing. The names
/// match no known probe or sample id pattern.
struct SyntheticMatrix {
    std::vector<std::string> probes;
    std::vector<std::string> samples;
    std::vector<double> values;  ///< Row-major, one row per probe.

    SyntheticMatrix(std::size_t probe_count, std::size_t sample_count) : values(probe_count * sample_count) {
        for (std::size_t i = 0; i < probe_count; ++i) probes.push_back(std::format("p{}", i));
        for (std::size_t i = 0; i < sample_count; ++i) samples.push_back(std::format("s{}", i));
        std::mt19937 random(probe_count * 1000 + sample_count);
        for (double& value : values) value = static_cast<double>(random() % 1024) / 1024;
        values.front() = values.back() = no_value;
    }

    [[nodiscard]] double at(std::size_t probe, std::size_t sample) const {
        return values.at(probe * samples.size() + sample);
    }

    /// The submatrix of `probe_indexes` and `sample_indexes`, in that order.
    [[nodiscard]] SyntheticMatrix make_submatrix(auto&& probe_indexes, auto&& sample_indexes) const {
        SyntheticMatrix result{1, 1};
        result.probes = result.samples = {};
        result.values.clear();
        for (const std::size_t sample : sample_indexes) result.samples.push_back(samples.at(sample));
        for (const std::size_t probe : probe_indexes) {
            result.probes.push_back(probes.at(probe));
            for (const std::size_t sample : sample_indexes) result.values.push_back(at(probe, sample));
        }
        return result;
    }

    [[nodiscard]] SyntheticMatrix transpose() const {
        SyntheticMatrix result = *this;
        std::swap(result.probes, result.samples);
        for (std::size_t i = 0; i < values.size(); ++i) result.values[i] = at(i % probes.size(), i / probes.size());
        return result;
    }

    void write_dataset(Hdf5File& file, const std::string& path, const StorageOptions& storage = {}) const {
        file.write_numbers(path, {probes.size(), samples.size()}, values, storage);
    }

    [[nodiscard]] std::string format_text(std::string text = "probe\t", char separator = '\t',
                                          const std::string& missing = "NA", const std::string& quote = "") const {
        for (const std::string& name : samples) text += std::format("{0}{1}{0}{2}", quote, name, separator);
        text.back() = '\n';
        for (std::size_t probe = 0; probe < probes.size(); ++probe) {
            text += std::format("{0}{1}{0}", quote, probes[probe]);
            for (std::size_t sample = 0; sample < samples.size(); ++sample) {
                text += separator + (std::isnan(at(probe, sample)) ? missing : std::format("{}", at(probe, sample)));
            }
            text += '\n';
        }
        return text;
    }
};

/// Simulates one of several ranks that run sequentially, starting with rank 0.
class SequentialRankExecutor final : public Executor {
public:
    SequentialRankExecutor(std::size_t rank, std::size_t rank_count, Bytes& root_message)
        : rank_(rank), rank_count_(rank_count), root_message_(root_message) {}

    [[nodiscard]] std::size_t rank() const override { return rank_; }
    [[nodiscard]] std::size_t rank_count() const override { return rank_count_; }
    [[nodiscard]] std::size_t thread_count() const override { return 1; }
    void for_each(std::size_t count, const Task& task) override { SerialExecutor{}.for_each(count, task); }
    [[nodiscard]] Bytes broadcast(Bytes message) override {
        return is_root() ? root_message_ = message : root_message_;
    }
    [[nodiscard]] std::vector<Bytes> gather(Bytes /*message*/) override {
        throw std::logic_error("gather is not supported");
    }
    void distribute_tasks(std::span<const std::size_t> /*tasks*/, const TaskHandler& /*work*/,
                          const ResultCollector& /*collect*/) override {
        throw std::logic_error("distribute is not supported");
    }

private:
    std::size_t rank_;
    std::size_t rank_count_;
    Bytes& root_message_;
};

class MatrixFixture : public testing::Test {
protected:
    /// Simulates a phenotype table with the ids s0, s1 and so on.
    static std::size_t count_matching_ids(std::span<const std::string> names) {
        return std::ranges::count_if(names, [](const std::string& name) { return name.starts_with('s'); });
    }

    [[nodiscard]] std::filesystem::path add_file_path() {
        return options.files.emplace_back(directory / std::format("f{}", ++file_count_));
    }
    void add_text_file(std::string_view text) { directory.write_file(add_file_path(), text); }

    void add_hdf5_file(const SyntheticMatrix& matrix, const StorageOptions& storage = {}) {
        Hdf5File file{add_file_path()};
        matrix.write_dataset(file, "beta", storage);
        file.write_fixed_names("row_names", matrix.probes);
        file.write_names("col_names", matrix.samples);
    }

    [[nodiscard]] std::unique_ptr<MatrixFile> open_files() { return open_matrix(options, overlap, serial_executor); }

    /// Checks 1 rank with all samples, then 3 and 7 ranks with a reversed sample subset and a scratch file.
    void expect_matrix(const SyntheticMatrix& expected) {
        std::vector<std::size_t> samples(expected.samples.size());
        std::ranges::iota(samples, 0UZ);
        expect_on_ranks(expected, samples, 1);
        std::ranges::reverse(samples);
        std::erase_if(samples, [](std::size_t sample) { return sample % 3 == 1; });
        const std::size_t memory = std::exchange(options.max_staging_bytes, 4096);
        for (const std::size_t rank_count : {3, 7}) expect_on_ranks(expected, samples, rank_count);
        options.max_staging_bytes = memory;
    }

    /// Returns the message of the InputError from opening or reading the files, and clears options.files.
    [[nodiscard]] std::string get_input_error() {
        std::string message = "no error";
        try {
            open_files()->load_partition(serial_executor, progress);
        } catch (const InputError& error) {
            message = error.what();
        }
        options.files.clear();
        return message;
    }

    TemporaryDirectory directory;
    MatrixOptions options{.scratch_directory = directory.path()};
    SampleMatchCounter overlap = count_matching_ids;
    SerialExecutor serial_executor;
    Progress progress;

    void expect_on_ranks(const SyntheticMatrix& expected, const std::vector<std::size_t>& samples,
                         std::size_t rank_count) {
        Bytes root_message;
        std::size_t next_probe = 0;
        for (std::size_t rank = 0; rank < rank_count; ++rank) {
            SequentialRankExecutor executor{rank, rank_count, root_message};
            const auto matrix = open_matrix(options, overlap, executor);
            ASSERT_EQ(matrix->sample_names(), expected.samples);
            matrix->select_samples(samples);
            const ProbeRange partition = matrix->load_partition(executor, progress);
            ASSERT_EQ(std::exchange(next_probe, partition.end()), partition.first);
            const auto check_block = [&](auto probes, Rows<double> values, std::size_t /*thread*/) {
                for (std::size_t i = 0; i < probes.size() && !HasFailure(); ++i) {
                    ASSERT_EQ(matrix->name(probes[i]), expected.probes.at(probes[i]));
                    for (std::size_t j = 0; j < samples.size(); ++j) {
                        const double actual = values[i, j];
                        const double expected_value = expected.at(probes[i], samples[j]);
                        if (actual == expected_value || (std::isnan(actual) && std::isnan(expected_value))) continue;
                        FAIL() << std::format("rank {} of {} read {}, expected {}, at probe {}, sample {}", rank,
                                              rank_count, actual, expected_value, probes[i], samples[j]);
                    }
                }
            };
            for_each_block(*matrix, partition, executor, check_block);
            std::vector<std::size_t> sparse_probes;
            for (std::size_t gap = 1, probe = partition.first; probe < partition.end(); probe += gap++)
                sparse_probes.push_back(probe);
            for_each_block(*matrix, sparse_probes, executor, check_block);
        }
        EXPECT_EQ(next_probe, expected.probes.size());
    }

private:
    std::size_t file_count_ = 0;
};

}  // namespace coxmed::test
