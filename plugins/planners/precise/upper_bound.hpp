// An upper bound on the optimal values: a vector U with TU ≤ U, checked with its rounding errors.
//
// U is the optimum for rewards that are raised by a little more than the noise of each advantage. A
// policy of tied actions may wander for 9^n steps and collect that bonus on each, so states that
// free moves link and whose values agree are merged first. Merging can only raise the optimum.
#pragma once

#include <array>

#include "../graph/quotient.hpp"
#include "policy_iteration.hpp"

namespace planners {

/// Relative to the largest value.
struct CertificatePrecision {
  double threshold;       ///< Of policy improvement.
  double flat_tolerance;  ///< Within which two values agree.
};

/// The sets of two or more states that are linked by flat pairs: those that pay 0, and whose
/// successors' values are all within `tolerance` of their own state's.
inline Lists<State> find_flat_groups(const Mdp& mdp, const PreciseValues& values,
                                     double tolerance) {
  mdp.work->charge(3 * mdp.get_sweep_work());
  const Components components(build_undirected_graph(mdp.states, [&](const auto& add) {
    for (State s = 0; s < mdp.states; ++s) {
      const auto is_flat = [&](State next) {
        return !mdp.terminal(next) && std::abs(values[next] - values[s]) <= tolerance;
      };
      for (const Index pair : mdp.get_pairs(s)) {
        if (mdp.reward[pair] != 0 || !std::ranges::all_of(mdp.get_successors(pair), is_flat))
          continue;
        for (const State next : mdp.get_successors(pair)) add(s, next);
      }
    }
  }));
  return components.select([&](std::span<const State> members) { return members.size() > 1; });
}

/// Whether no action has a positive advantage, so that no policy earns more than the values.
inline bool is_superharmonic(const Mdp& mdp, const PreciseValues& values) {
  mdp.work->charge(2 * mdp.get_sweep_work());
  for (Index s = 0; s < mdp.states; ++s) {
    for (const Index pair : mdp.get_pairs(s)) {
      const PreciseAdvantage advantage = compute_advantage(mdp, values, s, pair);
      if (!(advantage.value + advantage.error <= 0)) return false;
    }
  }
  return true;
}

/// Goes on with `iteration` for raised rewards. Returns whether its values become an upper bound.
inline bool raise_to_upper_bound(const Mdp& mdp, ProperPolicyIteration& iteration,
                                 double relative_threshold) {
  const double threshold = relative_threshold * get_magnitude(iteration.values);
  Vector rewards(mdp.pairs());
  // The policy need only be optimal to within the bonus, so a larger bonus ends a slow iteration.
  constexpr std::array<std::pair<double, Index>, 4> attempts{
      {{4, 4}, {32, 6}, {512, 10}, {8192, 100}}};
  for (const auto& [noise_multiple, max_iterations] : attempts) {
    mdp.work->charge(2 * mdp.get_sweep_work());
    for (Index s = 0; s < mdp.states; ++s) {
      for (const Index pair : mdp.get_pairs(s)) {
        const double noise = compute_advantage(mdp, iteration.values, s, pair)
                                 .get_noise(iteration.values[s], threshold);
        rewards[pair] = mdp.reward[pair] + noise_multiple * noise;
      }
    }
    iteration.run(mdp.with_rewards(rewards), {threshold, 0}, max_iterations);
    if (is_superharmonic(mdp, iteration.values)) return true;
  }
  return false;
}

/// An upper bound on the optimal values, or nothing. `iteration` is left with a proper policy.
inline std::optional<PreciseValues> find_upper_bound(const Mdp& mdp,
                                                     ProperPolicyIteration& iteration,
                                                     CertificatePrecision precision,
                                                     int remaining_merges) {
  iteration.run(mdp, {0, precision.threshold});
  const bool may_merge = mdp.discount_gap == 0 && remaining_merges > 0;
  const Lists<State> groups =
      may_merge ? find_flat_groups(mdp, iteration.values,
                                   precision.flat_tolerance * get_magnitude(iteration.values))
                : Lists<State>{};
  if (groups.size() == 0) {
    if (!raise_to_upper_bound(mdp, iteration, precision.threshold)) return std::nullopt;
    return iteration.values;
  }

  mdp.work->log_handover("merging states of equal value for the upper bound");
  iteration.discard_chain();
  const Quotient quotient(mdp, groups, Mask(mdp.pairs(), 1));
  PreciseValues merged_values(quotient.mdp.states + 1);
  for (Index s = 0; s < mdp.states; ++s) merged_values[quotient.state_of[s]] = iteration.values[s];
  ProperPolicyIteration merged(quotient.project_policy(iteration.choices), std::move(merged_values),
                               iteration.get_method());
  const std::optional<PreciseValues> merged_bound =
      find_upper_bound(quotient.mdp, merged, precision, remaining_merges - 1);
  if (!merged_bound) return std::nullopt;
  PreciseValues bound(mdp.states + 1);
  for (Index s = 0; s < mdp.states; ++s) bound[s] = (*merged_bound)[quotient.state_of[s]];
  return bound;
}

}  // namespace planners
