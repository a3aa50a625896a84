// Times the marginal Cox fits and the penalised paths on one table, for kernels.sh.
// Usage: kernels TABLE COVARIATES [BENCHMARK OPTION...]
#include <benchmark/benchmark.h>
#include <hwy/targets.h>

#include <algorithm>
#include <string>

#include "coxmed/stats/standardise.hpp"
#include "coxmed/survival/batched_cox.hpp"
#include "coxmed/survival/penalised_path.hpp"
#include "support/path_study.hpp"

namespace coxmed {
namespace {

/// An iteration fits every marker, with the block size of a scan.
void benchmark_marginal_fits(benchmark::State& state, const test::PathStudy* study, std::int64_t target) {
    constexpr std::size_t block_size = 64;
    hwy::SetSupportedTargetsForTest(target);
    const RiskSets risk_sets(study->outcome);
    const BatchedCox cox(risk_sets, study->get_covariates());
    const Matrix markers = standardise_rows(study->get_markers());
    MarkerFits fits;
    for ([[maybe_unused]] const auto iteration : state) {
        for (std::size_t first = 0; first < markers.rows(); first += block_size)
            cox.fit(markers.slice(first, std::min(block_size, markers.rows() - first)), fits);
    }
    hwy::SetSupportedTargetsForTest(0);
}

void benchmark_penalised_path(benchmark::State& state, const test::PathStudy* study, PenaltyKind kind) {
    for ([[maybe_unused]] const auto iteration : state) {
        const RiskSets risk_sets(study->outcome);
        PenalisedPath path(risk_sets, study->get_covariates(), study->get_markers(), {kind});
        if (!std::ranges::all_of(path.compute_lambdas(), [&](double lambda) { return path.solve(lambda); }))
            state.SkipWithError("the solver failed before the last lambda");
    }
}

}  // namespace
}  // namespace coxmed

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape): an invalid table may terminate it
    using namespace coxmed;
    benchmark::Initialize(&argc, argv);
    if (argc != 3) return 2;
    const test::PathStudy study(argv[1], std::stoul(argv[2]));
    for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
        if (target == HWY_SSSE3) continue;  // the kernels are not compiled for it
        const std::string name = std::string{"fits/"} + hwy::TargetName(target);
        benchmark::RegisterBenchmark(name.c_str(), benchmark_marginal_fits, &study, target);
    }
    benchmark::RegisterBenchmark("path/MCP", benchmark_penalised_path, &study, PenaltyKind::mcp);
    benchmark::RegisterBenchmark("path/SCAD", benchmark_penalised_path, &study, PenaltyKind::scad);
    benchmark::RegisterBenchmark("path/lasso", benchmark_penalised_path, &study, PenaltyKind::lasso);
    benchmark::RunSpecifiedBenchmarks();
}
