#include <gtest/gtest.h>

#include "support/program.hpp"

namespace coxmed {
namespace {

test::ProcessResult run_scenario(const std::string& scenario, std::size_t rank_count) {
    return test::run_coxmed("/", test::split_arguments(scenario),
                            {.rank_count = rank_count, .program = COXMED_RANKS_PROGRAM});
}

void expect_success(const std::string& scenario, std::size_t rank_count) {
    const test::ProcessResult outcome = run_scenario(scenario, rank_count);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
}

void expect_single_error_report(const test::ProcessResult& outcome) {
    EXPECT_EQ(outcome.exit_code, 42) << outcome.err;
    EXPECT_TRUE(outcome.err.contains("injected failure")) << outcome.err;
    EXPECT_EQ(outcome.err.find("injected failure"), outcome.err.rfind("injected failure")) << outcome.err;
}

TEST(MpiCluster, GathersAndBroadcastsMessages) { expect_success("exchange", 5); }

TEST(MpiCluster, TransfersMessagesOver2Gb) {
    if (std::getenv("COXMED_LARGE_TESTS") == nullptr) GTEST_SKIP() << "needs 5 GB of memory; set COXMED_LARGE_TESTS=1";
    expect_success("exchange_over_2_gb", 2);
}

TEST(Cluster, DistributesTasksToAllThreadsAndStopsOnRequest) {
    expect_success("distribute", 0);
    expect_success("distribute", 3);
}

TEST(MpiCluster, DoesNotBusyWaitInBroadcast) { expect_success("wait_for_root", 2); }

TEST(MpiCluster, ReportsFailureOnceAndPropagatesExitCode) {
    for (const char* scenario :
         {"fail_before_gather 0", "fail_before_gather 2", "fail_before_gather 3", "fail_in_loop 0", "fail_in_loop 1",
          "fail_in_task 0", "fail_in_task 2"}) {  // Rank argument 3 makes every rank fail.
        SCOPED_TRACE(scenario);
        const test::ProcessResult outcome = run_scenario(scenario, 3);
        expect_single_error_report(outcome);
        EXPECT_TRUE(outcome.out.starts_with("42,") && std::string{"42,42,42,"}.starts_with(outcome.out)) << outcome.out;
    }
}

TEST(MpiCluster, AbortsUnresponsiveRanks) {
    expect_single_error_report(run_scenario("fail_with_unresponsive_ranks 1", 3));
}

}  // namespace
}  // namespace coxmed
