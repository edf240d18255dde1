// Prepares an experiment and evaluates all its blocks, in memory.
#pragma once

#include <cstdint>

#include "framework/experiment/experiment.hpp"
#include "framework/experiment/monitor.hpp"

namespace rlhost::framework {

class Checkpoint;
class Coordinator;

struct RunOptions {
  FailureHandling handling{};
  std::int64_t lane_count = 0;                ///< As for evaluate_block.
  const Checkpoint* checkpoint = nullptr;     ///< Resumed from, and written to.
  Coordinator* coordinator = nullptr;         ///< Distributes blocks to other MPI ranks.
  SharedWorkerState* shared_state = nullptr;  ///< Signals an interrupt.
};

StudyResult run_study(const ExperimentSpec& spec, ProgressMonitor& monitor,
                      const RunOptions& options = {});

}  // namespace rlhost::framework
