#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "coxmed/core/progress.hpp"

namespace coxmed::cli {

/// To standard output. Throws if that cannot be written.
void write_output(std::string_view text);

/// One line to standard error.
void write_diagnostic(std::string_view line);

/// "0.4 s", "3 min", "2.5 h".
[[nodiscard]] std::string format_duration(double seconds);

/// Times the stages, and shows a bar on a terminal or an occasional line in a log.
class StageProgress final : public Progress {
public:
    explicit StageProgress(bool is_enabled);
    ~StageProgress() override { erase_bar(); }

    void begin_stage(std::string_view stage, std::size_t step_count) override;
    void advance(std::size_t step_count) override;

    /// Erases the progress bar before other text is written.
    void erase_bar();

    /// Ends the current stage. Stages with the same name are summed, and the last entry is "total".
    [[nodiscard]] std::vector<std::pair<std::string, double>> collect_timings();

private:
    using Clock = std::chrono::steady_clock;

    void end_stage();
    void render_progress(Clock::time_point now);

    bool is_enabled_;
    bool is_terminal_;
    bool is_bar_visible_ = false;
    std::mutex mutex_;
    Clock::time_point start_ = Clock::now();
    Clock::time_point stage_start_ = start_;
    Clock::time_point next_render_time_;
    std::string stage_;
    std::size_t step_count_ = 0;
    std::size_t completed_count_ = 0;
    std::vector<std::pair<std::string, double>> seconds_;
};

}  // namespace coxmed::cli
