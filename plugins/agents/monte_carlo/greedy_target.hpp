// The target policy of off-policy control: greedy, with ties shared equally.
//
// Importance sampling learns only from the tails of episodes, so it never corrects a greedy action
// that stands still: no tail follows it. Without discounting, an action that always stays in its
// state at a cost cannot be optimal. One that has done so on every try is therefore passed over.
// Likewise an action with no estimate yet comes after those that have one: were it to look best, it
// would cut every tail short.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <rlhost/greedy.hpp>
#include <rlhost/task.hpp>

#include "../common/estimates.hpp"

namespace monte_carlo {

class GreedyTarget {
 public:
  /// `estimated` is whether the first values count as estimates.
  void prepare(rlhost::Task& task, bool estimated) {
    estimated_.resize(task.reserve(task.states(), task.actions()), estimated ? 1 : 0);
    undiscounted_ = task.discount == 1 && task.horizon == 0;
    records_.resize(task.reserve(task.states(), task.actions()), Record::untried);
    sole_best_.resize(task.reserve(task.states()), unknown);
  }

  /// Remembers the illegal actions, for when the state is looked at again after the episode.
  void see(const common::Estimates& q, const rlhost::Observation& observation) {
    for (int a = 0; !observation.legal.all() && a < observation.legal.actions; ++a) {
      if (!observation.legal(a)) records_[q.cell(observation.state, a)] = Record::illegal;
    }
  }

  void see(const common::Estimates& q, const rlhost::Transition& step) {
    const bool idled =
        undiscounted_ && !step.terminated && step.next.state == step.state && step.reward < 0;
    Record& record = records_[q.cell(step.state, step.action)];
    if (record == Record::useful) return;
    record = idled ? Record::idle : Record::useful;
    sole_best_[step.state] = unknown;
  }

  /// Call when an action's value changes.
  void changed(const common::Estimates& q, std::int64_t state, int action) {
    estimated_[q.cell(state, action)] = 1;
    sole_best_[state] = unknown;
  }

  /// The greedy action, or a negative number if several tie. `scratch` has a place for each action.
  int sole_best(const common::Estimates& q, std::int64_t state, std::span<double> scratch) {
    if (sole_best_[state] == unknown) {
      probabilities(q, state, {static_cast<int>(scratch.size())}, scratch);
      const auto sure = std::find(scratch.begin(), scratch.end(), 1.0);
      sole_best_[state] = sure == scratch.end() ? tied : static_cast<int>(sure - scratch.begin());
    }
    return sole_best_[state];
  }

  void probabilities(const common::Estimates& q, std::int64_t state, const rlhost::Legal& legal,
                     std::span<double> out) const {
    constexpr double lowest = std::numeric_limits<double>::lowest();
    const std::int64_t first = q.cell(state, 0);
    for (int a = 0; a < legal.actions; ++a) {
      const Record record = legal(a) ? records_[first + a] : Record::illegal;
      out[a] = record == Record::illegal    ? -rlhost::infinity
               : record == Record::idle     ? lowest
               : estimated_[first + a] == 0 ? lowest / 2
                                            : q[first + a];
    }
    common::share_among_best(out);
  }

 private:
  enum class Record : std::uint8_t { untried, useful, idle, illegal };

  static constexpr int unknown = -2, tied = -1;

  bool undiscounted_ = false;
  std::vector<int> sole_best_;
  std::vector<Record> records_;
  std::vector<std::uint8_t> estimated_;
};

}  // namespace monte_carlo
