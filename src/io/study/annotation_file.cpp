#include "coxmed/io/annotation_file.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <limits>
#include <numeric>
#include <ranges>
#include <tuple>

#include "coxmed/io/delimited.hpp"
#include "io/matrix/names.hpp"
#include "io/study/cells.hpp"
#include "io/study/text.hpp"

namespace coxmed {
namespace pheno {
namespace {

using Headings = std::initializer_list<std::string_view>;

/// The column indexes of the annotation fields.
struct AnnotationLayout {
    char separator = ',';
    std::vector<std::size_t> names;  ///< EPIC v2's manifest has two: with a suffix for each design, and without.
    std::optional<std::size_t> chromosome;
    std::optional<std::size_t> position;
    std::optional<std::size_t> gene;
    bool is_zero_based = false;
    std::size_t body_offset = 0;  ///< The offset of the first row.
    std::size_t line = 0;         ///< The line number of the first row.

    [[nodiscard]] std::size_t count_fields() const {
        return 1 + std::max({std::ranges::max(names), chromosome.value_or(0), position.value_or(0), gene.value_or(0)});
    }
};

/// The index in `keys` of the first of `headings` that occurs.
std::optional<std::size_t> find_first_heading(std::span<const std::string> keys, Headings headings) {
    for (const std::string_view heading : headings) {
        if (const auto found = std::ranges::find(keys, heading); found != keys.end()) return found - keys.begin();
    }
    return {};
}

/// Headings are compared by their letters and digits alone.
std::optional<AnnotationLayout> parse_annotation_header(std::vector<std::string> keys) {
    for (std::string& key : keys) {
        key = to_lower_case(key);
        std::erase_if(key, [](char c) { return !is_letter(c) && !is_digit(c); });
    }
    AnnotationLayout layout{
        .chromosome = find_first_heading(keys, {"chr", "chrom", "chromosome", "cpgchrm", "seqnames", "chrhg38"}),
        .position = find_first_heading(keys, {"pos", "position", "mapinfo", "bp", "genomiccoordinate", "cpgbeg",
                                              "chromstart", "start", "starthg38"}),
        .gene = find_first_heading(keys, {"gene", "genes", "ucscrefgenename", "genesymbol", "symbol", "genesuniq",
                                          "genename", "genenames", "genehgnc"})};
    if (!layout.chromosome && !layout.gene) return {};
    layout.is_zero_based =
        layout.position && (keys[*layout.position] == "cpgbeg" || keys[*layout.position] == "chromstart" ||
                            keys[*layout.position] == "starthg38");
    for (const std::string_view heading : {"probe", "probeid", "ilmnid", "id", "cpg", "cpgid", "name", "idref"}) {
        if (const auto column = find_first_heading(keys, {heading})) layout.names.push_back(*column);
    }
    if (!std::ranges::contains(layout.names, 0UZ)) layout.names.push_back(0);
    return layout;
}

/// The header is the first line that has known headings, whether below titles, in a manifest's [Assay] section or
/// marked as a comment.
AnnotationLayout find_annotation_layout(const std::filesystem::path& path, std::string_view text) {
    const TableLayout start = detect_table_layout(text);
    std::vector<std::string> header;
    RecordReader reader{text, start.separator};
    for (std::size_t record = 0; record < 500 && reader.read_record(header); ++record) {
        if (header.size() < 2 || header.size() + 1 < start.column_count) continue;
        std::vector<std::string> first_row;
        RecordReader{reader.remaining_text(), start.separator}.read_record(first_row);
        if (first_row.size() == header.size() + 1 && !first_row.back().empty()) header.emplace(header.begin());
        if (auto layout = parse_annotation_header(header)) {
            layout->separator = start.separator;
            layout->body_offset = text.size() - reader.remaining_text().size();
            layout->line = reader.next_line();
            return *layout;
        }
    }
    RecordReader{text.substr(start.offset), start.separator}.read_record(header);
    throw InputError(
        std::format("{}: an annotation needs a header with the columns probe, chr, pos and gene, or "
                    "Illumina's IlmnID, CHR, MAPINFO and UCSC_RefGene_Name. It has {}",
                    path.string(), start.column_count == 0 ? "no rows" : format_quoted_list(header, 10)));
}

/// Splits a line lazily, and copies only quoted fields.
class FieldCursor {
public:
    FieldCursor(char separator, std::size_t max_field_count)
        : separator_(separator), fields_(max_field_count), unquoted_(max_field_count) {}

    void start_line(std::string_view line) {
        remaining_text_ = line;
        parsed_count_ = 0;
    }

