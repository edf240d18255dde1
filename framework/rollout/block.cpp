#include "framework/rollout/block.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <format>
#include <mutex>

#include "framework/rollout/batch_runner.hpp"

namespace rlhost::framework {
namespace {

/// The number of runs whose curves are reduced together. It is large enough to fill the vectors,
/// and small enough to give a small study several threads.
std::int64_t get_chunk_size(const JobSpec& job) {
  if (job.run_count >= 4 * BatchRunner::max_lane_count) return BatchRunner::max_lane_count;
  if (job.run_count >= 64) return 32;
  if (job.run_count >= 32) return 16;
  return job.run_count >= 8 ? 8 : 1;
}

std::int64_t choose_lane_count(const JobSpec& job) {
  constexpr std::int64_t cache_bytes = 768 << 10;
  const std::int64_t bytes = job.agent->bytes_per_run();
  std::int64_t lane_count = BatchRunner::max_lane_count;
  while (lane_count > 16 && bytes > cache_bytes / lane_count) lane_count /= 2;
  while (lane_count > 1 && bytes > max_batch_bytes / lane_count) lane_count /= 2;
  return lane_count;
}

/// Rejects rewards that are not finite, and clears the statistics of diverged runs.
void finalize_divergences(const JobSpec& job, const RunRecorder& recorder,
                          const std::vector<std::int64_t>& nan_run_indices, BlockResult& result) {
  for (std::int64_t slot = 0; slot < result.run_count; ++slot) {
    if (!std::isfinite(recorder.curves[0].get_total(slot)) &&
        !std::ranges::contains(result.diverged, result.first_run + slot, &Divergence::run))
      fail_on_rewards(job.environment());
  }
  for (const std::int64_t run : nan_run_indices)
    result.diverged.push_back({run, recorder.totals[run - result.first_run].steps});
  std::ranges::sort(result.diverged, {}, &Divergence::run);
  for (const Divergence& divergence : result.diverged) {
    for (auto& [name, values] : result.statistics) {
      if (name != "steps") values[divergence.run - result.first_run] = NAN;
    }
  }
}

struct ExecutedRuns {
  BlockResult result;
  AgentRuns last_agent{};  ///< The trained agent of the last batch.
};

ExecutedRuns execute_runs(const PreparedJob& job, std::int64_t first_run, std::int64_t run_count,
                          std::int64_t lane_count, ProgressMonitor& monitor,
                          StepObserver* observer = nullptr) try {
  ExecutedRuns executed{{first_run, run_count}};
  // Merged last, so that the recorder's columns come first.
  BlockResult evaluated{first_run, run_count};
  RunRecorder recorder(job, run_count, lane_count >= run_count);
  RunEvaluator evaluator(job, evaluated);
  const BlockContext context{job, evaluated, recorder, evaluator, monitor, observer};
  for (std::int64_t slot = 0; slot < run_count; slot += lane_count) {
    executed.last_agent = {};
    executed.last_agent =
        BatchRunner(context, slot, std::min(lane_count, run_count - slot)).run_batch();
  }
  evaluator.finish();
  recorder.finish(executed.result);
  executed.result.merge(std::move(evaluated));
  finalize_divergences(job, recorder, evaluator.get_nan_run_indices(), executed.result);
  return executed;
} catch (const PluginError& error) {
  job.agent->fail(error);
}

BlockOutcome try_runs(const PreparedJob& job, const WorkItem& work, std::int64_t lane_count,
                      ProgressMonitor& monitor) {
  try {
    const WorkItemScope scope(work);
    return execute_runs(job, work.first_run, work.run_count, lane_count, monitor).result;
  } catch (const std::exception&) {
    return std::unexpected(Failure::from_current_exception(work.first_run, work.run_count));
  }
}

/// The agent is not thread-safe, so queries are serialised.
class TrainedPolicy final : public Policy {
 public:
  TrainedPolicy(std::shared_ptr<const Agent> agent, AgentRuns runs)
      : agent_(std::move(agent)), runs_(std::move(runs)) {}

