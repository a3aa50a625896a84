#include <zlib.h>

#include <cstdlib>
#include <map>
#include <ranges>

#include "coxmed/io/delimited.hpp"
#include "coxmed/io/native_writer.hpp"
#include "matrix_fixture.hpp"

namespace coxmed::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

std::string replace_in_matrix_text(std::string_view text, std::string_view from, std::string_view to) {
    return text | std::views::split(from) | std::views::join_with(to) | std::ranges::to<std::string>();
}

std::string format_series_matrix(const SyntheticMatrix& matrix) {
    return "!Series_title\t\"Batch #1; 5' ends\"\n\n!series_matrix_table_begin\n" +
           matrix.format_text("\"ID_REF\"\t", '\t', "null", "\"") + "!series_matrix_table_end\n";
}

class TextMatrix : public MatrixFixture {
protected:
    void add_gzip_file(const std::string& text) {
        gzFile file = gzopen(add_file_path().c_str(), "wb1");
        gzwrite(file, text.data(), static_cast<unsigned>(text.size()));
        gzclose(file);
    }

    [[nodiscard]] std::string get_text_error(std::string_view text) {
        add_text_file(text);
        return get_input_error();
    }
};

TEST_F(TextMatrix, AllDialectsParseToEqualMatrix) {
    for (const SyntheticMatrix& matrix : {SyntheticMatrix{40, 9}, {3, 40}, {12, 12}}) {
        const std::map<std::string, std::string> texts{
            {"Xena", matrix.format_text("sample\t")},
            {"GEO", format_series_matrix(matrix)},
            {"write.csv", matrix.format_text("\"\",", ',', "NA", "\"")},
            {"write.csv2", replace_in_matrix_text(matrix.format_text("\"\";", ';', "NA", "\""), ".", ",")},
            {"write.table", matrix.format_text("", ' ', "NA", "\"")},
            {"write.table with tabs", matrix.format_text("")},
            {"fwrite", matrix.format_text("rn,", ',', "")},
            {"transposed", matrix.transpose().format_text(",", ',', "")},
            {"infinities", matrix.format_text("id\t", '\t', "-Inf")},
            {"Windows", "\xEF\xBB\xBF" + replace_in_matrix_text(matrix.format_text("id,", ',', "#N/A"), "\n", "\r\n")},
            {"old Mac", replace_in_matrix_text(matrix.format_text(), "\n", "\r")},
            {"titles and blank rows",
             "Beta values\n# normalised\n\n" + replace_in_matrix_text(matrix.format_text(), "\n", "\n\n")},
            {"padded", replace_in_matrix_text(matrix.format_text("id,", ','), ",", " , ")},
            {"no last line break", matrix.format_text().substr(0, matrix.format_text().size() - 1)}};
        for (const auto& [writer, text] : texts) {
            SCOPED_TRACE(std::format("{}, {} probes", writer, matrix.probes.size()));
            options.files.clear();
            add_text_file(text);
            expect_matrix(matrix);
        }
    }
}

TEST_F(TextMatrix, DistinguishesRowNumbersFromNumericNames) {
    SyntheticMatrix matrix{12, 9};
    for (std::size_t i = 0; i < 12; ++i) matrix.probes[i] = std::to_string(i + 1);
    const std::string unnumbered = matrix.format_text("entrez_id,", ',');
    for (const std::string_view header_prefix : {",", ""}) {  // as pandas and as R's write.table leave it
        std::string text{header_prefix};
        for (const auto [number, line] : std::views::enumerate(std::views::split(trim(unnumbered), '\n'))) {
            text += std::format("{}{}\n", number == 0 ? "" : std::format("{},", number - 1), std::string_view{line});
        }
        options.files.clear();
        add_text_file(text);
        expect_matrix(matrix);
    }
}

TEST_F(TextMatrix, VerticalBarInNamesIsNotASeparator) {
    SyntheticMatrix matrix{60, 800};
    for (std::size_t i = 0; i < 60; ++i) matrix.probes[i] = std::format("GENE{}|{}", i, 100 + i);
    add_text_file(matrix.format_text());
    expect_matrix(matrix);
    EXPECT_THAT(read_name_list(directory.write_file("list.txt", "TP53|7157\nA1BG|1\n")),
                ElementsAre("TP53|7157", "A1BG|1"));
}

TEST_F(TextMatrix, PartitionsMultiBlockFileAcrossRanks) {
    const SyntheticMatrix matrix{2500, 30};
    for (const SyntheticMatrix& stored : {matrix, matrix.transpose()}) {
        options.files.clear();
        add_text_file(stored.format_text());
        expect_matrix(matrix);
        options.files.clear();
        add_gzip_file(stored.format_text());
        expect_on_ranks(matrix, {29, 0, 7}, 2);
    }
}

