#include "io/study/samples.hpp"

#include <algorithm>
#include <format>
#include <limits>
#include <map>
#include <ranges>
#include <set>

#include "coxmed/io/delimited.hpp"
#include "io/study/attrition.hpp"
#include "io/study/barcode.hpp"
#include "io/study/outcome.hpp"
#include "io/study/row_filter.hpp"
#include "io/study/sample_ids.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

constexpr std::size_t unlisted_rank = std::numeric_limits<std::size_t>::max();

void record_dropped(StudySummary& summary, const std::string& reason, std::vector<std::string> ids) {
    if (ids.empty()) return;
    const std::size_t count = ids.size();
    const auto examples_end = ids.begin() + static_cast<std::ptrdiff_t>(std::min<std::size_t>(count, 5));
    std::ranges::partial_sort(ids, examples_end);
    summary.dropped.push_back({reason, count, {ids.begin(), examples_end}});
}

RowList list_selected_rows(const std::vector<bool>& mask) {
    RowList rows;
    for (std::uint32_t row = 0; row < mask.size(); ++row) {
        if (mask[row]) rows.push_back(row);
    }
    return rows;
}

/// Whether each of `names` matches one of `others`.
std::vector<bool> find_matched_names(std::span<const std::string_view> names,
                                     std::span<const std::string_view> others) {
    std::vector<bool> found(names.size());
    for (const IdLink& link : link_ids(others, names)) found[link.right] = true;
    return found;
}

std::vector<std::string_view> make_views(std::span<const std::string> texts) { return {texts.begin(), texts.end()}; }

}  // namespace

SampleSelector::SampleSelector(const Cells& cells, const ColumnRoles& roles, const StudyOptions& options,
                               StudySummary& summary)
    : cells_(cells),
      table_(cells.table()),
      roles_(roles),
      options_(options),
      summary_(summary),
      where_mask_(evaluate_where_conditions(cells, options.where)),
      rows_(list_all_rows(table_)),
      candidates_(table_, roles, list_selected_rows(where_mask_)),
      id_column_(roles.id) {
    summary.phenotype_file = table_.file();
    summary.table_row_count = table_.rows();
}

std::string SampleSelector::get_id(std::size_t row) const {
    const std::string_view cell = id_column_ ? table_.cell(*id_column_, row) : "";
    return cell.empty() ? table_.describe_row(row) : std::string{cell};
}

void SampleSelector::drop_rows(const std::string& reason, const auto& should_drop) {
    std::vector<std::string> ids;
    std::erase_if(rows_, [&](std::size_t row) { return should_drop(row) && (ids.push_back(get_id(row)), true); });
    record_dropped(summary_, reason, std::move(ids));
}

void SampleSelector::drop_samples(const std::string& reason, const auto& should_drop) {
    std::vector<std::string> ids;
    std::erase_if(samples_,
                  [&](Sample sample) { return should_drop(sample.row) && (ids.push_back(get_id(sample.row)), true); });
    record_dropped(summary_, reason, std::move(ids));
}

void SampleSelector::match_by_name(std::span<const std::string> sample_names) {
    const std::vector names = make_views(sample_names);
    id_column_ = candidates_.select_column(names);
    summary_.id_column = table_.name(*id_column_);
    summary_.matrix_sample_count = names.size();
    drop_rows("excluded by --where", [&](std::size_t row) { return !where_mask_[row]; });
    drop_rows("without an id", [&](std::size_t row) { return table_.cell(*id_column_, row).empty(); });

    std::vector usable = names;
    if (!options_.keep_samples.empty()) keep_listed_samples(usable);
    if (!options_.tcga_sample_types.empty()) keep_sample_types(usable);
    const std::vector links = link_ids(get_cells(table_, *id_column_, rows_), usable);
    if (links.empty() && rows_.size() == table_.rows() && usable == names) candidates_.throw_no_overlap(names);
    for (const IdLink& link : links) samples_.push_back({rows_[link.left], link.right});
    summary_.id_matching = describe_links(links);
    if (options_.tcga_sample_types.size() > 1) keep_preferred_arrays(usable);
    merge_duplicate_rows(names);
    check_one_to_one(names);
    record_unmatched(names, usable);
}

