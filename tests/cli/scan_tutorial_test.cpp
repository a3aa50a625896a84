// Runs docs/tutorial.md, except its last section, whose bootstrap is slow.

#include "cli/scan_fixture.hpp"

namespace coxmed::test {
namespace {

/// The contents of the fenced blocks in one language.
std::vector<std::string> extract_fenced_blocks(std::string_view page, const std::string& language) {
    const std::string fence = "```" + language + '\n';
    std::vector<std::string> blocks;
    for (std::size_t start = page.find(fence); start != std::string_view::npos; start = page.find(fence, start)) {
        start += fence.size();
        blocks.emplace_back(page.substr(start, page.find("```", start) - start));
    }
    return blocks;
}

using ScanTutorial = ScanFixture;

TEST_F(ScanTutorial, CommandsPrintDocumentedOutput) {
    std::string page = read_file(std::filesystem::path{COXMED_SOURCE_DIR} / "docs/tutorial.md");
    page.erase(page.rfind("\n## "));
    std::string script = "coxmed() { \"$0\" \"$@\"; }\n";
    for (const std::string& commands : extract_fenced_blocks(page, "sh")) script += commands;
    const ProcessResult result = run_coxmed(directory.path(), {"-ec", script, COXMED_PROGRAM}, {.program = "bash"});
    ASSERT_EQ(result.exit_code, 0) << result.err;

    const std::vector expected_outputs = extract_fenced_blocks(page, "text");
    ASSERT_FALSE(expected_outputs.empty());
    for (const std::string& lines : expected_outputs)
        EXPECT_TRUE(result.out.contains(lines)) << lines << "is not in\n" << result.out;
    std::filesystem::rename(directory / "results", directory / "out");
    EXPECT_THAT(read_significant_probes(), testing::ElementsAre("M1", "M2", "M3", "M4"));
}

}  // namespace
}  // namespace coxmed::test
