#include "cli/column_guess.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>
#include <tuple>
#include <vector>

#include "coxmed/io/delimited.hpp"

namespace coxmed::cli {
namespace {

constexpr std::size_t max_event_levels = 4;  // Allows for competing causes.

/// `list` has a space on each side of each word.
bool is_listed_word(std::string_view word, std::string_view list) { return list.contains(std::format(" {} ", word)); }

/// The outcome keywords found in a column name.
struct OutcomeName {
    std::string endpoint;  ///< "os", "pfs" and so on, or empty if it names none.
    bool has_time_word = false;
    bool has_event_word = false;
    bool has_survival_word = false;
    bool has_other_words = false;

    explicit OutcomeName(std::string_view name) {
        for (const std::string& word : split_words(name)) {
            if (is_listed_word(word, " os overall death dead died deceased vital mortality ")) {
                if (endpoint.empty()) endpoint = "os";
            } else if (is_listed_word(word,
                                      " pfs pfi dfs dfi dss rfs efs dmfs relapse recurrence progression metastasis ")) {
                endpoint = word;
            } else if (is_listed_word(word,
                                      " time times days months years weeks futime survtime stime tte duration ")) {
                has_time_word = true;
            } else if (is_listed_word(word, " event events status fustat indicator ind ")) {
                has_event_word = true;
            } else if (is_listed_word(word, " survival surv follow followup fu ")) {
                has_survival_word = true;
            } else if (!is_listed_word(word, " to in up last contact x patient free ")) {
                has_other_words = true;
            }
        }
    }

    [[nodiscard]] bool can_be_time() const {
        return !has_other_words && (has_time_word || (!has_event_word && (has_survival_word || !endpoint.empty())));
    }
    [[nodiscard]] bool can_be_event() const {
        return !has_other_words && !has_time_word && (has_event_word || !endpoint.empty());
    }
};

struct OutcomeColumn {
    std::string name;
    std::string endpoint;
    std::size_t missing_count = 0;
    bool is_usable = true;
};

/// Returns only `given` if it is set, else all columns whose names match the role.
std::vector<OutcomeColumn> list_outcome_columns(std::span<const ColumnProfile> columns, const std::string& given,
                                                bool is_time) {
    if (!given.empty()) return {{given, OutcomeName{given}.endpoint}};
    std::vector<OutcomeColumn> candidates;
    for (const ColumnProfile& column : columns) {
        const OutcomeName name{column.name};
        // A bare "OS" is classified by its values.
        const bool matches_role = is_time ? name.can_be_time() && (name.has_time_word || column.is_usable_as_time)
                                          : name.can_be_event() && (name.has_event_word || column.distinct_count <= 2);
        if (matches_role)
            candidates.push_back({column.name, name.endpoint, column.missing_count,
                                  is_time ? column.is_usable_as_time
                                          : column.distinct_count >= 2 && column.distinct_count <= max_event_levels});
    }
    return candidates;
}

/// A time of death is missing for censored samples, so the last follow-up time is appended as a fallback.
std::string append_follow_up_column(const OutcomeColumn& time, std::span<const OutcomeColumn> times) {
    const std::vector words = split_words(time.name);
    if (time.missing_count == 0 || words.back() != "death") return time.name;
    const auto follow_up = std::ranges::find_if(times, [&](const OutcomeColumn& other) {
        const std::vector other_words = split_words(other.name);
        return other_words.front() == words.front() && std::ranges::contains(other_words, "last");
    });
    return follow_up == times.end() ? time.name : std::format("{},{}", time.name, follow_up->name);
}

void guess_outcome(std::span<const ColumnProfile> columns, ModelColumns& model) {
    const std::vector times = list_outcome_columns(columns, model.time, true);
    const std::vector events = list_outcome_columns(columns, model.event, false);
    // A name without an endpoint pairs with one that has it only if the table has no other endpoint.
    std::set<std::string> endpoints;
    for (const bool is_time : {true, false}) {
        for (const OutcomeColumn& column : list_outcome_columns(columns, "", is_time))
            endpoints.insert(column.endpoint);
    }
    endpoints.erase("");
    std::vector<std::tuple<int, std::size_t, const OutcomeColumn*, const OutcomeColumn*>> pairs;
    for (const auto& [time, event] : std::views::cartesian_product(times, events)) {
        const bool has_endpoint_match = std::ranges::contains(events, time.endpoint, &OutcomeColumn::endpoint) ||
                                        std::ranges::contains(times, event.endpoint, &OutcomeColumn::endpoint);
        // The time of survival or of the last follow-up is not that of a relapse.
        const bool is_other_time =
            time.endpoint.empty() && event.endpoint != "os" && OutcomeName{time.name}.has_survival_word;
        const bool is_only_pair = time.endpoint.empty() != event.endpoint.empty() && endpoints.size() <= 1 &&
                                  !has_endpoint_match && !is_other_time;
        if (!time.is_usable || !event.is_usable || time.name == event.name ||
            (time.endpoint != event.endpoint && !is_only_pair))
            continue;
        const int rank = time.endpoint != event.endpoint ? 3
                         : time.endpoint.empty()         ? 0
                         : time.endpoint == "os"         ? 1
                                                         : 2;
        pairs.emplace_back(rank, time.missing_count + event.missing_count, &time, &event);
    }
    if (pairs.empty()) {
        if (model.event.empty() && times.size() == 1 && times.front().is_usable) model.time = times.front().name;
        return;
    }
    const auto [rank, missing_count, time, event] = std::ranges::min(pairs);
    model.time = append_follow_up_column(*time, times);
    model.event = event->name;
}

bool is_exposure_column(const ColumnProfile& column) {
    const auto is_exposure = [](const std::string& word) {
        return is_listed_word(word, " exposure exposed treatment treated arm smoker smoking smoke ");
    };
    const auto is_related = [&](const std::string& word) {
        return is_exposure(word) || is_listed_word(word, " status group current ever tobacco history indicator is ");
    };
    const std::vector words = split_words(column.name);
    if (to_lower_case(column.name) == "x") return column.distinct_count == 2;
    return column.distinct_count >= 2 && std::ranges::any_of(words, is_exposure) &&
           std::ranges::all_of(words, is_related);
}

}  // namespace

ModelColumns guess_model_columns(std::span<const ColumnProfile> columns, ModelColumns given) {
    guess_outcome(columns, given);
    auto candidates = columns | std::views::filter(is_exposure_column);
    if (given.exposure.empty() && !candidates.empty()) {
        given.exposure = std::ranges::min_element(candidates, {}, [](const ColumnProfile& column) {
                             return std::tuple{!to_lower_case(column.name).contains("expos"), column.distinct_count > 2,
                                               column.missing_count};
                         })->name;
    }
    return given;
}

}  // namespace coxmed::cli
