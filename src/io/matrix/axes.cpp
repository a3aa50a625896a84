#include "io/matrix/axes.hpp"

#include <algorithm>
#include <format>
#include <memory>
#include <tuple>

#include "coxmed/core/error.hpp"
#include "coxmed/core/limits.hpp"
#include "coxmed/io/delimited.hpp"

namespace coxmed::reading {
namespace {

/// The number of names that are read to classify a list.
constexpr std::size_t sampled_name_count = 5000;

bool is_prefixed_number(std::string_view name, std::string_view prefix) {
    return name.starts_with(prefix) && name.size() >= prefix.size() + 4 &&
           name.substr(prefix.size(), 4).find_first_not_of("0123456789") == std::string_view::npos;
}

/// Matches Illumina and Ensembl probe ids, and TCGA, GEO and Illumina (200123456_R01C01) sample ids.
AxisRole infer_role_from_name(std::string_view name) {
    for (const std::string_view prefix : {"cg", "ENSG", "ILMN_"}) {
        if (is_prefixed_number(name, prefix)) return AxisRole::probes;
    }
    const bool is_slide_position =
        name.size() > 7 && name[name.size() - 3] == 'C' && name.substr(name.size() - 7).starts_with("_R0");
    return is_slide_position || name.starts_with("TCGA") || is_prefixed_number(name, "GSM") ? AxisRole::samples
                                                                                            : AxisRole::unknown;
}

AxisRole infer_role_from_names(const TextList& names) {
    std::array<std::size_t, 3> counts{};
    for (std::size_t i = 0; i < names.size(); ++i)
        ++counts.at(static_cast<std::size_t>(infer_role_from_name(names[i])));
    return static_cast<AxisRole>(std::ranges::max_element(counts) - counts.begin());
}

/// A candidate list and the statistics of its first names.
struct NameCandidate {
    const NameSource* source = nullptr;
    std::size_t examined_count = 0;
    std::size_t match_count = 0;  ///< Distinct names that are phenotype ids.
    AxisRole role = AxisRole::unknown;
    const NameSource* tied_source = nullptr;  ///< Another list with the same score.
    TextList names;                           ///< A prefix of the list. Empty if it is unreadable.
    bool has_known_names = false;             ///< They match a known id pattern, such as Illumina's.
    bool may_be_distinct = true;

