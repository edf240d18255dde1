// Validates a model's arrays, and indexes the row of each state and action. The arrays remain in
// the host's memory and are not copied.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <vector>

#include <rlhost/host.hpp>

#include "arrays.hpp"
#include "numbers.hpp"

namespace table {

class Matrix {
 public:
  struct Outcome {
    double probability, reward;
    int next_state;
    bool terminated;
  };

  Matrix(const Arrays& source_arrays, const std::optional<std::string>& start_name,
         const rlhost::Host& host_services)
      : arrays(source_arrays), host(host_services), states(source_arrays.states) {
    arrays.check_lengths();
    host.require_memory(40.0 * states + 32 * static_cast<double>(arrays.get_row_count()),
                        "indexing the model");
    index_pairs();
    check_rows();
    read_start(start_name);
    is_episodic |=
        std::ranges::any_of(arrays.terminated, [](std::int32_t flag) { return flag != 0; });
  }

  Arrays arrays;
  rlhost::Host host;
  int states, actions = 0;
  std::vector<std::int64_t> first_pair;       ///< [states + 1]
  std::vector<int> action;                    ///< [pairs] ascending within a state
  std::vector<std::pair<int, double>> start;  ///< Start states, with their probabilities.
  bool is_episodic = false, all_legal = true;
  /// A canonical matrix has, in every row, ascending successors and positive probabilities that sum
  /// to 1.
  bool canonical = true;

  [[nodiscard]] std::int64_t get_pair_count() const { return first_pair.back(); }
  /// Whether pair i is row i, and no row is left over.
  [[nodiscard]] bool is_in_order() const { return pair_rows_.empty(); }
  [[nodiscard]] std::int64_t get_row(std::int64_t pair) const {
    return is_in_order() ? pair : pair_rows_[pair];
  }
  [[nodiscard]] std::int64_t get_row(int from, int legal_action) const {
    const std::span<const int> legal = get_actions(from);
    const auto found = std::ranges::lower_bound(legal, legal_action);
    return get_row(first_pair[from] + (found - legal.begin()));
  }
  [[nodiscard]] std::span<const int> get_actions(int from) const {
    return {action.data() + first_pair[from], action.data() + first_pair[from + 1]};
  }
  [[nodiscard]] double get_row_reward(std::int64_t row) const {
    return arrays.reward.empty() ? 0 : arrays.reward[row];
  }
  /// Returns the number of pairs in a chunk of a parallel loop.
  [[nodiscard]] std::int64_t get_chunk_size() const {
    return 1 + (1 << 14) * arrays.get_row_count() / (std::ssize(arrays.probability) + 1);
  }

  /// Outcomes with probability 0 are skipped.
  template <class Visit>
  void for_each_outcome(std::int64_t row, Visit visit) const {
    const std::int64_t begin = arrays.get_row_begin(row);
    const std::int64_t end = arrays.get_row_begin(row + 1);
    const double row_reward = get_row_reward(row);
    for (std::int64_t i = begin; i < end; ++i) {
      if (arrays.probability[i] == 0) continue;
      visit(Outcome{
          arrays.probability[i],
          arrays.outcome_reward.empty() ? row_reward : row_reward + arrays.outcome_reward[i],
          arrays.is_sparse() ? arrays.next_state[i] : static_cast<int>(i - begin),
          !arrays.terminated.empty() && arrays.terminated[i] != 0});
    }
  }

  static bool rounds_to_one(double sum, std::int64_t terms) {
    return std::abs(sum - 1) <= static_cast<double>(terms) * std::numeric_limits<double>::epsilon();
  }

 private:
  static constexpr double sum_tolerance = 1e-6;
  static constexpr std::int64_t max_action_count = 1 << 24;

