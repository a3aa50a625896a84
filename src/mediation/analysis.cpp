#include "coxmed/mediation/analysis.hpp"

#include "mediation/bootstrap.hpp"
#include "mediation/findings.hpp"
#include "mediation/scan.hpp"

namespace coxmed {

MediationAnalysis::MediationAnalysis(const Study& study, ProbeSource& source, const ScanOptions& options,
                                     Executor& executor, Progress& progress)
    : scanned_(std::make_unique<const ScannedStudy>(study, source, options, executor, progress)) {}

MediationAnalysis::~MediationAnalysis() = default;

const ProbeScan& MediationAnalysis::scan() const { return scanned_->scan; }

std::vector<ExposureResult> MediationAnalysis::select(const SelectionOptions& options) const {
    return find_mediators(*scanned_, options);
}

void MediationAnalysis::run_bootstrap(const SelectionOptions& options, std::size_t resample_count,
                                      std::vector<ExposureResult>& results) const {
    if (resample_count > 0) add_bootstrap(*scanned_, options, resample_count, results);
}

}  // namespace coxmed