    [[nodiscard]] auto compute_score() const {
        return std::tuple{match_count > 0 && source->priority == NamePriority::declared,
                          match_count,
                          source->axis.has_value(),
                          source->priority,
                          role != AxisRole::unknown,
                          has_known_names,
                          may_be_distinct};
    }
};

NameCandidate evaluate_candidate(const NameSource& source, const SampleMatchCounter& overlap, std::size_t max_count) {
    NameCandidate candidate{.source = &source, .role = source.role};
    TextList names;
    try {
        names = source.read(max_count);
    } catch (const InputError&) {
        return candidate;  // read_axis_names throws the error again if this list is selected
    }
    candidate.examined_count = names.size();
    candidate.names = names.first(sampled_name_count);
    candidate.may_be_distinct = NameIndex{candidate.names}.duplicates().empty();
    if (const AxisRole role = infer_role_from_names(names); role != AxisRole::unknown) {
        candidate.role = role;
        candidate.has_known_names = true;
    }
    if (overlap && source.length <= max_samples) {
        std::vector distinct = names.to_strings();
        std::ranges::sort(distinct);
        distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
        candidate.match_count = overlap(distinct);
    }
    return candidate;
}

std::vector<NameCandidate> evaluate_candidates(const AxisMetadata& metadata, const SampleMatchCounter& overlap) {
    std::vector<NameCandidate> candidates;
    candidates.reserve(metadata.candidates.size());
    for (const NameSource& source : metadata.candidates)
        candidates.push_back(evaluate_candidate(source, overlap, sampled_name_count));
    if (overlap && !metadata.user_sample_names && std::ranges::none_of(candidates, &NameCandidate::match_count)) {
        for (NameCandidate& candidate : candidates) {
            if (candidate.examined_count == candidate.source->length || candidate.role == AxisRole::probes) continue;
            candidate = evaluate_candidate(*candidate.source, overlap, max_samples);
        }
    }
    return candidates;
}

/// The highest-scoring list for `axis`, except `excluded`, which is assigned to the other axis.
NameCandidate find_best_list(std::span<const NameCandidate> candidates, std::size_t axis, std::size_t length,
                             const NameSource* excluded) {
    NameCandidate best;
    for (const NameCandidate& candidate : candidates) {
        const NameSource& source = *candidate.source;
        if (&source == excluded || source.length != length || source.axis.value_or(axis) != axis) continue;
        if (best.source == nullptr || candidate.compute_score() > best.compute_score()) {
            best = candidate;
        } else if (candidate.compute_score() == best.compute_score() && candidate.names != best.names) {
            best.tied_source = &source;
        }
    }
    return best;
}

using AxisLists = std::array<NameCandidate, 2>;

AxisLists assign_lists(std::span<const NameCandidate> candidates, Shape shape) {
    // In a square matrix both axes have the same candidates, so lists with a declared axis are assigned first.
    std::vector<NameCandidate> declared_lists;
    std::ranges::copy_if(candidates, std::back_inserter(declared_lists),
                         [](const NameCandidate& list) { return list.source->axis.has_value(); });
    AxisLists lists;
    for (const std::size_t axis : {0U, 1U}) {
        if (shape[0] == shape[1]) lists.at(axis) = find_best_list(declared_lists, axis, shape.at(axis), nullptr);
    }
    for (const std::size_t axis : {0U, 1U}) {
        if (lists.at(axis).source == nullptr)
            lists.at(axis) = find_best_list(candidates, axis, shape.at(axis), lists.at(1 - axis).source);
    }
    if (lists[0].tied_source == lists[1].source) lists[0].tied_source = nullptr;
    return lists;
}

std::optional<std::size_t> select_unique_axis(bool is_row_axis, bool is_column_axis) {
    return is_row_axis == is_column_axis ? std::nullopt : std::optional<std::size_t>{is_row_axis ? 0 : 1};
}

bool matches_axis(const NameSource& list, std::size_t axis, const AxisMetadata& metadata) {
    if (list.axis.value_or(axis) != axis) return false;
    return axis == 0 && metadata.has_unread_rows ? list.length >= metadata.shape[0]
                                                 : list.length == metadata.shape.at(axis);
}

/// Infers the sample axis from the lengths of the user's lists.
std::optional<std::size_t> infer_axis_from_user_lists(const AxisMetadata& metadata) {
    const auto is_feasible = [&](std::size_t axis) {
        return (!metadata.user_sample_names || matches_axis(*metadata.user_sample_names, axis, metadata)) &&
               (!metadata.user_probe_names || matches_axis(*metadata.user_probe_names, 1 - axis, metadata));
    };
    return select_unique_axis(is_feasible(0), is_feasible(1));
}

/// Infers the sample axis from matches with the phenotype ids, or else from the name patterns.
std::optional<std::size_t> infer_axis_from_names(const AxisLists& lists, const AxisMetadata& metadata) {
    const auto has_more_matches = [](const NameCandidate& a, const NameCandidate& b) {
        return a.match_count > 2 * b.match_count ||
               (a.match_count > b.match_count && a.match_count * b.examined_count > b.match_count * a.examined_count);
    };
    if (const auto axis =
            select_unique_axis(has_more_matches(lists[0], lists[1]), has_more_matches(lists[1], lists[0])))
        return axis;
    const auto has_sample_role = [&](std::size_t axis) {
        return lists.at(axis).role == AxisRole::samples || lists.at(1 - axis).role == AxisRole::probes;
    };
    if (const auto axis = select_unique_axis(has_sample_role(0), has_sample_role(1))) return axis;
    if (metadata.user_sample_names.has_value() == metadata.user_probe_names.has_value()) return {};
    const auto unnamed_axis = select_unique_axis(lists[0].source == nullptr, lists[1].source == nullptr);
    return unnamed_axis && metadata.user_probe_names ? 1 - *unnamed_axis : unnamed_axis;
}

[[noreturn]] void throw_ambiguous_axis(const AxisMetadata& metadata, std::string_view reason) {
    throw InputError(
        std::format("{}: the matrix has {} rows and {} columns, and {}. Specify the sample axis with "
                    "--samples-in rows or --samples-in columns{}",
                    metadata.file, metadata.shape[0], metadata.shape[1], reason, metadata.axis_hint));
}

std::size_t find_sample_axis(AxisLists& lists, const AxisMetadata& metadata, bool has_phenotypes) {
    std::optional<std::size_t> specified_axis;
    if (metadata.samples_in != SampleAxis::automatic) specified_axis = metadata.samples_in == SampleAxis::rows ? 0 : 1;
    if (!specified_axis) specified_axis = infer_axis_from_user_lists(metadata);
    const auto inferred_axis = infer_axis_from_names(lists, metadata);
    const auto has_declared_axis = [](const NameCandidate& list) {
        return list.source != nullptr && list.source->axis;
    };
    const bool is_undeclared_square = metadata.shape[0] == metadata.shape[1] &&
                                      std::ranges::any_of(lists, &NameCandidate::source) &&
                                      std::ranges::none_of(lists, has_declared_axis);
    if (is_undeclared_square) {
        if (!specified_axis) throw_ambiguous_axis(metadata, "the file does not declare the axis of the sample names");
        if (!inferred_axis && !(metadata.user_sample_names && metadata.user_probe_names)) {
            throw InputError(
                std::format("{}: the matrix is square, and its name lists are indistinguishable. Specify "
                            "--sample-names and --probe-names",
                            metadata.file));
        }
        if (inferred_axis != specified_axis) std::swap(lists[0], lists[1]);
    }
    if (specified_axis) return *specified_axis;
    if (inferred_axis) return *inferred_axis;
    if (lists[0].match_count > 0) throw_ambiguous_axis(metadata, "the names of both match ids of the phenotype table");
    if (metadata.default_sample_axis) return *metadata.default_sample_axis;
    // No id matches in either orientation. The caller reports that with examples of both lists.
    if (has_phenotypes && lists[0].source && lists[1].source) return metadata.shape[0] < metadata.shape[1] ? 0 : 1;
    if (!lists[0].source && !lists[1].source && !metadata.user_sample_names) {
        throw_ambiguous_axis(metadata, "no names. Specify them with --sample-names and --probe-names");
    }
    throw_ambiguous_axis(metadata, "the sample axis cannot be inferred");
}

/// Reads the names of `axis`, preferring `user_list`, and appends their location to `description`.
TextList read_axis_names(const AxisMetadata& metadata, const std::optional<NameSource>& user_list,
                         const NameCandidate& candidate, std::size_t axis, std::string_view axis_name,
                         std::string& description) {
    const NameSource* source = user_list ? &*user_list : candidate.source;
    if (source == nullptr) {
        description += std::format("; no {} names", axis_name);
        return {};
    }
    if (user_list && !matches_axis(*user_list, axis, metadata)) {
        throw InputError(std::format(
            "{}: --{}-names {} has {} names, which do not match the {}s of a matrix with {} rows and {} columns",
            metadata.file, axis_name, user_list->location, user_list->length, axis_name, metadata.shape[0],
            metadata.shape[1]));
    }
    if (!user_list && candidate.tied_source != nullptr) {
        throw InputError(std::format("{0}: both {1} and {2} could be the {3} names. Select one with --{3}-names",
                                     metadata.file, quote_text(source->location),
                                     quote_text(candidate.tied_source->location), axis_name));
    }
    description += std::format("; {} names from {}", axis_name, source->location);
    return source->read(metadata.shape.at(axis));
}

void check_limit(const std::string& file, std::size_t count, std::size_t limit, std::string_view axis_name) {
    if (count > limit)
        throw InputError(std::format("{}: the matrix has {} {}, and the limit is {}", file, count, axis_name, limit));
}

void check_sample_names(const std::string& file, const TextList& names, const SampleMatchCounter& overlap) {
    const NameIndex index{names};
    if (const auto unnamed_sample = index.find("")) {
        throw InputError(std::format("{}: sample {} has no name. Name it, or specify all names with --sample-names",
                                     file, *unnamed_sample + 1));
    }
    if (index.duplicates().empty() || !has_matched_duplicates(names, overlap)) return;
    const std::size_t duplicate = index.duplicates().front();
    throw InputError(
        std::format("{}: the sample name {} is duplicated, as samples {} and {}. Rename or remove one, or specify "
                    "distinct names with --sample-names",
                    file, quote_text(names[duplicate]), *index.find(names[duplicate]) + 1, duplicate + 1));
}

}  // namespace

bool has_matched_duplicates(const TextList& names, const SampleMatchCounter& overlap) {
    const NameIndex index{names};
    if (index.duplicates().empty()) return false;
    std::vector<std::string> duplicate_names;
    duplicate_names.reserve(index.duplicates().size());
    for (const std::size_t name_index : index.duplicates()) duplicate_names.emplace_back(names[name_index]);
    return !overlap || overlap(duplicate_names) > 0 || overlap(names.to_strings()) == 0;
}

void check_shape(const std::string& file, Shape shape) {
    const auto [min_extent, max_extent] = std::ranges::minmax(shape);
    if (min_extent == 0)
        throw InputError(
            std::format("{}: the matrix is empty: it has {} rows and {} columns", file, shape[0], shape[1]));
    check_limit(file, max_extent, max_probes, "probes");
    check_limit(file, min_extent, max_samples, "samples");
}

Axes resolve_axes(const AxisMetadata& metadata, const SampleMatchCounter& overlap) {
    check_shape(metadata.file, metadata.shape);
    AxisLists lists = assign_lists(evaluate_candidates(metadata, metadata.is_native ? SampleMatchCounter{} : overlap),
                                   metadata.shape);
    const auto list_count = std::ranges::count_if(lists, &NameCandidate::source) + (metadata.user_probe_names ? 1 : 0) +
                            (metadata.user_sample_names ? 1 : 0);
    if (list_count < 2 && !metadata.names_error.empty())
        throw InputError(metadata.names_error + ", or specify the names with --probe-names or --sample-names");
    Axes axes{.sample_axis = find_sample_axis(lists, metadata, static_cast<bool>(overlap))};
    const std::size_t probe_axis = 1 - axes.sample_axis;
    axes.probe_count = metadata.shape.at(probe_axis);
    axes.sample_count = metadata.shape.at(axes.sample_axis);
    check_limit(metadata.file, axes.sample_count, max_samples, "samples");
    axes.description =
        std::format("{}{} probes in {} x {}{} samples", metadata.has_unread_rows && probe_axis == 0 ? "the first " : "",
                    axes.probe_count, probe_axis == 0 ? "rows" : "columns",
                    metadata.has_unread_rows && probe_axis == 1 ? "the first " : "", axes.sample_count);
    axes.probe_names = read_axis_names(metadata, metadata.user_probe_names, lists.at(probe_axis), probe_axis, "probe",
                                       axes.description);
    axes.sample_names = read_axis_names(metadata, metadata.user_sample_names, lists.at(axes.sample_axis),
                                        axes.sample_axis, "sample", axes.description);
    check_sample_names(metadata.file, axes.sample_names, overlap);
    return axes;
}

AxisRole infer_role_from_title(std::string_view title) {
    const std::string lower = to_lower_case(title);
    const auto contains_any = [&](std::initializer_list<std::string_view> words) {
        return std::ranges::any_of(words, [&](std::string_view word) { return lower.contains(word); });
    };
    const bool has_probe_keyword = contains_any({"probe", "cpg", "site", "gene", "feature", "marker", "ilmn"});
    const bool has_sample_keyword =
        contains_any({"sample", "patient", "subject", "barcode", "basename", "sentrix", "cellid"});
    if (has_probe_keyword == has_sample_keyword) return AxisRole::unknown;
    return has_probe_keyword ? AxisRole::probes : AxisRole::samples;
}

bool is_heading(std::string_view cell) {
    static constexpr std::array<std::string_view, 30> headings{
        "",      "x",      "rn",       "id",     "ids",    "name",    "names",    "index",      "rownames", "colnames",
        "idref", "ilmnid", "targetid", "cpg",    "cpgs",   "cpgid",   "probe",    "probes",     "probeid",  "probename",
        "gene",  "geneid", "feature",  "marker", "sample", "samples", "sampleid", "samplename", "patient",  "barcode"};
    std::string word = to_lower_case(cell);
    std::erase_if(word, [](char c) { return std::string_view{" _.-#"}.contains(c); });
    return std::ranges::contains(headings, word);
}

NameSource read_name_source(const std::filesystem::path& path, Shape shape) {
    std::vector names = read_name_list(path);
    const bool has_extra_entry =
        !std::ranges::contains(shape, names.size()) && std::ranges::contains(shape, names.size() - 1);
    const auto is_first_atypical = [&] {
        const auto has_digit = [](const std::string& name) {
            return name.find_first_of("0123456789") != std::string::npos;
        };
        return names[0] == "V1" || (!has_digit(names[0]) && std::all_of(names.begin() + 1, names.end(), has_digit));
    };
    if (!names.empty() && (is_heading(names[0]) || (has_extra_entry && is_first_atypical())))
        names.erase(names.begin());
    return {
        .location = path.string(),
        .length = names.size(),
        .read = [list = std::make_shared<TextList>(names)](std::size_t max_count) { return list->first(max_count); }};
}

}  // namespace coxmed::reading
