#include <random>

#include "phenotype_fixture.hpp"

namespace coxmed {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(PhenotypeLoader, MissingCodeMatchesNumerically) {
    set_column("bmi", {"27.345", "999.000", "22.100", "31.250", "-99.000", "24.875", "29.500", "20.125"});
    options.covariates = {"bmi"};
    options.missing = {"999,-99"};
    EXPECT_THAT(format_dropped(load_phenotypes()), ElementsAre("2 missing bmi"));
}

TEST_F(PhenotypeLoader, RejectsEventCodeThatContradictsLabel) {
    set_column("dead", {"0:Dead", "1:Alive", "0:Dead", "0:Dead", "1:Alive", "0:Dead", "1:Alive", "0:Dead"});
    EXPECT_THAT(get_load_error(), HasSubstr("--event-value"));
}

TEST_F(PhenotypeLoader, RangeFilterIgnoresUnitRowAndRejectsNonNumericSample) {
    options.where = {"time>=2"};
    std::string text = format_table();
    text.insert(text.find('\n') + 1, "code\tdays\tflag\tflag\n");
    EXPECT_EQ(load_phenotypes(text).study.size(), 7);
    set_column("age", {"50", "old", "61", "62", "63", "64", "65", "66"});
    options.where = {"age>=50"};
    EXPECT_THAT(get_load_error(), AllOf(HasSubstr("'old'"), HasSubstr("not a number")));
}

TEST_F(PhenotypeLoader, NamesTakePrecedenceOverPosition) {
    match_by_position = true;
    std::ranges::reverse(arrays);
    EXPECT_THAT(read_positions(load_phenotypes()), ElementsAre(7, 6, 5, 4, 3, 2, 1, 0));
    arrays = make_numbered_ids("chip", "_R01");
    EXPECT_THAT(read_positions(load_phenotypes()), ElementsAre(0, 1, 2, 3, 4, 5, 6, 7));
    arrays.pop_back();
    EXPECT_THAT(get_load_error(), HasSubstr("cannot be matched by position"));
}

TEST_F(PhenotypeLoader, ResultIsIndependentOfFileFormat) {
    set_column("age", {"61.5", "70", "55.25", "48", "66", "59", "73", "52"});
    options.covariates = {"AGE"};
    const std::string csv = format_table(',');
    const auto replace_all = [](std::string text, std::string_view from, std::string_view to) {
        for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
            text.replace(at, from.size(), to);
        }
        return text;
    };
    for (const std::string& text :
         {csv, format_table('\t'), format_table(' '), replace_all(format_table(';'), ".", ","),
          "\xEF\xBB\xBF" + replace_all(csv, "\n", "\r\n"), replace_all(csv, ",", " , "),
          replace_all(csv, "\n", "\n,,,,\n\n"), "Cohort 1,,,,\n\n# exported, today\n" + csv,
          "who,outcome,outcome,factor,factor\n" + csv, "#" + csv, csv.substr(3), replace_all(csv, "\n", ",\n"),
          csv + "Total,39\n", replace_all(csv, "s3", "\"s3\"")}) {
        SCOPED_TRACE(text);
        const Study study = load_phenotypes(text).study;
        EXPECT_EQ(study.sample_ids, arrays);
        EXPECT_THAT(study.outcome.time, ElementsAre(5, 3, 8, 1, 9, 4, 7, 2));
        EXPECT_THAT(study.outcome_covariates.at(0).values, ElementsAre(61.5, 70, 55.25, 48, 66, 59, 73, 52));
    }
}

TEST_F(PhenotypeLoader, MatchingIsIndependentOfSampleOrder) {
    std::mt19937 random{1};
    for (int iteration = 0; iteration < 10; ++iteration) {
        std::ranges::shuffle(arrays, random);
        for (auto& column : columns) std::ranges::shuffle(column.second, std::mt19937{iteration + 0U});
        const LoadedStudy loaded = load_phenotypes();
        EXPECT_THAT(loaded.study.outcome.time, ElementsAre(5, 3, 8, 1, 9, 4, 7, 2));
        for (const auto& [id, position] : std::views::zip(make_numbered_ids("s"), read_positions(loaded))) {
            EXPECT_EQ(arrays.at(position), id);
        }
    }
}

