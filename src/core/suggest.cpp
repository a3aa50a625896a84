#include "coxmed/core/suggest.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <vector>

namespace coxmed {
namespace {

/// Converts to lower case, maps separators to '_' and truncates to 200 characters.
std::string normalise_name(std::string_view name) {
    std::string normalised{name.substr(0, 200)};
    for (char& character : normalised) {
        const bool is_separator = character == '-' || character == '.' || character == ' ';
        character = is_separator ? '_' : static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
    }
    return normalised;
}

/// Counts insertions, deletions, substitutions and adjacent transpositions (optimal string alignment).
std::size_t compute_edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> second_previous_row(b.size() + 1), previous_row(b.size() + 1), row(b.size() + 1);
    std::ranges::iota(previous_row, 0);
    for (std::size_t i = 1; i <= a.size(); ++i) {
        row[0] = i;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            row[j] =
                std::min({previous_row[j] + 1, row[j - 1] + 1, previous_row[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
                row[j] = std::min(row[j], second_previous_row[j - 2] + 1);
            }
        }
        second_previous_row.swap(previous_row);
        previous_row.swap(row);
    }
    return previous_row.back();
}

}  // namespace

std::optional<std::string> find_nearest_name(std::string_view input, std::span<const std::string> names) {
    const std::string query = normalise_name(input);
    std::optional<std::string> nearest;
    std::size_t min_distance = std::string::npos;
    for (const std::string& name : names) {
        const std::string candidate = normalise_name(name);
        const std::size_t distance = compute_edit_distance(query, candidate);
        const std::size_t min_length = std::min(query.size(), candidate.size());
        const bool is_typo = distance <= (std::max(query.size(), candidate.size()) + 1) / 3;
        const bool is_substring = min_length >= 3 && (candidate.contains(query) || query.contains(candidate));
        if ((is_typo || is_substring) && distance < min_distance) {
            min_distance = distance;
            nearest = name;
        }
    }
    return nearest;
}

std::string format_name_suggestion(std::string_view input, std::span<const std::string> names) {
    const auto nearest = find_nearest_name(input, names);
    return nearest ? " Did you mean '" + *nearest + "'?" : "";
}

}  // namespace coxmed
