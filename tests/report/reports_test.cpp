#include <gtest/gtest.h>

#include <sstream>

#include "report/examples.hpp"

namespace coxmed::examples {
namespace {

using Strings = std::vector<std::string>;

Strings get_file_names(const Report& report) {
    Strings names;
    for (const ReportFile& file : report) names.push_back(file.name);
    return names;
}

const std::string& get_file_contents(const Report& report, std::string_view name) {
    return report.at(std::ranges::find(report, name, &ReportFile::name) - report.begin()).contents;
}

void expect_html_contains(const Report& report, std::initializer_list<std::string_view> phrases) {
    for (const std::string_view phrase : phrases) EXPECT_TRUE(report.front().contents.contains(phrase)) << phrase;
}

void expect_html_omits(const Report& report, std::initializer_list<std::string_view> phrases) {
    for (const std::string_view phrase : phrases) EXPECT_FALSE(report.front().contents.contains(phrase)) << phrase;
}

void expect_finite_figures(const Report& report) {
    for (const ReportFile& file : std::span{report}.subspan(1)) {
        for (const std::string_view non_finite_token : {"nan\"", "inf\"", "nan ", "inf ", "92233720368"}) {
            EXPECT_FALSE(file.contents.contains(non_finite_token)) << file.name << " contains " << non_finite_token;
        }
    }
}

TEST(ScanReport, ListsMediatorsAndIncludesAllFigureFiles) {
    ScanExample example{2000, 5, 2};
    example.add_annotation(22);
    const Report report = example.make_report();
    EXPECT_EQ(get_file_names(report),
              (Strings{"report.html", "figure-forest.svg", "figure-paths.svg", "figure-kaplan-meier.svg",
                       "figure-manhattan.svg", "figure-alpha-beta.svg", "figure-qq.svg", "figure-penalty-path.svg"}));
    expect_html_contains(report,
                         {"2 significant mediators of the effect of smoker on survival were found among 2,000 probes: "
                          "cg1000 (AHRR) and cg1001.",
                          "2.01 (1.36 to 2.98), p = 4.7e-4", "62.5% of their sum", "Dropped: missing age"});
    expect_finite_figures(report);
}

TEST(ScanReport, LabelsSurvivalCurvesWithExposureLevelsAndGenes) {
    ScanExample example{100, 2, 1};
    example.add_annotation(2);
    const std::string svg = get_file_contents(example.make_report(), "figure-kaplan-meier.svg");
    for (const char* text : {">no (n = 100)<", ">yes (n = 100)<", ">cg1000 (AHRR)<"})
        EXPECT_TRUE(svg.contains(text)) << text;
}

TEST(ScanReport, ReportsAbsenceOfSignificantMediators) {
    for (const std::size_t selected_count : {0, 3}) {
        const Report report = ScanExample{500, selected_count, 0}.make_report();
        expect_html_contains(report, {"No significant mediator of the effect of smoker"});
        expect_html_omits(report, {"of their sum.", "manhattan"});
        expect_finite_figures(report);
    }
}

TEST(ScanReport, NullResultIncludesTopProbesFactorsAndDetectableEffect) {
    ScanExample example{500, 0, 0};
    example.scan.factor_count = example.scan.outcome_factor_count = 1;
    example.scan.factor_variance = {0.2};
    ExposureResult& result = example.results[0];
    result.factors = {{make_estimate(0.5, 0.1), make_estimate(0.6, 0.1), make_estimate(0.3, 0.08)}};
    result.effects.via_factors = {make_estimate(0.3, 0.08)};
    result.summary = {.q_values = std::vector(500, 0.4),
                      .top_probes = {17, 3},
                      .alpha_inflation = 1.25,
                      .beta_inflation = 0.5,
                      .related_probe_count = 12,
                      .detectable = {0.5, 0.4, 1e-4}};
    const Report report = example.make_report();
    expect_html_contains(report, {"The best probe is cg1017", "related to 12 probes", "1.25 for α and 0.500 for β",
                                  "indirect hazard ratio of 1.22", "via 1 latent factor", "1.35 (1.15 to 1.58)"});
    EXPECT_TRUE(get_file_contents(report, "figure-qq.svg").contains("λ = 1.25"));
    for (const char* figure : {"figure-forest.svg", "figure-alpha-beta.svg"})
        EXPECT_TRUE(get_file_contents(report, figure).contains(">cg1017<")) << figure;
    expect_finite_figures(report);
}

TEST(ScanReport, ReportsCredibleSetsUnresolvedProbesAndNonProportionalHazards) {
    ScanExample example{100, 2, 1};
    expect_html_omits(example.make_report(), {"cannot tell", "is unresolved", "do not look proportional"});
    ExposureResult& result = example.results[0];
    result.mediators[0].credible_set_members = {7, 8};
    result.mediators[1].unresolved_by = {9};
    result.hazards_tests.back().p = 0.001;
    expect_html_contains(example.make_report(),
                         {"cannot tell cg1000 from cg1007 and cg1008", "cg1001 is unresolved", "belong to cg1009",
                          "do not look proportional (global test, p = 0.0010)"});
}

TEST(ScanReport, FiguresAreFiniteForDegenerateAndExtremeInputs) {
    ScanExample single_probe{1, 1, 1};
    single_probe.add_annotation(1);
    expect_finite_figures(single_probe.make_report());

    single_probe.scan.alpha[0][0] = {1, 1e-3, 0};
    single_probe.results[0].mediators[0].indirect = {900, 1e6, 1};
    single_probe.results[0].effects.direct = {};
    expect_finite_figures(single_probe.make_report());

    ScanExample all_missing{3, 0, 0};
    all_missing.add_annotation(2);
    std::ranges::fill(all_missing.scan.probes, ProbeResult{ProbeStatus::missing});
    std::ranges::fill(all_missing.scan.alpha[0], Estimate{});
    all_missing.results[0] = {"smoker"};
    expect_html_contains(all_missing.make_report(), {"among 0 probes"});
    expect_finite_figures(all_missing.make_report());
}

TEST(ScanReport, SuffixesFigureFilesWithExposureNumber) {
    ScanExample example{100, 2, 1};
    example.add_exposure("../drinks");
    const Report report = example.make_report();
    EXPECT_TRUE(get_file_contents(report, "figure-forest-1.svg").contains("smoker"));
    EXPECT_TRUE(get_file_contents(report, "figure-forest-2.svg").contains("../drinks"));
    expect_html_contains(report, {"Each of the 2 exposure contrasts"});
}

TEST(ScanReport, EscapesUserInputInAllFiles) {
    const std::string injection = "\"><u>";
    ScanExample example{100, 3, 2};
    example.source.prefix = injection;
    example.add_exposure(injection);
    example.add_annotation(2);
    example.annotation.genes[1] = example.annotation.chromosomes[1] = injection;
    example.summary.notices = {injection};
    example.summary.dropped = {{injection, 1, {injection}}};
    for (const ReportFile& file : example.make_report()) EXPECT_FALSE(file.contents.contains("<u>")) << file.name;
    expect_html_contains(example.make_report(), {"&quot;&gt;&lt;u&gt;1000"});
}

TEST(ScanReport, MethodsParagraphReflectsOptions) {
    ScanExample example{100, 4, 1};
    example.scan.factor_count = example.scan.outcome_factor_count = 3;
    expect_html_contains(example.make_report(),
                         {"coxmed 1.2.3 (seed 1)", "regression, adjusted for age.", "adjusted for age and stage.",
                          "3 latent factors", "Efron", "minimax concave penalty (γ = 3)", "tuned by EBIC",
                          "AdaFilter over all probes, at a nominal family-wise error rate of 0.05", "more than 20%"});
    expect_html_omits(example.make_report(), {"stratified", "clustered", "bootstrap", "M-values", "far more often"});

    example.scan.factor_count = example.scan.outcome_factor_count = 0;
    example.scan_options = {{0.1, Transform::m_value}, Ties::breslow, 0, 7, false};
    example.selection = {Method::published, Screen::exposure, {}, {PenaltyKind::scad}, ErrorControl::fdr_hdmt, 0.1};
    example.study.outcome.stratum = example.study.outcome.cluster = {0};
    example.summary.variables.append_range(
        std::array{VariableCoding{"strata", "site"}, VariableCoding{"cluster", "family"}});
    example.results[0].bootstrap_sample_count = 200;
    expect_html_contains(
        example.make_report(),
        {"(seed 7)", "more than 10%", "M-values", "Breslow", "stratified by site", "clustered by family",
         "the 4 probes with the smallest p-values for α", "SCAD penalty (γ = 3.7)", "false discovery rate of 0.1",
         "200 bootstrap samples", "far more often"});
    expect_html_omits(example.make_report(), {"latent factor", "Efron", "stand-in"});
}

TEST(ScanReport, QqPlotIsLinearForUniformPValues) {
    constexpr std::size_t probe_count = 20'000;
    ScanExample example{probe_count, 0, 0};
    for (std::size_t i = 0; i < probe_count; ++i) {
        example.scan.alpha[0][i].p = (static_cast<double>(i * 7919 % probe_count) + 0.5) / probe_count;
    }
    const std::string svg = get_file_contents(example.make_report(), "figure-qq.svg");
    std::istringstream path{svg.substr(svg.find(" d=\"", svg.find("translate")) + 4)};
    std::vector<std::array<double, 3>> strokes;
    std::array<double, 3> stroke{};
    for (char command = 0;
         path >> command && command == 'M' && path >> stroke[0] >> stroke[1] >> command >> stroke[2];) {
        strokes.push_back(stroke);
    }
    ASSERT_GT(strokes.size(), 100U);
    const auto [top_x, top_y, top_length] = strokes.front();
    const double origin_y = strokes.back()[1];
    EXPECT_LE(strokes.back()[0], 1);
    for (const auto& [x, y, length] : strokes) {
        EXPECT_NEAR(x + length / 2, top_x * (origin_y - y) / (origin_y - top_y), 1.5);
    }
}

TEST(ScanReport, HtmlIsUnderThreeMegabytesFor900000Probes) {
    ScanExample example{900'000, 2000, 400};
    example.add_annotation(24);
    const Report report = example.make_report();
    EXPECT_LT(report.front().contents.size(), 3'000'000U);
    expect_html_omits(report, {"To keep this page small"});
}

TEST(ImprovementReport, ReportsSignificantMarkersAndIncludesBothFigures) {
    ImprovementExample example{30};
    const Report report = example.make_report();
    EXPECT_EQ(get_file_names(report), (Strings{"report.html", "figure-curves.svg", "figure-correlation.svg"}));
    expect_html_contains(report,
                         {"1 of 30 markers significantly improves on the model with age and stage alone: cg1000.",
                          "at time 13.5 (60 cases, 100 controls)", "knot at its median (61)", "500 refits"});
    expect_finite_figures(report);

    example.options = {.model = EffectModel::constant, .perturbation_count = 0};
    expect_html_omits(example.make_report(), {"spline", "refits"});
}

TEST(ImprovementReport, OmitsFiguresWithoutMarkers) {
    const Report report = ImprovementExample{0}.make_report();
    EXPECT_EQ(report.size(), 1U);
    expect_html_contains(report, {"No marker among 0"});
}

TEST(SimulationReport, PlotsPowerAgainstSampleSizeWithOneSeriesPerDesign) {
    const Report report =
        make_simulation_report(make_mediation_summary({"300", "600"}, {"blocks", "factors", "regions"}), {});
    EXPECT_EQ(get_file_names(report), (Strings{"report.html", "figure-power.svg", "figure-box-plots.svg"}));
    expect_html_contains(report,
                         {"found 80.0% to 90.0% of the true mediators", ">samples</text>", ">design factors</text>"});
    expect_finite_figures(report);
}

TEST(SimulationReport, SplitsSeriesAcrossFigures) {
    const Report report =
        make_simulation_report(make_mediation_summary({"300", "600"}, {"a", "b", "c", "d", "e", "f", "g"}), {});
    EXPECT_TRUE(get_file_contents(report, "figure-power.svg").contains("design f"));
    EXPECT_TRUE(get_file_contents(report, "figure-power-2.svg").contains("design g"));
}

TEST(SimulationReport, SplitsBoxPlotsAcrossFigures) {
    const Report report = make_simulation_report(make_mediation_summary({"300", "600"}, {"a", "b", "c", "d"}), {});
    EXPECT_FALSE(get_file_contents(report, "figure-box-plots.svg").contains("design d"));
    EXPECT_TRUE(get_file_contents(report, "figure-box-plots-2.svg").contains("design d, samples 600"));
}

TEST(SimulationReport, CountsFailedReplicatesEvenIfNoneSucceeded) {
    SimulationSummary summary = make_mediation_summary({"300"}, {"mediation"});
    expect_finite_figures(make_simulation_report(summary, {}));
    summary.scenarios[0] = {.labels = summary.scenarios[0].labels, .failure_count = 5, .first_failure = "no events"};
    expect_html_contains(make_simulation_report(summary, {}),
                         {"No replicate succeeded", "5 failed replicates", "no events"});
}

}  // namespace
}  // namespace coxmed::examples