TEST_F(PhenotypeLoader, RejectsRowsWithWrongFieldCount) {
    const std::string csv = format_table(',');
    EXPECT_THAT(get_load_error(std::string{csv}.replace(csv.find("s3,8"), 4, "s3,8,5")),
                HasSubstr(":4: the row has 5 fields"));
    EXPECT_THAT(get_load_error(std::string{csv}.replace(csv.find("s3,8"), 4, "s3")),
                HasSubstr(":4: the row has 3 fields"));
    EXPECT_THAT(get_load_error("id,time,dead,x\n"), HasSubstr("no rows"));
    EXPECT_THAT(get_load_error(""), HasSubstr("no table"));
}

TEST_F(PhenotypeLoader, ColumnNamesMustBeKnownAndUnambiguous) {
    options.covariates = {"tmie"};
    EXPECT_THAT(get_load_error(),
                AllOf(HasSubstr("no column 'tmie', which --covariates"), HasSubstr("Did you mean 'time'")));
    set_column("Age", {"1", "5", "2", "7", "3", "9", "4", "4"});
    set_column("AGE", {"2", "5", "2", "7", "3", "9", "4", "4"});
    options.covariates = {"age"};
    EXPECT_THAT(get_load_error(), HasSubstr("may mean column 5 ('Age') or column 6 ('AGE')"));
    set_column("a, b", {"3", "1", "4", "1", "5", "9", "2", "6"});
    options.covariates = {"a, b", "Age,AGE"};
    EXPECT_THAT(get_column_names(load_phenotypes().study.outcome_covariates), ElementsAre("a, b", "Age", "AGE"));
    options.covariates = {"x"};
    EXPECT_THAT(get_load_error(), HasSubstr("cannot be both an exposure and a covariate"));
}

TEST_F(PhenotypeLoader, EveryDroppedSampleIsCountedOnceWithItsReason) {
    for (auto& [name, cells] : columns) cells.append_range(StringList(5, "1"));
    set_column("id", {"s1", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "absent", ""});
    set_column("site", {"a", "a", "a", "a", "a", "a", "a", "a", "b", "a", "a", "a", "a"});
    set_column("w", {"1", "1", "1", "1", "1", "1", "1", "1", "1", "0", "[Not Available]", "1", "1"});
    arrays.append_range(StringList{"s9", "s10", "s11", "extra"});
    options.where = {"site=A"};
    options.weights = "w";
    const LoadedStudy loaded = load_phenotypes();
    EXPECT_EQ(loaded.summary.used_sample_count, 8);
    EXPECT_THAT(format_dropped(loaded), ElementsAre("1 excluded by --where", "1 without an id", "1 not in the matrix",
                                                    "1 not in the phenotype table", "1 missing w", "1 with weight 0"));
}

TEST_F(PhenotypeLoader, DropsSamplesWithMissingTokensOrCodes) {
    for (const char* word : {"", "NA", "n/a", "NaN", ".", "#N/A", "NULL", "[Discrepancy]", "'--", "-9", "-9.0"}) {
        set_column("time", {"5", word, "8", "1", "9", "4", "7", "2"});
        options.missing = {"-9"};
        EXPECT_THAT(format_dropped(load_phenotypes()), ElementsAre("1 missing time")) << word;
    }
    options.missing = {"x=-9"};
    EXPECT_THAT(get_load_error(), HasSubstr(":3: column 'time' contains '-9.0'; a time cannot be negative"));
}

TEST_F(PhenotypeLoader, WhereComparesValuesAndNumbers) {
    set_column("size", {"<=2cm", ">2cm", "<=2cm", "<=2cm", "<=2CM", "big", "<=2cm", ""});
    options = {};
    const auto select_ids = [&](const StringList& where) {
        options.where = where;
        return load_phenotypes().study.sample_ids;
    };
    EXPECT_THAT(select_ids({"size=<=2cm", "time>=7"}), ElementsAre("s3", "s5", "s7"));
    EXPECT_THAT(select_ids({"size=>2cm,big"}), ElementsAre("s2", "s6"));
    EXPECT_THAT(select_ids({"size=big", "size=NA"}), ElementsAre("s6", "s8"));
    EXPECT_THAT(select_ids({"size!=<=2cm", "time<4"}), ElementsAre("s2", "s8"));
    options.where = {"size!=bog"};
    EXPECT_THAT(get_load_error(), HasSubstr("no row has 'bog'"));
}