  /// Calls visit(row, state, action) for each row.
  template <class Visit>
  void for_each_row(Visit visit) const {
    const std::int64_t rows = arrays.get_row_count();
    if (!arrays.state.empty()) {
      const std::int64_t* row_states = arrays.state.data();
      const std::int64_t* row_actions = arrays.action.data();
      for (std::int64_t row = 0; row < rows; ++row) visit(row, row_states[row], row_actions[row]);
      return;
    }
    const std::int64_t actions_per_state = rows / states;
    for (std::int64_t s = 0; s < states; ++s) {
      for (std::int64_t a = 0; a < actions_per_state; ++a) visit(s * actions_per_state + a, s, a);
    }
  }

  void check_state(std::int64_t s, const char* role) const {
    if (s < 0 || s >= states) Arrays::throw_invalid(role, " ", s, " is outside 0 to ", states - 1);
  }

  void index_pairs() {
    std::vector<std::uint8_t> terminal(states);
    for (const std::int64_t s : arrays.terminal) {
      check_state(s, "the terminal state");
      terminal[s] = 1;
      is_episodic = true;
    }
    const auto is_legal_row = [&](std::int64_t row, std::int64_t s) {
      return terminal[s] == 0 && get_row_reward(row) != -rlhost::infinity;
    };
    first_pair.assign(states + std::size_t{1}, 0);
    action.resize(arrays.get_row_count());
    bool ascending = true;
    std::int64_t previous = -1;
    std::int64_t max_action = 0;
    for_each_row([&](std::int64_t row, std::int64_t s, std::int64_t a) {
      check_state(s, "the state");
      if (a < 0 || a >= max_action_count)
        Arrays::throw_invalid("state ", s, " has the action ", a, ", outside 0 to ",
                              max_action_count - 1);
      const std::int64_t key = s * max_action_count + a;
      const bool is_legal = is_legal_row(row, s);
      ascending &= is_legal && key > previous;
      previous = key;
      max_action = std::max(max_action, a);
      first_pair[s + 1] += is_legal ? 1 : 0;
      action[row] = static_cast<int>(a);
    });
    actions = static_cast<int>(max_action + 1);
    for (int s = 0; s < states; ++s) {
      if (terminal[s] == 0 && first_pair[s + 1] == 0)
        Arrays::throw_invalid("state ", s,
                              " has no legal action; if episodes end there, list it in `terminal`");
      all_legal &= terminal[s] != 0 || first_pair[s + 1] == actions;
      first_pair[s + 1] += first_pair[s];
    }
    if (get_pair_count() == 0) Arrays::throw_invalid("every state is terminal");
    if (ascending) return;
    pair_rows_.resize(get_pair_count());
    action.resize(get_pair_count());
    std::vector<std::int64_t> next = first_pair;
    for_each_row([&](std::int64_t row, std::int64_t s, std::int64_t a) {
      if (!is_legal_row(row, s)) return;
      pair_rows_[next[s]] = row;
      action[next[s]++] = static_cast<int>(a);
    });
    for (int s = 0; s < states; ++s) sort_actions(s);
  }

  void sort_actions(int s) {
    const std::span<const int> legal = get_actions(s);
    const auto find_unordered = [&] {
      return std::ranges::adjacent_find(legal, std::greater_equal());
    };
    if (find_unordered() == legal.end()) return;
    std::sort(pair_rows_.begin() + first_pair[s], pair_rows_.begin() + first_pair[s + 1],
              [&](std::int64_t a, std::int64_t b) { return arrays.action[a] < arrays.action[b]; });
    for (std::int64_t pair = first_pair[s]; pair < first_pair[s + 1]; ++pair)
      action[pair] = static_cast<int>(arrays.action[pair_rows_[pair]]);
    if (find_unordered() != legal.end())
      Arrays::throw_invalid("state ", s, " and action ", *find_unordered(),
                            " have more than one row");
  }

  void check_rows() {
    std::atomic<bool> all_canonical = true;
    const bool may_be_canonical =
        arrays.is_sparse() && arrays.outcome_reward.empty() && arrays.terminated.empty();
    host.parallel_for(get_pair_count(), get_chunk_size(),
                      [&](std::int64_t begin, std::int64_t end) {
                        bool chunk_canonical = true;
                        for (std::int64_t pair = begin; pair < end; ++pair) {
                          if (may_be_canonical && is_canonical_row(get_row(pair))) continue;
                          chunk_canonical = false;
                          check_row(pair);
                        }
                        if (!chunk_canonical) all_canonical = false;
                      });
    canonical = all_canonical;
  }

