#pragma once

#include <memory>

#include "coxmed/parallel/cluster.hpp"

namespace coxmed {

/// Initialises MPI and returns the cluster of all ranks.
[[nodiscard]] std::unique_ptr<Cluster> start_mpi_cluster();

}  // namespace coxmed