TEST_F(PhenotypeLoader, MatchesIdsAfterRMakeNames) {
    set_column("id", make_numbered_ids("", "-a"));
    arrays = make_numbered_ids("X", ".a");
    EXPECT_EQ(load_phenotypes().summary.id_matching, "as R respells names");
    set_column("id", make_numbered_ids("a"));
    arrays = make_numbered_ids("");
    EXPECT_THAT(get_load_error(), AllOf(HasSubstr("no sample in common"), HasSubstr("'a1'"), HasSubstr("'1'")));
}

TEST_F(PhenotypeLoader, BarcodesMatchByTheirCommonFields) {
    const StringList suffixes{"", "-01", "-01A", "-01A-11D-2294-05"};
    for (const std::string& in_table : suffixes) {
        for (const std::string& in_matrix : suffixes) {
            set_column("id", make_numbered_ids("TCGA-AB-000", in_table));
            arrays = make_numbered_ids("TCGA-AB-000", in_matrix);
            std::ranges::reverse(arrays);
            std::ranges::replace(arrays[0], '-', '.');
            EXPECT_THAT(read_positions(load_phenotypes()), ElementsAre(7, 6, 5, 4, 3, 2, 1, 0))
                << in_table << in_matrix;
        }
    }
    arrays = make_numbered_ids("TCGA-AB-000", "-11");
    EXPECT_THAT(get_load_error(), HasSubstr("no sample"));
}

TEST_F(PhenotypeLoader, MultipleArraysPerPatientRequireSelection) {
    set_column("id", make_numbered_ids("TCGA-AB-000"));
    const StringList tumours = arrays = make_numbered_ids("TCGA-AB-000", "-01A");
    arrays.insert(arrays.begin(), "TCGA-AB-0002-11A");
    EXPECT_THAT(get_load_error(),
                AllOf(HasSubstr("'TCGA-AB-0002-01A', 'TCGA-AB-0002-11A'"), HasSubstr("--keep-samples")));
    options.tcga_sample_types = {"01"};
    EXPECT_THAT(read_positions(load_phenotypes()), ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));

    options.tcga_sample_types = {};
    std::string list = "TCGA-AB-0002-11A\n";
    for (const std::string& name : tumours | std::views::drop(2)) list += name + '\n';
    options.keep_samples = directory.write_file("keep.txt", list);
    const LoadedStudy loaded = load_phenotypes();
    EXPECT_THAT(read_positions(loaded), ElementsAre(0, 3, 4, 5, 6, 7, 8));
    EXPECT_THAT(format_dropped(loaded), ElementsAre("1 not in --keep-samples", "1 arrays not chosen"));
}

TEST_F(PhenotypeLoader, RejectsDuplicateIdWithLineNumbers) {
    set_column("id", {"s1", "s2", "s3", "s4", "s5", "s6", "s7", "s2"});
    EXPECT_THAT(get_load_error(), HasSubstr("'s2' on line 3, 's2' on line 9"));
}

TEST_F(PhenotypeLoader, DetectsStandardEventCodings) {
    options.event = "status";
    for (const auto& [event, censored] : std::vector<std::pair<std::string, std::string>>{{"1", "0"},
                                                                                          {"2", "1"},
                                                                                          {"1.0", "0.0"},
                                                                                          {"TRUE", "false"},
                                                                                          {"Yes", "No"},
                                                                                          {"Dead", "Alive"},
                                                                                          {"Event", "Censored"},
                                                                                          {"DECEASED", "LIVING"},
                                                                                          {"1:DECEASED", "0:LIVING"}}) {
        set_column("status", {event, censored, event, event, censored, event, censored, event});
        EXPECT_THAT(load_phenotypes().study.outcome.event, ElementsAre(1, 0, 1, 1, 0, 1, 0, 1)) << event;
    }
    set_column("status", StringList(8, "1"));
    EXPECT_EQ(load_phenotypes().summary.event_count, 8);
    set_column("status", StringList(8, "0"));
    EXPECT_THAT(get_load_error(), HasSubstr("no events"));
}

