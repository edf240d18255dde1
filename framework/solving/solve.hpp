// Calls a planner plugin to solve a model.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "framework/plugin_api/agent.hpp"
#include "framework/solving/policy.hpp"
#include "framework/solving/state_list.hpp"

namespace rlhost::framework {

/// This is the only algorithm that the framework refers to by name.
inline constexpr const char* default_planner = "auto";

inline bool is_total_reward(const rlhost_criterion& criterion) {
  return criterion.discount == 1 && criterion.average == 0 && criterion.horizon == 0;
}

/// Converts an estimate of work to a valid, positive `work_limit`.
inline std::int64_t to_work_limit(double work) {
  return static_cast<std::int64_t>(std::clamp(work, 1.0, 1e18));
}

/// Most members mirror rlhost_solution.
struct Solution {
  struct Iterate {
    std::int64_t iteration;
    std::vector<double> values;
    std::vector<std::int32_t> actions;
  };
  struct Column {
    std::string name;
    std::vector<double> values;
  };

  SharedModel model;
  rlhost_criterion criterion{};
  std::vector<double> values;
  std::vector<std::int32_t> actions;
  std::vector<double> action_values;
  std::vector<std::uint8_t> tied;
  std::vector<double> gains;
  double error_bound = 0;
  bool converged = false;
  bool evaluated = false;
  std::int64_t iterations = 0;
  std::int64_t work = 0;
  std::string method;
  std::vector<Iterate> iterates;
  std::vector<Column> columns;
  double seconds = 0;
  std::vector<double>
      evaluated_policy;  ///< [stage][pair] of the planner's parameter, if `evaluated`.

  /// Returns the expected value or gain over the start distribution. It may be infinite or NaN.
  [[nodiscard]] double get_start_value() const;
  /// Returns that expectation conditioned on a non-terminal start state.
  [[nodiscard]] double get_nonterminal_start_value() const;
  /// Returns a start state whose value is not finite, or -1.
  [[nodiscard]] std::int64_t find_unbounded_start_state() const;
  /// Returns why this is not a usable solution: it is unbounded, or it did not converge.
  [[nodiscard]] std::optional<std::string> find_error(const Spaces& spaces) const;
  /// Returns the named column, which is empty if the planner did not report it.
  [[nodiscard]] std::span<const double> find_column(const std::string& name) const;

  /// Returns `actions` as [stage][pair] probabilities. Stage 0 is uniform over the action and the
  /// pairs flagged in `shared`. Passing `tied` is unsafe: see make_optimal_policy_table.
  [[nodiscard]] std::vector<double> make_policy_table(
      std::span<const std::uint8_t> shared = {}) const;
};

using SharedSolution = std::shared_ptr<const Solution>;

/// `policy` is empty or has [stage][pair] probabilities. A `work_limit` of 0 is unlimited.
Solution solve(const Agent& planner, SharedModel model, std::span<const double> policy,
               std::int64_t work_limit = 0);

/// Passes the planner's own policy parameter, if it has one.
Solution solve(const Agent& planner, SharedModel model);

/// Returns the initial model for an environment seed, with the options that the planner needs.
SharedModel get_planner_model(const Agent& planner, std::uint64_t seed);

/// Returns the policy that the planner evaluated, or else the one that it computed.
SharedPolicy get_planner_policy(const Agent& planner, const SharedSolution& solution);

/// Returns the horizon for a time-dependent policy, and otherwise 1. Fails at `node` if a
/// time-dependent policy has no horizon.
std::int64_t get_stage_count(const Policy& policy, const rlhost_criterion& criterion,
                             const Node& node);

}  // namespace rlhost::framework
