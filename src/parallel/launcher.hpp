#pragma once

#include <cstddef>

namespace coxmed {

/// The launch configuration, from the launcher's environment variables.
struct LaunchEnvironment {
    std::size_t process_count = 1;  ///< 0 if unknown until MPI is initialised.
    bool has_pmix_server = false;   ///< Whether MPI can connect the processes.
};

/// Ignores the variables that were only inherited from the shell of `srun --pty`.
[[nodiscard]] LaunchEnvironment read_launch_environment();

}  // namespace coxmed
