// Rules in the compressed rows of the ABI.
#pragma once

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <vector>

#include <rlhost/random.hpp>

#include "../growing_model.hpp"
#include "rules.hpp"

namespace planner_tests::structured {

struct Encoding {
  std::optional<std::uint64_t> shuffle_seed{};  ///< If set, the state numbers are permuted.
  bool bypasses_terminal_states = false;  ///< Outcomes lead directly to the end of the episode.
};

/// The action of a pair equals its rank within its state.
class CompiledModel : public GrowingModel {
 public:
  explicit CompiledModel(const Rules& rules, const Encoding& encoding = {})
      : state_order_(rules.state_count), return_range_(rules.return_range) {
    std::ranges::iota(state_order_, 0);
    if (encoding.shuffle_seed) {
      rlhost::Random random = rlhost::Random::seeded(*encoding.shuffle_seed);
      for (int i = 1; i < rules.state_count; ++i) {
        std::swap(state_order_[i], state_order_[random.below(i + 1)]);
      }
    }
    std::vector<int> original_states(rules.state_count);
    for (int i = 0; i < rules.state_count; ++i) original_states[state_order_[i]] = i;
    for (const int state : original_states) {
      if (!rules.is_terminal(state)) {
        for (int i = 0; i < rules.action_count; ++i) add_pair(rules, encoding, state, i);
      }
      close_state();
    }
    close_model();
  }

  /// Element i is the model's number for state i of the rules.
  [[nodiscard]] const std::vector<int>& get_state_order() const { return state_order_; }
  [[nodiscard]] Interval get_return_range() const { return return_range_; }

 private:
  void add_pair(const Rules& rules, const Encoding& encoding, int state, int action_index) {
    std::map<int, double> row;
    long double expected_reward = 0;
    for (const Outcome& outcome : rules.get_outcomes(state, action_index)) {
      if (outcome.probability == 0) continue;
      const bool ends =
          outcome.next_state == episode_end ||
          (encoding.bypasses_terminal_states && rules.is_terminal(outcome.next_state));
      row[ends ? rules.state_count : state_order_[outcome.next_state]] += outcome.probability;
      expected_reward += static_cast<long double>(outcome.probability) * outcome.reward;
    }
    for (const auto& [successor, weight] : row) add_outcome(successor, weight);
    close_pair(action_index, static_cast<double>(expected_reward));
  }

  std::vector<int> state_order_;
  Interval return_range_;
};

}  // namespace planner_tests::structured
