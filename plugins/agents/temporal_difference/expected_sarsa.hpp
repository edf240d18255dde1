// Expected SARSA (Sutton and Barto, section 6.6):  V' = Σ π(a | S') Q(S', a), with π ε-greedy.
#pragma once

#include "one_step_control.hpp"

namespace temporal_difference {

struct ExpectedSarsa : OneStepControl {
  static constexpr auto name = "expected_sarsa";
  static constexpr auto help = "Learns its ε-greedy policy's values from the expected next action";

  template <class L>
  RLHOST_INLINE void learn(const L& lanes) {
    update(lanes, rlhost::epsilon_greedy_value(q.row(lanes), lanes.legal(),
                                               exploration(lanes, lanes.state())));
  }
};

}  // namespace temporal_difference
