// Qualitative analysis of a model, for the reference under total reward.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "compiled_model.hpp"

namespace planner_tests::structured {

/// Sets of states have `states + 1` elements; the last is the end of the episode.
class ModelGraph {
 public:
  explicit ModelGraph(const CompiledModel& model) : model_(model), incoming_(model.states + 1) {
    for (int state = 0; state < model.states; ++state) {
      for (auto pair = model.first_pair[state]; pair < model.first_pair[state + 1]; ++pair) {
        for (auto i = model.first_outcome[pair]; i < model.first_outcome[pair + 1]; ++i) {
          incoming_[model.next[i]].push_back({state, pair});
        }
      }
    }
  }

  /// Adds every state that can reach the set, and gives it the first action of a shortest path.
  void extend_backwards(std::vector<bool>& is_member, std::vector<std::int32_t>& actions) const {
    std::vector<int> queue;
    for (int state = 0; state <= model_.states; ++state) {
      if (is_member[state]) queue.push_back(state);
    }
    for (std::size_t i = 0; i < queue.size(); ++i) {
      for (const auto [state, pair] : incoming_[queue[i]]) {
        if (is_member[state]) continue;
        is_member[state] = true;
        actions[state] = model_.action[pair];
        queue.push_back(state);
      }
    }
  }

  /// The largest set in which some policy stays while it earns only rewards of 0.
  [[nodiscard]] std::vector<bool> find_zero_reward_states() const {
    std::vector<bool> is_member(model_.states + 1, true), is_usable(model_.pairs());
    for (std::int64_t pair = 0; pair < model_.pairs(); ++pair) {
      is_usable[pair] = model_.reward[pair] == 0;
    }
    std::vector<int> removed_states;
    const auto remove_if_unusable = [&](int state) {
      if (!is_member[state] || model_.terminal(state)) return;
      is_member[state] =
          std::ranges::contains(is_usable.begin() + model_.first_pair[state],
                                is_usable.begin() + model_.first_pair[state + 1], true);
      if (!is_member[state]) removed_states.push_back(state);
    };
    for (int state = 0; state < model_.states; ++state) remove_if_unusable(state);
    while (!removed_states.empty()) {
      const int removed = removed_states.back();
      removed_states.pop_back();
      for (const auto [state, pair] : incoming_[removed]) {
        is_usable[pair] = false;
        remove_if_unusable(state);
      }
    }
    return is_member;
  }

 private:
  struct Edge {
    int state;
    std::int64_t pair;
  };

  const CompiledModel& model_;
  std::vector<std::vector<Edge>> incoming_;
};

}  // namespace planner_tests::structured
