#pragma once

// Runs the built executable as a subprocess. Link coxmed_test_program.

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "support/temporary_directory.hpp"

namespace coxmed::test {

struct ProcessResult {
    int exit_code = -1;  ///< 128 + the signal number, if a signal terminated the process.
    std::string out;
    std::string err;
};

struct LaunchOptions {
    std::size_t rank_count = 0;            ///< 0 for no launcher, else under mpirun.
    std::vector<std::string> environment;  ///< "NAME=value".
    std::string program;                   ///< The executable; empty for coxmed.
};

/// A background process that runs in `working_directory`. The destructor kills it unless wait() has returned.
class Process {
public:
    Process(const std::filesystem::path& working_directory, const std::vector<std::string>& arguments,
            const LaunchOptions& options = {});
    Process(const Process&) = delete;
    Process& operator=(const Process&) = delete;
    ~Process();

    /// The process id of the program, or of mpirun.
    [[nodiscard]] pid_t id() const { return pid_; }
    void send_signal(int signal_number) const;

    /// Throws after a timeout of five minutes.
    ProcessResult wait();

private:
    TemporaryDirectory log_directory_;
    pid_t pid_ = -1;
};

/// `run_coxmed(directory.path(), {"scan", "--out", "results"}, {.rank_count = 3})`
ProcessResult run_coxmed(const std::filesystem::path& working_directory, const std::vector<std::string>& arguments,
                         const LaunchOptions& options = {});

/// Splits at spaces: `split_arguments("scan --out results")`.
std::vector<std::string> split_arguments(const std::string& line);

}  // namespace coxmed::test
