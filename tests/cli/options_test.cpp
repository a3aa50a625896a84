#include "coxmed/cli/options.hpp"

#include <gtest/gtest.h>

#include "coxmed/cli/context.hpp"
#include "coxmed/core/error.hpp"
#include "coxmed/core/suggest.hpp"
#include "support/program.hpp"

namespace coxmed::cli {
namespace {

class OptionParsing : public testing::Test {
protected:
    OptionParsing() {
        options.add("time", "COL", time, make_text_codec(), "").set_required();
        options.add("max-missing", "F", max_missing, make_real_codec({.min = 0, .below = 1}), "");
        options.add("keep", "D", keep, make_count_codec({.min = 1}), "");
        options.add("alpha", "A", alpha, make_real_codec(), "");
        options.add("matrix", "FILE", files, make_path_codec(), "");
        options.add("ties", "", ties, make_choice_codec<int>({{"efron", 0}, {"breslow", 1}}), "");
        options.add("config", "FILE", config, make_path_codec(), "");
        options.add_flag("quiet", quiet, "");
    }

    /// Returns the error message, or an empty string on success.
    std::string parse_arguments(const std::string& line, const std::string& ini = {}) {
        std::vector arguments = test::split_arguments(line);
        if (!ini.empty()) arguments.push_back("--config=" + directory.write_file("a.ini", ini).string());
        try {
            options.parse(arguments);
        } catch (const InputError& error) {
            return error.what();
        }
        return {};
    }

    std::string time;
    double max_missing = 0.2;
    std::optional<std::size_t> keep;
    std::vector<double> alpha{9};
    std::vector<std::filesystem::path> files;
    int ties = 0;
    std::filesystem::path config;
    bool quiet = false;
    Options options;
    test::TemporaryDirectory directory;
};

TEST_F(OptionParsing, BindsValuesAndLists) {
    ASSERT_EQ(parse_arguments(
                  "--time=days --alpha -0.5,1 2 --quiet --alpha -3 --matrix a,b.h5 c.h5 --keep 1e3 --ties Breslow"),
              "");
    EXPECT_EQ(time, "days");
    EXPECT_EQ(alpha, (std::vector{-0.5, 1.0, 2.0, -3.0}));
    EXPECT_EQ(files, (std::vector<std::filesystem::path>{"a,b.h5", "c.h5"}));
    EXPECT_EQ(keep, 1000);
    EXPECT_EQ(ties, 1);
    EXPECT_TRUE(quiet);
    EXPECT_EQ(max_missing, 0.2);
    EXPECT_FALSE(options.is_given("max-missing"));
}

TEST_F(OptionParsing, AcceptsConfigSyntaxVariantsAndPrefersCommandLine) {
    ASSERT_EQ(parse_arguments(
                  "--alpha 5 --keep 2",
                  "\xEF\xBB\xBF# study\r\nconfig-version = 1\r\n[model]\r\n\r\n Time = \"day #1\" # why\r\n; note\n"
                  "max_missing: 0.5 ; half\nalpha = 1, 2\n--ties breslow\nquiet\nkeep=7\nmatrix = run#1.h5\rmatrix=b"),
              "");
    EXPECT_EQ(time, "day #1");
    EXPECT_EQ(max_missing, 0.5);
    EXPECT_EQ(alpha, std::vector{5.0});
    EXPECT_EQ(keep, 2);
    EXPECT_EQ(ties, 1);
    EXPECT_TRUE(quiet);
    EXPECT_EQ(files, (std::vector<std::filesystem::path>{"run#1.h5", "b"}));
}

struct InvalidUsage {
    const char* line;
    const char* ini;
    const char* message;
};

class InvalidOptions : public OptionParsing, public testing::WithParamInterface<InvalidUsage> {};

TEST_P(InvalidOptions, ErrorNamesCause) {
    const std::string message = parse_arguments(GetParam().line, GetParam().ini);
    EXPECT_TRUE(message.contains(GetParam().message)) << message;
}

INSTANTIATE_TEST_SUITE_P(
    Options, InvalidOptions,
    testing::Values(
        InvalidUsage{"", "", "missing --time"}, InvalidUsage{"--tmie x", "", "Did you mean '--time'?"},
        InvalidUsage{"--time --quiet", "", "--time needs a value"},
        InvalidUsage{"--time a b", "", "unexpected argument 'b'"}, InvalidUsage{"--time a --time b", "", "twice"},
        InvalidUsage{"--max-missing 1", "", "is '1', but must be a number, at least 0 and below 1"},
        InvalidUsage{"--max-missing nan", "", "must be a number"}, InvalidUsage{"--alpha inf", "", "must be a number"},
        InvalidUsage{"--max-missing 0,5", "", "decimal point"}, InvalidUsage{"--keep -1", "", "whole number"},
        InvalidUsage{"--keep 10.000", "", "whole number"}, InvalidUsage{"--ties efrn", "", "efron or breslow"},
        InvalidUsage{"--config absent.ini", "", "absent.ini: cannot be read: No such file"},
        InvalidUsage{"--config /", "", "cannot be read"},
        InvalidUsage{"", "time = a\n\nkeeep = 3", "a.ini:3: unknown option 'keeep'. Did you mean 'keep'?"},
        InvalidUsage{"", "future = 1\nconfig-version = 2", "Upgrade coxmed"},
        InvalidUsage{"", "config = b.ini", "cannot name another"}),
    [](const auto& info) { return std::to_string(info.index); });

TEST(NearestName, MatchesTyposAndPrefixesOnly) {
    const std::vector<std::string> names{"age", "sex", "days_to_death", "stage"};
    EXPECT_EQ(find_nearest_name("AGE", names), "age");
    EXPECT_EQ(find_nearest_name("stgae", names), "stage");
    EXPECT_EQ(find_nearest_name("days", names), "days_to_death");
    EXPECT_EQ(find_nearest_name("smoker", names), std::nullopt);
}

TEST(QuoteShellWord, RoundTripsThroughShell) {
    for (const std::string text : {"plain", "two words", "it's", "$(id) `id` \"*\"", "", "~", "a\nb"}) {
        EXPECT_EQ(test::run_coxmed("/", {"-c", "printf %s " + quote_shell_word(text)}, {.program = "sh"}).out, text);
    }
}

}  // namespace
}  // namespace coxmed::cli
