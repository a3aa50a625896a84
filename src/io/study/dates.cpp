#include "io/study/dates.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <format>
#include <ranges>

#include "coxmed/io/delimited.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

using DateFields = std::array<std::string_view, 3>;

/// Consumes the leading characters of `text` that satisfy `predicate`.
std::string_view consume_while(std::string_view& text, bool (*predicate)(char)) {
    const std::string_view run = text.substr(0, std::ranges::find_if_not(text, predicate) - text.begin());
    text.remove_prefix(run.size());
    return run;
}

bool consume_prefix(std::string_view& text, std::string_view prefix) {
    if (!text.starts_with(prefix)) return false;
    text.remove_prefix(prefix.size());
    return true;
}

/// -1 unless `digits` has 1 to `max_digit_count` digits.
int parse_bounded_digits(std::string_view digits, std::size_t max_digit_count) {
    int value = -1;
    if (digits.size() <= max_digit_count && is_all_digits(digits)) std::from_chars(digits.begin(), digits.end(), value);
    return value;
}

/// 1 to 12 if `word` is a prefix of an English month name, else 0.
int parse_month_name(std::string_view word) {
    static constexpr std::array<std::string_view, 12> months{"january",   "february", "march",    "april",
                                                             "may",       "june",     "july",     "august",
                                                             "september", "october",  "november", "december"};
    const auto month = std::ranges::find_if(months, [&](std::string_view name) { return name.starts_with(word); });
    return word.size() < 3 || month == months.end() ? 0 : static_cast<int>(month - months.begin()) + 1;
}

std::optional<DateFields> consume_date_fields(std::string_view& text) {
    DateFields fields;
    for (std::size_t i = 0; i < fields.size(); ++i) {
        if (i > 0) consume_while(text, [](char c) { return std::string_view{"-/., "}.contains(c); });
        if (text.empty()) return {};
        fields[i] = consume_while(text, is_digit(text.front()) ? is_digit : is_letter);
        if (fields[i].empty()) return {};
        if (const std::string_view digits = fields[0];
            i == 0 && is_all_digits(digits) && (digits.size() == 7 || digits.size() == 8)) {
            // No month is above 12, and no year starts below 18. Seven digits have lost a leading zero.
            const std::size_t year = digits.size() - 4;
            if (year == 4 && digits.substr(4, 2) <= "12")
                return DateFields{digits.substr(0, 4), digits.substr(4, 2), digits.substr(6)};
            return DateFields{digits.substr(0, year - 2), digits.substr(year - 2, 2), digits.substr(year)};
        }
        if (i < 2 && is_all_digits(fields[i])) {
            for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) consume_prefix(text, ordinal);
        }
    }
    return fields;
}

std::optional<double> convert_to_days(const DateFields& fields, DateOrder order) {
    if (fields[0].size() == 4 && is_all_digits(fields[0])) {
        order = DateOrder::ymd;
    } else if (parse_month_name(fields[0]) != 0) {
        order = DateOrder::mdy;
    } else if (parse_month_name(fields[1]) != 0 && (order != DateOrder::ymd || fields[2].size() == 4)) {
        order = DateOrder::dmy;
    }
    const std::string_view year_text = fields[order == DateOrder::ymd ? 0 : 2];
    const std::string_view month_text = fields[order == DateOrder::mdy ? 0 : 1];
    const int day = parse_bounded_digits(fields[order == DateOrder::ymd ? 2 : order == DateOrder::mdy ? 1 : 0], 2);
    const int month = std::max(parse_bounded_digits(month_text, 2), parse_month_name(month_text));
    int year = parse_bounded_digits(year_text, 4);
    if (day < 0 || year < 0) return {};
    if (year_text.size() == 2) year += year < 69 ? 2000 : 1900;  // as in POSIX and R
    // Databases write years such as 0001 and 9999 for "none".
    if (year < 1800 || year > 2400) return {};
    const std::chrono::year_month_day date = std::chrono::year{year} / month / day;
    if (!date.ok()) return {};
    return static_cast<double>(std::chrono::sys_days{date}.time_since_epoch().count());
}

