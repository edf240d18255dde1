#include "state_elimination.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <queue>
#include <ranges>
#include <utility>

namespace planner_tests::structured {

struct StateElimination::Workspace {
  explicit Workspace(std::size_t state_count)
      : predecessors(state_count), in_degrees(state_count), is_eliminated(state_count) {}

  void add_edge(int source, int target) {
    predecessors[target].push_back(source);
    ++in_degrees[target];
  }

  std::vector<std::vector<int>> predecessors;  ///< Includes eliminated states.
  std::vector<std::int64_t> in_degrees;        ///< Excludes eliminated states.
  std::vector<bool> is_eliminated;
  std::vector<Transition> merged_row;
};

StateElimination::StateElimination(std::vector<ChainRow> rows,
                                   const std::vector<int>& preferred_roots)
    : rows_(std::move(rows)) {
  const int state_count = static_cast<int>(rows_.size());
  Workspace workspace(state_count);
  for (int state = 0; state < state_count; ++state) {
    for (const Transition& to : rows_[state].transitions) workspace.add_edge(state, to.state);
  }
  std::vector<std::int64_t> penalties(state_count);
  for (const int state : preferred_roots) penalties[state] = INT64_MAX / 2;
  const auto get_cost = [&](int state) {
    return penalties[state] + workspace.in_degrees[state] * std::ssize(rows_[state].transitions);
  };
  // Costs are updated lazily: a state whose cost has grown is pushed again.
  using Candidate = std::pair<std::int64_t, int>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
  for (int state = 0; state < state_count; ++state) queue.emplace(get_cost(state), state);
  pivots_.reserve(state_count);
  while (!queue.empty()) {
    const auto [cost, state] = queue.top();
    queue.pop();
    if (get_cost(state) > cost) {
      queue.emplace(get_cost(state), state);
    } else if (rows_[state].transitions.empty() && rows_[state].exit_probability.is_zero()) {
      roots_.push_back(state);
    } else {
      eliminate_state(state, workspace);
    }
  }
}

void StateElimination::eliminate_state(int state, Workspace& workspace) {
  ChainRow& pivot_row = rows_[state];
  WideFloat leave_probability = pivot_row.exit_probability;
  for (const Transition& to : pivot_row.transitions) leave_probability += to.probability;
  Pivot pivot{state, 1 / leave_probability, {}};
  pivot_row.exit_probability = pivot_row.exit_probability * pivot.expected_visits;
  for (Transition& to : pivot_row.transitions) {
    to.probability = to.probability * pivot.expected_visits;
    --workspace.in_degrees[to.state];
  }
  workspace.is_eliminated[state] = true;

  for (const int source : workspace.predecessors[state]) {
    if (workspace.is_eliminated[source]) continue;
    std::vector<Transition>& row = rows_[source].transitions;
    const auto removed = std::ranges::lower_bound(row, state, {}, &Transition::state);
    const WideFloat weight = removed->probability;
    row.erase(removed);
    pivot.incoming.push_back({source, weight});
    rows_[source].exit_probability += weight * pivot_row.exit_probability;

    std::vector<Transition>& merged = workspace.merged_row;
    merged.clear();
    auto existing = row.begin();
    for (const Transition& to : pivot_row.transitions) {
      if (to.state == source) continue;
      while (existing != row.end() && existing->state < to.state) merged.push_back(*existing++);
      WideFloat probability = weight * to.probability;
      if (existing != row.end() && existing->state == to.state) {
        probability += (existing++)->probability;
      } else {
        workspace.add_edge(source, to.state);
      }
      merged.push_back({to.state, probability});
    }
    merged.insert(merged.end(), existing, row.end());
    row.swap(merged);
  }
  pivots_.push_back(std::move(pivot));
}

WideVector StateElimination::reduce_rewards(WideVector rewards) const {
  for (const Pivot& pivot : pivots_) {
    const WideFloat reward = rewards[pivot.state] * pivot.expected_visits;
    rewards[pivot.state] = reward;
    for (const Transition& from : pivot.incoming) rewards[from.state] += from.probability * reward;
  }
  return rewards;
}

WideVector StateElimination::substitute_back(WideVector values) const {
  for (const Pivot& pivot : pivots_ | std::views::reverse) {
    for (const Transition& to : rows_[pivot.state].transitions) {
      values[pivot.state] += to.probability * values[to.state];
    }
  }
  return values;
}

std::vector<int> StateElimination::find_frequent_states() const {
  // Stationary probabilities, relative to the root of the class. They are 0 in transient states.
  WideVector frequencies(rows_.size());
  std::vector<int> class_indices(rows_.size(), -1);
  for (int i = 0; i < std::ssize(roots_); ++i) {
    frequencies[roots_[i]] = 1;
    class_indices[roots_[i]] = i;
  }
  std::vector<int> frequent_states = roots_;
  WideVector max_frequencies(roots_.size(), 16);
  for (const Pivot& pivot : pivots_ | std::views::reverse) {
    int& class_index = class_indices[pivot.state];
    WideFloat inflow;
    for (const Transition& from : pivot.incoming) {
      inflow += frequencies[from.state] * from.probability;
      class_index = std::max(class_index, class_indices[from.state]);
    }
    frequencies[pivot.state] = inflow * pivot.expected_visits;
    if (class_index >= 0 && frequencies[pivot.state] > max_frequencies[class_index]) {
      max_frequencies[class_index] = frequencies[pivot.state];
      frequent_states[class_index] = pivot.state;
    }
  }
  return frequent_states;
}

}  // namespace planner_tests::structured
