// A job is one agent at one point of the sweeps. Each phase of a study takes the previous phase's
// value as constant, and returns the next: JobSpec → PreparedJob → JobResult (experiment.hpp).
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <rlhost/random.hpp>

#include "framework/plugin_api/agent.hpp"
#include "framework/solving/solve.hpp"
#include "framework/solving/state_list.hpp"

namespace rlhost::framework {

/// The length of a run. A count of 0 means that a planner only solves.
struct Budget {
  bool counts_episodes = false;
  std::int64_t count = 0;

  [[nodiscard]] const char* unit() const { return counts_episodes ? "episode" : "step"; }
};

/// Ascending times before the end of a run, in the unit of its budget.
using TimePoints = std::vector<std::int64_t>;

/// Test episodes of the final policy, on a separate instance of the environment.
struct EvaluationSpec {
  Problem problem;
  std::int64_t episode_count = 0;
  TimePoints times;
};

struct GradingSpec {
  bool is_explicit = false;    ///< The manifest asks for grading, so no budget applies.
  std::int64_t run_count = 0;  ///< The first runs are graded; 0 disables grading.
  TimePoints times{};
  bool weigh_by_visits = false;
  std::shared_ptr<const Agent> planner{};      ///< Null if the problem cannot be solved.
  std::optional<std::string> planner_error{};  ///< Set if configuring the planner failed.
};

struct SavedTables {
  StateList states;
  StateTables tables;
};

struct SweepValue {
  std::string name;
  std::shared_ptr<const std::string> json;  ///< Shared among jobs, since it may be a whole model.
  bool is_agent_parameter;                  ///< Otherwise it changes the problem, for every agent.
};

/// What is known of a job before any plugin is called, so a failed job has it too.
struct JobIdentity {
  std::string label{};        ///< Unique in the study.
  std::string agent_label{};  ///< Shared by the points of a sweep.
  std::vector<SweepValue> sweep{};
  std::int64_t position = 0;  ///< In the manifest's order.
  std::uint64_t id = 0;       ///< Unique among the jobs of all the command's manifests.
  std::uint64_t seed = 0;
};

/// What the manifest specifies, with the plugins configured.
struct JobSpec : JobIdentity {
  std::shared_ptr<const Agent> agent{};
  std::int64_t run_count = 1;
  Budget budget{};
  std::shared_ptr<const SavedTables> start_from{};
  std::optional<EvaluationSpec> evaluation{};
  GradingSpec grading{};
  std::int64_t kept_run_count = 1;  ///< The first runs keep their own tables.
  TimePoints snapshot_times{};      ///< When run 0's tables are kept.

  [[nodiscard]] const Problem& problem() const { return agent->problem(); }
  [[nodiscard]] const Environment& environment() const { return *problem().environment; }
};

struct Grader;

/// Adds what must be computed before the first run.
struct PreparedJob : JobSpec {
  SharedSolution solution{};  ///< A planner's solution of run 0's model.
  StateList states{};         ///< The states that tables are kept for; null if none are.
  std::shared_ptr<const Grader> grader{};
  std::string grading_note{};  ///< Why some or all runs will not be graded.
};

enum class StreamRole : std::uint64_t { environment, agent, starts, test_environment, test_policy };

/// Run k of every agent gets the same environment stream, so comparisons are paired.
inline std::uint64_t derive_stream_seed(std::uint64_t seed, std::int64_t run, StreamRole role) {
  return mix(mix(mix(seed) + static_cast<std::uint64_t>(role)) + static_cast<std::uint64_t>(run));
}

}  // namespace rlhost::framework
