#include "io/study/id_column.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <format>
#include <ranges>

#include "coxmed/io/delimited.hpp"
#include "io/study/sample_ids.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

constexpr std::size_t column_mask_bits = 64;

bool is_id_heading(std::string_view heading) {
    const std::string name = to_lower_case(heading);
    return name.ends_with("id") || name.contains("sample") || name.contains("barcode");
}

/// Tests the first 1,000 values. Measurements such as 0.25 are not ids.
bool is_id_candidate(const Table& table, std::size_t column, const RowList& rows) {
    if (column == 0 || is_id_heading(table.name(column))) return true;
    Dictionary distinct;
    std::size_t value_count = 0;
    std::size_t fraction_count = 0;
    for (const std::size_t row : rows) {
        const std::string_view cell = table.cell(column, row);
        if (is_missing_token(cell)) continue;
        distinct.add(cell);
        if (cell.contains('.') && parse_number(cell)) ++fraction_count;
        if (++value_count == 1000) break;
    }
    return 4 * distinct.size() > value_count && 2 * fraction_count <= value_count;
}

/// Whether a column contains the row numbers that R or pandas wrote, which need not be the numbers of any samples.
/// Where rows were sorted or filtered, only another column of ids distinguishes such numbers from row names that are
/// ids.
bool is_row_index(const Table& table, std::size_t column) {
    constexpr auto index_names = std::to_array<std::string_view>(
        {"", "column", "unnamed", "x", "v", "index", "level", "row", "rowid", "rownames", "rownumber"});
    if (table.separator() == 0 || !std::ranges::contains(index_names, extract_letters(table.name(column))))
        return false;
    const std::size_t first_number = table.cell(column, 0) == "0" ? 0 : 1;
    bool is_consecutive = true;
    for (std::size_t row = 0; row < table.rows(); ++row) {
        const std::string_view cell = table.cell(column, row);
        if (!is_all_digits(cell) || (cell.starts_with('0') && cell != "0") ||
            parse_number(cell) > 100 * static_cast<double>(table.rows()))
            return false;
        is_consecutive = is_consecutive && cell == std::to_string(row + first_number);
    }
    const auto is_other_id_column = [&](std::size_t other) {
        if (other == column || !is_id_heading(table.name(other))) return false;
        Dictionary distinct;
        for (std::size_t row = 0; row < table.rows(); ++row) distinct.add(table.cell(other, row));
        return distinct.size() == table.rows();
    };
    return is_consecutive || std::ranges::any_of(std::views::iota(0UZ, table.columns()), is_other_id_column);
}

/// The mapping from samples to rows under one id column.
struct IdPairing {
    static constexpr std::int64_t none = -1;
    static constexpr std::int64_t multiple = -2;

    std::size_t column = 0;
    std::vector<std::int64_t> row_of_sample;
    std::size_t paired_count = 0;  ///< Samples with one row.
    std::size_t exact_count = 0;

    IdPairing(const Table& table, std::size_t id_column, const RowList& rows, std::span<const std::string_view> names)
        : column(id_column), row_of_sample(names.size(), none) {
        for (const IdLink& link : link_ids(get_cells(table, column, rows), names)) {
            row_of_sample[link.right] = row_of_sample[link.right] == none ? link.left : multiple;
            if (link.part == IdPart::whole && link.rule == IdMatchRule::exact) ++exact_count;
        }
        paired_count = std::ranges::count_if(row_of_sample, [](std::int64_t row) { return row >= 0; });
    }

    [[nodiscard]] bool conflicts_with(const IdPairing& other) const {
        return !std::ranges::equal(row_of_sample, other.row_of_sample,
                                   [](auto a, auto b) { return a == b || a < 0 || b < 0; });
    }
};

}  // namespace

std::vector<std::string_view> get_cells(const Table& table, std::size_t column, const RowList& rows) {
    std::vector<std::string_view> cells;
    cells.reserve(rows.size());
    for (const std::size_t row : rows) cells.push_back(table.cell(column, row));
    return cells;
}

IdCandidates::IdCandidates(const Table& table, const ColumnRoles& roles, RowList rows)
    : table_(table), rows_(std::move(rows)) {
    std::vector variables = roles.list_variables();
    if (roles.cluster) std::erase(variables, *roles.cluster);
    for (std::size_t column = 0; column < table.columns(); ++column) {
        if (roles.id ? column != *roles.id
                     : std::ranges::contains(variables, column) || !is_id_candidate(table, column, rows_))
            continue;
        if (!roles.id && is_row_index(table, column)) {
            row_index_column_ = column;
        } else {
            columns_.push_back(column);
        }
    }
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        visit_id_keys(get_cells(table, columns_[i], rows_), false, [&](std::size_t /*index*/, const std::string& key) {
            const std::uint32_t id = id_keys_.add(key);
            column_masks_.resize(id_keys_.size());
            column_masks_[id] |= std::uint64_t{1} << (i % column_mask_bits);
        });
    }
}