TEST_F(PhenotypeLoader, NonstandardEventCodingRequiresEventValue) {
    set_column("dead", {"2", "0", "1", "2", "0", "1", "0", "2"});
    EXPECT_THAT(get_load_error(), AllOf(HasSubstr(":2: column 'dead' contains '2'"), HasSubstr("--event-value")));
    options.where = {"dead!=0"};  // the remaining values only resemble R's 1/2 coding
    EXPECT_THAT(get_load_error(), HasSubstr("--event-value"));
    options.where = {};
    options.event_values = {"2"};
    EXPECT_THAT(load_phenotypes().study.outcome.event, ElementsAre(1, 0, 0, 1, 0, 0, 0, 1));

    set_column("Censored", {"0", "1", "0", "0", "1", "0", "1", "0"});
    options = {.event = "censored", .time = "time"};
    EXPECT_THAT(get_load_error(), HasSubstr("may mark the samples without an event"));
}

TEST_F(PhenotypeLoader, FilteringDoesNotInvertOneTwoCoding) {
    set_column("status", {"1", "1", "1", "1", "1", "1", "1", "2"});
    options.event = "status";
    options.where = {"id!=s8"};
    EXPECT_THAT(get_load_error(), HasSubstr("no events"));
}

TEST_F(PhenotypeLoader, TimesThatDifferByRoundingAreTied) {
    set_column("time", {"0.30000000000000004", "0.3", "0", "-0", "1000000.001", "1000000", "0.31", "2"});
    EXPECT_THAT(load_phenotypes().study.outcome.time, ElementsAre(0.3, 0.3, 0, 0, 1e6, 1e6, 0.31, 2));
}

TEST_F(PhenotypeLoader, InfersDecimalMarkOnlyIfUnambiguous) {
    set_column("time", {"1,500", "3", "8", "1", "9", "4", "7", "2"});
    EXPECT_THAT(get_load_error(), AllOf(HasSubstr("may mean 1500 or 1.5"), HasSubstr("--decimal")));
    EXPECT_EQ(load_phenotypes(format_table(';')).study.outcome.time.front(), 1.5);
    set_column("other", StringList(8, "0.25"));
    EXPECT_EQ(load_phenotypes().study.outcome.time.front(), 1500);
    set_column("time", {"1.500", "3", "8", "1", "9", "4", "7", "2"});
    set_column("other", StringList(8, "0,25"));
    EXPECT_EQ(load_phenotypes(format_table(';')).study.outcome.time.front(), 1500);
    options.decimal = DecimalMark::point;
    EXPECT_EQ(load_phenotypes(format_table(';')).study.outcome.time.front(), 1.5);
}

TEST_F(PhenotypeLoader, ComputesTimesFromDates) {
    options = {.event = "dead", .start_date = "from", .end_date = "to"};
    set_column("from", StringList(8, "2020-02-01"));
    set_column("to", {"2020/3/1", "1 Mar 2020", "March 1st, 2020", "01MAR2020", "20200301", "1-Mar-20",
                      "2021-02-01T12:00:00Z", "2020-02-01 6:00 PM"});
    EXPECT_THAT(load_phenotypes().study.outcome.time, ElementsAre(29, 29, 29, 29, 29, 29, 366.5, 0.75));

    set_column("to", StringList(8, "03/04/2020"));
    EXPECT_THAT(get_load_error(), AllOf(HasSubstr("'03/04/2020'"), HasSubstr("--date-order")));
    options.date_order = DateOrder::mdy;
    EXPECT_EQ(load_phenotypes().study.outcome.time.front(), 32);
    options.date_order = DateOrder::automatic;
    columns.back().second.back() = "13.04.2020";
    EXPECT_EQ(load_phenotypes().study.outcome.time.front(), 62);
    columns.back().second[1] = "04/13/2020";
    EXPECT_THAT(get_load_error(), HasSubstr("Write all dates in one order"));
    columns.back().second[1] = "2020-02-30";
    EXPECT_THAT(get_load_error(), HasSubstr(":3: column 'to' contains '2020-02-30', which is not a date"));
    columns.back().second[1] = "2020-01-31";
    EXPECT_THAT(get_load_error(), HasSubstr(":3: column 'to' contains '2020-01-31', which is before the start"));
}

