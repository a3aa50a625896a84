#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "coxmed/core/probe_source.hpp"

namespace coxmed {

class MatrixFile;

/// The version of the native layout, in the root attribute `coxmed_format`.
inline constexpr int native_format_version = 1;

enum class Precision : std::uint8_t { float32, float64 };

/// Collective. Loads the partitions of `source` and streams them to a new file in the native layout. Only rank 0
/// uses `path`. The caller renames or removes the file.
void write_native(const std::filesystem::path& path, ProbeSource& source, std::span<const std::string> sample_names,
                  Precision precision, Executor& executor, Progress& progress);

/// Writes all samples of `matrix`. Duplicate probe names get no suffix, so that they still match an annotation.
void write_native(const std::filesystem::path& path, MatrixFile& matrix, Precision precision, Executor& executor,
                  Progress& progress);

}  // namespace coxmed
