#include "cli/simulation/stop_signals.hpp"

#include <atomic>
#include <csignal>

namespace coxmed::cli {
namespace {

std::atomic<bool> stop_signal_received = false;

}  // namespace

void install_stop_handlers() {
    struct sigaction action{};
    action.sa_handler = [](int /*signal*/) { stop_signal_received = true; };
    action.sa_flags = SA_RESTART;
    for (const int signal : {SIGTERM, SIGUSR1, SIGINT}) sigaction(signal, &action, nullptr);
}

bool is_stop_requested() { return stop_signal_received; }

}  // namespace coxmed::cli