TEST_F(PhenotypeLoader, SurvivalDesignsAreReadAndChecked) {
    set_column("in", {"0", "1", "2", "0", "3", "0", "1", "0"});
    set_column("w", {"1", "2", "1", "3", "1", "1", "2", "1"});
    set_column("a", {"p", "p", "p", "p", "q", "q", "q", "q"});
    set_column("family", {"007", "7", "007", "b", "B", "c", "c", "d"});
    options.entry = "in";
    options.weights = "w";
    options.strata = {"a"};
    options.cluster = "family";
    const Outcome outcome = load_phenotypes().study.outcome;
    EXPECT_THAT(outcome.entry, ElementsAre(0, 1, 2, 0, 3, 0, 1, 0));
    EXPECT_THAT(outcome.stratum, ElementsAre(0, 0, 0, 0, 1, 1, 1, 1));
    EXPECT_THAT(outcome.cluster, ElementsAre(0, 1, 0, 2, 2, 3, 3, 4));
    EXPECT_TRUE(outcome.robust);

    set_column("w", StringList(8, "20"));
    EXPECT_FALSE(load_phenotypes().study.outcome.robust);
    EXPECT_THAT(load_phenotypes().study.outcome.weight, IsEmpty());
    set_column("w", {"1", "2", "-1", "3", "1", "1", "2", "1"});
    EXPECT_THAT(get_load_error(), HasSubstr(":4: column 'w' contains '-1'; a weight cannot be negative"));
    set_column("in", {"0", "4", "2", "0", "3", "0", "1", "0"});
    EXPECT_THAT(get_load_error(), HasSubstr(":3: column 'in' contains '4', but the entry must be before the exit"));
}

TEST_F(PhenotypeLoader, SelectsDefaultReferenceOfBinaryExposure) {
    for (const auto& [exposed, reference] : std::vector<std::pair<std::string, std::string>>{
             {"Current", "Never"}, {"ever smoker", "never smoker"}, {"TRUE", "FALSE"}, {"b", "A"}, {"10", "2"}}) {
        set_column("x", {reference, exposed, exposed, reference, exposed, reference, reference, exposed});
        const LoadedStudy loaded = load_phenotypes();
        EXPECT_THAT(loaded.study.exposures.at(0).values, ElementsAre(0, 1, 1, 0, 1, 0, 0, 1)) << exposed;
        EXPECT_EQ(loaded.summary.variables.back().coding,
                  std::format("{} (n = 4) against {} (n = 4)", exposed, reference));
    }
    options.references = {"x=10"};
    EXPECT_THAT(load_phenotypes().study.exposures.at(0).values, ElementsAre(1, 0, 0, 1, 0, 1, 1, 0));
}

TEST_F(PhenotypeLoader, MergesLevelsEqualAfterNormalization) {
    set_column("x", {"caf\u00E9 noir", "CAF\u00C9 \rNOIR", "cafe\u0301 noir", "Caf\u00E9 noir.", "tea", "Tea.",
                     "\uFF54ea", "te\u200Ba"});
    EXPECT_THAT(load_phenotypes().study.exposures.at(0).values, ElementsAre(0, 0, 0, 0, 1, 1, 1, 1));
}

TEST_F(PhenotypeLoader, ContrastSetsUnitOrSelectsLevels) {
    set_column("x", {"0", "10", "20", "0", "40", "5", "0", "30"});
    options.contrasts = {"10,30"};
    EXPECT_THAT(load_phenotypes().study.exposures.at(0).values, ElementsAre(0, 0.5, 1, 0, 2, 0.25, 0, 1.5));
    options.contrasts = {"10,10"};
    EXPECT_THAT(get_load_error(), HasSubstr("two different numbers"));

    set_column("x", {"never", "former", "current", "NEVER", "current", "former", "never", "Élevé"});
    options.contrasts = {};
    EXPECT_THAT(get_column_names(load_phenotypes().study.exposures), ElementsAre("x=current", "x=former", "x=Élevé"));
    options.contrasts = {"x=former,éLEVÉ"};
    const Study study = load_phenotypes().study;
    EXPECT_THAT(get_column_names(study.exposures), ElementsAre("x=Élevé"));
    EXPECT_THAT(get_column_names(study.outcome_covariates), ElementsAre("x=current", "x=never"));
    EXPECT_THAT(get_column_names(study.mediator_covariates), ElementsAre("x=current", "x=never"));
}

TEST_F(PhenotypeLoader, RejectsNumericColumnWithNonNumericCell) {
    set_column("age", {"61", "70", ">89", "48", "61", "70", "48", "48"});
    options.covariates = {"age"};
    EXPECT_THAT(get_load_error(), HasSubstr(":4: column 'age' contains '>89', which is not a number"));
    options.categorical = {"age"};
    options.references = {"age=61"};
    EXPECT_THAT(get_column_names(load_phenotypes().study.outcome_covariates),
                ElementsAre("age=48", "age=70", "age=>89"));
}

