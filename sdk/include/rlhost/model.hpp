// A finite MDP, as planners read it.
#pragma once

#include <algorithm>
#include <cstdint>

#include <rlhost/abi.h>
#include <rlhost/detail/sized.hpp>

namespace rlhost {

/// The arrays are described in abi.h. A vector of values has `states + 1` entries: the last is the
/// end of the episode, and is 0.
struct Model : rlhost_model {
  Model() : rlhost_model{} { size = sizeof(rlhost_model); }
  explicit Model(const rlhost_model& model) : rlhost_model(detail::copy_sized_struct(&model)) {}

  [[nodiscard]] std::int64_t pairs() const { return first_pair[states]; }
  [[nodiscard]] std::int64_t outcomes() const { return first_outcome[pairs()]; }
  [[nodiscard]] bool terminal(std::int64_t state) const {
    return state == states || first_pair[state] == first_pair[state + 1];
  }

  /// Returns the model state whose observation is `index`, or -1.
  [[nodiscard]] std::int64_t find(std::int64_t index) const {
    if (index < states && observation[index] == index) return index;
    const std::int64_t* found = std::lower_bound(observation, observation + states, index);
    return found != observation + states && *found == index ? found - observation : -1;
  }

  /// The expected value of a pair's successor.
  [[nodiscard]] double expected(std::int64_t pair, const double* values) const {
    double sum = 0;
    for (std::int64_t i = first_outcome[pair]; i < first_outcome[pair + 1]; ++i) {
      sum += probability[i] * values[next[i]];
    }
    return sum;
  }
};

}  // namespace rlhost
