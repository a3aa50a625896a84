// Parses arbitrary bytes as a text matrix. Expects distinct names and no infinite value, or an InputError.

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <set>

#include "coxmed/core/error.hpp"
#include "coxmed/io/h5ad_obs.hpp"
#include "coxmed/io/matrix_file.hpp"
#include "support/temporary_directory.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace coxmed;
    static test::TemporaryDirectory directory;
    const auto path = directory.write_file("matrix", {reinterpret_cast<const char*>(data), size});
    if (is_hdf5(path)) return -1;  // that parser is the HDF5 library's
    const auto overlap = [](std::span<const std::string> names) -> std::size_t {
        return std::ranges::count_if(names, [](const std::string& name) { return name.starts_with('s'); });
    };
    SerialExecutor executor;
    Progress progress;
    try {
        const auto matrix = open_matrix({.files = {path},
                                         .match_by_position = true,
                                         .missing = {"-99,failed"},
                                         .clamp_beta_values = true,
                                         .max_staging_bytes = 1 << 16},
                                        overlap, executor);
        if (matrix->audit_values(executor, progress).failed_samples.size() >= matrix->sample_count()) std::abort();
        std::set<std::string> names;
        for_each_block(*matrix, matrix->load_partition(executor, progress), executor,
                       [&](auto probes, Rows<double> values, std::size_t /*thread*/) {
                           for (std::size_t i = 0; i < probes.size(); ++i) {
                               names.insert(matrix->name(probes[i]));
                               if (std::ranges::any_of(values.row(i), [](double x) { return std::isinf(x); }))
                                   std::abort();
                           }
                       });
        if (names.size() != matrix->probe_count() || matrix->sample_count() != matrix->sample_names().size())
            std::abort();
    } catch (const InputError&) {
        return 0;
    }
    return 0;
}
