// High-precision values of a model, computed without any of the planner's code. Each row, and each
// state's action probabilities, are divided by their sum.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <rlhost/abi.h>

#include "compiled_model.hpp"

namespace planner_tests::structured {

/// [stage][pair] action probabilities, with one stage unless the policy depends on the time.
using PolicyTable = std::vector<double>;

/// Values as in rlhost_solution, or gains under average reward.
struct ReferenceValues {
  std::vector<long double> values;
  std::vector<long double> allowances;  ///< A bound on the rounding error of each finite value.
  /// False if `values` may be only a lower bound on the optimum, because policy iteration reached
  /// its iteration limit or the biases were too large to compare actions.
  bool is_resolved = true;
};

/// The deterministic policy with these [stage][state] actions, which are ignored in terminal
/// states.
PolicyTable tabulate_actions(const CompiledModel& model, std::span<const std::int32_t> actions);

ReferenceValues evaluate_policy(const CompiledModel& model, const rlhost_criterion& criterion,
                                const PolicyTable& policy);

/// Policy iteration from `initial_actions`, or backward induction over a horizon.
///
/// The result is the value of a policy, so it never exceeds the optimum. It falls short by at most
/// the largest ignored advantage, 2^-100 of the largest value or bias, times the expected length of
/// an optimal episode. Under total reward that length is unknown; under a discount the shortfall is
/// below 2^-70 of the largest value.
///
/// Under total reward no optimal value may be -inf or NaN; otherwise it throws std::domain_error.
ReferenceValues compute_optimum(const CompiledModel& model, const rlhost_criterion& criterion,
                                std::span<const std::int32_t> initial_actions);

}  // namespace planner_tests::structured
