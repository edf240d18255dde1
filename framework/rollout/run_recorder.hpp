// Accumulates the learning curves of a chunk's runs, and derives per-run statistics from them.
// Statistics that read the agent's state belong in run_evaluator.hpp.
#pragma once

#include <cstdint>
#include <vector>

#include "framework/experiment/block_result.hpp"
#include "framework/experiment/job.hpp"

namespace rlhost::framework {

/// BatchRunner::end_episode updates these. An unfinished episode contributes only to `steps`.
struct RunTotals {
  std::int64_t steps = 0, episodes = 0;
  double returns = 0, discounted_returns = 0;
};

/// With a budget of steps, the curves are the reward, the metrics and, if there are episodes, their
/// count. With a budget of episodes, they are the return, the metrics, the length and, if the
/// discount is below 1, the discounted return.
struct RunRecorder {
  /// `is_single_batch` means that all the runs are stepped together.
  RunRecorder(const JobSpec& job, std::int64_t run_count, bool is_single_batch);
  /// Adds the curves and the statistics. The summary, runs.csv and the manifest's name checks pick
  /// up any statistic that is set here.
  void finish(BlockResult& result);

  Budget budget;
  Bins bins;
  bool has_episodes, is_discounted, lockstep;
  std::size_t signal_count;  ///< The reward and the metrics, which are the first curves.
  std::vector<CurveBuilder> curves;
  std::vector<RunTotals> totals;  ///< Indexed by slot: the run's offset in the chunk.
};

}  // namespace rlhost::framework
