// Decides when checkpoints are written: periodically, and on an interrupt.
#pragma once

#include <chrono>
#include <mutex>

#include "framework/scheduling/checkpoint.hpp"
#include "framework/scheduling/periodic_task.hpp"

namespace rlhost::framework {

class CheckpointWriter {
 public:
  /// `shared_state` is null without a supervisor.
  CheckpointWriter(const Checkpoint& checkpoint, const std::vector<PreparedJob>& jobs,
                   BlockScheduler& scheduler, ProgressMonitor& monitor,
                   SharedWorkerState* shared_state);
  ~CheckpointWriter() { set_checkpoint_pending(false); }

  /// Writes the jobs that have new results, without waiting for the next period.
  void write_dirty_jobs();
  /// Call after the last block. Rethrows an error that cancelled the study, such as a full disk.
  void finish();

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds min_interval{100};

  void write_if_due();
  void set_checkpoint_pending(bool pending) const {
    if (shared_state_ != nullptr) shared_state_->checkpoint_pending = pending;
  }
  [[nodiscard]] bool is_interrupted() const {
    return shared_state_ != nullptr && shared_state_->interrupt_signal != 0;
  }

  const Checkpoint& checkpoint_;
  const std::vector<PreparedJob>& jobs_;
  BlockScheduler& scheduler_;
  SharedWorkerState* shared_state_;
  Clock::time_point begin_ = Clock::now(), due_ = begin_ + min_interval;
  Clock::duration write_time_{};
  std::mutex write_mutex_;
  PeriodicTask task_;
};

}  // namespace rlhost::framework