  void get_probabilities(const rlhost_batch& batch, std::int64_t lane, std::int64_t time,
                         double* out) const override {
    const std::lock_guard lock(mutex_);
    FinalPolicy(*agent_, runs_.self, 0).get_probabilities(batch, lane, time, out);
  }
  void sample_action(const rlhost_batch& batch, std::int64_t lane, std::int64_t time,
                     Random& random, double* out) const override {
    const std::lock_guard lock(mutex_);
    FinalPolicy(*agent_, runs_.self, 0).sample_action(batch, lane, time, random, out);
  }

 private:
  std::shared_ptr<const Agent> agent_;
  AgentRuns runs_;
  mutable std::mutex mutex_;
};

}  // namespace

// With many short runs, a block has several chunks, to amortise sending it to another rank.
std::int64_t get_block_size(const JobSpec& job) {
  constexpr std::int64_t target_step_count = 1 << 24;
  constexpr std::int64_t min_block_count = 256;
  const std::int64_t chunk_size = get_chunk_size(job);
  const std::int64_t steps_per_run =
      std::max<std::int64_t>(job.budget.count, 1) * (job.budget.counts_episodes ? 8 : 1);
  const std::int64_t max_size =
      std::min(target_step_count / steps_per_run, job.run_count / min_block_count);
  return chunk_size * std::max<std::int64_t>(max_size / chunk_size, 1);
}

std::int64_t get_block_count(const JobSpec& job) {
  return job.budget.count == 0 ? 0 : (job.run_count - 1) / get_block_size(job) + 1;
}

BlockOutcome evaluate_block(const PreparedJob& job, std::int64_t index, ProgressMonitor& monitor,
                            std::int64_t lane_count) {
  const auto begin = std::chrono::steady_clock::now();
  lane_count =
      lane_count > 0 ? std::min(lane_count, BatchRunner::max_lane_count) : choose_lane_count(job);
  const std::int64_t first = index * get_block_size(job);
  const std::int64_t end = std::min(first + get_block_size(job), job.run_count);
  BlockResult merged{first, end - first};
  for (std::int64_t run = first; run < end; run += get_chunk_size(job)) {
    const std::int64_t count = std::min(get_chunk_size(job), end - run);
    BlockOutcome chunk = try_runs(job, {WorkStage::runs, job.id, run, count}, lane_count, monitor);
    if (!chunk) {
      if (count == 1) return chunk;
      chunk.error().cause += ", though each of these runs passes on its own";
      return std::unexpected(find_failing_run(job, run, count, monitor).value_or(chunk.error()));
    }
    merged.merge(*std::move(chunk));
  }
  merged.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
  return merged;
}

std::optional<Failure> find_failing_run(const PreparedJob& job, std::int64_t first_run,
                                        std::int64_t run_count, ProgressMonitor& monitor) {
  for (std::int64_t run = first_run; run < first_run + run_count; ++run) {
    const BlockOutcome outcome = try_runs(job, {WorkStage::single_run, job.id, run, 1}, 1, monitor);
    if (!outcome) return outcome.error();
  }
  return std::nullopt;
}

BlockResult replay_runs(const PreparedJob& job, std::int64_t first_run, std::int64_t run_count,
                        StepObserver* observer) {
  ProgressMonitor monitor;
  return execute_runs(job, first_run, run_count, choose_lane_count(job), monitor, observer).result;
}

SharedPolicy train_policy(const PreparedJob& job) {
  ProgressMonitor monitor;
  auto [result, runs] = execute_runs(job, 0, 1, 1, monitor);
  if (!result.diverged.empty())
    job.agent->entry().fail(
        std::format("diverged at step {} of its training", result.diverged[0].step));
  return std::make_shared<TrainedPolicy>(job.agent, std::move(runs));
}

}  // namespace rlhost::framework
