// Reads any bytes as an annotation. It must give sites that can be looked up, or an InputError.

#include <array>
#include <cstdlib>

#include "coxmed/core/error.hpp"
#include "coxmed/io/annotation_file.hpp"
#include "support/temporary_directory.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    static coxmed::test::TemporaryDirectory directory;
    constexpr std::array probes{"cg1", "cg2", "cg1", "cg3_TC21"};
    try {
        const coxmed::Annotation annotation =
            coxmed::read_annotation(directory.write_file("sites", {reinterpret_cast<const char*>(data), size}),
                                    probes.size(), [&](std::size_t probe) { return probes.at(probe); });
        if (annotation.sites.size() != probes.size()) std::abort();
        for (const auto& site : annotation.sites) {
            if (site.chromosome >= annotation.chromosomes.size() || site.gene >= annotation.genes.size()) std::abort();
        }
    } catch (const coxmed::InputError&) {
        return 0;
    }
    return 0;
}
