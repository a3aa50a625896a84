#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <format>

#include "coxmed/core/error.hpp"
#include "coxmed/io/annotation_file.hpp"
#include "support/temporary_directory.hpp"

namespace coxmed {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

Annotation read_annotation_text(std::string_view text, const std::vector<std::string>& probes) {
    test::TemporaryDirectory directory;
    return read_annotation(directory.write_file("sites.csv", text), probes.size(),
                           [&](std::size_t i) { return probes[i]; });
}

std::vector<std::string> format_sites(const Annotation& annotation) {
    std::vector<std::string> sites;
    sites.reserve(annotation.sites.size());
    for (std::size_t i = 0; i < annotation.sites.size(); ++i) {
        sites.push_back(std::format("{}:{} {}", annotation.get_chromosome(i), annotation.sites[i].position,
                                    annotation.get_gene(i)));
    }
    return sites;
}

TEST(AnnotationFile, ReadsManifestAssaySection) {
    const Annotation annotation = read_annotation_text(
        "Illumina, Inc.,,,,\r\n[Heading],,,,\r\nDescriptor File Name,a.bpm,,,\r\nLoci Count ,4,,,\r\n[Assay],,,,\r\n"
        "IlmnID,Name,CHR,MAPINFO,UCSC_RefGene_Name\r\n"
        "cg1_TC21,cg1,X,500,TP53;TP53;WRAP53\r\ncg2_TC21,cg2,10,7,\r\ncg3_BC11,cg3,2,90,\"A,B\"\r\ncg4_BC11,cg4,0,0,"
        "\r\n"
        "[Controls],,,,\r\ncg5,STAINING,Red,DNP (High),\r\n",
        {"cg1", "cg2_TC21", "cg3", "cg1", "cg4", "cg5"});
    EXPECT_THAT(format_sites(annotation),
                ElementsAre("X:500 TP53;WRAP53", "10:7 ", "2:90 A;B", "X:500 TP53;WRAP53", ":0 ", ":0 "));
    EXPECT_THAT(annotation.chromosomes, ElementsAre("", "2", "10", "X"));
    EXPECT_EQ(annotation.matched_count, 5);
}

TEST(AnnotationFile, ReadsCommonTableFormats) {
    for (const char* text : {"probe\tchr\tpos\tgene\na\tchr1\t100000\tG\nb\tNA\tNA\tNA\n",
                             "\"chr\" \"pos\" \"UCSC_RefGene_Name\"\n\"a\" \"chr1\" 1e+05 \"G\"\n\"b\" NA NA \"\"\n",
                             "Sites\n\nGene;Chromosome;Position;Probe ID\nG;chr1;100.000;a\n;;;b\n",
                             "#id\tgene\tchrom\tchromStart\tchromEnd\na\tG\tchr1\t99999\t100001\nb\t.\t*\t-1\t-1\n",
                             "CpG_chrm\tCpG_beg\tprobeID\tgenesUniq\nchr1\t99999\ta\tG\nNA\tNA\tb\tNA\n"}) {
        EXPECT_THAT(format_sites(read_annotation_text(text, {"a", "b"})), ElementsAre("chr1:100000 G", ":0 ")) << text;
    }
}

TEST(AnnotationFile, MatchesWithoutEpicV2SuffixUnlessExactNameIsListed) {
    const Annotation annotation =
        read_annotation_text("probe,chr,pos\na,1,10\nb_TC21,2,20\nc_TC21,3,30\nc_TC22,3,31\nc,3,32\n",
                             {"a_BC11", "b", "c_TC22", "c", "a_other"});
    EXPECT_THAT(format_sites(annotation), ElementsAre("1:10 ", "2:20 ", "3:31 ", "3:32 ", ":0 "));
    EXPECT_EQ(annotation.matched_count, 4);
}

TEST(AnnotationFile, RejectsInvalidOrUnmatchedAnnotation) {
    const auto expect_error = [](const char* text, const char* message) {
        EXPECT_THAT([&] { read_annotation_text(text, {"a"}); }, ThrowsMessage<InputError>(HasSubstr(message)));
    };
    expect_error("probe,chr,pos\nz,1,5\n", "lists none of the matrix's probes. It has 'z'; the matrix has 'a'");
    expect_error("probe,chr,pos\nz,1,5\na,1,5.5\n", ":3: the position '5.5'");
    expect_error("probe,colour\na,red\n", "It has 'probe', 'colour'");
    expect_error("", "It has no rows");
}

}  // namespace
}  // namespace coxmed