void SampleSelector::match_by_position(std::size_t sample_count) {
    if (sample_count != table_.rows()) {
        throw InputError(std::format("{} has {} rows and the matrix {} samples, so they cannot be matched by position",
                                     table_.file(), table_.rows(), sample_count));
    }
    if (!id_column_ && !(options_.keep_samples.empty() && options_.tcga_sample_types.empty())) {
        throw InputError("with --match-by-position, --keep-samples and --tcga-sample-type need --id");
    }
    if (id_column_) summary_.id_column = table_.name(*id_column_);
    summary_.id_matching = "by position";
    summary_.matrix_sample_count = sample_count;
    drop_rows("excluded by --where", [&](std::size_t row) { return !where_mask_[row]; });
    std::vector<std::string_view> no_names;
    if (!options_.keep_samples.empty()) keep_listed_samples(no_names);
    if (!options_.tcga_sample_types.empty()) keep_sample_types(no_names);
    for (const std::uint32_t row : rows_) samples_.push_back({row, row});
}

/// The list may name rows or arrays. Unlisted arrays become empty names.
void SampleSelector::keep_listed_samples(std::vector<std::string_view>& names) {
    std::vector entries = read_name_list(options_.keep_samples);
    std::ranges::sort(entries);
    entries.erase(std::ranges::unique(entries).begin(), entries.end());
    const std::vector list = make_views(entries);
    const std::vector ids = get_cells(table_, *id_column_, list_all_rows(table_));

    std::vector<bool> is_row_listed(ids.size());
    std::vector<bool> is_entry_matched(list.size());
    for (const IdLink& link : link_ids(ids, list)) is_row_listed[link.left] = is_entry_matched[link.right] = true;
    if (!std::ranges::contains(is_entry_matched, true)) {
        throw InputError(
            std::format("{}: no name in the list for --keep-samples is an id of {}. The list has {}; the ids are {}",
                        options_.keep_samples.string(), table_.file(),
                        list.empty() ? "none" : format_quoted_list(list, 3), format_quoted_list(ids, 3)));
    }
    std::vector<std::string_view> unmatched;
    for (const std::size_t entry : std::views::iota(0UZ, list.size())) {
        if (!is_entry_matched[entry] && fold_case(list[entry]) != fold_case(summary_.id_column))
            unmatched.push_back(list[entry]);
    }
    if (!unmatched.empty()) {
        summary_.notices.push_back(
            std::format("--keep-samples lists ids that the phenotype table lacks: {}.", format_quoted_list(unmatched)));
    }
    drop_rows("not in --keep-samples", [&](std::size_t row) { return !is_row_listed[row]; });
    const std::vector is_name_listed = find_matched_names(names, list);
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (!is_name_listed[i]) names[i] = {};
    }
}

/// The rank of `name` among the codes of --tcga-sample-type: vials in their order, then types in theirs. 0 for a
/// name without a type, and unlisted_rank for one that has none of the codes.
std::size_t SampleSelector::get_sample_code_rank(std::string_view name) const {
    const std::optional<Barcode> barcode = Barcode::parse(name);
    if (!barcode || barcode->sample_type().empty()) return 0;
    const std::vector<std::string>& codes = options_.tcga_sample_types;
    std::size_t rank = unlisted_rank;
    for (std::size_t i = 0; i < codes.size(); ++i) {
        if (barcode->has_sample_code(codes[i])) rank = std::min(rank, is_all_digits(codes[i]) ? codes.size() + i : i);
    }
    return rank;
}

/// Barcodes without a sample type are kept.
void SampleSelector::keep_sample_types(std::vector<std::string_view>& names) {
    bool has_sample_type = false;
    const auto is_other_type = [&](std::string_view name) {
        const std::optional<Barcode> barcode = Barcode::parse(name);
        has_sample_type = has_sample_type || (barcode && !barcode->sample_type().empty());
        return get_sample_code_rank(name) == unlisted_rank;
    };
    drop_rows("of another TCGA sample type", [&](auto row) { return is_other_type(table_.cell(*id_column_, row)); });
    std::ranges::replace_if(names, is_other_type, std::string_view{});
    if (!has_sample_type)
        throw InputError("--tcga-sample-type needs barcodes such as TCGA-05-4384-01, but no sample has one");
}

/// Of a row's arrays, keeps those with the earliest code. The others become empty names.
void SampleSelector::keep_preferred_arrays(std::vector<std::string_view>& names) {
    std::vector best_ranks(table_.rows(), unlisted_rank);
    for (const auto [row, position] : samples_)
        best_ranks[row] = std::min(best_ranks[row], get_sample_code_rank(names[position]));
    for (const auto [row, position] : samples_) {
        if (get_sample_code_rank(names[position]) > best_ranks[row]) names[position] = {};
    }
    std::erase_if(samples_, [&](Sample sample) { return names[sample.position].empty(); });
}