TEST_F(TextMatrix, RoundingMatchesStrtod) {
    SyntheticMatrix matrix{600, 6};
    std::string text = SyntheticMatrix{1, 6}.make_submatrix(std::vector<int>{}, std::views::iota(0, 6)).format_text();
    std::mt19937_64 random{1};
    for (std::size_t i = 0; i < matrix.values.size(); ++i) {
        const double value = std::ldexp(static_cast<double>(random()) - 1e19, -50 - static_cast<int>(random() % 24));
        const auto digits = static_cast<int>(random() % 24);
        const std::string cell =
            i % 5 == 0 ? std::format("{:.{}e}", value, digits) : std::format("{:.{}f}", value, digits);
        matrix.values[i] = std::strtod(cell.c_str(), nullptr);
        text += std::format("{}\t{}{}", i % 6 == 0 ? matrix.probes[i / 6] : "", cell, i % 6 == 5 ? "\n" : "");
    }
    add_text_file(text);
    expect_matrix(matrix);
}

TEST_F(TextMatrix, IgnoresGeneAndDetectionPValueColumnsWithNotice) {
    SyntheticMatrix matrix{2, 2};
    matrix.values = {0.25, 0.5, no_value, 0.75};
    add_text_file("ID_REF,gene,s0,Detection Pval,s1,Detection Pval\np0,\"A,B\",0.25,0,0.5,0.01\np1,,,0.2,0.75,0\n");
    expect_matrix(matrix);
    EXPECT_THAT(open_files()->get_notices(), ElementsAre(HasSubstr("ignored: 3, starting with 'gene'")));

    std::string text = "id,s0,s1\n";
    for (int row = 0; row < 4000; ++row) text += std::format("p{},0.5,failed\n", row);
    options.files.clear();
    EXPECT_THAT(get_text_error(text + "last,0.5,0.25\n"), HasSubstr(":4002: column 's1' contains '0.25', but text"));
}

TEST_F(TextMatrix, VendorLayoutsParseToEqualMatrix) {
    SyntheticMatrix matrix{2, 2};
    matrix.values = {no_value, 0.5, 1, 0.75};
    const auto expect_text = [&](const std::string& text) {
        SCOPED_TRACE(text);
        options.files.clear();
        add_text_file(text);
        expect_matrix(matrix);
    };
    expect_text("id,CHR,pos,s0,s1,strand\np0,1,100,NA,0.5,+\np1,X,200,1,0.75,-\n");
    expect_text("#chr\tstart\tend\tID\ts0\ts1\nchr1\t1\t2\tp0\tNA\t0.5\nchrX\t3\t4\tp1\t1\t0.75\n");
    expect_text("#Chr\tstart\tend\tpid\tgid\tstrand\ts0\ts1\n1\t1\t2\tp0\tA\t+\tNA\t0.5\n2\t3\t4\tp1\tB\t-\t1\t0.75\n");
    expect_text("seqnames,start,end,name,s0,s1\n1,1,2,p0,NA,0.5\n1,3,4,p1,1,0.75\n");
    expect_text(
        "Hybridization REF\ts0\ts0\ts0\ts1\ts1\ts1\n"
        "Composite Element REF\tBeta_value\tGene_Symbol\tChromosome\tBeta_value\tGene_Symbol\tChromosome\n"
        "p0\tNA\t\t1\t0.5\t\t1\np1\t1\tA\tX\t0.75\tA\tX\n");

    const std::string report = "[Header]\nVersion\t1.9\nProject\ta\nGroup Set\tall\n[Sample Methylation Profile]\n";
    std::string controls = "[Control Probe Profile]\nTargetID\tProbeID\ts0.Signal_Grn\n";
    for (int row = 0; row < 50; ++row) controls += "NEGATIVE\t1001\t210\n";
    expect_text(report + "TargetID\tProbeID_A\ts0\ts0.Signal_A\ts1\np0\t31\t\t9\t0.5\np1\t32\t1\t9\t0.75\n" + controls);
    EXPECT_THAT(open_files()->get_notices(), testing::Contains(HasSubstr("'[Control Probe Profile]' on are ignored")));
    matrix.samples = {"s0.AVG_Beta", "s1.AVG_Beta"};
    expect_text(report +
                "Index\tTargetID\ts0.AVG_Beta\ts0.Intensity\ts1.AVG_Beta\n1\tp0\t\t9\t0.5\n2\tp1\t1\t9\t0.75\n");

    matrix.samples = {"s0", "s1"};
    matrix.probes = {"chr1:10", "chr2:30"};
    expect_text("chr,start,end,s0,s1\nchr1,10,11,NA,0.5\nchr2,30,31,1,0.75\n");
}

