#include "io/study/variables.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <ranges>
#include <set>

#include "coxmed/core/limits.hpp"
#include "coxmed/io/delimited.hpp"
#include "io/study/dates.hpp"
#include "io/study/missing_codes.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

bool is_number(std::string_view text) { return parse_grouped_number(text, '.') || parse_grouped_number(text, ','); }

/// The non-numeric part of "65 years", "$1,200" or "age=65". Empty if the text is not a number with a unit.
std::string extract_unit(std::string_view text) {
    const std::size_t first = text.find_first_of("0123456789");
    if (first == std::string_view::npos) return {};
    const std::string_view prefix = trim(text.substr(0, first));
    if (std::ranges::any_of(prefix, is_letter) && !prefix.ends_with(':') && !prefix.ends_with('=')) return {};
    const std::size_t end = std::min(text.find_first_not_of("0123456789.,", first), text.size());
    std::string unit = std::string{text.substr(0, first)} + std::string{text.substr(end)};
    std::erase(unit, '-');
    return unit;
}

/// The level that means no exposure, or else the first. In order of precedence: a level that is "no" or the like, has
/// "never", is another word for unexposed, starts with such a word, or has it elsewhere.
std::uint32_t find_default_reference(const Levels& levels) {
    static const std::vector unexposed_words = split_words(
        "no never false none non not unexposed untreated without absent negative neg placebo sham vehicle control "
        "controls ctrl reference healthy abstainer wildtype wild wt");
    const auto all_words =
        levels.names | std::views::transform(split_words) | std::views::join | std::ranges::to<std::set>();
    const auto get_word_rank = [&](const std::string& word) {
        // "nondrinker", and "unvaccinated" beside "vaccinated", rank as "non".
        const bool is_negation =
            (word.starts_with("un") && word != "unhealthy" && all_words.contains(word.substr(2))) ||
            (word.starts_with("non") && word != "none");
        const std::string stem = word.starts_with("never") ? "never" : is_negation ? "non" : word;
        return static_cast<std::size_t>(std::ranges::find(unexposed_words, stem) - unexposed_words.begin());
    };
    const auto get_level_rank = [&](const std::string& name) {
        if (make_level_key(name) == "0") return std::pair{0, 2UZ};
        std::pair best{5, 0UZ};
        std::vector words = split_words(name);
        if (name.ends_with('-') && levels.find(name.substr(0, name.size() - 1) + '+')) words.emplace_back("negative");
        for (const auto [index, word] : std::views::enumerate(words)) {
            const std::size_t rank = get_word_rank(word);
            if (rank == unexposed_words.size() || (rank != 1 && contains_missing_phrase(name))) continue;
            const int precedence = words.size() == 1 ? (rank < 4 ? 0 : 2) : rank == 1 ? 1 : index == 0 ? 3 : 4;
            // Many levels are labels, such as the codes of sites, among which WT is not wild type.
            if (precedence <= 1 || levels.size() <= 10) best = std::min(best, {precedence, rank});
        }
        return best;
    };
    return static_cast<std::uint32_t>(std::ranges::min_element(levels.names, {}, get_level_rank) -
                                      levels.names.begin());
}

/// Whether the values are long integers that repeat, as the numbers of chips and plates do. Round amounts are not.
bool are_numeric_labels(std::span<const double> values) {
    const auto is_label = [](double value) { return value >= 1e6 && value == std::trunc(value); };
    const auto is_amount = [](double value) { return value < 1e9 && std::fmod(value, 100) == 0; };
    return std::ranges::all_of(values, is_label) && !std::ranges::all_of(values, is_amount) &&
           4 * std::set(std::from_range, values).size() <= 3 * values.size();
}

const std::string* find_assigned_value(std::span<const Assignment> assignments, std::size_t column) {
    const auto found = std::ranges::find(assignments, column, &Assignment::column);
    return found == assignments.end() ? nullptr : &found->value;
}