/// Seconds east of UTC in "", "z", "utc", "+01", "+0100" or "+01:00".
std::optional<int> parse_utc_offset(std::string_view text) {
    if (text.empty() || text == "z" || text == "utc" || text == "gmt") return 0;
    const bool is_negative = consume_prefix(text, "-");
    if ((!is_negative && !consume_prefix(text, "+")) || text.size() < 2) return {};
    const int hours = parse_bounded_digits(text.substr(0, 2), 2);
    text.remove_prefix(2);
    consume_prefix(text, ":");
    const int minutes = text.empty() ? 0 : parse_bounded_digits(text, 2);
    if (hours < 0 || minutes < 0) return {};
    return (is_negative ? -60 : 60) * (60 * hours + minutes);
}

/// The fraction of a day in what follows a date: "", "t14:30:00z" or " 2:30 pm".
std::optional<double> parse_time_of_day(std::string_view text) {
    if (text.empty()) return 0;
    if (consume_while(text, [](char c) { return std::string_view{" t,:"}.contains(c); }).empty()) return {};
    int hour = parse_bounded_digits(consume_while(text, is_digit), 2);
    const int minute = consume_prefix(text, ":") ? parse_bounded_digits(consume_while(text, is_digit), 2) : -1;
    double second = 0;
    if (consume_prefix(text, ":")) {
        second = parse_number(consume_while(text, [](char c) { return is_digit(c) || c == '.'; })).value_or(-1);
    }
    if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || second < 0 || second >= 61) return {};
    text = trim(text);
    if (consume_prefix(text, "am")) hour %= 12;
    if (consume_prefix(text, "pm")) hour = hour % 12 + 12;
    const std::optional<int> zone = parse_utc_offset(trim(text));
    if (!zone) return {};
    return (3600 * hour + 60 * minute + second - *zone) / 86400;
}

/// Shorter input is padded with leading zeros.
std::optional<double> parse_six_digit_date(std::string_view text, DateOrder order) {
    const std::string integer = make_level_key(text);
    if (!is_all_digits(integer) || integer.size() < 3 || integer.size() > 6) return {};
    const std::string padded = std::format("{:0>6}", integer);
    const std::string_view digits = padded;
    return convert_to_days({digits.substr(0, 2), digits.substr(2, 2), digits.substr(4)}, order);
}

/// Databases write 1899-12-30, 1900-01-01 or 2099-12-31 for "none". Such a date lies decades from all others.
void check_placeholder_dates(const Cells& cells, std::size_t column, const RowList& rows,
                             std::span<const double> days) {
    constexpr double min_gap_days = 20 * 365;
    const auto [earliest, latest] = std::ranges::minmax(days);
    for (const double extreme : {earliest, latest}) {
        const std::chrono::year_month_day date{std::chrono::sys_days{std::chrono::days{static_cast<int>(extreme)}}};
        const std::chrono::month_day day = date.month() / date.day();
        const bool is_year_boundary = day == std::chrono::January / 1 || day >= std::chrono::December / 30;
        const auto is_near = [&](double other) { return other != extreme && std::abs(other - extreme) < min_gap_days; };
        if (!is_year_boundary || earliest == latest || std::ranges::any_of(days, is_near)) continue;
        cells.check_declared_not_missing(column, rows[std::ranges::find(days, extreme) - days.begin()],
                                         "lies 20 years or more from the other dates and may be a placeholder");
    }
}

}  // namespace

