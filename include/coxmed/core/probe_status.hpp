#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

namespace coxmed {

/// Whether a probe or marker has results, or the first check that it failed.
enum class ProbeStatus : std::uint8_t { ok, missing, constant, collinear, not_converged };

inline constexpr std::array<std::string_view, 5> probe_status_names{"ok", "missing", "constant", "collinear",
                                                                    "not_converged"};

[[nodiscard]] constexpr std::string_view to_string(ProbeStatus status) {
    return probe_status_names.at(std::to_underlying(status));
}

}  // namespace coxmed
