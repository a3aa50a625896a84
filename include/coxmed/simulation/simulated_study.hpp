#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "coxmed/core/probe_source.hpp"
#include "coxmed/core/study.hpp"
#include "coxmed/simulation/mediation_design.hpp"
#include "coxmed/stats/random.hpp"

namespace coxmed {

/// One replicate of a mediation design. Each probe has a separate random stream and is generated when it is read.
/// Values have single precision, so a float32 file holds them exactly.
class SimulatedStudy final : public ProbeSource {
public:
    /// Keeps a reference to the design, which expand_grid() has validated.
    SimulatedStudy(const MediationDesign& design, std::uint64_t seed, std::size_t replicate);

    /// Generates as many leading probes as fit in `max_bytes`, so that later reads are copies.
    /// `storage` must remain valid and unmodified during those reads.
    void cache_probes(BasicMatrix<float>& storage, std::size_t max_bytes);

    [[nodiscard]] std::size_t probe_count() const override { return design_->probe_count; }
    [[nodiscard]] std::size_t sample_count() const override { return study_.size(); }
    [[nodiscard]] std::string name(std::size_t probe) const override { return get_probe_name(*design_, probe); }
    void read(std::span<const std::size_t> probes, Rows<double> out) const override;

    [[nodiscard]] const Study& study() const { return study_; }
    [[nodiscard]] PlantedEffect get_true_effect(std::size_t probe) const;

    /// The planted probes, in the order of compute_planted_effects(), and then others, up to count_tracked_probes().
    /// Among real probes their indices are random.
    [[nodiscard]] const std::vector<std::size_t>& tracked() const { return tracked_; }

    [[nodiscard]] static std::string get_probe_name(const MediationDesign& design, std::size_t probe);

private:
    enum class Draw : std::uint8_t {
        variables,
        samples,
        positions,
        factors,
        blocks,
        probes,
        alphas,
        survival,
        prognostic,
        subcohort,
        chains
    };
    [[nodiscard]] RandomStream make_stream(Draw draw) const;

    void draw_variables();
    [[nodiscard]] Column draw_exposure(RandomStream draws) const;
    void draw_shared_rows();
    void select_tracked_probes();
    void generate_planted_probes();
    void draw_prognostic_probes();
    void draw_sampling_design();
    [[nodiscard]] std::vector<double> compute_log_hazards() const;

    [[nodiscard]] double compute_direct_alpha(std::size_t probe) const;
    void generate_probes(std::span<const std::size_t> probes, Rows<float> out) const;

    const MediationDesign* design_;
    RandomStream root_;
    RandomStream alpha_streams_;
    Study study_;
    std::vector<std::size_t> real_samples_;
    BasicMatrix<float> shared_;  ///< The terms common to all probes: 1, X, the covariate effect, the factors.
    std::vector<PlantedEffect> effects_;
    std::vector<std::size_t> tracked_;
    std::map<std::size_t, std::size_t> planted_index_;  ///< From a probe to its entry in effects_ and planted_.
    BasicMatrix<float> planted_;
    std::map<std::size_t, double> prognostic_beta_;  ///< By probe.
    /// The analysed samples of the cohort; empty if all are. Probes are generated for the whole cohort.
    std::vector<std::size_t> analysed_samples_;
    Rows<const float> cache_;
};

/// The number of probes with reported estimates: the planted ones, and at least ten if the design has enough probes.
[[nodiscard]] std::size_t count_tracked_probes(const MediationDesign& design);

}  // namespace coxmed
