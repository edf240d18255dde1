// Which total rewards are finite, from the loops that a policy can stay in for ever.
//
//   finite   some policy surely ends or idles, and none can safely reach a loop that pays
//   +inf     some policy may reach a loop that pays, and risks no other endless loop
//   -inf     every policy risks a loop that costs, and none can reach any other endless loop
//   NaN      the rest: rewards that cancel for ever, or both infinities are possible
//
// To idle is to loop for ever at reward 0, which is modelled as a stop.
#pragma once

#include "component_gains.hpp"

namespace planners {

class LoopAnalysis {
 public:
  explicit LoopAnalysis(const Mdp& model)
      : mdp(model),
        start(model, nullptr),
        stop_rewards_(model.states, -infinity),
        is_paying_(model.states + 1, 0),
        is_endless_(model.states + 1, 0) {
    model.require_memory(estimate_precise_bytes(model));
    const Reachability graph(model);
    Mask is_free(mdp.pairs());
    for (Index pair = 0; pair < mdp.pairs(); ++pair) is_free[pair] = mdp.reward[pair] == 0;
    free_loops = idle_ = graph.find_end_components(std::move(is_free));
    for (const State s : idle_.members.items) stop_rewards_[s] = 0;
    if (mdp.get_reward_range().high > 0) find_paying_loops(graph);
    mdp.stop_reward = stop_rewards_.data();
    classify_states(graph);
  }
  LoopAnalysis(const LoopAnalysis&) = delete;
  LoopAnalysis& operator=(const LoopAnalysis&) = delete;

  Mdp mdp;       ///< With its stops.
  Answer start;  ///< The values that are not finite, 0 elsewhere, and a proper policy.
  /// The loops that idle, or whose rewards cancel within rounding. Every other loop among the
  /// states with finite values has a negative gain.
  EndComponents free_loops;
  /// In a loop whose rewards cancel, the values less a constant; 0 elsewhere. Empty if there is
  /// none.
  PreciseValues potential;
  double potential_error = 0;  ///< A loop cancels only within rounding, and so does its potential.
  /// False if the sign of some loop's gain is not known, so that nothing can be certified.
  bool is_conclusive = true;

  /// Whether every value is finite, and every loop has a negative gain.
  [[nodiscard]] bool is_shortest_path() const {
    return free_loops.members.size() == 0 && are_all_finite(start.values.relative);
  }

  /// Whether a pair keeps a finite value finite.
  [[nodiscard]] bool is_safe(Index s, Index pair) const {
    const auto is_finite = [&](Index state) { return start.values.is_finite(state); };
    return is_finite(s) && std::ranges::all_of(mdp.get_successors(pair), is_finite);
  }

  /// Gives the answer the values that are not finite, and reverts its choices to `proper` wherever
  /// they are unsafe or loop. Returns its chain.
  Chain repair_policy(Answer& answer, const Choices& proper) const {
    for (Index s = 0; s < mdp.states; ++s) {
      if (!answer.values.is_finite(s) || !start.values.is_finite(s))
        answer.values.relative[s] = start.values[s];
      const std::int32_t choice = answer.choices[s];
      if (choice == stop_choice ? !start.values.is_finite(s)
                                : !is_safe(s, mdp.first_pair[s] + choice))
        answer.choices[s] = start.choices[s];
    }
    return restore_proper_policy(mdp, answer.choices, proper, LinearMethod::automatic,
                                 [&](Index s) { return !start.values.is_finite(s); });
  }

  /// The model has no action that stops, so a component in which one state stops idles.
  void replace_stops(Choices& choices) const {
    for (Index k = 0; k < idle_.members.size(); ++k) {
      if (std::ranges::none_of(idle_.members[k],
                               [&](State s) { return choices[s] == stop_choice; }))
        continue;
      idle_.for_each_pair(mdp, k, [&](State s, Index pair) { choices[s] = mdp.get_rank(s, pair); });
    }
  }

