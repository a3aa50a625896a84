#include "report/scan/tables.hpp"

#include "report/page/text_format.hpp"
#include "report/scan/formatting.hpp"

namespace coxmed::report {
namespace {

Cell make_hazard_ratio_cell(double log_ratio) { return {format_ratio(log_ratio, 3), std::exp(log_ratio)}; }

Cell make_hazard_interval_cell(const Interval& log_interval) {
    if (std::isnan(log_interval.low)) return make_number_cell(no_value);
    return {format_ratio(log_interval.low, 3) + " to " + format_ratio(log_interval.high, 3),
            std::exp(log_interval.low)};
}

Cell make_significance_cell(const Mediator& mediator) {
    return {mediator.significant ? "yes" : mediator.unresolved_by.empty() ? "no" : "unresolved"};
}

Cell make_position_cell(const Annotation& annotation, std::size_t probe) {
    const std::uint32_t position = annotation.sites[probe].position;
    if (position == 0) return {std::string{annotation.get_chromosome(probe)}};
    return {std::format("{}:{}", annotation.get_chromosome(probe), position)};
}

/// Adds the columns of an estimate and its test. `get_estimate` takes a row's index.
void add_estimate_columns(Table& table, const std::string& symbol, const std::string& source,
                          const std::function<Estimate(std::size_t)>& get_estimate) {
    table.add_column(symbol, source, [&](std::size_t row) { return make_number_cell(get_estimate(row).value); });
    table.add_column("SE", source + "_se", [&](std::size_t row) { return make_number_cell(get_estimate(row).se); });
    table.add_column("p for " + symbol, source + "_p",
                     [&](std::size_t row) { return make_p_cell(get_estimate(row).p); });
}

void add_ratio_columns(Table& table, const std::function<Estimate(std::size_t)>& get_estimate) {
    table.add_column("Hazard ratio", "hr",
                     [&](std::size_t row) { return make_hazard_ratio_cell(get_estimate(row).value); });
    table.add_column("95% CI", "hr_low hr_high", [&](std::size_t row) {
        return make_hazard_interval_cell(compute_confidence_interval(get_estimate(row)));
    });
}

void add_adjusted_columns(Table& table, const std::function<AdjustedEffect(std::size_t)>& get_effect) {
    table.add_column("Adjusted HR", "hr_adj",
                     [&](std::size_t row) { return make_hazard_ratio_cell(get_effect(row).value); });
    table.add_column("Adjusted 95% CI", "hr_adj_low hr_adj_high",
                     [&](std::size_t row) { return make_hazard_interval_cell(get_effect(row).interval); });
}

void add_site_columns(Table& table, const Annotation& annotation,
                      const std::function<std::size_t(std::size_t)>& get_probe) {
    if (annotation.empty()) return;
    table.add_column("Gene", "gene",
                     [&](std::size_t row) { return Cell{std::string{annotation.get_gene(get_probe(row))}}; });
    table.add_column("Position", "", [&](std::size_t row) { return make_position_cell(annotation, get_probe(row)); });
}

/// A table with one row per probe of the final model. The first column is the probe name.
class MediatorTable {
public:
    MediatorTable(const ScanRun& run, const ExposureResult& result)
        : mediators_(result.mediators), table_(mediators_.size(), "mediators.tsv") {
        add_column("Probe", "probe", [&](const Mediator& m) { return Cell{run.source.name(m.probe)}; });
        table_.highlight_rows([&](std::size_t row) { return mediators_[row].significant; });
    }

