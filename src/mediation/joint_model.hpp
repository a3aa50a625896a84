#pragma once

#include <cstddef>
#include <vector>

#include "coxmed/mediation/result.hpp"
#include "mediation/beta_test.hpp"
#include "mediation/probe_service.hpp"

namespace coxmed {

/// The unpenalised Cox model of a set of probes, adjusted for the exposures, covariates and latent factors.
class JointModel {
public:
    /// The coefficients of `warm_start`, if given, are the initial values.
    JointModel(const StudyModels& models, ProbeSet probes, const JointModel* warm_start = nullptr);

    /// Whether every probe has a finite estimate.
    [[nodiscard]] bool is_usable() const;
    [[nodiscard]] const StudyModels& models() const { return *models_; }
    [[nodiscard]] const ProbeSet& probes() const { return probes_; }
    [[nodiscard]] MatrixView design() const { return design_; }
    [[nodiscard]] const CoxFit& fit() const { return fit_; }

    [[nodiscard]] JointModel refit_with(const ProbeSet& pool, std::size_t row) const;
    [[nodiscard]] JointModel refit_without(std::size_t row) const {
        return {*models_, probes_.copy_without(row), this};
    }

    /// On the probe's original scale, with the Wald p-value.
    [[nodiscard]] Estimate get_beta(std::size_t row) const;
    /// The BetaTest p-value of the probe at `row`. `reduced_model` is refit_without(row).
    [[nodiscard]] double compute_corrected_beta_p(std::size_t row, const JointModel& reduced_model) const;
    /// For each probe, a close lower bound of the corrected p-value, from the Wald statistic alone.
    [[nodiscard]] std::vector<double> compute_wald_p_values() const;
    /// The test of an additional probe.
    [[nodiscard]] BetaTest make_beta_test() const { return {*models_, fit_, design_.rows()}; }

private:
    const StudyModels* models_;
    ProbeSet probes_;
    Matrix design_;
    CoxFit fit_;
};

/// The indirect effect with Sobel's standard error, and the joint p-value max(p_alpha, p_beta).
[[nodiscard]] Mediator make_mediator(std::size_t probe, const Estimate& alpha, const Estimate& beta);

/// One for each probe of the model, in its order.
[[nodiscard]] std::vector<Mediator> make_mediators(const JointModel& model, std::span<const Estimate> alpha);

}  // namespace coxmed
