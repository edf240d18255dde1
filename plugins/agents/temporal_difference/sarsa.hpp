// SARSA (Sutton and Barto, section 6.4):  V' = Q(S', A'), where A' is the action taken next.
// With n above 1, or with noise, it is the method of n_step.hpp.
#pragma once

#include "n_step.hpp"
#include "one_step_control.hpp"

namespace temporal_difference {

struct OneStepSarsa : OneStepControl {
  std::int64_t* next_action = nullptr;

  void allocate(rlhost::simd::Storage& storage) {
    OneStepControl::allocate(storage);
    next_action = storage.column<std::int64_t>();
  }

  template <class L>
  RLHOST_INLINE void begin_episode(const L& lanes) {
    const Choice<L> first = choose(lanes);
    lanes.store(next_action, first.action);
    lanes.store(acted_value, first.value);
  }

  template <class L>
  RLHOST_INLINE L::Index act(const L& lanes) {
    lanes.store(acted_in, lanes.state());
    return lanes.load(next_action);
  }

  template <class L>
  RLHOST_INLINE void learn(const L& lanes) {
    using rlhost::select;
    const Choice<L> next = choose(lanes);
    const auto updated = update(lanes, next.value);
    const auto repeats = lanes.state() == lanes.load(acted_in) && next.action == lanes.action();
    lanes.store(next_action, next.action);
    lanes.store(acted_value, select(repeats, updated, next.value));
  }
};

struct Sarsa {
  static constexpr auto name = "sarsa";
  static constexpr auto help = "Learns its ε-greedy policy's values from the actions that it takes";

  NStep<common::Control> n_step;

  void declare(rlhost::Parameters& p) { n_step.declare(p); }

  [[nodiscard]] rlhost::AgentHandle configure(const rlhost::Task& task) const {
    if (n_step.n > 1 || n_step.exploration.noisy()) return rlhost::plain_learner(n_step, task);
    OneStepSarsa one_step;
    static_cast<common::ExplorationParameters&>(one_step) = n_step.exploration;
    static_cast<common::EstimateParameters&>(one_step) = n_step.values;
    return rlhost::lane_learner(one_step, task);
  }
};

}  // namespace temporal_difference
