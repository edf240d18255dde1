// A model in which no state can recur is solved by backing each state up once, after its
// successors.
#pragma once

#include "core/backup.hpp"

namespace planners {

/// The states, each after all of its successors. Empty if there is a cycle.
inline std::vector<State> sort_topologically(const Mdp& mdp) {
  enum VisitState : std::uint8_t { unvisited, open, done };
  struct Visit {
    State state;
    Index outcome;
  };
  std::vector<VisitState> visit_states(mdp.states + 1, unvisited);
  visit_states.back() = done;
  std::vector<State> order;
  std::vector<Visit> path;
  const auto enter = [&](State s) {
    visit_states[s] = open;
    path.push_back({s, mdp.first_outcome[mdp.first_pair[s]]});
  };
  for (State root = 0; root < mdp.states; ++root) {
    if (visit_states[root] == unvisited) enter(root);
    while (!path.empty()) {
      auto& [state, outcome] = path.back();
      const Index end = mdp.first_outcome[mdp.first_pair[state + 1]];
      while (outcome < end && visit_states[mdp.next[outcome]] == done) ++outcome;
      if (outcome == end) {
        visit_states[state] = done;
        order.push_back(state);
        path.pop_back();
      } else if (visit_states[mdp.next[outcome]] == open) {
        return {};
      } else {
        enter(mdp.next[outcome]);
      }
    }
  }
  return order;
}

/// Returns false, and leaves the answer alone, if the model has a cycle.
inline bool solve_acyclic(const Mdp& mdp, Answer& answer) {
  const std::vector<State> order = sort_topologically(mdp);
  if (order.empty()) return false;
  answer.method = mdp.work->begin_method("one backward pass");
  mdp.work->charge(3 * mdp.get_sweep_work());
  mdp.work->count_iteration();
  Residual found;
  std::vector<State> depth(mdp.states + 1, 0);
  for (const State s : order) {
    if (mdp.terminal(s)) continue;
    const double value = answer.values.relative[s] = improve_state(mdp, answer, s, found);
    found.noise = std::max(found.noise, epsilon * std::abs(value));
    for (Index pair = mdp.first_pair[s]; pair < mdp.first_pair[s + 1]; ++pair) {
      answer.advantages[pair] -= value;
      for (const State next : mdp.get_successors(pair))
        depth[s] = std::max(depth[s], depth[next] + 1);
    }
  }
  const double loss = prefer_first_ties(mdp, answer, 2 * found.noise);
  answer.accuracy = {(loss + 4 * found.noise) * *std::max_element(depth.begin(), depth.end()),
                     true};
  if (!are_all_finite(answer.values.relative)) answer.accuracy = {};  // They have overflowed.
  return true;
}

}  // namespace planners
