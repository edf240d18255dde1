// Q-learning (Watkins, 1989; Sutton and Barto, section 6.5):  V' = max Q(S', a)
#pragma once

#include "one_step_control.hpp"

namespace temporal_difference {

struct QLearning : OneStepControl {
  static constexpr auto name = "q_learning";
  static constexpr auto help = "Learns the optimal action values while behaving ε-greedily";

  template <class L>
  RLHOST_INLINE void learn(const L& lanes) {
    update(lanes, rlhost::row_max(q.row(lanes), lanes.legal()));
  }
};

}  // namespace temporal_difference
