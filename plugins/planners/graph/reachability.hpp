// Where a controller can go and where it can stay, from the model's graph alone (Baier and Katoen,
// Principles of Model Checking, section 10.6).
#pragma once

#include <utility>

#include "../core/answer.hpp"
#include "components.hpp"

namespace planners {

/// Maximal sets of states in which some policy stays for ever, and visits each of them.
struct EndComponents {
  Lists<State> members;
  Mask inner;  ///< [pair] whether it stays within its state's component.

  /// Calls visit(state, pair) for each inner pair of a component.
  template <class Visit>
  void for_each_pair(const Mdp& mdp, Index component, const Visit& visit) const {
    for (const State s : members[component]) {
      for (const Index pair : mdp.get_pairs(s)) {
        if (inner[pair]) visit(s, pair);
      }
    }
  }
};

/// [state] whether it is terminal, and a last entry for the end of the episode.
inline Mask mark_terminal_states(const Mdp& mdp) {
  Mask terminal(mdp.states + 1);
  for (Index s = 0; s <= mdp.states; ++s) terminal[s] = mdp.terminal(s);
  return terminal;
}

class Reachability {
 public:
  explicit Reachability(const Mdp& mdp) : mdp_(mdp) {
    mdp.require_memory(static_cast<double>(16 * mdp.outcomes() + 64 * mdp.states));
    mdp.work->charge(3 * mdp.get_sweep_work());
    arrivals_ = Lists<Arrival>::collect(mdp.states + 1, [&](const auto& add) {
      for (State s = 0; s < mdp.states; ++s) {
        for (const Index pair : mdp.get_pairs(s)) {
          for (const State next : mdp.get_successors(pair)) add(next, {s, mdp.get_rank(s, pair)});
        }
      }
    });
  }

  /// Adds to `reached` the states that may get there by `usable` pairs. If `choices` is given, each
  /// takes the pair that is the likeliest to lead closer. It charges no work, so that an answer can
  /// be completed after its budget is spent.
  void attract(Mask& reached, const Mask& usable, Choices* choices = nullptr) const {
    std::vector<State> queue;
    for (State s = 0; s <= mdp_.states; ++s) {
      if (reached[s]) queue.push_back(s);
    }
    for (std::size_t i = 0; i < queue.size(); ++i) {
      for (const Arrival& from : arrivals_[queue[i]]) {
        if (reached[from.state] || !usable[get_pair(from)]) continue;
        if (choices != nullptr)
          (*choices)[from.state] = find_likeliest_pair(from.state, reached, usable);
        reached[from.state] = 1;
        queue.push_back(from.state);
      }
    }
  }

  /// The states from which some policy reaches `targets` with probability 1, and that policy.
  /// Leaves in `safe` the pairs of those states that keep this possible.
  Mask reach_almost_surely(const Mask& targets, Mask& safe, Choices& choices) const {
    safe.assign(mdp_.pairs(), 1);
    for (int round = 0;; ++round) {
      mdp_.work->charge(2 * mdp_.get_sweep_work());
      Mask reached = targets;
      attract(reached, safe, &choices);
      std::vector<State> changed;
      for (State s = 0; s < mdp_.states; ++s) {
        if (!reached[s])
          remove_entries(s, safe, changed, [&](State from) { return !reached[from]; });
      }
      if (changed.empty()) return reached;
      isolate_traps(std::move(changed), safe, targets, round);
    }
  }

  /// The end components that use `usable` pairs alone.
  [[nodiscard]] EndComponents find_end_components(Mask usable) const {
    const Mask terminal = mark_terminal_states(mdp_);
    for (int round = 0;; ++round) {
      mdp_.work->charge(4 * mdp_.get_sweep_work());
      const Components components(build_graph(usable));
      std::vector<State> changed;
      for (State s = 0; s <= mdp_.states; ++s) {
        remove_entries(s, usable, changed, [&](State from) {
          return components.index_of[from] == components.index_of[s];
        });
      }
      if (!changed.empty()) {
        isolate_traps(std::move(changed), usable, terminal, round);
        continue;
      }
      Lists<State> members = components.select([&](std::span<const State> states) {
        return !terminal[states[0]] &&
               std::ranges::any_of(mdp_.get_pairs(states[0]),
                                   [&](Index pair) { return usable[pair]; });
      });
      return {std::move(members), std::move(usable)};
    }
  }

