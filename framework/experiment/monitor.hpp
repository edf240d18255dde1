// Observers of runs. They do not affect the results.
#pragma once

#include <atomic>

#include <rlhost/abi.h>

#include "framework/solving/progress.hpp"

namespace rlhost::framework {

/// Any thread may read or write it.
struct ProgressMonitor {
  std::atomic<double> completed_runs = 0;  ///< A run in progress counts as a fraction.
  std::atomic<double> planned_runs = 0;
  std::atomic<bool> cancelled = false;  ///< Makes the runs throw Cancelled.
  SolveProgress solve_progress;         ///< Reports of the solves that precede the runs.
};

struct Cancelled {};

/// Sees each step of a single run, in lane 0.
class StepObserver {
 public:
  virtual ~StepObserver() = default;
  virtual void on_action(const rlhost_batch& batch) = 0;
  /// Called after a step, and after a reset that terminated its episode.
  virtual void on_transition(const rlhost_batch& batch) = 0;
};

}  // namespace rlhost::framework
