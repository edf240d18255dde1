// A block is consecutive runs of one job, and the unit of work for threads, checkpoints and ranks.
// Its result depends only on the job and the block's index, not on the lane count or the processor.
#pragma once

#include <cstdint>
#include <expected>
#include <optional>

#include "framework/experiment/block_result.hpp"
#include "framework/experiment/failure.hpp"
#include "framework/experiment/monitor.hpp"

namespace rlhost::framework {

using BlockOutcome = std::expected<BlockResult, Failure>;

/// A block is split into smaller batches if the tables of its runs would exceed this size.
inline constexpr std::int64_t max_batch_bytes = 256 << 20;

/// The number of runs in each block but the last.
std::int64_t get_block_size(const JobSpec& job);
std::int64_t get_block_count(const JobSpec& job);

/// Steps at most `lane_count` runs at once; 0 selects it by the size of the agent's tables. A
/// failure is that of the first run that also fails in isolation.
BlockOutcome evaluate_block(const PreparedJob& job, std::int64_t index, ProgressMonitor& monitor,
                            std::int64_t lane_count = 0);

/// Executes runs one at a time, up to the first that fails.
std::optional<Failure> find_failing_run(const PreparedJob& job, std::int64_t first_run,
                                        std::int64_t run_count, ProgressMonitor& monitor);

/// Executes runs together, as in their block, and lets exceptions propagate. An observer requires
/// a `run_count` of 1.
BlockResult replay_runs(const PreparedJob& job, std::int64_t first_run, std::int64_t run_count,
                        StepObserver* observer = nullptr);

/// Executes run 0, and returns its final policy.
SharedPolicy train_policy(const PreparedJob& job);

}  // namespace rlhost::framework