/// One column of the table, read as numbers or as levels.
class VariableCoder {
public:
    VariableCoder(const Cells& cells, const ColumnRoles& roles, std::size_t column, const RowList& rows)
        : cells_(cells),
          column_(column),
          rows_(rows),
          name_(cells.table().name(column)),
          reference_(find_assigned_value(roles.references, column)),
          contrast_(find_assigned_value(roles.contrasts, column)) {
        bool is_categorical = std::ranges::contains(roles.categorical, column);
        if (!is_categorical && reference_ == nullptr) {
            numbers_ = cells.parse_numbers_or_nan(column, rows);
            if (std::ranges::none_of(numbers_, [](double value) { return std::isnan(value); })) {
                cells.check_missing_codes(column, rows, numbers_);
                is_categorical = are_numeric_labels(numbers_);
                if (!is_categorical) return;
            }
            numbers_.clear();
        }
        levels_ = cells.read_categories(column, rows);
        if (!is_categorical) check_categories();
        if (levels_.size() > max_covariate_columns + 1) {
            throw_column_error(
                std::format("has {} levels, but a model may have at most {} columns. Merge levels, or use --strata",
                            levels_.size(), max_covariate_columns));
        }
    }

    Variable make_covariate() && {
        if (!numbers_.empty()) {
            std::string coding = "numeric, " + describe_range(numbers_);
            return {.columns = {{name_, name_, std::move(numbers_)}}, .coding = std::move(coding)};
        }
        const std::uint32_t reference = find_reference_level();
        return {.columns = make_indicators(reference, reference),
                .coding = std::format("{} levels, against {}", levels_.size(), levels_.names[reference])};
    }

    Variable make_exposure() && {
        if (!numbers_.empty()) {
            const auto [min_value, max_value] = std::ranges::minmax(numbers_);
            if (std::ranges::any_of(numbers_, [&](double x) { return x != min_value && x != max_value; }))
                return code_continuous();
            TextList texts;
            for (const double value : numbers_) texts.push_back(std::format("{}", value + 0.0));
            levels_ = make_levels(texts);
        }
        if (levels_.size() == 1) {
            throw_column_error(std::format("is constant: all {} samples used have {}. An exposure must vary",
                                           rows_.size(), quote_text(levels_.names.front())));
        }
        if (contrast_ == nullptr) return code_all_levels();
        if (const auto pair = parse_contrast_levels()) return code_two_levels(pair->first, pair->second);
        if (!numbers_.empty()) return code_continuous();
        throw_column_error(std::format("has the levels {}, and --contrast {} must name two of them as FROM,TO",
                                       format_quoted_list(levels_.names, 12), quote_text(*contrast_)));
    }

private:
    [[noreturn]] void throw_column_error(std::string_view problem) const {
        throw InputError(std::format("{}: column {} {}", cells_.table().file(), quote_text(name_), problem));
    }

    /// Text that may not be categorical requires --categorical.
    void check_categories() const {
        const std::string remedy = "If the column contains categories, add --categorical " + quote_text(name_);
        if (is_mostly_numeric(levels_)) {
            std::ignore = cells_.parse_numbers(column_, rows_, ". " + remedy);
            return;
        }
        const std::string& example = levels_.names[levels_.size() / 2];
        if (levels_.size() > 2 && std::ranges::all_of(levels_.names, is_date)) {
            throw_column_error(
                std::format("contains dates, such as {}. Convert them to numbers. {}", quote_text(example), remedy));
        }
        const auto unit_count = std::ranges::count_if(levels_.names, [unit = extract_unit(example)](const auto& name) {
            return !unit.empty() && extract_unit(name) == unit;
        });
        if (unit_count > 10) {
            throw_column_error(
                std::format("contains numbers with a unit or label, such as {}. Remove the unit or label. {}",
                            quote_text(example), remedy));
        }
        if (levels_.size() > 10 && 2 * levels_.size() > rows_.size()) {
            throw_column_error(std::format("has {} different values in {} samples, such as {}. {}", levels_.size(),
                                           rows_.size(), format_quoted_list(levels_.names, 3), remedy));
        }
    }

    [[nodiscard]] std::uint32_t find_reference_level() const {
        if (reference_ == nullptr) return find_default_reference(levels_);
        const std::optional<std::uint32_t> level = levels_.find(*reference_);
        if (!level) {
            throw_column_error(std::format("has no level {} for --reference. The samples used have {}",
                                           quote_text(*reference_), format_quoted_list(levels_.names, 12)));
        }
        return *level;
    }

    [[nodiscard]] Column make_indicator(std::uint32_t level) const {
        Column column{std::format("{}={}", name_, levels_.names[level]), name_, {}};
        column.values.reserve(rows_.size());
        for (const std::uint32_t code : levels_.codes) column.values.push_back(code == level ? 1 : 0);
        return column;
    }