/// The rows of one array are one sample if they agree in the model's columns. Throws if they do not.
void SampleSelector::merge_duplicate_rows(std::span<const std::string_view> names) {
    std::ranges::sort(samples_, {},
                      [&](Sample s) { return std::tuple{s.position, table_.cell(*id_column_, s.row), s.row}; });
    const auto is_same_array = [](Sample a, Sample b) { return a.position == b.position; };
    const std::vector columns = roles_.list_variables();
    std::vector<bool> is_duplicate(table_.rows());
    for (const auto group : samples_ | std::views::chunk_by(is_same_array)) {
        const std::size_t first = group.front().row;
        for (const auto [row, position] : group | std::views::drop(1)) {
            is_duplicate[row] = true;
            const auto differing = std::ranges::find_if(columns, [&](std::size_t column) {
                return make_level_key(table_.cell(column, row)) != make_level_key(table_.cell(column, first)) &&
                       !(cells_.is_missing(column, row) && cells_.is_missing(column, first));
            });
            if (differing == columns.end()) continue;
            throw InputError(std::format(
                "{}: sample {} has several rows that differ in {}: {} on {}, {} on {}. Keep one row for each sample, "
                "or choose with --where",
                table_.file(), quote_text(names[position]), quote_text(table_.name(*differing)),
                quote_text(get_id(first)), table_.describe_row(first), quote_text(get_id(row)),
                table_.describe_row(row)));
        }
    }
    samples_.erase(std::ranges::unique(samples_, is_same_array).begin(), samples_.end());
    for (const Sample sample : samples_) is_duplicate[sample.row] = false;
    drop_rows("repeating another row", [&](std::size_t row) { return is_duplicate[row]; });
}

/// Suggests the --tcga-sample-type that keeps the most frequent tumour type, if it leaves each row one array. Else
/// empty.
std::string SampleSelector::suggest_sample_codes(std::span<const std::string_view> names) const {
    std::map<std::string, std::vector<std::pair<std::uint32_t, std::string>>> vials_by_type;
    for (const auto [row, position] : samples_) {
        const std::optional<Barcode> barcode = Barcode::parse(names[position]);
        if (barcode && barcode->sample_type().starts_with('0'))
            vials_by_type[std::string{barcode->sample_type()}].emplace_back(row, barcode->get_vial());
    }
    if (vials_by_type.empty()) return {};
    const auto& [type, vials] =
        *std::ranges::max_element(vials_by_type, {}, [](const auto& entry) { return entry.second.size(); });
    if (std::set(std::from_range, vials).size() < vials.size()) return {};
    if (std::set(std::from_range, vials | std::views::keys).size() == vials.size())
        return ", or add --tcga-sample-type " + type + " for the tumours of that type";
    const std::set<std::string> codes{std::from_range, vials | std::views::values};
    return std::format(", or add --tcga-sample-type {} for each patient's first vial",
                       std::string{std::from_range, codes | std::views::join_with(',')});
}

void SampleSelector::check_one_to_one(std::span<const std::string_view> names) const {
    std::vector<std::uint32_t> array_counts(table_.rows());
    for (const Sample sample : samples_) ++array_counts[sample.row];
    std::string listing;
    std::size_t ambiguous_count = 0;
    for (std::size_t row = 0; row < table_.rows(); ++row) {
        if (array_counts[row] < 2 || ++ambiguous_count > 5) continue;
        std::vector<std::string_view> arrays;
        for (const Sample sample : samples_) {
            if (sample.row == row) arrays.push_back(names[sample.position]);
        }
        std::ranges::sort(arrays);
        listing += std::format("\n  {}: {}", quote_text(get_id(row)), format_quoted_list(arrays));
    }
    if (ambiguous_count == 0) return;
    throw InputError(std::format(
        "{}: {} of its ids match several arrays of the matrix{}:{}\nChoose one for each: list the arrays "
        "to use in a file for --keep-samples{}",
        table_.file(), ambiguous_count, ambiguous_count > 5 ? ", such as" : "", listing, suggest_sample_codes(names)));
}

