#include "io/study/barcode.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "coxmed/io/delimited.hpp"
#include "io/study/text.hpp"

namespace coxmed::pheno {
namespace {

constexpr auto patient_patterns =
    std::to_array<std::string_view>({"TCGA-**-****", "TARGET-**-******", "BLGSP-**-**-*****", "HTMCP-**-**-*****"});
constexpr std::string_view aliquot_pattern = "-***-***-****-**";
/// Valid lengths after the patient id: 0, or up to the sample, vial, portion, analyte, plate or centre.
constexpr std::array<std::size_t, 7> aliquot_lengths{0, 3, 4, 7, 8, 13, 16};

}  // namespace

std::optional<Barcode> Barcode::parse(std::string_view name) {
    const auto normalize = [](char c) {
        return c == '.' || c == '_' ? '-' : is_letter(c) ? static_cast<char>(c & ~0x20) : c;
    };
    const auto matches_pattern = [](char c, char pattern) {
        return pattern == '*' ? is_letter(c) || is_digit(c) : c == pattern;
    };
    for (const std::string_view patient : patient_patterns) {
        if (name.size() < patient.size() || !std::ranges::contains(aliquot_lengths, name.size() - patient.size()))
            continue;
        const std::string_view aliquot = name.substr(patient.size());
        if (!std::ranges::equal(name.substr(0, patient.size()), patient, matches_pattern, normalize) ||
            !std::ranges::equal(aliquot, aliquot_pattern.substr(0, aliquot.size()), matches_pattern, normalize))
            continue;
        Barcode barcode;
        barcode.text_.assign_range(name | std::views::transform(normalize));
        barcode.patient_length_ = patient.size();
        return barcode;
    }
    return {};
}

bool Barcode::has_sample_code(std::string_view code) const {
    const bool has_vial = !code.empty() && is_letter(code.back());
    return parse_number(code.substr(0, code.size() - (has_vial ? 1 : 0))) == parse_number(sample_type()) &&
           (!has_vial || get_vial().size() < 3 || (code.back() & ~0x20) == get_vial().back());
}

std::vector<std::string_view> Barcode::list_prefixes() const {
    std::vector<std::string_view> prefixes;
    for (const std::size_t length : aliquot_lengths) {
        if (patient_length_ + length <= text_.size()) prefixes.push_back(text().substr(0, patient_length_ + length));
    }
    return prefixes;
}

}  // namespace coxmed::pheno