 private:
  struct Arrival {
    State state;
    std::int32_t rank;
  };

  [[nodiscard]] Index get_pair(const Arrival& from) const {
    return mdp_.first_pair[from.state] + from.rank;
  }

  [[nodiscard]] std::int32_t find_likeliest_pair(State s, const Mask& reached,
                                                 const Mask& usable) const {
    Index best = 0;
    double best_probability = 0;
    for (const Index pair : mdp_.get_pairs(s)) {
      if (!usable[pair]) continue;
      double probability = 0;
      for (const Index i : mdp_.get_outcomes(pair)) {
        if (reached[mdp_.next[i]]) probability += mdp_.probability[i];
      }
      if (probability > best_probability) {
        best_probability = probability;
        best = pair;
      }
    }
    return mdp_.get_rank(s, best);
  }

  /// Removes the pairs that lead to `s` from outside a set, and lists their states in `changed`.
  template <class IsInside>
  void remove_entries(State s, Mask& usable, std::vector<State>& changed,
                      const IsInside& is_inside) const {
    for (const Arrival& from : arrivals_[s]) {
      if (!is_inside(from.state) && std::exchange(usable[get_pair(from)], 0))
        changed.push_back(from.state);
    }
  }

  /// A trap is a set of states that no usable pair leaves, and that has no `exempt` state. Finds
  /// the small traps around the `changed` states, removes their entries, and repeats with the
  /// states that this changes. Otherwise a chain would lose one trap in each round, and take
  /// quadratic time. The size doubles with the round (after Chatterjee and Henzinger, 2011).
  void isolate_traps(std::vector<State> changed, Mask& usable, const Mask& exempt,
                     int round) const {
    const auto max_size =
        static_cast<std::size_t>(std::min(std::exp2(round), std::sqrt(mdp_.states)));
    Mask is_member(mdp_.states + 1, 0);
    std::vector<State> trap;
    while (!changed.empty()) {
      trap.assign(1, changed.back());
      changed.pop_back();
      is_member[trap[0]] = 1;
      std::size_t expanded = 0;
      for (; expanded < trap.size() && trap.size() <= max_size && !exempt[trap[expanded]];
           ++expanded) {
        for (const Index pair : mdp_.get_pairs(trap[expanded])) {
          if (!usable[pair]) continue;
          mdp_.work->charge(std::ssize(mdp_.get_successors(pair)));
          for (const State next : mdp_.get_successors(pair)) {
            if (!std::exchange(is_member[next], 1)) trap.push_back(next);
          }
          if (trap.size() > max_size) break;
        }
      }
      if (expanded == trap.size()) {
        for (const State s : trap)
          remove_entries(s, usable, changed, [&](State from) { return is_member[from]; });
      }
      for (const State s : trap) is_member[s] = 0;
    }
  }

  [[nodiscard]] Graph build_graph(const Mask& usable) const {
    Graph graph;
    for (Index s = 0; s < mdp_.states; ++s) {
      for (const Index pair : mdp_.get_pairs(s)) {
        const auto next = mdp_.get_successors(pair);
        if (usable[pair]) graph.items.insert(graph.items.end(), next.begin(), next.end());
      }
      graph.end_list();
    }
    graph.end_list();
    return graph;
  }

  const Mdp& mdp_;
  Lists<Arrival> arrivals_;
};

/// A policy that ends with probability 1, for a model that has one from every state. It takes a
/// `preferred` pair wherever those alone may lead to the end.
inline Choices find_proper_policy(const Mdp& mdp, const Mask& preferred) {
  const Reachability graph(mdp);
  Choices choices(mdp.states, stop_choice);
  Mask reached = mark_terminal_states(mdp);
  graph.attract(reached, preferred, &choices);
  graph.attract(reached, Mask(mdp.pairs(), 1), &choices);
  return choices;
}

}  // namespace planners