  [[nodiscard]] bool is_valid_range(std::int64_t begin, std::int64_t end) const {
    return 0 <= begin && begin <= end && end <= std::ssize(arrays.probability);
  }

  /// The fast path of validation, which nearly every row of a sparse matrix passes.
  [[nodiscard]] bool is_canonical_row(std::int64_t row) const {
    const std::int64_t begin = arrays.first_outcome[row];
    const std::int64_t end = arrays.first_outcome[row + 1];
    if (!is_valid_range(begin, end)) return false;
    double sum = 0;
    std::int32_t previous = -1;
    for (std::int64_t i = begin; i < end; ++i) {
      if (arrays.probability[i] <= 0 || arrays.next_state[i] <= previous) return false;
      sum += arrays.probability[i];
      previous = arrays.next_state[i];
    }
    return previous < states && rounds_to_one(sum, end - begin) &&
           std::isfinite(arrays.reward[row]);
  }

  void check_row(std::int64_t pair) const {
    const auto throw_row_error = [&](const auto&... message_parts) {
      const auto next_state_begin = std::ranges::upper_bound(first_pair, pair);
      Arrays::throw_invalid("state ", next_state_begin - first_pair.begin() - 1, ", action ",
                            action[pair], ": ", message_parts...);
    };
    const std::int64_t row = get_row(pair);
    if (!is_valid_range(arrays.get_row_begin(row), arrays.get_row_begin(row + 1)))
      throw_row_error("`first_outcome` does not ascend");
    double sum = 0;
    for_each_outcome(row, [&](const Outcome& outcome) {
      if (outcome.next_state < 0 || outcome.next_state >= states)
        throw_row_error("the next state ", outcome.next_state, " is outside 0 to ", states - 1);
      if (!(outcome.probability > 0))
        throw_row_error("the probability of the next state ", outcome.next_state, " is ",
                        outcome.probability);
      if (!std::isfinite(outcome.reward)) throw_row_error("the reward is ", outcome.reward);
      sum += outcome.probability;
    });
    if (std::abs(sum - 1) <= sum_tolerance) return;
    throw_row_error("the probabilities sum to ", std::round(sum * 1e9) / 1e9, ", not 1",
                    sum == 0 ? "; an illegal action has the reward minus infinity" : "");
  }

  void read_start(const std::optional<std::string>& name) {
    if (name) {
      const std::optional<double> number = parse_plain_number(*name);
      if (!number || *number != std::floor(*number) || *number < 0 || *number >= states) {
        throw rlhost::Invalid("start", rlhost::text("the model has no state ", quote(*name),
                                                    "; its states are 0 to ", states - 1));
      }
      start = {{static_cast<int>(*number), 1}};
    } else if (arrays.start.empty()) {
      const auto next_state_begin = std::ranges::upper_bound(first_pair, 0);
      start = {{static_cast<int>(next_state_begin - first_pair.begin() - 1), 1}};
    } else {
      read_start_distribution();
    }
    for (const auto& [s, probability] : start) {
      if (get_actions(s).empty())
        Arrays::throw_invalid("episodes cannot start in state ", s, ", which is terminal");
    }
  }

  void read_start_distribution() {
    double sum = 0;
    for (int s = 0; s < states; ++s) {
      const double probability = arrays.start[s];
      if (!(probability >= 0))
        Arrays::throw_invalid("`start` has the probability ", probability, " for state ", s,
                              "; it must be at least 0");
      if (probability > 0) start.emplace_back(s, probability);
      sum += probability;
    }
    if (!(std::abs(sum - 1) <= sum_tolerance))
      Arrays::throw_invalid("the probabilities in `start` sum to ", sum, ", not 1");
    for (auto& entry : start) entry.second /= sum;
  }

  std::vector<std::int64_t> pair_rows_;  // [pairs] each pair's row; empty if they are in order.
};

}  // namespace table
