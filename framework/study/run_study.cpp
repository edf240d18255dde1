#include "framework/study/run_study.hpp"

#include <algorithm>
#include <chrono>

#include "framework/base/services.hpp"
#include "framework/grading/failures.hpp"
#include "framework/mpi/coordinator.hpp"
#include "framework/preparation/prepare.hpp"
#include "framework/preparation/provenance.hpp"
#include "framework/scheduling/checkpoint_writer.hpp"
#include "framework/scheduling/crash_isolation.hpp"

namespace rlhost::framework {
namespace {

BlockScheduler make_scheduler(const std::vector<PreparedJob>& jobs, ProgressMonitor& monitor,
                              const RunOptions& options) {
  std::vector<std::int64_t> block_counts;
  std::vector<JobProgress> progress;
  for (const PreparedJob& job : jobs) {
    const std::int64_t run_count =
        block_counts.emplace_back(get_block_count(job)) == 0 ? 0 : job.run_count;
    auto stored = options.checkpoint == nullptr ? std::nullopt : options.checkpoint->load(job);
    const JobProgress& job_progress =
        progress.emplace_back(std::move(stored).value_or(JobProgress{{0, run_count}}));
    const std::int64_t finished =
        (job_progress.merged_count + std::ssize(job_progress.pending)) * get_block_size(job);
    monitor.planned_runs += static_cast<double>(std::max<std::int64_t>(run_count - finished, 0));
  }
  return {block_counts, std::move(progress), options.handling.keep_going};
}

void evaluate_jobs(const PreparedExperiment& experiment, BlockScheduler& scheduler,
                   ProgressMonitor& monitor, const RunOptions& options) {
  // With a single block, the thread pool stays free for the planners that the block calls.
  const auto thread_count =
      std::min<std::int64_t>(get_thread_count(), scheduler.get_unassigned_count());
  std::optional<CheckpointWriter> writer;
  if (options.checkpoint != nullptr)
    writer.emplace(*options.checkpoint, experiment.jobs, scheduler, monitor, options.shared_state);
  std::optional<PeriodicTask> coordinator_thread;
  if (options.coordinator != nullptr) {
    coordinator_thread.emplace(MessageChannel::poll_period, scheduler, monitor,
                               [&, signature = compute_signature(experiment)] {
                                 options.coordinator->poll(signature, scheduler, monitor);
                               });
  }
  try {
    retry_crashed_blocks(experiment.jobs, options.handling.crash_history, scheduler, monitor, [&] {
      if (writer) writer->write_dirty_jobs();
    });
  } catch (const Cancelled&) {
    scheduler.close();
  }
  evaluate_blocks(experiment.jobs, scheduler, thread_count, monitor, options.lane_count);
  if (coordinator_thread) coordinator_thread->finish();
  if (writer) writer->finish();
  if (monitor.cancelled) throw Cancelled();
}

}  // namespace

StudyResult run_study(const ExperimentSpec& spec, ProgressMonitor& monitor,
                      const RunOptions& options) {
  const auto get_elapsed_seconds = [begin = std::chrono::steady_clock::now()] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - begin).count();
  };
  PreparedExperiment experiment = [&] {
    const SolveProgress::Scope scope(monitor.solve_progress);
    return prepare_experiment(spec, options.handling);
  }();
  StudyResult study{experiment, {}, get_elapsed_seconds()};
  BlockScheduler scheduler = make_scheduler(experiment.jobs, monitor, options);
  evaluate_jobs(experiment, scheduler, monitor, options);
  for (std::size_t j = 0; j < experiment.jobs.size(); ++j) {
    PreparedJob& job = experiment.jobs[j];
    if (BlockOutcome outcome = scheduler.take_outcome(j)) {
      study.results.push_back(make_job_result(std::move(job), *std::move(outcome)));
    } else {
      if (!options.handling.keep_going) outcome.error().raise(job);
      study.failed_jobs.push_back(make_failed_job(job, outcome.error()));
    }
  }
  std::ranges::sort(study.failed_jobs, {},
                    [](const FailedJob& failed) { return failed.job.position; });
  if (options.coordinator != nullptr) {
    study.remote_block_counts = options.coordinator->completed_block_counts;
    study.coordinator_seconds = options.coordinator->busy_seconds;
  }
  study.run_seconds = get_elapsed_seconds() - study.prepare_seconds;
  return study;
}

}  // namespace rlhost::framework