bool has_six_digit_dates(const Table& table, std::span<const std::size_t> columns, const RowList& rows,
                         DateOrder order) {
    const auto check_all_cells = [&](const auto& predicate) {
        return std::ranges::all_of(std::views::cartesian_product(columns, rows), [&](const auto& index) {
            return predicate(table.cell(std::get<0>(index), std::get<1>(index)));
        });
    };
    const auto matches_order = [&](DateOrder candidate) {
        return check_all_cells(
            [&](std::string_view cell) { return parse_six_digit_date(cell, candidate).has_value(); });
    };
    const std::string example = table.describe_cell(columns.back(), rows.front());
    if (check_all_cells([](std::string_view cell) {
            const std::string integer = make_level_key(cell);
            return integer.size() == 6 && parse_date(integer + "01", DateOrder::ymd);
        })) {
        throw InputError(
            example +
            ", a year and month without a day. Write the dates as in 2024-03-15, or give the follow-up with --time");
    }
    if (order != DateOrder::automatic) return matches_order(order);
    // One count of days in eight is a valid date, so chance does not explain ten rows.
    if (rows.size() < 10 ||
        std::ranges::none_of(std::array{DateOrder::dmy, DateOrder::mdy, DateOrder::ymd}, matches_order))
        return false;
    throw InputError(example +
                     ", and all values look like dates of six digits. Add --date-order dmy, mdy or ymd. If they are "
                     "counts of days, give their differences with --time");
}

std::optional<double> parse_date(std::string_view text, DateOrder order) {
    const std::string key = make_level_key(text);  // in lower case, and without the .0 that pandas adds to 20240331
    text = key;
    const std::optional<DateFields> fields = consume_date_fields(text);
    if (!fields) return {};
    const std::optional<double> days = convert_to_days(*fields, order);
    const std::optional<double> fraction = parse_time_of_day(text);
    return days && fraction ? std::optional{*days + *fraction} : std::nullopt;
}

bool is_date(std::string_view text) {
    return parse_date(text, DateOrder::dmy) || parse_date(text, DateOrder::mdy) || parse_date(text, DateOrder::ymd);
}

DateOrder find_date_order(const Table& table, std::span<const std::size_t> columns) {
    // The first cell of each kind, described.
    std::string day_first;
    std::string month_first;
    std::string ambiguous;
    for (const std::size_t column : columns) {
        for (std::size_t row = 0; row < table.rows(); ++row) {
            const std::optional<double> dmy = parse_date(table.cell(column, row), DateOrder::dmy);
            const std::optional<double> mdy = parse_date(table.cell(column, row), DateOrder::mdy);
            if (dmy == mdy) continue;
            std::string& example = !mdy ? day_first : !dmy ? month_first : ambiguous;
            if (example.empty()) example = table.describe_cell(column, row);
        }
    }
    if (!day_first.empty() && !month_first.empty()) {
        throw InputError(
            std::format("{}, with the day first, but {}, with the month first. Write all dates in one order, or give "
                        "--date-order ymd if they start with the year",
                        day_first, month_first));
    }
    if (day_first.empty() && month_first.empty() && !ambiguous.empty()) {
        throw InputError(std::format(
            "{}, and no date shows whether the day or the month comes first. Add --date-order dmy or --date-order mdy",
            ambiguous));
    }
    return month_first.empty() ? DateOrder::dmy : DateOrder::mdy;
}

std::vector<double> read_dates(const Cells& cells, std::size_t column, const RowList& rows, DateOrder order,
                               bool has_six_digits) {
    std::vector<double> days;
    days.reserve(rows.size());
    for (const std::size_t row : rows) {
        const std::string_view cell = cells.table().cell(column, row);
        const std::optional<double> date = has_six_digits ? parse_six_digit_date(cell, order) : parse_date(cell, order);
        if (!date) {
            throw InputError(std::format(
                "{}, which is not a date{}. Write it as in 2024-03-31. {}", cells.table().describe_cell(column, row),
                is_date(cell) ? " in the order that --date-order sets" : "", cells.format_missing_remedy(column, row)));
        }
        days.push_back(*date);
    }
    check_placeholder_dates(cells, column, rows, days);
    return days;
}

}  // namespace coxmed::pheno
