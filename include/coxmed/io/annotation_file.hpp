#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>

#include "coxmed/core/annotation.hpp"

namespace coxmed {

/// Looks up `probe_count` probes by `name` in an Illumina manifest or a table with columns such as probe, chr, pos and
/// gene. Names may repeat, and match with or without an EPIC v2 suffix. The file is streamed. Throws InputError if it
/// lists none of the probes.
[[nodiscard]] Annotation read_annotation(const std::filesystem::path& path, std::size_t probe_count,
                                         const std::function<std::string(std::size_t probe)>& name);

}  // namespace coxmed
