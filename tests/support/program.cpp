#include "support/program.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <sstream>
#include <thread>
#include <utility>

namespace coxmed::test {
namespace {

std::vector<std::string> build_command(const std::vector<std::string>& arguments, const LaunchOptions& options) {
    std::vector<std::string> command{"env"};
    if (options.rank_count > 0) command.emplace_back("ASAN_OPTIONS=detect_leaks=0");  // Open MPI leaks
    command.append_range(options.environment);
    if (options.rank_count > 0) {
        // With a SIGKILL timeout of 0, mpirun terminates a failed job immediately.
        command.emplace_back(COXMED_MPIRUN);
        command.append_range(split_arguments("--oversubscribe --bind-to none --mca odls_base_sigkill_timeout 0 -np " +
                                             std::to_string(options.rank_count)));
        if (geteuid() == 0) command.emplace_back("--allow-run-as-root");
    }
    command.push_back(options.program.empty() ? COXMED_PROGRAM : options.program);
    command.append_range(arguments);
    return command;
}

std::string read_log(const std::filesystem::path& file) {
    std::ostringstream text;
    text << std::ifstream{file}.rdbuf();
    return text.str();
}

}  // namespace

Process::Process(const std::filesystem::path& working_directory, const std::vector<std::string>& arguments,
                 const LaunchOptions& options) {
    std::vector command = build_command(arguments, options);
    // Open MPI's session directory: concurrent runs would race to create a shared one.
    if (options.rank_count > 0)
        command.insert(command.begin() + 1, "OMPI_MCA_orte_tmpdir_base=" + log_directory_.path().string());
    std::vector<char*> argv(command.size() + 1);
    for (std::size_t i = 0; i < command.size(); ++i) argv[i] = command[i].data();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (log_directory_ / "out").c_str(), O_WRONLY | O_CREAT,
                                     0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, (log_directory_ / "err").c_str(), O_WRONLY | O_CREAT,
                                     0600);
    posix_spawn_file_actions_addchdir_np(&actions, working_directory.c_str());
    const int error = posix_spawnp(&pid_, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot spawn the process");
}

Process::~Process() {
    if (pid_ < 0) return;
    send_signal(SIGKILL);
    waitpid(pid_, nullptr, 0);
}

void Process::send_signal(int signal_number) const {
    if (pid_ > 0) kill(pid_, signal_number);
}

ProcessResult Process::wait() {
    using namespace std::chrono_literals;
    const auto deadline = std::chrono::steady_clock::now() + 5min;
    int status = 0;
    while (waitpid(pid_, &status, WNOHANG) == 0) {
        if (std::chrono::steady_clock::now() > deadline)
            throw std::runtime_error("the process timed out after 5 minutes: " + read_log(log_directory_ / "err"));
        std::this_thread::sleep_for(2ms);
    }
    pid_ = -1;
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_log(log_directory_ / "out"),
            read_log(log_directory_ / "err")};
}

ProcessResult run_coxmed(const std::filesystem::path& working_directory, const std::vector<std::string>& arguments,
                         const LaunchOptions& options) {
    return Process{working_directory, arguments, options}.wait();
}

std::vector<std::string> split_arguments(const std::string& line) {
    std::vector<std::string> tokens;
    std::istringstream text{line};
    for (std::string token; text >> token;) tokens.push_back(token);
    return tokens;
}

}  // namespace coxmed::test
