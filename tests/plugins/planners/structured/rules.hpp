// An MDP given by a function from a state and an action to outcomes.
#pragma once

#include <functional>
#include <limits>
#include <vector>

namespace planner_tests::structured {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The successor that ends the episode.
inline constexpr int episode_end = -1;

struct Outcome {
  int next_state;
  double probability;
  double reward;
};

/// A successor may occur more than once, and outcomes of probability 0 are ignored.
using Outcomes = std::vector<Outcome>;

struct Interval {
  double low = -infinity, high = infinity;
};

/// Every action is legal in every non-terminal state. Episodes start in state 0.
struct Rules {
  int state_count;
  int action_count;
  std::function<Outcomes(int state, int action)> get_outcomes;
  std::function<bool(int state)> is_terminal = [](int) { return false; };
  /// Contains the return of every episode, at any discount.
  Interval return_range{};
};

/// The continuing variant: an outcome that ends the episode leads to state 0 instead.
inline Rules add_restart(const Rules& episodic) {
  const auto get_outcomes = [=](int state, int action) {
    if (episodic.is_terminal(state)) return Outcomes{{0, 1, 0}};
    Outcomes outcomes = episodic.get_outcomes(state, action);
    for (Outcome& outcome : outcomes) {
      if (outcome.next_state == episode_end || episodic.is_terminal(outcome.next_state)) {
        outcome.next_state = 0;
      }
    }
    return outcomes;
  };
  return {episodic.state_count, episodic.action_count, get_outcomes};
}

/// The same MDP with its actions in reverse order, which changes how ties are broken.
inline Rules reverse_actions(Rules rules) {
  rules.get_outcomes = [get_outcomes = rules.get_outcomes, last = rules.action_count - 1](
                           int state, int action) { return get_outcomes(state, last - action); };
  return rules;
}

}  // namespace planner_tests::structured
