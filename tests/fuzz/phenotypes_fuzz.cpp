// Reads any text as a phenotype table, under three models. It must give a usable study or an InputError.

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "io/study/design.hpp"
#include "io/study/outcome.hpp"
#include "io/study/phenotype_table.hpp"
#include "io/study/samples.hpp"

namespace coxmed::pheno {
namespace {

void check_study(const Study& study) {
    const auto require = [](bool condition) {
        if (!condition) std::abort();
    };
    require(study.outcome.count_events() > 0);
    for (std::size_t i = 0; i < study.size(); ++i) {
        require(std::isfinite(study.outcome.time[i]) && study.outcome.time[i] >= 0);
        require(study.outcome.entry.empty() || study.outcome.entry[i] < study.outcome.time[i]);
        require(study.outcome.weight.empty() || study.outcome.weight[i] > 0);
    }
    for (const auto* columns : {&study.exposures, &study.mediator_covariates, &study.outcome_covariates}) {
        for (const Column& column : *columns) {
            require(column.values.size() == study.size());
            require(std::ranges::all_of(column.values, [](double value) { return std::isfinite(value); }));
            require(std::ranges::min(column.values) < std::ranges::max(column.values));
        }
    }
}

void read_study(std::string_view text, const StudyOptions& options) {
    static const std::vector<std::string> arrays{"s1",
                                                 "s2",
                                                 "s3",
                                                 "s4",
                                                 "s5",
                                                 "s6",
                                                 "X7.a",
                                                 "TCGA-AB-0001-01A",
                                                 "TCGA-AB-0001-11A",
                                                 "TCGA.AB.0002",
                                                 "007",
                                                 "GSM1_200123450001_R01C01",
                                                 "TARGET-20-PABCDE-09A"};
    try {
        const Table table = parse_phenotypes("fuzz", text, options);
        const ColumnRoles roles = find_roles(table, options);
        const Cells cells{table, options};
        StudySummary summary;
        SampleSelector samples{cells, roles, options, summary};
        samples.match_by_name(arrays);
        samples.keep_complete_cases();
        Study study{.outcome = read_outcome(cells, roles, options, samples.list_rows(), summary)};
        add_design(cells, roles, samples.list_rows(), study, summary);
        check_study(study);
    } catch (const InputError&) {
        return;
    }
}

}  // namespace
}  // namespace coxmed::pheno

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::string_view text{reinterpret_cast<const char*>(data), size};
    coxmed::pheno::read_study(text, {.event = "e", .time = "t", .exposures = {"x"}, .covariates = {"a,b"}});
    coxmed::pheno::read_study(text, {.event = "e",
                                     .start_date = "from",
                                     .end_date = "to",
                                     .entry = "in",
                                     .weights = "w",
                                     .cluster = "id:3",
                                     .strata = {"b"},
                                     .exposures = {"x"},
                                     .contrasts = {"0,2"},
                                     .missing = {"-9"},
                                     .where = {"w<9"}});
    coxmed::pheno::read_study(text, {.event = "e",
                                     .time = "t,a",
                                     .exposures = {"x"},
                                     .tcga_sample_types = {"01A", "11"},
                                     .not_missing = {"9"},
                                     .multiline_fields = coxmed::MultilineFields::split});
    return 0;
}