    void add_column(std::string_view title, std::string_view source,
                    const std::function<Cell(const Mediator&)>& make_cell) {
        table_.add_column(title, source, [&](std::size_t row) { return make_cell(mediators_[row]); });
    }
    void add_p_column(std::string_view title, std::string_view source, double Mediator::* p) {
        add_column(title, source, [=](const Mediator& m) { return make_p_cell(m.*p); });
    }
    void add_path_columns(const std::string& symbol, const std::string& source, Estimate Mediator::* path) {
        add_estimate_columns(table_, symbol, source, [&](std::size_t row) { return mediators_[row].*path; });
    }
    [[nodiscard]] Table& table() { return table_; }

private:
    const std::vector<Mediator>& mediators_;
    Table table_;
};

Table make_tests_table(const ScanRun& run, const ExposureResult& result) {
    MediatorTable table{run, result};
    table.add_column("Significant", "", make_significance_cell);
    table.add_path_columns("α", "alpha", &Mediator::alpha);
    table.add_path_columns("β", "beta", &Mediator::beta);
    table.add_p_column("Joint p", "joint_p", &Mediator::joint_p);
    table.add_p_column("Adjusted p", "joint_p_adj", &Mediator::joint_p_adj);
    table.add_p_column("Adjusted Sobel p", "sobel_p_adj", &Mediator::sobel_p_adj);
    table.add_p_column("q (AdaFilter)", "q_adafilter", &Mediator::q_adafilter);
    table.add_p_column("q (HDMT)", "q_hdmt", &Mediator::q_hdmt);
    table.add_column("Mediator probability", "mediator_probability",
                     [](const Mediator& m) { return make_number_cell(m.mediator_probability); });
    return table.table();
}

Table make_indirect_table(const ScanRun& run, const ExposureResult& result) {
    MediatorTable table{run, result};
    add_site_columns(table.table(), run.annotation, [&](std::size_t row) { return result.mediators[row].probe; });
    add_adjusted_columns(table.table(), [&](std::size_t row) { return result.mediators[row].adjusted; });
    table.add_column("αβ", "indirect", [](const Mediator& m) { return make_number_cell(m.indirect.value); });
    table.add_column("SE", "indirect_se", [](const Mediator& m) { return make_number_cell(m.indirect.se); });
    add_ratio_columns(table.table(), [&](std::size_t row) { return result.mediators[row].indirect; });
    table.add_column("Bootstrap 95% CI", "hr_boot_low hr_boot_high",
                     [](const Mediator& m) { return make_hazard_interval_cell(m.bootstrap); });
    table.add_column("Selection frequency", "selection_frequency",
                     [](const Mediator& m) { return make_percent_cell(m.selection_frequency); });
    table.add_column("Proportion mediated", "proportion_mediated",
                     [](const Mediator& m) { return make_percent_cell(m.proportion_mediated); });
    table.add_column("Importance (%)", "importance", [](const Mediator& m) { return make_number_cell(m.importance); });
    table.add_column("Stand-ins", "",
                     [&](const Mediator& m) { return Cell{format_probe_list(run, m.credible_set_members, 5)}; });
    return table.table();
}

}  // namespace

void add_effects_table(Page& page, const ScanRun& run, const ExposureResult& result) {
    const std::span named_effects = get_named_effects(run);
    const auto get_effect = [&](std::size_t row) -> const Effect& { return result.effects.*named_effects[row].member; };
    Table table{named_effects.size(), "effects.tsv"};
    table.add_column("Effect", "", [&](std::size_t i) { return Cell{std::string{named_effects[i].title}}; });
    table.add_column("Log hazard ratio", "log_hr",
                     [&](std::size_t i) { return make_number_cell(get_effect(i).estimate.value); });
    table.add_column("SE", "se", [&](std::size_t i) { return make_number_cell(get_effect(i).estimate.se); });
    add_ratio_columns(table, [&](std::size_t i) { return get_effect(i).estimate; });
    table.add_column("p", "p", [&](std::size_t i) { return make_p_cell(get_effect(i).estimate.p); });
    add_adjusted_columns(table, [&](std::size_t i) { return get_effect(i).adjusted; });
    table.add_column("Bootstrap 95% CI", "hr_boot_low hr_boot_high",
                     [&](std::size_t i) { return make_hazard_interval_cell(get_effect(i).bootstrap); });
    const std::string_view note = run.get_traits().calibrated
                                      ? "The indirect effect runs through the significant mediators only, and the "
                                        "direct effect includes any that "
                                        "were missed. Only an adjusted interval allows for the selection of the probes."
                                      : "Intervals ignore that the probes were selected on the same data.";
    page.add_table(
        "Effects of " + result.exposure,
        std::format("The total effect comes from the model without probes. Hazard ratios are not collapsible, so "
                    "it need not equal the sum of the parts. {}",
                    note),
        table);
}

void add_mediator_tables(Page& page, const ScanRun& run, const ExposureResult& result) {
    if (result.mediators.empty()) return;
    page.add_table(
        "Probes of the final model",
        std::format("α is the effect of the exposure on the probe, and β the log hazard ratio per unit of the probe, "
                    "given the rest of the model. The column \"{}\" decides significance, and significant rows are "
                    "shaded. Click a heading to sort.",
                    get_significance_criterion(run.selection_options).heading),
        make_tests_table(run, result));
    page.add_table(
        "Indirect effect through each probe",
        std::format("The hazard ratio is exp(αβ), and the proportion mediated is αβ over the direct plus indirect "
                    "effect. Importance is a significant mediator's share of their summed |αβ|.{}",
                    std::isnan(result.effects.indirect.adjusted.value)
                        ? ""
                        : " A probe that only just passed is overestimated, which the adjusted columns correct."),
        make_indirect_table(run, result));
}

void add_credible_set_table(Page& page, const ScanRun& run, std::size_t exposure) {
    const std::vector members = run.results[exposure].list_credible_sets();
    if (std::ranges::all_of(members, [](const auto& member) { return member.first == member.second.probe; })) return;
    const auto get_probe = [&](std::size_t row) { return members[row].second.probe; };
    Table table{members.size(), "credible_sets.tsv"};
    table.add_column("Lead probe", "lead_probe",
                     [&](std::size_t i) { return Cell{run.source.name(members[i].first)}; });
    table.add_column("Probe", "probe", [&](std::size_t i) { return Cell{run.source.name(get_probe(i))}; });
    table.add_column("Posterior", "posterior",
                     [&](std::size_t i) { return make_number_cell(members[i].second.posterior); });
    table.add_column("p for α", "alpha_p",
                     [&](std::size_t i) { return make_p_cell(run.scan.alpha[exposure][get_probe(i)].p); });
    page.add_table("Credible sets",
                   "For each probe that passed its test: the fewest correlated probes that together have a 99.5% "
                   "probability of including the one that acts on survival.",
                   table);
}

void add_top_probe_table(Page& page, const ScanRun& run, std::size_t exposure) {
    const ExposureResult& result = run.results[exposure];
    const std::vector<std::size_t>& probes = result.summary.top_probes;
    if (probes.empty()) return;
    const auto get_alpha = [&](std::size_t row) { return run.scan.alpha[exposure][probes[row]]; };
    const auto get_beta = [&](std::size_t row) {
        const ProbeResult& probe = run.scan.probes[probes[row]];
        return Estimate{probe.beta.value, probe.beta.se, probe.beta_p};
    };
    Table table{probes.size(), "top_probes.tsv"};
    table.add_column("Probe", "probe", [&](std::size_t i) { return Cell{run.source.name(probes[i])}; });
    add_site_columns(table, run.annotation, [&](std::size_t i) { return probes[i]; });
    add_estimate_columns(table, "α", "alpha", get_alpha);
    add_estimate_columns(table, "β", "beta", get_beta);
    add_ratio_columns(table, [&](std::size_t i) { return multiply_estimates(get_alpha(i), get_beta(i)); });
    table.add_column("Joint p", "joint_p",
                     [&](std::size_t i) { return make_p_cell(get_joint_p(run.scan, exposure, probes[i])); });
    table.add_column("q", "q_value", [&](std::size_t i) { return make_p_cell(result.summary.q_values[probes[i]]); });
    table.highlight_rows([&](std::size_t i) { return result.is_significant(probes[i]); });
    page.add_table(
        "Best probes",
        "Each probe is fitted alone, and they are ranked by the larger of their two p-values. Only shaded rows are "
        "findings; the others are candidates for replication. As the best of many, their effects are too large.",
        table);
}

void add_factor_table(Page& page, const ScanRun& run, const ExposureResult& result) {
    const std::vector<FactorEffect>& factors = result.factors;
    if (factors.empty()) return;
    Table table{factors.size(), "factors.tsv"};
    table.add_column("Factor", "factor", [](std::size_t i) { return Cell{get_factor_name(i)}; });
    table.add_column("Variance", "variance_explained",
                     [&](std::size_t i) { return make_percent_cell(run.scan.factor_variance[i]); });
    add_estimate_columns(table, "α", "alpha", [&](std::size_t i) { return factors[i].alpha; });
    add_estimate_columns(table, "β", "beta", [&](std::size_t i) { return factors[i].beta; });
    table.add_column("αβ", "indirect", [&](std::size_t i) { return make_number_cell(factors[i].indirect.value); });
    table.add_column("SE", "indirect_se", [&](std::size_t i) { return make_number_cell(factors[i].indirect.se); });
    table.add_column("Follows", "", [&](std::size_t i) { return Cell{describe_factor_phenotypes(run, i)}; });
    page.add_table(
        "Latent factors",
        "α is a factor's difference by exposure, in standard deviations, and β its log hazard ratio if the Cox "
        "models hold it. The factors are estimated given the covariates. Any other phenotype columns that a "
        "factor follows are listed last.",
        table);
}

void add_hazards_table(Page& page, const ExposureResult& result) {
    const std::vector<HazardsTest>& tests = result.hazards_tests;
    if (tests.empty()) return;
    // Moves the global test from the last row to the first, so that Table::max_row_count cannot exclude it.
    const auto get_test = [&](std::size_t row) -> const HazardsTest& {
        return row == 0 ? tests.back() : tests[row - 1];
    };
    Table table{tests.size(), "ph_test.tsv"};
    table.add_column("Term", "term", [&](std::size_t i) { return Cell{get_test(i).term}; });
    table.add_column("χ²", "chisq", [&](std::size_t i) { return make_number_cell(get_test(i).chi_squared); });
    table.add_column("df", "df", [&](std::size_t i) { return make_count_cell(get_test(i).df); });
    table.add_column("p", "p", [&](std::size_t i) { return make_p_cell(get_test(i).p); });
    table.highlight_rows([&](std::size_t i) { return get_test(i).p < 0.05; });
    page.add_table(
        "Tests of proportional hazards",
        "A small p says that a term's hazard ratio in the final model changes with time. Rows with p below 0.05 "
        "are shaded.",
        table);
}

}  // namespace coxmed::report
