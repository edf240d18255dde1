// n-step TD prediction and n-step SARSA (Sutton and Barto, sections 7.1 and 7.2). The target is
//
//   G = R(t + 1) + γ R(t + 2) + … + γ^(n − 1) R(t + n) + γ^n V'
//
// where V' is the estimate n steps later. An episode's last updates fall due when it ends, with
// fewer rewards each, so that T steps make T updates.
#pragma once

#include <algorithm>
#include <cstdint>

#include <rlhost/agent.hpp>

#include "../common/tabular.hpp"
#include "sliding_return.hpp"

namespace temporal_difference {

template <class Subject>
class NStep : public Subject {
 public:
  using Subject::values;

  std::int64_t n = 1;

  void declare(rlhost::Parameters& p) {
    p.add("n", n, "The number of rewards in a target").range(1, 1'000'000);
    Subject::declare(p);
  }

  void prepare(rlhost::Task& task) {
    Subject::prepare(task);
    // Three numbers for each waiting step, in a ring that grows by doubling.
    task.reserve(task.step_limit > 0 ? std::min(n, task.step_limit) : n, 6);
    waiting_ = SlidingReturn(task.discount);
  }

  /// V' depends on the next action, so an update is made when the step after its last is known.
  RLHOST_INLINE void learn(const rlhost::Transition& step, rlhost::Random& random) {
    const std::int64_t cell = Subject::cell(step);
    const auto update = [&](std::int64_t oldest, double g)
                            RLHOST_LAMBDA { values.update(oldest, g); };
    if (waiting_.size() == n) waiting_.pop(values[cell], update);
    waiting_.push(cell, step.reward);
    if (step.ended()) waiting_.drain(Subject::final_value(step, random), update);
    Subject::count(step);
  }

 private:
  SlidingReturn waiting_;
};

struct TdPrediction : NStep<common::Prediction> {
  static constexpr auto name = "td_prediction";
  static constexpr auto help = "Estimates a policy's values from n rewards and a later estimate";
};

}  // namespace temporal_difference