TEST_F(PhenotypeLoader, RedundantCovariatesAreDroppedWithANotice) {
    set_column("age", {"61", "70", "55", "48", "66", "59", "73", "52"});
    set_column("born", {"1959", "1950", "1965", "1972", "1954", "1961", "1947", "1968"});
    set_column("same", StringList(8, "0.1"));
    set_column("site", {"p", "p", "p", "p", "q", "q", "q", "q"});
    options.covariates = {"age,born,same,site"};
    options.strata = {"site"};
    const LoadedStudy loaded = load_phenotypes();
    EXPECT_THAT(get_column_names(loaded.study.mediator_covariates), ElementsAre("age", "site=q"));
    EXPECT_THAT(get_column_names(loaded.study.outcome_covariates), ElementsAre("age"));
    EXPECT_THAT(loaded.summary.notices,
                ElementsAre(HasSubstr("'born' is collinear"), HasSubstr("'same' is constant"),
                            HasSubstr("'site=q' is constant within strata, and was dropped from the outcome model")));
}

TEST_F(PhenotypeLoader, DropsLevelNeverAtRiskFromOutcomeModelOnly) {
    set_column("dead", {"1", "0", "1", "0", "0", "1", "0", "1"});
    set_column("batch", {"a", "a", "a", "b", "a", "a", "a", "a"});
    options.covariates = {"batch"};
    const Study study = load_phenotypes().study;
    EXPECT_THAT(get_column_names(study.mediator_covariates), ElementsAre("batch=b"));
    EXPECT_THAT(study.outcome_covariates, IsEmpty());
}

TEST_F(PhenotypeLoader, RejectsConstantOrCollinearExposure) {
    set_column("copy", {"a", "b", "b", "a", "b", "a", "a", "b"});
    options.mediator_covariates = {"copy"};
    EXPECT_THAT(get_load_error(), HasSubstr("exposure 'x' is collinear"));
    options.mediator_covariates = {};
    options.strata = {"copy"};
    EXPECT_THAT(get_load_error(), HasSubstr("exposure 'x' is constant within strata"));
    set_column("x", StringList(8, "1"));
    EXPECT_THAT(get_load_error(), HasSubstr("column 'x' is constant"));
}

TEST_F(PhenotypeLoader, DropsCovariateCollinearWithConfounder) {
    set_column("age", {"61", "70", "55", "48", "66", "59", "73", "52"});
    options = {.event = "dead", .time = "time", .covariates = {"age,x"}, .confounder = "age"};
    const LoadedStudy loaded = load_phenotypes();
    EXPECT_EQ(loaded.study.confounder.front(), 61);
    EXPECT_THAT(get_column_names(loaded.study.outcome_covariates), ElementsAre("x"));
    EXPECT_THAT(loaded.summary.notices, Contains(HasSubstr("'age' is collinear")));
}

TEST_F(PhenotypeLoader, RejectsTooManyLevels) {
    std::string text = "id,time,dead,x,batch,height\n";
    arrays.clear();
    for (int i = 0; i < 1200; ++i) {
        arrays.push_back(std::format("s{}", i));
        text += std::format("s{},{},1,{},b{},{} cm\n", i, i, i % 2, i / 2, 150 + i % 40);
    }
    options.covariates = {"batch"};
    EXPECT_THAT(get_load_error(text), HasSubstr("has 600 levels, but a model may have at most 500 columns"));
    options.covariates = {"height"};
    EXPECT_THAT(get_load_error(text), HasSubstr("numbers with a unit"));
}

TEST_F(PhenotypeLoader, ProfilesReportUsableColumnRoles) {
    set_column("seen", StringList(8, "2020-02-01"));
    options.file = directory.write_file("pheno.tsv", format_table());
    const std::vector profiles = profile_phenotypes({}, options);
    EXPECT_TRUE(profiles.at(1).is_usable_as_time);
    EXPECT_EQ(profiles.at(1).value_summary, "numbers from 1 to 9");
    EXPECT_TRUE(profiles.at(2).is_usable_as_event);
    EXPECT_EQ(profiles.at(2).value_summary, "0 (3), 1 (5)");
}

}  // namespace
}  // namespace coxmed
