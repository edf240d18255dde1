// The parameter `arrays`: a model as a matrix, dense or in compressed sparse rows, with a row for
// each state and action and a column for each next state.
#pragma once

#include <cstdint>
#include <span>

#include <rlhost/error.hpp>
#include <rlhost/parameters.hpp>

namespace table {

struct Arrays {
  int states = 0;
  std::span<const double> probability, reward, outcome_reward, start;
  std::span<const std::int32_t> next_state, terminated;
  std::span<const std::int64_t> first_outcome, state, action, terminal;

  void declare(rlhost::Parameters& p) {
    p.add("states", states, "The number of states, which are counted from 0").at_least(0);
    p.add("probability", probability, "[outcome] The entries of the matrix, row by row");
    p.add("next_state", next_state, "[outcome] The column of each entry, if the matrix is sparse");
    p.add("first_outcome", first_outcome, "[rows + 1] The offset of each row of a sparse matrix");
    p.add("state", state, "[row] The row's state; by default each state in turn has every action");
    p.add("action", action, "[row] The row's action, counted from 0");
    p.add("reward", reward, "[row] The row's reward; minus infinity makes the action illegal");
    p.add("outcome_reward", outcome_reward, "[outcome] A reward that is added to the row's");
    p.add("terminated", terminated, "[outcome] 1 if the outcome ends the episode");
    p.add("terminal", terminal, "The states in which episodes end; their rows are ignored");
    p.add("start", start, "[state] The probability that an episode starts there");
  }

  template <class... Parts>
  [[noreturn, gnu::noinline]] static void throw_invalid(const Parts&... message_parts) {
    throw rlhost::Invalid("arrays", rlhost::text(message_parts...));
  }

  [[nodiscard]] bool is_sparse() const { return !first_outcome.empty(); }
  [[nodiscard]] std::int64_t get_row_count() const {
    return is_sparse() ? std::ssize(first_outcome) - 1 : std::ssize(probability) / states;
  }
  [[nodiscard]] std::int64_t get_row_begin(std::int64_t row) const {
    return is_sparse() ? first_outcome[row] : row * states;
  }

  void check_lengths() const {
    if (states == 0) throw_invalid("`states` is 0; it must be the number of states");
    const std::int64_t outcomes = std::ssize(probability);
    const auto check_length = [](const char* name, auto array, std::int64_t length,
                                 const char* unit, bool required = false) {
      if (std::ssize(array) == length || (array.empty() && !required)) return;
      throw_invalid("`", name, "` has ", array.size(), " items, but there are ", length, " ", unit);
    };
    if (is_sparse()) {
      check_length("next_state", next_state, outcomes, "probabilities", true);
      if (first_outcome.front() != 0 || first_outcome.back() != outcomes)
        throw_invalid("`first_outcome` must run from 0 to the number of probabilities, ", outcomes,
                      ", not from ", first_outcome.front(), " to ", first_outcome.back());
    } else if (!next_state.empty()) {
      throw_invalid("`next_state` needs `first_outcome`");
    } else if (outcomes % states != 0) {
      throw_invalid("`probability` has ", outcomes,
                    " items, which is not a multiple of `states` = ", states);
    }
    if (get_row_count() == 0) throw_invalid("the matrix has no rows");
    if (reward.empty() && outcome_reward.empty())
      throw_invalid("give `reward` or `outcome_reward`");
    check_length("state", state, get_row_count(), "rows", !action.empty());
    check_length("action", action, get_row_count(), "rows", !state.empty());
    check_length("reward", reward, get_row_count(), "rows");
    check_length("outcome_reward", outcome_reward, outcomes, "probabilities");
    check_length("terminated", terminated, outcomes, "probabilities");
    check_length("start", start, states, "states");
    if (state.empty() && get_row_count() % states != 0) {
      throw_invalid("the row count ", get_row_count(), " is not a multiple of `states` = ", states,
                    "; give `state` and `action`");
    }
  }
};

}  // namespace table
