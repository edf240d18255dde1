// Fixed policies that need no table, and the adapter that runs any policy as an agent.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "framework/plugin_api/agent.hpp"

namespace rlhost::framework {

SharedPolicy make_uniform_policy(const Spaces& spaces);

/// `index` selects one of the policies that the environment declares.
SharedPolicy make_named_policy(std::shared_ptr<const Environment> environment, std::int64_t index);

/// Takes a uniform legal action with probability `epsilon`. With `first_of_ties`, `base` is first
/// reduced to the lowest of its most probable actions.
SharedPolicy make_epsilon_greedy_policy(SharedPolicy base, const Spaces& spaces, double epsilon,
                                        bool first_of_ties);

/// Calls `make_policy` once, in prepare() or on first use.
SharedPolicy make_lazy_policy(std::function<SharedPolicy()> make_policy, bool is_time_dependent);

/// Returns the [stage][pair] probabilities of a policy on a model.
std::vector<double> tabulate_policy(const Policy& policy, const Spaces& spaces, const Model& model,
                                    std::int64_t stage_count);

/// Divides the probability equally among the largest values.
void set_greedy_probabilities(std::span<const double> values, std::span<double> probabilities);

/// Adapts fixed policies to rlhost_agent_runs, so that planners and learners are interchangeable.
/// `policies` and `seeds` have one element per lane.
AgentRuns make_policy_agent(std::vector<SharedPolicy> policies,
                            std::span<const std::uint64_t> seeds, int action_count);

}  // namespace rlhost::framework
