#include "coxmed/simulation/runner.hpp"

#include <gmock/gmock.h>

#include <exception>
#include <stdexcept>
#include <utility>
#include <vector>

namespace coxmed {
namespace {

/// Replicate 1 has unfittable data, and replicate 2 throws `error`.
class ThrowingExperiment final : public Experiment {
public:
    explicit ThrowingExperiment(std::exception_ptr error) : error_(std::move(error)) {}

    [[nodiscard]] std::size_t design_count() const override { return 1; }
    [[nodiscard]] std::vector<Setting> get_settings() const override { return {}; }
    [[nodiscard]] std::map<std::string, std::uint32_t> get_revisions() const override { return {}; }
    [[nodiscard]] std::size_t estimate_replicate_memory() const override { return 0; }
    [[nodiscard]] Bytes run_replicate(std::size_t /*design*/, std::size_t replicate) const override {
        if (replicate == 1) throw UnfittableModel{"no events"};
        if (replicate == 2) std::rethrow_exception(error_);
        return {};
    }
    [[nodiscard]] SimulationSummary summarise_replicates(std::size_t /*replicate_count*/, const LoadReplicate& /*load*/,
                                                         const OpenTable& /*open*/) const override {
        return {};
    }

private:
    std::exception_ptr error_;
};

template <class Error>
void expect_run_aborted_by() {
    const ThrowingExperiment experiment{std::make_exception_ptr(Error{"bug"})};
    const std::vector<std::size_t> tasks{0, 1, 2, 3};
    std::vector<bool> saved_successes;
    const auto save = [&](std::size_t /*task*/, std::span<const std::byte> record) {
        saved_successes.push_back(decode_replicate({record.begin(), record.end()}).has_value());
    };
    SerialExecutor executor;
    Progress progress;
    EXPECT_THROW(
        std::ignore = run_replicates(experiment, tasks, save, [] { return false; }, executor, progress), Error);
    EXPECT_THAT(saved_successes, testing::ElementsAre(true, false));
}

TEST(RunReplicates, UnexpectedExceptionAbortsRunAndIsNotSaved) {
    expect_run_aborted_by<std::logic_error>();
    expect_run_aborted_by<std::out_of_range>();
    expect_run_aborted_by<std::runtime_error>();
}

}  // namespace
}  // namespace coxmed
