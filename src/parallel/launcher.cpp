#include "parallel/launcher.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <format>
#include <string_view>
#include <system_error>

#include "parallel/environment.hpp"

namespace coxmed {
namespace {

std::string_view get_environment_variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

bool has_environment_variable(const char* name) { return std::getenv(name) != nullptr; }

bool has_controlling_terminal() {
    const int descriptor = ::open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor >= 0) ::close(descriptor);
    return descriptor >= 0;
}

/// Whether this process is a SLURM task itself, and not a descendant of one.
bool is_task_process() { return read_environment_count("SLURM_TASK_PID") == static_cast<std::size_t>(::getpid()); }

/// The path of the SLURM task's standard input. `srun --pty` gives task 0 a terminal and the others /dev/null; the
/// tasks of any other step have a pipe.
std::filesystem::path get_task_input() {
    std::error_code ignored_error;
    return std::filesystem::read_symlink(std::format("/proc/{}/fd/0", get_environment_variable("SLURM_TASK_PID")),
                                         ignored_error);
}

/// Whether this process was started by a command in the shell of `srun --pty`, or by a batch job submitted from it. It
/// is then a single process, although it inherits the variables of the shell's step. SLURM_PTY_PORT is not sufficient
/// to detect this: the tasks of a nested srun inherit it too.
bool has_inherited_step_variables() {
    if (!has_environment_variable("SLURM_PTY_PORT")) return false;
    // srun sets SLURM_UMASK for its tasks, and a batch script never has it.
    if (get_environment_variable("ENVIRONMENT") == "BATCH" && !has_environment_variable("SLURM_UMASK")) return true;
    // A container can hide the task's process, and setsid removes the controlling terminal.
    return !is_task_process() && (has_controlling_terminal() || get_task_input().parent_path() == "/dev/pts");
}

/// Whether a script under `srun --pty` started this process in a task other than 0. Its counterpart in task 0 runs
/// alone, so MPI_Init would block forever.
bool is_in_background_pty_task() {
    return has_environment_variable("SLURM_PTY_PORT") && read_environment_count("SLURM_PROCID") > 0U &&
           !is_task_process() && get_task_input() == "/dev/null";
}

/// SLURM's namespace is slurm.pmix.JOB.STEP. A step without PMIx inherits that of an enclosing step.
bool has_stale_pmix_namespace() {
    const std::string_view name = get_environment_variable("PMIX_NAMESPACE");
    if (!has_environment_variable("SLURM_PTY_PORT") || !name.starts_with("slurm.pmix.")) return false;
    return name != std::format("slurm.pmix.{}.{}", get_environment_variable("SLURM_JOB_ID"),
                               get_environment_variable("SLURM_STEP_ID"));
}

}  // namespace

LaunchEnvironment read_launch_environment() {
    const bool has_pmix_rank = has_environment_variable("PMIX_RANK");
    // Under mpirun, SLURM's task count is that of mpirun's own daemons.
    if (const auto count = read_environment_count("OMPI_COMM_WORLD_SIZE")) return {*count, has_pmix_rank};
    const bool is_under_mpiexec =
        has_environment_variable("PMI_SIZE") && !has_environment_variable("PMI_JOBID");  // MPICH's, not SLURM's
    if (!is_under_mpiexec && has_inherited_step_variables()) return {};
    const bool has_pmix_server = has_pmix_rank && !has_stale_pmix_namespace() && !is_in_background_pty_task();
    if (const auto count = read_environment_count(is_under_mpiexec ? "PMI_SIZE" : "SLURM_STEP_NUM_TASKS"))
        return {*count, has_pmix_server};
    return {read_environment_count("PMI_SIZE").value_or(has_pmix_server ? 0 : 1), has_pmix_server};
}

}  // namespace coxmed
