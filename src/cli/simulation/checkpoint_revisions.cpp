#include "cli/simulation/checkpoint_revisions.hpp"

#include <algorithm>
#include <format>
#include <string_view>

#include "coxmed/core/error.hpp"

// A configuration is the line "revisions = ...", and then the study's settings.
namespace coxmed::cli {
namespace {

constexpr std::string_view revisions_prefix = "revisions = ";

std::string format_revisions(const std::map<std::string, std::uint32_t>& revisions) {
    std::string text;
    for (const auto& [name, revision] : revisions)
        text += std::format("{}{} {}", text.empty() ? "" : ", ", name, revision);
    return text;
}

/// Release 0.1.0 wrote its version on the first line, and had revision 1 of every method.
std::string parse_revisions(std::string_view first_line, const Experiment& experiment) {
    if (first_line.starts_with(revisions_prefix)) return std::string{first_line.substr(revisions_prefix.size())};
    std::map revisions = experiment.get_revisions();
    for (auto& [name, revision] : revisions) revision = 1;
    return format_revisions(revisions);
}

}  // namespace

StudyCheckpoint find_study_checkpoint(const std::filesystem::path& directory, const Experiment& experiment,
                                      std::size_t replicate_count, bool overwrite) {
    std::string settings = std::format("\nreplicates = {}\n", replicate_count);
    for (const auto& [name, value] : experiment.get_settings()) settings += std::format("{} = {}\n", name, value);
    const std::string revisions = format_revisions(experiment.get_revisions());
    StudyCheckpoint new_checkpoint{{directory, std::format("{}{}{}", revisions_prefix, revisions, settings)},
                                   revisions};

    std::vector<StudyCheckpoint> saved;
    for (const std::string& configuration : read_checkpoint_configurations(directory)) {
        const std::string_view first_line = std::string_view{configuration}.substr(0, configuration.find('\n'));
        if (configuration.substr(first_line.size()) != settings) continue;
        const std::string saved_revisions = parse_revisions(first_line, experiment);
        saved.push_back({{directory, configuration}, saved_revisions, saved_revisions != revisions});
    }
    if (const auto current = std::ranges::find(saved, false, &StudyCheckpoint::is_outdated); current != saved.end())
        return *current;
    if (saved.empty() || overwrite) return new_checkpoint;

    const std::size_t task_count = experiment.design_count() * replicate_count;
    const std::size_t saved_count = saved.front().location.count_saved_tasks(task_count);
    if (saved_count == task_count) return saved.front();
    throw InputError{std::format(
        "{} holds {} of {} replicates from another revision of the method ({}; this program has {}), and replicates "
        "of two revisions cannot be mixed. Finish it with the coxmed version that created it, add --overwrite to start "
        "again, or "
        "choose another --out.",
        directory.string(), saved_count, task_count, saved.front().revisions, revisions)};
}

}  // namespace coxmed::cli
