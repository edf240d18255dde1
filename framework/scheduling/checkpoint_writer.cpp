#include "framework/scheduling/checkpoint_writer.hpp"

#include <algorithm>

namespace rlhost::framework {

using namespace std::chrono_literals;

CheckpointWriter::CheckpointWriter(const Checkpoint& checkpoint,
                                   const std::vector<PreparedJob>& jobs, BlockScheduler& scheduler,
                                   ProgressMonitor& monitor, SharedWorkerState* shared_state)
    : checkpoint_(checkpoint),
      jobs_(jobs),
      scheduler_(scheduler),
      shared_state_(shared_state),
      task_(20ms, scheduler, monitor, [this] { write_if_due(); }) {
  set_checkpoint_pending(true);
}

void CheckpointWriter::write_if_due() {
  const bool interrupted = is_interrupted();
  const Clock::time_point now = Clock::now();
  if (now < due_ && !interrupted) return;
  write_dirty_jobs();
  if (interrupted) set_checkpoint_pending(false);
  // The interval is 5% of the elapsed time, from 0.1 to 10 s. It is extended where necessary to
  // keep the writes under 1% of the run time.
  write_time_ += Clock::now() - now;
  const auto interval = std::clamp<Clock::duration>((now - begin_) / 20, min_interval, 10s);
  due_ = std::max(now + interval, begin_ + 100 * write_time_);
}

void CheckpointWriter::write_dirty_jobs() try {
  const std::lock_guard lock(write_mutex_);
  scheduler_.for_each_dirty_job(
      [&](std::size_t j, const JobProgress& progress) { checkpoint_.write(jobs_[j], progress); });
} catch (...) {
  set_checkpoint_pending(false);
  throw;
}

void CheckpointWriter::finish() {
  task_.finish();
  // Writing the results can still fail, so the last blocks of a long study are saved first.
  if (Clock::now() - begin_ > 10 * min_interval || is_interrupted()) write_dirty_jobs();
}

}  // namespace rlhost::framework