    /// Empty past the end of the line.
    std::string_view operator[](std::size_t index) {
        for (; parsed_count_ <= index; ++parsed_count_) {
            while (remaining_text_.starts_with(' ')) remaining_text_.remove_prefix(1);
            if (remaining_text_.starts_with('"')) {
                fields_[parsed_count_] = unquoted_[parsed_count_] = consume_field(remaining_text_, separator_);
            } else {
                fields_[parsed_count_] = remaining_text_.substr(0, remaining_text_.find(separator_));
                remaining_text_.remove_prefix(fields_[parsed_count_].size());
            }
            if (!remaining_text_.empty()) remaining_text_.remove_prefix(1);
        }
        return trim(fields_[index]);
    }

private:
    char separator_;
    std::string_view remaining_text_;
    std::size_t parsed_count_ = 0;
    std::vector<std::string_view> fields_;
    std::vector<std::string> unquoted_;
};

/// "TP53;TP53;WRAP53", with a name for each transcript, becomes "TP53;WRAP53".
std::string deduplicate_genes(std::string_view text) {
    std::vector<std::string_view> genes;
    while (!text.empty() && genes.size() < 1000) {
        const std::size_t end = std::min(text.find_first_of(";,"), text.size());
        const std::string_view gene = trim(text.substr(0, end));
        if (!is_missing_token(gene) && !std::ranges::contains(genes, gene)) genes.push_back(gene);
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return genes | std::views::join_with(';') | std::ranges::to<std::string>();
}

/// Sorts as 1, 2, ..., 22, X, Y, M and then any others.
std::tuple<double, std::size_t, std::string> make_chromosome_sort_key(std::string_view name) {
    std::string key = to_lower_case(name);
    if (key.starts_with("chr")) key.erase(0, 3);
    constexpr std::array<std::string_view, 4> named_chromosomes{"x", "y", "m", "mt"};
    return {parse_number(key).value_or(HUGE_VAL), std::ranges::find(named_chromosomes, key) - named_chromosomes.begin(),
            std::string{name}};
}

class AnnotationReader {
public:
    AnnotationReader(const std::filesystem::path& path, AnnotationLayout layout, const Dictionary& names)
        : path_(path),
          layout_(std::move(layout)),
          names_(names),
          fields_(layout_.separator, layout_.count_fields()),
          line_(layout_.line - 1),
          sites_(names.size()),
          matches_(names.size()) {
        chromosomes_.add("");
        gene_cells_.add("");
    }

    /// Returns false once a manifest's [Controls] section starts.
    bool read_lines(std::string_view text) {
        while (!text.empty()) {
            const std::string_view line = text.substr(0, text.find('\n'));
            text.remove_prefix(std::min(line.size() + 1, text.size()));
            ++line_;
            fields_.start_line(line);
            if (fields_[0] == "[Controls]") return false;
            for (const std::size_t column : layout_.names) {
                const std::string_view name = fields_[column];
                const std::string_view base_name = reading::strip_design_suffix(name);
                record_site(name, Match::exact);
                if (base_name.size() < name.size()) record_site(base_name, Match::without_suffix);
            }
            if (examples_.size() < 3 && !trim(line).empty()) examples_.emplace_back(fields_[layout_.names.front()]);
        }
        return true;
    }

    [[nodiscard]] Annotation build_annotation(std::span<const std::uint32_t> name_of_probe) const {
        Annotation annotation;
        std::vector<std::uint32_t> order(chromosomes_.size() - 1);
        std::ranges::iota(order, 1U);
        std::ranges::sort(order, {},
                          [&](std::uint32_t index) { return make_chromosome_sort_key(chromosomes_[index]); });
        std::vector<std::uint32_t> sorted_indexes(chromosomes_.size());
        for (const std::uint32_t index : order) {
            sorted_indexes[index] = static_cast<std::uint32_t>(annotation.chromosomes.size());
            const std::string_view name = chromosomes_[index];
            const std::optional<double> numeric =
                parse_number(name);  // pandas writes 12.0 in a column with missing values
            annotation.chromosomes.push_back(numeric ? std::format("{}", *numeric) : std::string{name});
        }
        std::vector<std::uint32_t> gene_of_cell(gene_cells_.size());
        for (std::size_t cell = 1; cell < gene_cells_.size(); ++cell) {
            std::string genes = deduplicate_genes(gene_cells_[cell]);
            if (genes.empty()) continue;
            gene_of_cell[cell] = static_cast<std::uint32_t>(annotation.genes.size());
            annotation.genes.push_back(std::move(genes));
        }
        annotation.sites.reserve(name_of_probe.size());
        for (const std::uint32_t name : name_of_probe) {
            const std::uint32_t matched_name =
                matches_[name] == Match::none ? names_.find(reading::strip_design_suffix(names_[name])).value_or(name)
                                              : name;
            const Annotation::Site& site = sites_[matched_name];
            annotation.sites.push_back({sorted_indexes[site.chromosome], site.position, gene_of_cell[site.gene]});
            if (matches_[matched_name] != Match::none) ++annotation.matched_count;
        }
        return annotation;
    }

    [[nodiscard]] const std::vector<std::string>& examples() const { return examples_; }

private:
    enum class Match : std::uint8_t { none, without_suffix, exact };

    /// The first row with the best kind of match gives a name's site.
    void record_site(std::string_view text, Match match) {
        const std::optional<std::uint32_t> name = names_.find(text);
        if (!name || matches_[*name] >= match) return;
        matches_[*name] = match;
        sites_[*name] = read_site();
    }

    Annotation::Site read_site() {
        Annotation::Site site;
        if (layout_.gene) site.gene = gene_cells_.add(fields_[*layout_.gene]);
        if (!layout_.chromosome) return site;
        // Illumina puts unmapped probes on chromosome 0, and the GDC on "*".
        const std::string_view chromosome = fields_[*layout_.chromosome];
        if (is_missing_token(chromosome) || chromosome == "0" || chromosome == "chr0" || chromosome == "*") return site;
        site.chromosome = chromosomes_.add(chromosome);
        if (layout_.position) site.position = read_position(fields_[*layout_.position]);
        return site;
    }

    /// A position is an integer, so that 1.234 and 1,234 can only mean 1234.
    [[nodiscard]] std::uint32_t read_position(std::string_view cell) const {
        if (cell.empty() || (!is_digit(cell.front()) && is_missing_token(cell))) return 0;
        for (const char decimal_mark : {'.', ','}) {
            if (cell.size() > 4 && cell.size() < 8 && cell[cell.size() - 4] == decimal_mark) continue;
            const double position = parse_grouped_number(cell, decimal_mark).value_or(-1);
            if (position >= 0 && position < std::numeric_limits<std::uint32_t>::max() &&
                position == std::floor(position)) {
                return static_cast<std::uint32_t>(position) + (layout_.is_zero_based ? 1 : 0);
            }
        }
        throw InputError(std::format("{}:{}: the position {} is not a non-negative integer. Correct it, or write NA",
                                     path_.string(), line_, quote_text(cell)));
    }

    const std::filesystem::path& path_;
    AnnotationLayout layout_;
    const Dictionary& names_;
    FieldCursor fields_;
    std::size_t line_;
    Dictionary chromosomes_;
    Dictionary gene_cells_;
    std::vector<Annotation::Site> sites_;  ///< By name index, with indexes into the two dictionaries.
    std::vector<Match> matches_;
    std::vector<std::string> examples_;
};

}  // namespace
}  // namespace pheno

Annotation read_annotation(const std::filesystem::path& path, std::size_t probe_count,
                           const std::function<std::string(std::size_t probe)>& name) {
    constexpr std::size_t block_bytes = std::size_t{1} << 20;
    TextInput input{path};
    std::string text;
    input.append_lines(text, block_bytes);
    const pheno::AnnotationLayout layout = pheno::find_annotation_layout(path, text);

    pheno::Dictionary names;
    std::vector<std::uint32_t> name_of_probe(probe_count);
    for (std::size_t probe = 0; probe < probe_count; ++probe) {
        const std::string probe_name = name(probe);
        name_of_probe[probe] = names.add(probe_name);
        if (const auto base_name = reading::strip_design_suffix(probe_name); base_name.size() < probe_name.size())
            names.add(base_name);
    }

    pheno::AnnotationReader reader{path, layout, names};
    text.erase(0, layout.body_offset);
    while (reader.read_lines(text)) {
        text.clear();
        if (!input.append_lines(text, block_bytes)) break;
    }
    Annotation annotation = reader.build_annotation(name_of_probe);
    if (annotation.matched_count == 0) {
        throw InputError(std::format(
            "{}: the annotation lists none of the matrix's probes. It has {}; the matrix has {}", path.string(),
            reader.examples().empty() ? "no rows" : format_quoted_list(reader.examples()),
            format_quoted_list(std::views::iota(0UZ, std::min(probe_count, 3UZ)) | std::views::transform(name))));
    }
    return annotation;
}

}  // namespace coxmed