TEST_F(TextMatrix, ReportsLayoutsWithoutMatrix) {
    EXPECT_THAT(get_text_error("!series_matrix_table_begin\nID_REF\ts0\ts1\n!series_matrix_table_end\n"),
                HasSubstr("supplementary files"));
    EXPECT_THAT(get_text_error("ID_REF\ts0 Unmethylated Signal\ts0 Methylated Signal\np0\t10\t20\n"),
                HasSubstr("signal intensities"));
    EXPECT_THAT(get_text_error("probe,sample,beta\np0,s0,0.5\np0,s1,0.25\n"), HasSubstr("long format"));
}

TEST_F(TextMatrix, MissingOptionAcceptsNumbersAndStrings) {
    const SyntheticMatrix matrix{1, 5};
    options.missing = {"-9,Failed"};
    for (const char* code : {"-9.0", "FAILED"}) {
        options.files.clear();
        add_text_file(matrix.format_text("id,", ',', code));
        expect_matrix(matrix);
    }
}

TEST_F(TextMatrix, ReadsTrailingNameColumnAndSkipsSubheaderAndSummaryRows) {
    SyntheticMatrix matrix{2, 2};
    matrix.values = {0.25, 0.5, 1, 0.75};
    for (const char* text :
         {"s0,s1,probe\r\n0.25,0.5,p0\r\n1,0.75,\"p1\"\r\n", "id,s0,s1\np0,0.25,0.5\np1,1,0.75\nTotal,1.25,1.25\n",
          "Hybridization REF\ts0\ts1\nComposite Element REF\tBeta_Value\tBeta_Value\np0\t0.25\t0.5\np1\t1\t0.75\n"}) {
        options.files.clear();
        add_text_file(text);
        expect_matrix(matrix);
    }
}

TEST_F(TextMatrix, RenamesDuplicateProbesAndRejectsDuplicateSamples) {
    EXPECT_THAT(get_text_error("id,s0,s1,s0\np,1,2,3\n"), HasSubstr("'s0' is duplicated, as samples 1 and 3"));
    SyntheticMatrix matrix{4, 3};
    matrix.probes = {"a", "a", "a.1", "a"};
    add_text_file(matrix.format_text());
    matrix.probes = {"a", "a.2", "a.1", "a.3"};
    expect_matrix(matrix);

    write_native(directory / "native", *open_files(), Precision::float32, serial_executor, progress);
    options.files = {directory / "native"};
    expect_matrix(matrix);
    EXPECT_EQ(open_files()->get_original_name(3), "a");
}

TEST_F(TextMatrix, ReportsLocationOfMalformedInput) {
    const std::string valid_lines = "id,s0,s1\np0,0.1,0.2\np1,0.3,0.4\n";
    EXPECT_THAT(get_text_error(valid_lines + "p2,0.5,high\n"),
                HasSubstr(":4: column 's1' contains 'high', which is not a number"));
    EXPECT_THAT(get_text_error(valid_lines + "p2,0.5"),
                AllOf(HasSubstr(":4: the row has 1 values"), HasSubstr("truncated")));
    EXPECT_THAT(get_text_error(valid_lines + "p2,0.5,0.6,0.7\n"), HasSubstr(":4: the row has 3 values where 2"));
    EXPECT_THAT(get_text_error("id\ts0\ts1\np0\t1,234\t2,345\n"), HasSubstr("decimals or thousands"));
    EXPECT_THAT(get_text_error(""), HasSubstr("contains no matrix"));
    EXPECT_THAT(get_text_error(std::string{"PK\3\4\0\0", 6}), HasSubstr("not a text file"));

    const std::string series = format_series_matrix({200, 20});
    EXPECT_THAT(get_text_error(series.substr(0, series.rfind('!'))), HasSubstr("truncated"));
    add_gzip_file(series);
    resize_file(options.files[0], file_size(options.files[0]) / 2);
    EXPECT_THAT(get_input_error(), HasSubstr("the gzip data are truncated"));
}

TEST_F(TextMatrix, ReportsUnwritableScratchDirectory) {
    options = {.scratch_directory = directory / "absent", .max_staging_bytes = 4096};
    EXPECT_THAT(get_text_error(SyntheticMatrix{100, 10}.format_text()),
                AllOf(HasSubstr("absent"), HasSubstr("--scratch")));
}

}  // namespace
}  // namespace coxmed::test
