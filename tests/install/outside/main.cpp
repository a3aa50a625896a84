// outside MATRIX PHENO: scans a generated study through the library and prints its significant mediators.

#include <coxmed/io/study_file.hpp>
#include <coxmed/mediation/analysis.hpp>
#include <coxmed/parallel/cluster.hpp>
#include <iostream>

int main(int argc, char** argv) try {
    if (argc != 3) return 2;
    const auto threads = coxmed::start_threads();
    coxmed::Progress silent;
    const auto loaded = coxmed::load_study(
        {.files = {argv[1]}},
        {.file = argv[2], .event = "event", .time = "time", .exposures = {"exposure"}, .covariates = {"z1", "z2"}},
        *threads, silent);
    const coxmed::MediationAnalysis analysis{loaded.study, *loaded.matrix, {}, *threads, silent};
    for (const coxmed::Mediator& mediator : analysis.select({}).front().mediators) {
        if (mediator.significant) std::cout << loaded.matrix->name(mediator.probe) << '\n';
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