 private:
  void find_paying_loops(const Reachability& graph) {
    const EndComponents components = graph.find_end_components(Mask(mdp.pairs(), 1));
    EndComponents mixed{{}, Mask(mdp.pairs(), 0)};
    for (Index k = 0; k < components.members.size(); ++k) {
      Range rewards;
      components.for_each_pair(mdp, k,
                               [&](State, Index pair) { rewards.include(mdp.reward[pair]); });
      if (rewards.high <= 0) continue;
      if (rewards.low < 0) {
        mixed.members.append(components.members[k]);
        components.for_each_pair(mdp, k, [&](State, Index pair) { mixed.inner[pair] = 1; });
        continue;
      }
      components.for_each_pair(mdp, k, [&](State s, Index pair) {
        if (mdp.reward[pair] == 0) return;
        is_paying_[s] = 1;
        start.choices[s] = mdp.get_rank(s, pair);
      });
    }
    graph.attract(is_paying_, components.inner, &start.choices);
    if (mixed.members.size() > 0) classify_mixed_loops(graph, mixed);
  }

  /// Where rewards have both signs, the best gain within the component decides.
  void classify_mixed_loops(const Reachability& graph, const EndComponents& mixed) {
    const ComponentGains best(mdp, mixed, 0);
    Mask is_tight(mdp.pairs(), 0);
    for (Index k = 0; k < mixed.members.size(); ++k) {
      const Residual& gain = best.gains[k];
      const double margin = 16 * gain.noise;
      if (gain.range.low > 0 && gain.range.high > margin) {
        for (const State s : mixed.members[k]) {
          is_paying_[s] = 1;
          start.choices[s] = best.choices[s];
        }
      } else if (gain.range.high >= -margin) {
        is_conclusive &= gain.range.high < 0 || gain.range.get_radius() <= margin;
        mixed.for_each_pair(mdp, k, [&](State s, Index pair) {
          is_tight[pair] = compute_advantage(mdp, best.bias, s, pair).value >= -2 * margin;
        });
      }
    }
    const EndComponents cancelling = graph.find_end_components(std::move(is_tight));
    if (cancelling.members.size() == 0) return;
    potential.resize(mdp.states + 1);
    for (Index k = 0; k < cancelling.members.size(); ++k) {
      for (const State s : cancelling.members[k]) {
        potential[s] = best.bias[s];
        potential[s] -= best.bias[cancelling.members[k][0]];
      }
      double max_advantage = 0, rounding = 0;
      cancelling.for_each_pair(mdp, k, [&](State s, Index pair) {
        const PreciseAdvantage advantage = compute_advantage(mdp, best.bias, s, pair);
        max_advantage = std::max(max_advantage, std::abs(advantage.value));
        rounding = std::max(rounding, advantage.get_noise(best.bias[s], 0));
        free_loops.inner[pair] = 1;
        if (mdp.reward[pair] != 0) is_endless_[s] = 1;
      });
      // The margin came from the whole component, whose other rewards may be far larger. A loop
      // that only idles cancels exactly.
      const auto members = cancelling.members[k];
      if (std::ranges::any_of(members, [&](State s) { return is_endless_[s]; }))
        is_conclusive &= max_advantage <= 32 * rounding;
      potential_error = std::max(potential_error,
                                 static_cast<double>(members.size()) * (max_advantage + rounding));
    }
    free_loops = graph.find_end_components(std::move(free_loops.inner));
  }

  void classify_states(const Reachability& graph) {
    Mask targets = is_paying_;
    for (Index s = 0; s <= mdp.states; ++s) {
      is_endless_[s] |= is_paying_[s];
      if (is_paying_[s] || mdp.get_stop_reward(s) != 0) continue;
      targets[s] = 1;
      if (s < mdp.states) start.choices[s] = stop_choice;
    }
    Mask safe;
    const Mask is_sure = graph.reach_almost_surely(targets, safe, start.choices);
    graph.attract(is_paying_, safe, &start.choices);
    graph.attract(is_endless_, Mask(mdp.pairs(), 1));
    for (Index s = 0; s < mdp.states; ++s) {
      if (is_paying_[s]) start.values.relative[s] = infinity;
      if (!is_sure[s]) start.values.relative[s] = is_endless_[s] ? undefined : -infinity;
    }
  }

  EndComponents idle_;  // Of the pairs that pay 0.
  Vector stop_rewards_;
  Mask is_paying_;   // States that can earn without bound.
  Mask is_endless_;  // States that can reach a loop which pays, or whose rewards cancel.
};

}  // namespace planners
