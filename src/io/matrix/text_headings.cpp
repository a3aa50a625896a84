#include "io/matrix/text_headings.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "coxmed/io/delimited.hpp"
#include "io/study/text.hpp"

namespace coxmed::reading {
namespace {

using HeadingKeys = std::initializer_list<std::string_view>;

/// In lower case, without punctuation and without the name of a genome build.
std::string make_heading_key(std::string_view heading) {
    std::string key = to_lower_case(heading);
    std::erase_if(key, [](char c) { return !pheno::is_letter(c) && !pheno::is_digit(c); });
    for (const std::string_view build : {"hg19", "hg38", "grch37", "grch38"}) {
        if (key.contains(build)) key.erase(key.find(build), build.size());
    }
    return key;
}

bool ends_with_any(std::string_view key, HeadingKeys suffixes) {
    return std::ranges::any_of(suffixes, [&](std::string_view suffix) { return key.ends_with(suffix); });
}

}  // namespace

bool is_chromosome_heading(std::string_view heading) {
    const HeadingKeys keys{"chr",     "chrom",   "chromosome", "chromosome36", "chromosomename",
                           "cpgchrm", "seqname", "seqnames"};
    return std::ranges::contains(keys, make_heading_key(heading));
}

bool is_annotation_heading(std::string_view heading) {
    const HeadingKeys keys{"pos",      "position",   "mapinfo",    "start",        "end",
                           "stop",     "chromstart", "chromend",   "cpgbeg",       "cpgend",
                           "strand",   "width",      "coordinate", "coordinate36", "genomiccoordinate",
                           "probeida", "probeidb",   "addressaid", "addressbid",   "genomebuild"};
    return is_chromosome_heading(heading) || std::ranges::contains(keys, make_heading_key(heading));
}

bool is_auxiliary_heading(std::string_view heading) {
    const std::string key = make_heading_key(heading);
    return key.contains("detectionp") ||
           ends_with_any(key, {"pval", "detp", "pvalue", "signala", "signalb", "signalgrn", "signalred",
                               "methylatedsignal", "methylatedintensity"});
}

bool is_beta_heading(std::string_view heading) {
    return ends_with_any(make_heading_key(heading), {"avgbeta", "betavalue"});
}

}  // namespace coxmed::reading
