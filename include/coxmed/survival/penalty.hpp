#pragma once

#include <cstdint>
#include <optional>

namespace coxmed {

enum class PenaltyKind : std::uint8_t { mcp, scad, lasso };

struct Penalty {
    PenaltyKind kind = PenaltyKind::mcp;
    std::optional<double> gamma;  ///< Above 1 for MCP, above 2 for SCAD.

    [[nodiscard]] double get_concavity() const { return gamma.value_or(kind == PenaltyKind::scad ? 3.7 : 3.0); }
};

}  // namespace coxmed
