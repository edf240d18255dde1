// Steps a batch of runs together, one in each lane. step_loop.cpp has the hot loop.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <rlhost/simd/storage.hpp>

#include "framework/experiment/job.hpp"
#include "framework/experiment/monitor.hpp"
#include "framework/plugin_api/stepper.hpp"
#include "framework/rollout/run_evaluator.hpp"
#include "framework/rollout/run_recorder.hpp"
#include "framework/rollout/simulator.hpp"

namespace rlhost::framework {

[[noreturn]] void fail_on_rewards(const Environment& environment);

/// The state that the batches of a block share.
struct BlockContext {
  const PreparedJob& job;
  BlockResult& result;
  RunRecorder& recorder;
  RunEvaluator& evaluator;
  ProgressMonitor& monitor;
  StepObserver* observer;
};

class BatchRunner {
 public:
  /// A bit of one word stands for each lane.
  static constexpr std::int64_t max_lane_count = 64;

  BatchRunner(const BlockContext& block, std::int64_t first_slot, std::int64_t lanes);

  /// Executes every run to its end, and returns the trained agent. A single run is in lane 0.
  AgentRuns run_batch();

 private:
  /// A lane's counts, which only the end of an episode touches.
  struct Lane {
    std::int64_t slot;
    std::int64_t next_stop = 0;
    // By episode.
    std::int64_t cell;           // Where its current bin is, in each curve's rows.
    std::int64_t bin_began = 0;  // A step.
    std::int64_t bin_end;
    std::int64_t next_event;  // The earlier of that and its next stop.
    RunTotals totals{};
    Random starts;
    bool diverged = false;
  };
  template <bool ByEpisode>
  struct Loop;

  [[nodiscard]] std::vector<std::uint64_t> make_seeds(StreamRole role, std::int64_t count) const;
  [[nodiscard]] AgentRuns make_agent() const;
  [[nodiscard]] std::int64_t get_run_index(std::int64_t lane) const {
    return block_.result.first_run + lanes_[lane].slot;
  }
  [[nodiscard]] ActiveRun get_active_run(std::int64_t lane) const {
    return {stepper_, agent_, lane, get_run_index(lane)};
  }

  void close_bin(std::int64_t lane);
  template <bool ByEpisode>
  bool end_episode(std::int64_t lane);
  template <bool ByEpisode>
  void restart(std::uint64_t ended);
  template <bool ByEpisode>
  std::uint64_t open_episodes(std::uint64_t lanes);
  void start_anywhere(std::int64_t lane);
  bool stop_at(std::int64_t lane, std::int64_t time);
  void pass_step_event();
  void open_bin();
  void retire(std::uint64_t lanes);
  std::uint64_t drop_diverged(std::uint64_t ended);
  void report_progress();
  void check_rewards(std::int64_t lane) const;

  const BlockContext& block_;
  RunRecorder& recorder_;
  const Spaces& spaces_;
  std::int64_t first_slot_;
  std::vector<Lane> lanes_;
  Stepper stepper_;
  Batch& batch_ = stepper_.batch;
  AgentRuns agent_;
  std::optional<Simulator> simulator_;  // For an agent that searches.
  ErrorBuffer error_;
  CallTagSlot& call_tag_ = get_thread_call_tag();
  std::vector<std::int64_t> start_states_;  // For exploring starts.

  double discount_;

  simd::Storage storage_;
  std::vector<const double*> signals_;  // The batch's rewards and metrics.
  std::vector<double*>
      episode_sums_;  // Of each signal over a bin; by step, of an episode's rewards.
  double* discounted_;
  double* weight_;

  std::vector<double*> rows_;  // Of each curve: by step the current one, by episode the first.

  // By step.
  std::int64_t point_ = 0, bin_end_ = 0, next_stop_ = 0, next_event_ = 0;
  bool in_order_ = true;  // Lane i holds the batch's run i.
  bool folds_batch_;      // Each step's signals are a point of the curves as they stand.
  double reported_ = 0;
};

}  // namespace rlhost::framework