    /// For all levels except `first` and `second`.
    [[nodiscard]] std::vector<Column> make_indicators(std::uint32_t first, std::uint32_t second) const {
        std::vector<Column> columns;
        for (std::uint32_t level = 0; level < levels_.size(); ++level) {
            if (level != first && level != second) columns.push_back(make_indicator(level));
        }
        return columns;
    }

    /// Levels may contain commas themselves, so every comma is tried.
    [[nodiscard]] std::optional<std::pair<std::uint32_t, std::uint32_t>> parse_contrast_levels() const {
        const std::string_view text = *contrast_;
        for (std::size_t offset = text.find(','); offset != std::string_view::npos;
             offset = text.find(',', offset + 1)) {
            const auto from = levels_.find(text.substr(0, offset));
            const auto to = levels_.find(text.substr(offset + 1));
            if (from && to && *from != *to) return std::pair{*from, *to};
        }
        return {};
    }

    [[nodiscard]] Variable code_two_levels(std::uint32_t from, std::uint32_t to) const {
        Variable variable{{make_indicator(to)},
                          make_indicators(from, to),
                          std::format("{} against {}", levels_.describe_level(to), levels_.describe_level(from)),
                          {{levels_.names[from], levels_.names[to]}}};
        if (levels_.size() == 2) variable.columns.front().name = name_;
        return variable;
    }

    [[nodiscard]] Variable code_all_levels() const {
        const std::uint32_t reference = find_reference_level();
        if (levels_.size() == 2) return code_two_levels(reference, 1 - reference);
        std::vector<std::string> others;
        std::vector<std::array<std::string, 2>> groups;
        for (std::uint32_t level = 0; level < levels_.size(); ++level) {
            if (level == reference) continue;
            others.push_back(levels_.describe_level(level));
            groups.push_back({levels_.names[reference], levels_.names[level]});
        }
        return {.columns = make_indicators(reference, reference),
                .coding = std::format("{}, each against {}", format_truncated_list(others, 20),
                                      levels_.describe_level(reference)),
                .groups = std::move(groups)};
    }

    Variable code_continuous() {
        const std::string range = describe_range(numbers_);
        std::string unit = "per 1 unit";
        std::array<std::string, 2> groups{"lower values", "higher values"};
        if (contrast_ != nullptr) {
            const std::vector bounds = split_list(*contrast_);
            const double from = bounds.size() == 2 ? parse_number(bounds[0]).value_or(no_value) : no_value;
            const double to = bounds.size() == 2 ? parse_number(bounds[1]).value_or(no_value) : no_value;
            if (!std::isnormal(to - from)) {
                throw_column_error(
                    std::format("contains numbers, so --contrast {} must be two different numbers, as FROM,TO",
                                quote_text(*contrast_)));
            }
            for (double& value : numbers_) value /= to - from;
            unit = std::format("{} against {}", to, from);
            if (to < from) std::ranges::reverse(groups);
        }
        return {.columns = {{name_, name_, std::move(numbers_)}},
                .coding = std::format("{} (numeric, {})", unit, range),
                .groups = {groups}};
    }

    const Cells& cells_;
    std::size_t column_;
    const RowList& rows_;
    const std::string& name_;
    const std::string* reference_;
    const std::string* contrast_;
    std::vector<double> numbers_;  ///< Empty for categories.
    Levels levels_;
};

}  // namespace

bool is_mostly_numeric(const Levels& levels) {
    std::size_t numeric_level_count = 0;
    std::size_t numeric_cell_count = 0;
    for (const auto& [name, count] : std::views::zip(levels.names, levels.counts)) {
        if (!is_number(name)) continue;
        ++numeric_level_count;
        numeric_cell_count += count;
    }
    return 2 * numeric_level_count > levels.size() ||
           (numeric_level_count > 1 && 2 * numeric_cell_count > levels.codes.size());
}

Variable code_covariate(const Cells& cells, const ColumnRoles& roles, std::size_t column, const RowList& rows) {
    return VariableCoder{cells, roles, column, rows}.make_covariate();
}

Variable code_exposure(const Cells& cells, const ColumnRoles& roles, std::size_t column, const RowList& rows) {
    return VariableCoder{cells, roles, column, rows}.make_exposure();
}

}  // namespace coxmed::pheno
