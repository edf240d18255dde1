// Evaluates a run at the requested times and at its end: grades, test episodes, gauges and tables.
// Evaluation never affects the run itself.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "framework/experiment/job.hpp"
#include "framework/rollout/agent_tables.hpp"
#include "framework/rollout/episode_runner.hpp"

namespace rlhost::framework {

struct ActiveRun {
  const Stepper& environment;
  const AgentRuns& agent;
  std::int64_t lane, index;
};

class RunEvaluator {
 public:
  RunEvaluator(const PreparedJob& job, BlockResult& result);

  /// Adds the name of every curve and statistic that it may record for a job.
  static void add_names(const JobSpec& job, std::set<std::string>& curves,
                        std::set<std::string>& statistics);

  /// Call before a run's first step.
  void begin_run(const ActiveRun& run);
  /// Returns the first time after `time` at which to evaluate, which is at most the budget.
  [[nodiscard]] std::int64_t get_next_time(std::int64_t run_index, std::int64_t time) const;
  /// The calls for the ends of runs must come in the order of their indices.
  void evaluate(const ActiveRun& run, std::int64_t time);
  /// Call after the block's last run.
  void finish();
  /// The runs that ended with NaN in their tables, although the agent reported no divergence.
  [[nodiscard]] const std::vector<std::int64_t>& get_nan_run_indices() const { return nan_runs_; }

 private:
  /// Records a point of the curve over `times`, and a statistic at the end of the run.
  void record(const std::string& name, const TimePoints& times, const ActiveRun& run,
              std::int64_t time, double value);
  [[nodiscard]] bool is_due(const TimePoints& times, std::int64_t time) const;
  [[nodiscard]] std::uint64_t get_test_seed(const ActiveRun& run) const {
    return derive_stream_seed(job_.seed, run.index, StreamRole::test_policy);
  }
  void grade(const ActiveRun& run, std::int64_t time, const StateTables* tables);
  void run_test_episodes(const EvaluationSpec& spec, const ActiveRun& run, std::int64_t time);
  void read_gauges(const ActiveRun& run, std::int64_t time);
  void add_snapshot(const ActiveRun& run, std::int64_t time, const StateTables& tables);
  [[nodiscard]] SharedPolicy make_test_policy(const ActiveRun& run) const;
  [[nodiscard]] EpisodeRunner make_test_runner(const ActiveRun& run) const;

  const PreparedJob& job_;
  const Problem& test_problem_;
  BlockResult& result_;
  TimePoints gauge_times_;
  std::optional<TableAccessor> accessor_, start_accessor_;
  std::deque<CurveBuilder> curves_;
  std::vector<std::int64_t> nan_runs_;
  std::map<std::int64_t, std::string> grading_failures_;  // The first of each run.
};

}  // namespace rlhost::framework
