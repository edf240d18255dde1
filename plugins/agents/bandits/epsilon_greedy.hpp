// The ε-greedy bandit (Sutton and Barto, section 2.4): with probability ε any arm, else a best one.
#pragma once

#include "action_value_method.hpp"

namespace bandit_agents {

struct EpsilonGreedy : ActionValueMethod {
  static constexpr auto name = "epsilon_greedy";
  static constexpr auto help =
      "Pulls the arm with the best estimate, and any arm with probability ε";

  rlhost::Schedule epsilon{0.1};
  rlhost::simd::LaneRate exploration;

  void declare(rlhost::Parameters& p) {
    p.add("epsilon", epsilon, "The chance ε of a uniformly random action").range(0, 1);
    declare_estimates(p);
  }

  void allocate(rlhost::simd::Storage& storage) {
    allocate_estimates(storage);
    exploration = {epsilon, storage};
  }

  template <class L>
  RLHOST_INLINE L::Index act(const L& lanes) {
    return rlhost::epsilon_greedy(q.row(lanes), lanes.legal(), exploration(lanes),
                                  lanes.random_bits());
  }

  template <class L>
  RLHOST_INLINE void learn(const L& lanes) {
    update(lanes);
    exploration.count(lanes);
  }
};

}  // namespace bandit_agents
