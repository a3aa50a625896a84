#pragma once

namespace coxmed::cli {

/// Installs handlers for SIGTERM, SIGUSR1 and SIGINT that only set a flag. Call it on every rank; once rank 0 has saved
/// its progress, it throws Interrupted.
void install_stop_handlers();
[[nodiscard]] bool is_stop_requested();

}  // namespace coxmed::cli
