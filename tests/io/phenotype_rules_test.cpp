// Each irregular phenotype table either loads as the clean study, or throws with a remedy that makes it do so.

#include <zlib.h>

#include <cmath>
#include <random>

#include "coxmed/io/delimited.hpp"
#include "phenotype_fixture.hpp"

namespace coxmed {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;

class PhenotypeValidation : public PhenotypeLoader {
protected:
    static void expect_clean_study(const LoadedStudy& loaded) {
        EXPECT_THAT(loaded.study.outcome.time, ElementsAre(5, 3, 8, 1, 9, 4, 7, 2));
        EXPECT_THAT(loaded.study.outcome.event, ElementsAre(1, 0, 1, 1, 0, 1, 0, 1));
        EXPECT_THAT(loaded.study.exposures.at(0).values, ElementsAre(0, 1, 1, 0, 1, 0, 0, 1));
        EXPECT_THAT(read_positions(loaded), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
    }

    /// Replaces the study by one of 200 samples, of which every second has an event.
    void enlarge_study() {
        set_cells("id", [](int i) { return std::format("s{:03}", i); });
        set_cells("time", [](int i) { return 10 + i; });
        set_cells("dead", [](int i) { return i % 2; });
        set_cells("x", [](int i) { return i / 2 % 2; });
        arrays = columns.front().second;
    }

    void set_cells(const std::string& name, const auto& get_value) {
        const auto format_cell = [&](int i) { return std::format("{}", get_value(i)); };
        set_column(name, std::views::iota(0, 200) | std::views::transform(format_cell) | std::ranges::to<StringList>());
    }
};

TEST_F(PhenotypeValidation, RejectsDeathOnlyTimeAndCoalescesTwoColumns) {
    set_column("days_to_death", {"5", "'--", "8", "1", "-9", "4", "", "2"});
    set_column("days_to_birth", StringList(8, "20000"));
    set_column("days_to_last_contact", {"4", "3", "", "", "9", "", "7", "1"});
    options.missing = {"days_to_death=-9"};
    options.time = "days_to_death";
    EXPECT_THAT(get_load_error(), AllOf(HasSubstr("--time 'days_to_death,days_to_last_contact'"),
                                        HasSubstr("--where 'days_to_death!=NA'")));
    options.time = "days_to_death,days_to_last_contact";
    expect_clean_study(load_phenotypes());
    options.missing = {};
    EXPECT_THAT(get_load_error(), HasSubstr("--missing 'days_to_death=-9'"));
    options.time = "days_to_death";
    options.missing = {"-9"};
    options.where = {"days_to_death!=NA"};
    EXPECT_EQ(load_phenotypes().study.size(), 5);
}

TEST_F(PhenotypeValidation, EndDatesAreCoalesced) {
    set_column("start", StringList(8, "2020-01-10"));
    set_column("death_date", {"2020-01-15", "", "2020-01-18", "2020-01-11", "", "2020-01-14", "", "2020-01-12"});
    set_column("last_date", {"", "13/01/2020", "", "", "19/01/2020", "", "17/01/2020", ""});
    options = {.event = "dead", .start_date = "start", .end_date = "last_date", .exposures = {"x"}};
    EXPECT_THAT(get_load_error(), HasSubstr("--end-date 'death_date,last_date'"));
    options.end_date = "death_date,last_date";
    expect_clean_study(load_phenotypes());
}

TEST_F(PhenotypeValidation, RejectsMissingTimesOnlyIfAssociatedWithEvent) {
    enlarge_study();
    set_cells("time", [](int i) { return i < 60 ? "" : std::to_string(i); });
    EXPECT_THAT(format_dropped(load_phenotypes()), ElementsAre("60 missing time"));
    set_cells("time", [](int i) { return i < 8 && i % 2 == 0 ? "" : std::to_string(i); });
    EXPECT_THAT(format_dropped(load_phenotypes()), ElementsAre("4 missing time"));
    set_cells("time", [](int i) { return i < 40 && i % 2 == 0 ? "" : std::to_string(i); });
    EXPECT_THAT(get_load_error(), HasSubstr("missing for 20 of the 100 samples whose 'dead' is '0'"));
}

TEST_F(PhenotypeValidation, RejectsEmptyStatusForCensoredSamples) {
    set_column("dead", {"1", "", "1", "1", "", "1", "", "1"});
    EXPECT_THAT(get_load_error(), HasSubstr("--not-missing 'dead=' --event-value '1'"));
    options.where = {"dead!=NA"};
    EXPECT_EQ(load_phenotypes().study.size(), 5);
    options.where = {};
    options.not_missing = {"dead="};
    options.event_values = {"1"};
    expect_clean_study(load_phenotypes());
}

TEST_F(PhenotypeValidation, RejectsDroppingAllCensoredSamples) {
    enlarge_study();
    set_cells("age_at_death", [](int i) { return i % 2 == 0 ? "" : std::to_string(50 + i % 31); });
    options.covariates = {"age_at_death"};
    EXPECT_THAT(get_load_error(), HasSubstr("--where 'age_at_death!=NA'"));
    options.covariates = {};
    set_cells("time", [](int i) { return i % 2 * i; });
    EXPECT_THAT(get_load_error(), AllOf(HasSubstr("is 0 for all 100 samples"), HasSubstr("--where 'time!=0'")));
    options.where = {"time!=0"};
    EXPECT_EQ(load_phenotypes().study.size(), 100);
}

TEST_F(PhenotypeValidation, RejectsPlaceholderDate) {
    enlarge_study();
    options = {.event = "dead", .start_date = "from", .end_date = "to"};
    for (const auto& [column, date] : {std::pair{"from", "1900-01-01"}, {"to", "2099-12-31"}}) {
        set_cells("from", [](int i) { return std::format("{}-01-01", 1950 + i % 3); });
        set_cells("to", [](int i) { return std::format("{}-12-31", 2010 + i % 3); });
        options.missing = options.not_missing = {};
        EXPECT_EQ(get_load_error(), "no error");
        std::ranges::find(columns, column, &std::pair<std::string, StringList>::first)->second.front() = date;
        const std::string assignment = std::format("{}={}", column, date);
        EXPECT_THAT(get_load_error(), HasSubstr("--missing '" + assignment));
        options.not_missing = {assignment};
        EXPECT_EQ(load_phenotypes().study.size(), 200);
        options.missing = std::exchange(options.not_missing, {});
        EXPECT_EQ(load_phenotypes().study.size(), 199);
    }
}

TEST_F(PhenotypeValidation, SamplesThatExitAtEntryAreCounted) {
    set_column("in", {"0", "3", "2", "0", "8.9999999999999", "0", "1", "0"});
    options.entry = "in";
    const LoadedStudy loaded = load_phenotypes();
    EXPECT_THAT(format_dropped(loaded), ElementsAre("2 exiting at entry"));
    EXPECT_THAT(read_positions(loaded), ElementsAre(0, 2, 3, 5, 6, 7));
}

TEST_F(PhenotypeValidation, RejectsUnmatchedQuotesAndAcceptsMultilineFields) {
    set_column("note", {"ok", "\"first line\nsecond, line\"", "ok", "ok", "ok", "ok", "ok", "ok"});
    expect_clean_study(load_phenotypes(format_table(',')));
    set_column("note", {"ok", "\"big", "ok", "ok", "mass 2\"", "ok", "ok", "ok"});
    EXPECT_THAT(get_load_error(),
                AllOf(HasSubstr(":3: a quote"), HasSubstr("line 6"), HasSubstr("--multiline-fields split")));
    options.multiline_fields = MultilineFields::split;
    expect_clean_study(load_phenotypes());
    options.multiline_fields = MultilineFields::keep;
    EXPECT_THAT(load_phenotypes().study.sample_ids, ElementsAre("s1", "s2", "s6", "s7", "s8"));
}

TEST_F(PhenotypeValidation, AmbiguousEventCodingRequiresEventValue) {
    for (const auto& [name, event, censored] : std::vector<std::array<std::string, 3>>{{"OS_censor", "0", "1"},
                                                                                       {"still living", "no", "yes"},
                                                                                       {"relapse_free", "0", "1"},
                                                                                       {"no_event", "0", "1"},
                                                                                       {"survival", "0", "1"},
                                                                                       {"status2", "1", "2"},
                                                                                       {"vital_status", "1", "2"}}) {
        set_column(name, {event, censored, event, event, censored, event, censored, event});
        options.event = name;
        options.event_values = {};
        EXPECT_THAT(get_load_error(), HasSubstr("--event-value")) << name;
        options.event_values = {event};
        expect_clean_study(load_phenotypes());
    }
    set_column("characteristics",
               {"alive: 0", "alive: 1", "alive: 0", "alive: 0", "alive: 1", "alive: 0", "alive: 1", "alive: 0"});
    options.event = "characteristics";
    options.event_values = {};
    EXPECT_THAT(get_load_error(), HasSubstr("--event-value"));
    set_column("alive_or_dead", {"Dead", "Alive", "Dead", "Dead", "Alive", "Dead", "Alive", "Dead"});
    options.event = "alive_or_dead";
    options.event_values = {};
    expect_clean_study(load_phenotypes());
}

TEST_F(PhenotypeValidation, UnknownStatusIsMissingNotCensored) {
    set_column("dead", {"Dead", "Not Reported", "Dead", "Dead of unknown cause", "Alive", "Dead", "Alive", "Dead"});
    options.event_values = {"Dead", "Dead of unknown cause"};
    EXPECT_THAT(load_phenotypes().study.outcome.event, ElementsAre(1, 1, 1, 0, 1, 0, 1));
    set_column("dead", {"1", "9", "1", "1", "0", "1", "0", "1"});
    options.event_values = {"1"};
    EXPECT_THAT(get_load_error(), HasSubstr("--missing 'dead=9'"));
}

TEST_F(PhenotypeValidation, IdsMatchUnderEachNormalization) {
    const StringList sentrix = make_numbered_ids("200123450001_R0", "C01");
    for (const auto& [ids, array_names, description] : std::vector<std::tuple<StringList, StringList, std::string>>{
             {make_numbered_ids("", ".0"), make_numbered_ids(""), "as numbers"},
             {make_numbered_ids(""), make_numbered_ids("X00"), "as numbers"},
             {make_numbered_ids("", "e+05"), make_numbered_ids("", "00000"), "as numbers"},
             {make_numbered_ids("C:\\idat\\s", "_Grn.idat.gz"), make_numbered_ids("s"), "by file name"},
             {make_numbered_ids("GSM10"), make_numbered_ids("GSM10", "_200123450001_R01C01"), "leading fields"},
             {make_numbered_ids("/a/200123450001_R0", "C01"), make_numbered_ids("GSM1_200123450001_R0", "C01"),
              "by Sentrix position"},
             {make_numbered_ids("TARGET-20-PABCD"), make_numbered_ids("TARGET.20.PABCD", ".09A.01D"), "barcodes"},
             {make_numbered_ids("C3L-0"),
              {"C3L-01-1", "C3L-02-2", "C3L-03-1", "C3L-04_a", "C3L.05.1", "C3L-06-1", "C3L-07-1", "C3L-08-3"},
              "leading fields"},
             {make_numbered_ids("s"), make_numbered_ids("/data/s", ".sorted.bam"), "leading fields"},
             {make_numbered_ids("s", "_T"), make_numbered_ids("s", "_T.beta_value"), "without the suffix"},
             {make_numbered_ids("", "-a"), make_numbered_ids("X", ".a.AVG_Beta"), "share, as R respells"}}) {
        SCOPED_TRACE(ids.front());
        set_column("id", ids);
        arrays = array_names;
        const LoadedStudy loaded = load_phenotypes();
        expect_clean_study(loaded);
        EXPECT_THAT(loaded.summary.id_matching, HasSubstr(description));
    }
    set_column("Slide", StringList(8, "200123450001.0"));
    set_column("Array", make_numbered_ids("R0", "C01"));
    arrays = sentrix;
    expect_clean_study(load_phenotypes());
}

TEST_F(PhenotypeValidation, NormalizationNeverPairsDifferentSamples) {
    for (const auto& [ids, array_names] : std::vector<std::pair<StringList, StringList>>{
             {make_numbered_ids("plate1/A"), make_numbered_ids("plate2/A")},
             {make_numbered_ids("s", "_tumour"), make_numbered_ids("s", "_normal")},
             {make_numbered_ids("1.", "0"), make_numbered_ids("1.")}}) {
        set_column("id", ids);
        arrays = array_names;
        EXPECT_THAT(get_load_error(), HasSubstr("no sample in common")) << ids.front();
    }
    set_column("id", make_numbered_ids("s"));
    arrays = {"s1", "s2", "s3", "s4", "s5", "s6", "s7_failed", "s8_normal"};
    EXPECT_EQ(load_phenotypes().study.size(), 6);
    arrays = make_numbered_ids("s", "_T");
    arrays.emplace_back("s1_N");
    EXPECT_THAT(get_load_error(), HasSubstr("several arrays"));
    set_column("id", {"1", "2", "3", "4", "5", "6", "7", "07"});
    arrays = {"1", "2", "3", "4", "5", "6", "7", "007"};
    EXPECT_THAT(format_dropped(load_phenotypes()), ElementsAre("1 not in the matrix", "1 not in the phenotype table"));
    arrays[6] = "0007";
    EXPECT_THAT(get_load_error(), HasSubstr("several"));
}

TEST_F(PhenotypeValidation, RowIndexIsNotUsedAsId) {
    arrays = make_numbered_ids("");
    set_column("id", {"02", "01", "03", "04", "05", "06", "07", "08"});
    columns.emplace(columns.begin(), "", arrays);
    EXPECT_EQ(load_phenotypes().study.outcome.time.front(), 3);
    set_column("id", make_numbered_ids("s"));
    EXPECT_THAT(get_load_error(), AllOf(HasSubstr("row index"), HasSubstr("--id 'column 1'")));
    set_column("", {"1", "2", "3", "4", "5", "6", "7", "10"});  // as filtering rows leaves it
    EXPECT_THAT(get_load_error(), HasSubstr("row index"));
    set_column("", arrays);
    options.id = "column 1";
    expect_clean_study(load_phenotypes());
}

TEST_F(PhenotypeValidation, MergesConsistentDuplicateRows) {
    for (auto& [name, cells] : columns) cells.append_range(StringList{cells[1], cells[1]});
    set_column("therapy", {"a", "a", "a", "a", "a", "a", "a", "a", "b", "c"});
    const LoadedStudy loaded = load_phenotypes();
    expect_clean_study(loaded);
    EXPECT_THAT(format_dropped(loaded), ElementsAre("2 repeating another row"));
    options.covariates = {"therapy"};
    EXPECT_THAT(get_load_error(), HasSubstr("differ in 'therapy'"));
}

TEST_F(PhenotypeValidation, RejectsDuplicateArraysOnlyIfMatched) {
    arrays.append_range(StringList{"control", "control"});
    expect_clean_study(load_phenotypes());
    arrays.emplace_back("s1");
    EXPECT_THAT(get_load_error(), HasSubstr("is duplicated"));
}

TEST_F(PhenotypeValidation, SuggestedVialsRetainAllPatients) {
    set_column("id", make_numbered_ids("TCGA-AB-000"));
    arrays = make_numbered_ids("TCGA-AB-000", "-01A");
    arrays[2] = "TCGA-AB-0003-01B";
    arrays.append_range(StringList{"TCGA-AB-0001-01B", "TCGA-AB-0002-11A"});
    EXPECT_THAT(get_load_error(), HasSubstr("--tcga-sample-type 01A,01B "));
    options.tcga_sample_types = {"01", "01A", "01B"};
    expect_clean_study(load_phenotypes());
    options.tcga_sample_types = {"01A", "01B"};
    expect_clean_study(load_phenotypes());
    EXPECT_THAT(format_dropped(load_phenotypes()), ElementsAre("2 arrays not chosen"));
}

TEST_F(PhenotypeValidation, RejectsOutlyingMissingValueCode) {
    enlarge_study();
    options.covariates = {"z"};
    for (const auto& [first, count, code] : std::vector<std::tuple<int, int, double>>{{0, 2, 9},
                                                                                      {0, 2, -1},
                                                                                      {1, 5, 9},
                                                                                      {1, 2, 7},
                                                                                      {0, 3, -3},
                                                                                      {40, 45, 99},
                                                                                      {18, 20, 999.9},
                                                                                      {0, 60, -9},
                                                                                      {0, 50, 888},
                                                                                      {40, 40, 996},
                                                                                      {0, 3, -66}}) {
        SCOPED_TRACE(code);
        set_cells("z", [&](int i) { return i < 5 ? code : first + i / 3 % count; });
        const std::string assignment = std::format("z={}", code);
        options.missing = options.not_missing = {};
        EXPECT_THAT(get_load_error(),
                    AllOf(HasSubstr("--missing '" + assignment), HasSubstr("--not-missing '" + assignment)));
        options.not_missing = {assignment};
        EXPECT_EQ(load_phenotypes().study.size(), 200);
        options.not_missing = {};
        options.missing = {assignment};
        EXPECT_EQ(load_phenotypes().summary.variables.back().coding,
                  std::format("numeric, from {} to {}", first, first + count - 1));
    }
    options.missing = {};
    set_cells("z", [](int i) { return i == 0 ? -9 : i == 1 ? 98 : i == 2 ? 99 : 1 + i % 3; });
    EXPECT_THAT(get_load_error(), HasSubstr("--missing 'z=-9' --missing 'z=98' --missing 'z=99'."));
    options.categorical = {"z"};
    EXPECT_THAT(get_load_error(), HasSubstr("--missing 'z=-9'"));
}

TEST_F(PhenotypeValidation, AcceptsContiguousIntegerScales) {
    enlarge_study();
    options.covariates = {"z"};
    for (const auto& [first, last] :
         std::vector<std::pair<int, int>>{{0, 9}, {6, 9}, {-1, 1}, {-3, 3}, {-9, 9}, {60, 99}}) {
        set_cells("z", [&](int i) { return first + i / 3 % (last - first + 1); });
        EXPECT_EQ(get_load_error(), "no error") << first << " to " << last;
    }
    for (unsigned seed = 0; seed < 50; ++seed) {
        std::mt19937 random{seed};
        set_cells("z", [&](int) { return std::round(std::normal_distribution{65.0, 11.0}(random)); });
        EXPECT_EQ(get_load_error(), "no error") << seed;
    }
}

TEST_F(PhenotypeValidation, ParsesUnknownPhrasesAsMissing) {
    for (const char* word : {"Unknown", "not_reported", "#NULL!", "9 = Don't know", "Unknown/Not Reported",
                             "Smoking history not documented", "Don\u2019t know", "Patient declined", ".r", "?"}) {
        set_column("smoking", {"smoker", word, "abstainer", "smoker", "abstainer", "smoker", "abstainer", "abstainer"});
        options.exposures = {"smoking"};
        options.not_missing = {};
        EXPECT_THAT(format_dropped(load_phenotypes()), ElementsAre("1 missing smoking")) << word;
        options.not_missing = {std::format("smoking={}", word)};
        EXPECT_THAT(load_phenotypes().summary.variables.back().coding, HasSubstr("each against abstainer")) << word;
    }
    options.not_missing = {};
    options.where = {"smoking!=?"};
    EXPECT_THAT(format_dropped(load_phenotypes()), ElementsAre("1 excluded by --where"));
}

TEST_F(PhenotypeValidation, RejectsAmbiguousMissingLevel) {
    options.event_values = {"Dead"};
    for (const char* word : {"NK", "-", "9", "Indeterminate", "Unknown if alive", "Lost/unknown"}) {
        SCOPED_TRACE(word);
        set_column("dead", {"Dead", word, "Dead", "Dead", "Alive", "Dead", "Alive", "Dead"});
        const std::string assignment = std::format("dead={}", word);
        options.missing = options.not_missing = {};
        EXPECT_THAT(get_load_error(), HasSubstr("--missing '" + assignment));
        options.not_missing = {assignment};
        expect_clean_study(load_phenotypes());
        options.missing = std::exchange(options.not_missing, {});
        EXPECT_THAT(format_dropped(load_phenotypes()), ElementsAre("1 missing dead"));
    }
}

TEST_F(PhenotypeValidation, ValidLevelsAndWeightsAreNotMissingCodes) {
    enlarge_study();
    options.strata = {"z"};
    for (const StringList& levels :
         {StringList{"-", "+", "++"}, StringList{"M", "U"}, StringList{"none", "other", "some"},
          StringList{"05", "97", "MP", "L4"}, StringList{"lung", "breast", "cancer of unknown primary"}}) {
        set_cells("z", [&](int i) { return levels[i / 4 % levels.size()]; });
        EXPECT_EQ(get_load_error(), "no error") << levels.front();
    }
    set_cells("weight", [](int i) { return std::array{1, 2, 9}.at(i % 3); });
    options.weights = "weight";
    EXPECT_EQ(get_load_error(), "no error");
    set_cells("family", [](int i) { return i < 5 ? -9 : i / 2; });
    options.cluster = "family";
    EXPECT_THAT(get_load_error(), HasSubstr("--missing 'family=-9'"));
}

TEST_F(PhenotypeValidation, SelectsUnexposedLevelAsReference) {
    for (const auto& [exposed, reference] :
         std::vector<std::pair<std::string, std::string>>{{"Current smoker", "Lifelong Non-smoker"},
                                                          {"No longer smokes", "Has never smoked"},
                                                          {"case", "control"},
                                                          {"HPV+", "HPV-"},
                                                          {"MUT", "WT"},
                                                          {"eversmoker", "neversmoker"},
                                                          {"alcohol", "nondrinker"},
                                                          {"non-small cell", "control"},
                                                          {"methylated", "unmethylated"},
                                                          {"Reformed, duration not specified", "nonsmoker"},
                                                          {"exposed", "not_exposed"}}) {
        SCOPED_TRACE(reference);
        set_column("x", {reference, exposed, exposed, reference, exposed, reference, reference, exposed});
        expect_clean_study(load_phenotypes());
    }
}

TEST_F(PhenotypeValidation, SelectsFirstOfManyLevelsAsReference) {
    enlarge_study();
    set_cells("site", [](int i) { return std::format("W{:c}", 'A' + i / 4 % 20); });
    options.covariates = {"site"};
    EXPECT_EQ(load_phenotypes().summary.variables.back().coding, "20 levels, against WA");
}

TEST_F(PhenotypeValidation, RemovesCommonKeyPrefix) {
    for (auto& [name, cells] : columns | std::views::drop(1)) {
        for (std::string& cell : cells) cell = std::format("{} (a): {}", name, cell);
    }
    expect_clean_study(load_phenotypes());
    EXPECT_THAT(load_phenotypes().summary.notices, Contains(HasSubstr("'time (a):'")));
    enlarge_study();
    set_cells("z", [](int i) { return i == 0 ? "sex: male" : std::format("age: {}", 40 + i % 30); });
    options.covariates = {"z"};
    EXPECT_THAT(get_load_error(), HasSubstr("numbers with a unit or label"));
    set_cells("z", [](int i) { return std::format("age:{}", 40 + i % 30); });
    EXPECT_THAT(get_load_error(), HasSubstr("numbers with a unit or label"));
    set_cells("z", [](int i) { return std::format("5y {}: {}", i == 0 ? "Risk" : "risk", 40 + i % 30); });
    EXPECT_EQ(load_phenotypes().summary.variables.back().coding, "numeric, from 40 to 69");
}

TEST_F(PhenotypeValidation, RepeatedLongIntegersAreCategorical) {
    enlarge_study();
    options.covariates = {"z"};
    set_cells("z", [](int i) { return 200123450001 + i % 3 * 17L; });
    EXPECT_THAT(get_column_names(load_phenotypes().study.outcome_covariates),
                ElementsAre("z=200123450018", "z=200123450035"));
    set_cells("z", [](int i) { return 31234567 + i * i; });
    EXPECT_THAT(get_column_names(load_phenotypes().study.outcome_covariates), ElementsAre("z"));
    set_cells("z", [](int i) { return 2000000 * (1 + i % 5); });
    EXPECT_THAT(get_column_names(load_phenotypes().study.outcome_covariates), ElementsAre("z"));
}

TEST_F(PhenotypeValidation, DatesWithoutSeparatorsAreNeverSubtractedAsNumbers) {
    enlarge_study();
    options = {.event = "dead", .start_date = "from", .end_date = "to"};
    const auto set_dates = [&](auto start, auto end) {
        set_cells("from", [&](int) { return start; });
        set_cells("to", [&](int) { return end; });
    };
    for (const auto& [start, end] : {std::pair{12252019, 1042020}, {25122019, 4012020}, {43824, 43834}}) {
        set_dates(start, end);
        EXPECT_EQ(load_phenotypes().study.outcome.time.front(), 10) << start;
    }
    set_dates("20191225.0", "20200104.0");
    EXPECT_EQ(load_phenotypes().study.outcome.time.front(), 10);
    set_dates(201912, 202001);
    EXPECT_THAT(get_load_error(), HasSubstr("without a day"));
    set_dates(251219, 40120);
    EXPECT_THAT(get_load_error(), HasSubstr("--date-order"));
    options.date_order = DateOrder::dmy;
    EXPECT_EQ(load_phenotypes().study.outcome.time.front(), 10);
}

TEST_F(PhenotypeValidation, TiesDoNotDependOnTheUnitOfTime) {
    for (const double unit : {1e-12, 1.0, 1e12}) {
        StringList cells;
        cells.reserve(8);
        for (const double time : {1e-20, 1e-10, 2e-10, 0.3, 0.1 + 0.2, 0.31, 1e9, 1e9 + 100})
            cells.push_back(std::format("{}", time * unit));
        set_column("time", cells);
        std::vector times = load_phenotypes().study.outcome.time;
        EXPECT_EQ(times[3], times[4]);
        EXPECT_EQ(std::ranges::unique(times).size(), 1) << unit;
    }
}

TEST_F(PhenotypeValidation, TransposesTableWithSamplesInColumns) {
    std::string text;
    for (const auto& [name, cells] : columns)
        text += std::format("{}\t{}\n", name, std::string{std::from_range, cells | std::views::join_with('\t')});
    expect_clean_study(load_phenotypes(text));
    EXPECT_THAT(get_load_error(std::string{text}.replace(text.find("\t8"), 2, "\t-8")),
                HasSubstr("the sample in column 4: variable 'time' contains '-8'"));
    options = {};
    EXPECT_THAT(get_load_error(text), HasSubstr("transposed"));
}

TEST_F(PhenotypeValidation, ParsesGeoCharacteristicsInAnyOrder) {
    StringList lines{"!Sample_title", "!Sample_characteristics_ch1", "!Sample_characteristics_ch1",
                     "!Sample_characteristics_ch1"};
    for (std::size_t sample = 0; sample < 8; ++sample) {
        lines[0] += std::format("\t\"{}\"", arrays[sample]);
        for (std::size_t i = 1; i < 4; ++i) {
            lines[1 + (i + sample) % 3] += std::format("\t\"{}: {}\"", columns[i].first, columns[i].second[sample]);
        }
    }
    expect_clean_study(
        load_phenotypes(std::format("!Series_title\t\"A, b\"\n{}\n!series_matrix_table_begin\nID_REF\ts1\n",
                                    std::string{std::from_range, lines | std::views::join_with('\n')})));
}

TEST_F(PhenotypeValidation, RejectsInputAboveSizeLimits) {
    EXPECT_THAT(get_load_error("id" + std::string(4'000'000, ',') + "\n1\n"), HasSubstr("2000000 fields"));
    EXPECT_THAT(get_load_error("id\n" + std::string(7'000'000, '\n')), HasSubstr("more than 2000000 rows"));
    // A gzip file may repeat its members, so this one contains a line of 2 GB.
    const std::string megabyte(1 << 20, 'a');
    gzFile member = gzopen((directory / "member.gz").c_str(), "wb");
    gzfwrite(megabyte.data(), 1, megabyte.size(), member);
    gzclose(member);
    std::ofstream list{directory / "list.gz", std::ios::binary};
    for (int i = 0; i < 2048; ++i) list << std::ifstream{directory / "member.gz", std::ios::binary}.rdbuf();
    list.close();
    EXPECT_THAT([&] { std::ignore = read_name_list(directory / "list.gz"); },
                testing::ThrowsMessage<InputError>(HasSubstr("64 MB")));
}

}  // namespace
}  // namespace coxmed
