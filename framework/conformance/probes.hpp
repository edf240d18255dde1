// Probes are small problems with known solutions, on which agents are tested.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "framework/plugin_api/environment.hpp"
#include "framework/plugin_api/policy.hpp"

namespace rlhost::framework::conformance {

enum class Probe { tangle, locked_arm, left_arm, right_arm, detour, prize, annuity, toll, well };

/// The spaces of a probe. The vector is a one-hot encoding of the state. A real action divides
/// [-1, 1] equally among the discrete ones. A form with no vector and no real action has a model.
struct ProbeForm {
  bool has_states, has_vector, has_real_actions, has_two_players;
};

struct ProbeObjective {
  rlhost_criterion criterion;
  std::int64_t step_limit = 0;
  bool continuing = false;  ///< Every terminating transition leads to the start state instead.
};

/// Returns the default objectives, starting with those that most agents accept.
std::vector<ProbeObjective> list_objectives();

Problem make_probe_problem(Probe probe, const ProbeForm& form, const ProbeObjective& objective);
std::string describe_probe(Probe probe, const ProbeForm& form, const ProbeObjective& objective);

/// These decode a lane's state index and discrete action in any form of a two-action probe.
std::int64_t get_probe_state(const Spaces& spaces, const rlhost_batch& batch, std::int64_t lane);
std::int64_t get_probe_action(const Spaces& spaces, const rlhost_batch& batch, std::int64_t lane);

/// The probability with which the biased policy takes the first of two legal actions.
inline constexpr double policy_bias = 0.75;
/// Returns the policy that replaces any value of an agent's policy parameter.
SharedPolicy make_biased_policy(const Spaces& spaces);

}  // namespace rlhost::framework::conformance
