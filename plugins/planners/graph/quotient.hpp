// A copy of a model in which groups of states are merged. A merged state has the pairs of all its
// members, as if the controller could move among them at no cost.
#pragma once

#include "reachability.hpp"

namespace planners {

class Quotient {
 public:
  /// Keeps the `usable` pairs. A state that is left with none is terminal, and a stop becomes a
  /// pair that ends the episode. Without groups, states keep their numbers.
  ///
  /// A row may repeat a successor, as adding the probabilities would round them. The kernels of
  /// core/backup.hpp do not allow that; those of precise/ do.
  Quotient(const Mdp& source, const Lists<State>& groups, const Mask& usable)
      : mdp(source), state_of(source.states + 1, -1), source_(source) {
    source.require_memory(2 * source.get_byte_count());
    source.work->charge(4 * source.get_sweep_work());
    const State state_count = number_states(groups);
    const auto members = Lists<State>::collect(state_count, [&](const auto& add) {
      for (State s = 0; s < source.states; ++s) add(state_of[s], s);
    });
    for (State merged = 0; merged < state_count; ++merged) add_state(members[merged], usable);
    static_cast<rlhost::Model&>(mdp) = {};
    mdp.states = state_count;
    mdp.first_pair = first_pair_.data();
    mdp.reward = rewards_.data();
    mdp.first_outcome = successors_.first.data();
    mdp.next = successors_.items.data();
    mdp.probability = probabilities_.data();
    mdp.stop_reward = nullptr;
    mdp.reward_error = reward_errors_.empty() ? nullptr : reward_errors_.data();
  }
  Quotient(const Quotient&) = delete;
  Quotient& operator=(const Quotient&) = delete;

  Mdp mdp;
  std::vector<State> state_of;  ///< [source state], and the end.

  /// A proper policy, which follows the source's `choices` wherever that keeps it proper.
  [[nodiscard]] Choices project_policy(const Choices& choices) const {
    Mask preferred(mdp.pairs());
    for (Index pair = 0; pair < mdp.pairs(); ++pair)
      preferred[pair] = choices[origins_[pair].state] == origins_[pair].choice;
    return find_proper_policy(mdp, preferred);
  }

  /// Writes a policy of the source. In each group one member takes the merged state's choice, and
  /// the others go to it by the `inner` pairs.
  void lift_policy(const Choices& merged_choices, const Mask& inner, Choices& choices) const {
    Mask is_chosen(source_.states + 1, 0);
    for (Index merged = 0; merged < mdp.states; ++merged) {
      if (mdp.terminal(merged)) continue;
      const Origin origin = origins_[mdp.first_pair[merged] + merged_choices[merged]];
      choices[origin.state] = origin.choice;
      is_chosen[origin.state] = 1;
    }
    if (mdp.states < source_.states) Reachability(source_).attract(is_chosen, inner, &choices);
  }

 private:
  struct Origin {
    State state;
    std::int32_t choice;
  };

  /// Keeps the source's order, and so its locality. Returns the number of merged states.
  State number_states(const Lists<State>& groups) {
    std::vector<Index> group_of(source_.states, -1);
    for (Index k = 0; k < groups.size(); ++k) {
      for (const State s : groups[k]) group_of[s] = k;
    }
    State count = 0;
    for (State s = 0; s < source_.states; ++s) {
      if (state_of[s] >= 0) continue;
      state_of[s] = count++;
      if (group_of[s] < 0) continue;
      for (const State member : groups[group_of[s]]) state_of[member] = state_of[s];
    }
    return state_of.back() = count;
  }

  void add_state(std::span<const State> members, const Mask& usable) {
    for (const State s : members) {
      for (const Index pair : source_.get_pairs(s)) {
        if (!usable[pair]) continue;
        for (const Index i : source_.get_outcomes(pair))
          add_outcome(state_of[source_.next[i]], source_.probability[i]);
        end_pair({s, source_.get_rank(s, pair)}, source_.reward[pair],
                 source_.reward_error != nullptr ? source_.reward_error[pair] : 0);
      }
    }
    const State best =
        std::ranges::max(members, {}, [&](State s) { return source_.get_stop_reward(s); });
    if (!source_.terminal(best) && source_.get_stop_reward(best) > -infinity) {
      add_outcome(state_of.back(), 1);
      end_pair({best, stop_choice}, source_.get_stop_reward(best), 0);
    }
    first_pair_.push_back(std::ssize(rewards_));
  }

  void add_outcome(State successor, double probability) {
    successors_.items.push_back(successor);
    probabilities_.push_back(probability);
  }

  void end_pair(Origin origin, double reward, double reward_error) {
    successors_.end_list();
    origins_.push_back(origin);
    rewards_.push_back(reward);
    if (source_.reward_error != nullptr) reward_errors_.push_back(reward_error);
  }

  Mdp source_;
  std::vector<Index> first_pair_{0};
  std::vector<Origin> origins_;
  Lists<State> successors_;
  Vector probabilities_, rewards_, reward_errors_;
};

}  // namespace planners