void SampleSelector::record_unmatched(std::span<const std::string_view> names,
                                      std::span<const std::string_view> usable_names) {
    std::vector<bool> is_row_matched(table_.rows());
    std::vector<std::string_view> unmatched_names{names.begin(), names.end()};
    for (const Sample sample : samples_) {
        is_row_matched[sample.row] = true;
        unmatched_names[sample.position] = {};
    }
    // An array whose row was excluded has been counted with that row.
    std::vector excluded = get_cells(table_, *id_column_, list_all_rows(table_));
    for (const std::size_t row : rows_) excluded[row] = {};
    const std::vector is_counted = find_matched_names(unmatched_names, excluded);
    drop_rows("not in the matrix", [&](std::size_t row) { return !is_row_matched[row]; });

    std::vector<std::string> unselected;
    std::vector<std::string> without_row;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (unmatched_names[i].empty() || is_counted[i]) continue;
        (usable_names[i].empty() ? unselected : without_row).emplace_back(names[i]);
    }
    record_dropped(summary_, "arrays not chosen", std::move(unselected));
    record_dropped(summary_, "not in the phenotype table", std::move(without_row));

    const auto normal_count = std::ranges::count_if(samples_, [&](Sample sample) {
        const std::optional<Barcode> barcode = Barcode::parse(names[sample.position]);
        return barcode && barcode->sample_type().starts_with('1');
    });
    if (normal_count > 0 && std::cmp_less(normal_count, samples_.size()) && options_.tcga_sample_types.empty()) {
        summary_.notices.push_back(
            std::format("By their barcodes, {} of the matched arrays are normal tissue. --tcga-sample-type 01 keeps "
                        "only primary tumours.",
                        normal_count));
    }
}

void SampleSelector::keep_complete_cases() {
    table_.check_shape(list_rows());
    check_compared_cells(cells_, options_.where, list_rows());
    if (roles_.event) check_attrition(cells_, roles_, list_rows());
    for (const std::size_t column : roles_.list_variables()) {
        drop_samples("missing " + table_.name(column), [&](std::size_t row) { return cells_.is_missing(column, row); });
    }
    if (roles_.weights) {
        const RowList weighted = list_rows();
        std::vector<bool> has_zero_weight(table_.rows());
        for (const auto [row, weight] : std::views::zip(weighted, cells_.parse_numbers(*roles_.weights, weighted))) {
            has_zero_weight[row] = weight == 0;
        }
        drop_samples("with weight 0", [&](std::size_t row) { return has_zero_weight[row]; });
    }
    if (roles_.event && roles_.entry && !samples_.empty()) {
        const std::vector is_empty = find_empty_intervals(cells_, roles_, options_.date_order, list_rows());
        drop_samples("exiting at entry", [&](std::size_t row) { return is_empty[row]; });
    }
    if (samples_.empty()) {
        const auto describe_dropped = [](const DroppedSamples& d) { return std::format("{} {}", d.count, d.reason); };
        throw InputError(
            std::format("{}: no sample is left to analyse. Dropped: {}", table_.file(),
                        format_truncated_list(summary_.dropped | std::views::transform(describe_dropped), 20)));
    }
    if (id_column_) std::ranges::stable_sort(samples_, {}, [&](Sample s) { return table_.cell(*id_column_, s.row); });
    summary_.used_sample_count = samples_.size();
    if (id_column_ && roles_.event && !roles_.cluster) warn_of_repeated_patients();
}

void SampleSelector::drop_failed_arrays(std::span<const std::size_t> indexes) {
    std::vector<bool> has_failed(table_.rows());
    for (const std::size_t index : indexes) has_failed[samples_[index].row] = true;
    drop_samples("missing most probes", [&](std::size_t row) { return has_failed[row]; });
    summary_.used_sample_count = samples_.size();
}

void SampleSelector::warn_of_repeated_patients() {
    Dictionary patients;
    std::size_t barcode_count = 0;
    for (const Sample sample : samples_) {
        const std::optional<Barcode> barcode = Barcode::parse(table_.cell(*id_column_, sample.row));
        if (!barcode) continue;
        patients.add(barcode->patient());
        ++barcode_count;
    }
    if (patients.size() == barcode_count) return;
    summary_.notices.push_back(std::format(
        "By their barcodes, {} samples come from {} patients, and are analysed as if independent. In a scan, --cluster "
        "{} adjusts for that.",
        barcode_count, patients.size(), quote_text(std::format("{}:{}", summary_.id_column, patients[0].size()))));
}

RowList SampleSelector::list_rows() const {
    return samples_ | std::views::transform(&Sample::row) | std::ranges::to<RowList>();
}

std::vector<std::size_t> SampleSelector::list_positions() const {
    return samples_ | std::views::transform(&Sample::position) | std::ranges::to<std::vector<std::size_t>>();
}

std::vector<std::string> SampleSelector::list_ids() const {
    return samples_ | std::views::transform([&](Sample sample) { return get_id(sample.row); }) |
           std::ranges::to<std::vector>();
}

}  // namespace coxmed::pheno
