// The action values of one run, for a learner that keeps a table.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <rlhost/greedy.hpp>
#include <rlhost/random.hpp>
#include <rlhost/task.hpp>

namespace rlhost {

class QTable {
 public:
  QTable() = default;
  /// Accounts for its memory in the task, and throws Invalid if the table is too large.
  explicit QTable(Task& task, double initial = 0)
      : action_count_(task.actions()), values_(task.action_table(initial)) {}

  double& operator()(std::int64_t state, int action) {
    return values_[state * action_count_ + action];
  }
  double operator()(std::int64_t state, int action) const { return row(state).values[action]; }
  /// Returns a view for the functions of greedy.hpp.
  [[nodiscard]] Row row(std::int64_t state) const {
    return {&values_[state * action_count_], action_count_};
  }

  /// max Q(s, a) over the legal actions.
  [[nodiscard]] double max(const Observation& observation) const {
    return row_max(row(observation.state), observation.legal);
  }
  /// With probability ε any legal action, else a best one; ties are broken at random.
  int epsilon_greedy(const Observation& observation, double epsilon, Random& random) const {
    const auto choose = [&](double probability) {
      return static_cast<int>(rlhost::epsilon_greedy(row(observation.state), observation.legal,
                                                     probability, random.bits()));
    };
    const int action = choose(epsilon);
    // If all values are NaN, no legal action is maximal, so a random one is chosen.
    return observation.legal(action) ? action : choose(1);
  }

  // These implement a learner's `action_values` and `set_action_values`.
  void read(const Observation& observation, std::span<double> out) const {
    std::copy_n(row(observation.state).values, action_count_, out.begin());
  }
  void write(const Observation& observation, std::span<const double> values) {
    std::copy_n(values.begin(), action_count_, &(*this)(observation.state, 0));
  }

 private:
  int action_count_ = 0;
  std::vector<double> values_;
};

}  // namespace rlhost
