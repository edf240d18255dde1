// A first estimate that no state's optimal value exceeds, and from which backups can descend.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include <rlhost/agent.hpp>

namespace dyna {

/// Whether some policy can go on for ever without a negative reward.
inline bool has_free_loop(const rlhost::Model& model) {
  // A pair stays open while it costs nothing and all of its successors have an open pair.
  std::vector<std::vector<std::int64_t>> leading_to(model.states + 1);
  std::vector<std::int64_t> owner(model.pairs());
  std::vector<std::int64_t> open_pairs(model.states + 1);
  std::vector<std::int64_t> closed{model.states};
  for (std::int64_t state = 0; state < model.states; ++state) {
    for (std::int64_t pair = model.first_pair[state]; pair < model.first_pair[state + 1]; ++pair) {
      if (model.reward[pair] < 0) continue;
      owner[pair] = state;
      ++open_pairs[state];
      for (std::int64_t i = model.first_outcome[pair]; i < model.first_outcome[pair + 1]; ++i) {
        leading_to[model.next[i]].push_back(pair);
      }
    }
    if (open_pairs[state] == 0) closed.push_back(state);
  }
  for (std::size_t i = 0; i < closed.size(); ++i) {
    for (const std::int64_t pair : leading_to[closed[i]]) {
      const std::int64_t state = std::exchange(owner[pair], -1);
      if (state >= 0 && --open_pairs[state] == 0) closed.push_back(state);
    }
  }
  return std::ssize(closed) <= model.states;
}

/// The least U ≥ 0 with r + γ P(going on) U ≤ U for every pair.
inline double optimistic_value(const rlhost::Model& model, double discount) {
  std::vector<double> ends(model.states + 1);
  for (std::int64_t state = 0; state <= model.states; ++state) {
    ends[state] = model.terminal(state) ? 1 : 0;
  }
  double bound = 0;
  for (std::int64_t pair = 0; pair < model.pairs(); ++pair) {
    if (model.reward[pair] <= 0) continue;
    const double stops = (1 - discount) + discount * model.expected(pair, ends.data());
    bound = rlhost::max(model.reward[pair] / stops, bound);
  }
  if (bound == rlhost::infinity) {
    throw rlhost::Invalid("initial_value",
                          "the rewards give no bound on the values: set this to one, or a "
                          "`discount` below 1");
  }
  if (discount == 1 && bound > 0 && has_free_loop(model)) {
    throw rlhost::Invalid(
        "it could circle for ever at no cost, among values that stay too high: set a `discount` "
        "below 1");
  }
  return bound;
}

}  // namespace dyna