std::vector<std::size_t> IdCandidates::count_overlaps(std::span<const std::string_view> names) const {
    std::vector<std::uint64_t> name_masks(names.size());
    const auto add_column_mask = [&](std::size_t index, const std::string& key) {
        if (const std::optional<std::uint32_t> id = id_keys_.find(key)) name_masks[index] |= column_masks_[*id];
    };
    visit_id_keys(names, true, add_column_mask);
    if (std::ranges::none_of(name_masks, std::identity{})) {
        for (const auto& prefixes : list_name_prefixes(names)) visit_id_keys(prefixes, false, add_column_mask);
    }
    std::vector<std::size_t> counts(column_mask_bits);
    for (std::uint64_t bits : name_masks) {
        for (; bits != 0; bits &= bits - 1) ++counts[std::countr_zero(bits)];
    }
    return counts;
}

std::size_t IdCandidates::count_overlap(std::span<const std::string> names) const {
    return std::ranges::max(count_overlaps(std::vector<std::string_view>{std::from_range, names}));
}

std::size_t IdCandidates::select_column(std::span<const std::string_view> sample_names) const {
    const std::vector counts = count_overlaps(sample_names);
    const std::size_t max_count = std::ranges::max(counts);
    std::vector<std::size_t> candidate_columns;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
        const std::size_t count = counts[i % column_mask_bits];
        // Some values of any integer column equal numeric sample names by chance.
        const bool is_coincidental =
            i > 0 && !is_id_heading(table_.name(columns_[i])) &&
            2 * count < std::min(rows_.size(), sample_names.size()) &&
            2 * std::ranges::count_if(get_cells(table_, columns_[i], rows_), is_all_digits) > std::ssize(rows_);
        if (count > 0 && 2 * count >= max_count && !is_coincidental) candidate_columns.push_back(columns_[i]);
    }
    if (candidate_columns.empty()) throw_no_overlap(sample_names);
    if (candidate_columns.size() == 1) return candidate_columns.front();

    std::vector<IdPairing> pairings;
    pairings.reserve(candidate_columns.size());
    for (const std::size_t column : candidate_columns) pairings.emplace_back(table_, column, rows_, sample_names);
    const IdPairing& best = *std::ranges::max_element(pairings, {}, [&](const IdPairing& pairing) {
        return std::tuple{pairing.paired_count, pairing.exact_count, is_id_heading(table_.name(pairing.column))};
    });
    for (const IdPairing& alternative : pairings) {
        const bool has_lower_rank = is_id_heading(table_.name(best.column)) &&
                                    !is_id_heading(table_.name(alternative.column)) &&
                                    alternative.paired_count < best.paired_count;
        if (has_lower_rank || 2 * alternative.paired_count < best.paired_count || !alternative.conflicts_with(best))
            continue;
        throw InputError(std::format(
            "{}: columns {} and {} both contain the matrix's sample names, but on different rows. Choose one with --id",
            table_.file(), quote_text(table_.name(best.column)), quote_text(table_.name(alternative.column))));
    }
    return best.column;
}

void IdCandidates::throw_no_overlap(std::span<const std::string_view> sample_names) const {
    const auto count_links = [&](std::span<const std::string_view> ids) { return link_ids(ids, sample_names).size(); };
    if (row_index_column_ && count_links(get_cells(table_, *row_index_column_, rows_)) > 0) {
        throw InputError(std::format(
            "{0}: only column {1} contains the matrix's sample names, and it looks like a row index, which is "
            "a position and not an id. Specify the matrix's sample ids with --sample-names or, if these "
            "numbers do name its samples, add --id {1}",
            table_.file(), quote_text(table_.name(*row_index_column_))));
    }
    const auto get_name = [&](std::size_t column) { return std::string_view{table_.name(column)}; };
    if (2 * count_links(std::views::iota(0UZ, table_.columns()) | std::views::transform(get_name) |
                        std::ranges::to<std::vector>()) >
        table_.columns()) {
        throw InputError(
            std::format("{}: the table is transposed: its header contains the matrix's sample names. It is read as "
                        "transposed if --time and --event name two of its rows",
                        table_.file()));
    }
    const auto id_heading_column =
        std::ranges::find_if(columns_, [&](auto column) { return is_id_heading(table_.name(column)); });
    const std::size_t column = id_heading_column != columns_.end() ? *id_heading_column
                               : columns_.empty()                  ? 0
                                                                   : columns_.front();
    throw InputError(std::format(
        "{} and the matrix have no sample in common. The table's column {} contains {}; the matrix's samples "
        "are {}. Specify the id column with --id, or rename the matrix's samples with --sample-names",
        table_.file(), quote_text(table_.name(column)), format_quoted_list(get_cells(table_, column, rows_), 3),
        format_quoted_list(sample_names, 3)));
}

}  // namespace coxmed::pheno
