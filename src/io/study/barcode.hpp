#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace coxmed::pheno {

/// A barcode of TCGA, TARGET or CGCI, such as TCGA-05-4384-01A-01D-1756-05, complete or truncated after the patient id
/// or any later field.
class Barcode {
public:
    /// The fields may be in any letter case and joined by '-', '.' or '_'.
    [[nodiscard]] static std::optional<Barcode> parse(std::string_view name);

    [[nodiscard]] std::string_view text() const { return text_; }
    [[nodiscard]] std::string_view patient() const { return text().substr(0, patient_length_); }
    /// "01" for a primary tumour, "10" to "19" for normal tissue. Empty if the barcode ends before it.
    [[nodiscard]] std::string_view sample_type() const { return get_vial().substr(0, 2); }
    /// The sample type with the vial's letter, if the barcode has one: "01A".
    [[nodiscard]] std::string_view get_vial() const {
        return text_.size() > patient_length_ ? text().substr(patient_length_ + 1, 3) : std::string_view{};
    }
    /// Whether it has the type "01" or "1", or the vial "01A". A barcode without a vial has any vial of its type.
    [[nodiscard]] bool has_sample_code(std::string_view code) const;
    /// Its prefixes that end at a field, from the patient id to the full barcode.
    [[nodiscard]] std::vector<std::string_view> list_prefixes() const;

private:
    std::string text_;
    std::size_t patient_length_ = 0;
};

}  // namespace coxmed::pheno
