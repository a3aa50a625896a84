#pragma once

#include <cstddef>
#include <string_view>

namespace coxmed {

/// Receives progress notifications. This base class ignores them.
class Progress {
public:
    virtual ~Progress() = default;

    /// Ends the previous stage and starts one of `step_count` steps on this rank (0 if they are not counted).
    virtual void begin_stage(std::string_view /*stage*/, std::size_t /*step_count*/ = 0) {}

    /// Thread-safe.
    virtual void advance(std::size_t /*step_count*/) {}
};

}  // namespace coxmed
