#pragma once

#include <string>
#include <vector>

namespace coxmed {

/// One file of a report, to be written to the output directory.
struct ReportFile {
    std::string name;  ///< "report.html" or "figure-NAME.svg". Never contains user input.
    std::string contents;
};

/// The self-contained report.html, followed by one SVG file per figure.
using Report = std::vector<ReportFile>;

/// The program version and command line that produced the results.
struct Provenance {
    std::string version;
    std::string command;  ///< The command line that reproduces the run.
};

}  // namespace coxmed
