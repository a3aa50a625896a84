#include "cli/terminal.hpp"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <format>
#include <system_error>

namespace coxmed::cli {
namespace {

using namespace std::chrono_literals;

constexpr const char* erase_line = "\r\033[K";

double to_seconds(std::chrono::duration<double> time) { return time.count(); }

}  // namespace

void write_output(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    }
}

void write_diagnostic(std::string_view line) {
    const std::string terminated_line = std::string{line} + (line.ends_with('\n') ? "" : "\n");
    std::fwrite(terminated_line.data(), 1, terminated_line.size(), stderr);
}

std::string format_duration(double seconds) {
    if (seconds < 10) return std::format("{:.1f} s", seconds);
    if (seconds < 120) return std::format("{:.0f} s", seconds);
    if (seconds < 7200) return std::format("{:.0f} min", seconds / 60);
    return std::format("{:.1f} h", seconds / 3600);
}

StageProgress::StageProgress(bool is_enabled)
    : is_enabled_(is_enabled),
      is_terminal_(isatty(STDERR_FILENO) != 0),
      next_render_time_(start_ + (is_terminal_ ? 200ms : 2s)) {}

void StageProgress::begin_stage(std::string_view stage, std::size_t step_count) {
    const std::scoped_lock lock{mutex_};
    end_stage();
    stage_ = stage;
    step_count_ = step_count;
    completed_count_ = 0;
    if (is_bar_visible_) next_render_time_ = stage_start_;
    render_progress(stage_start_);
}

void StageProgress::advance(std::size_t step_count) {
    if (!is_enabled_) return;
    const std::scoped_lock lock{mutex_};
    completed_count_ += step_count;
    render_progress(Clock::now());
}

void StageProgress::erase_bar() {
    const std::scoped_lock lock{mutex_};
    if (std::exchange(is_bar_visible_, false)) std::fputs(erase_line, stderr);
}

std::vector<std::pair<std::string, double>> StageProgress::collect_timings() {
    const std::scoped_lock lock{mutex_};
    end_stage();
    auto timings = seconds_;
    timings.emplace_back("total", to_seconds(stage_start_ - start_));
    return timings;
}

void StageProgress::end_stage() {
    const auto now = Clock::now();
    const double seconds = to_seconds(now - std::exchange(stage_start_, now));
    if (stage_.empty()) return;
    auto entry = std::ranges::find(seconds_, stage_, &std::pair<std::string, double>::first);
    if (entry == seconds_.end()) entry = seconds_.emplace(entry, stage_, 0);
    entry->second += seconds;
    stage_.clear();
}

void StageProgress::render_progress(Clock::time_point now) {
    if (!is_enabled_ || now < next_render_time_) return;
    // The logging interval grows with the elapsed time.
    next_render_time_ = now + (is_terminal_ ? 100ms : std::clamp<Clock::duration>((now - start_) / 4, 5s, 10min));
    std::string line = stage_;
    if (step_count_ > 0 && completed_count_ > 0) {
        const double fraction = std::min(1.0, static_cast<double>(completed_count_) / static_cast<double>(step_count_));
        if (is_terminal_) line += std::format(" [{:<24}]", std::string(static_cast<std::size_t>(24 * fraction), '#'));
        line += std::format(" {:.0f}%, {} left", 100 * fraction,
                            format_duration(to_seconds(now - stage_start_) * (1 / fraction - 1)));
    }
    if (!is_terminal_) return write_diagnostic("coxmed: " + line);
    std::fputs((erase_line + line).c_str(), stderr);
    is_bar_visible_ = true;
}

}  // namespace coxmed::cli
