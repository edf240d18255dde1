// The step size of a gradient method, and the watch for the divergence that a large one causes.
#pragma once

#include <cstdint>

#include <rlhost/agent.hpp>

#include "exploration.hpp"

namespace common {

class StepSize {
 public:
  void declare(rlhost::Parameters& p) {
    p.add("step_size", schedule_,
          "The step size α: the most that an update covers of the way to its target")
        .range(0, 1e6);
  }

  void prepare(rlhost::Task& task, int outputs, double initial_value) {
    require_countable(schedule_, task, "step_size");
    outputs_ = outputs;
    rate_ = rlhost::Rate(schedule_, task, outputs);
    scale_ = rlhost::max(1, rlhost::abs(initial_value));
  }

  /// Call it for each reward that enters a target. Rewards show how large an error can rightly be.
  void note_reward(double reward) { scale_ = rlhost::max(rlhost::abs(reward), scale_); }

  /// α for an update of a state's k-th output. Throws Diverged if the error has run away.
  RLHOST_INLINE double next(double error, std::int64_t state, int k) {
    if (!(rlhost::abs(error) < runaway * scale_)) throw rlhost::Diverged{};
    return rate_.next(state * outputs_ + k);
  }

  void end_episode() { rate_.end_episode(); }

 private:
  /// No return is this many rewards large. A run is stopped here, long before it overflows.
  static constexpr double runaway = 1e12;

  double scale_ = 1;  ///< The largest reward so far, or the initial value.
  int outputs_ = 1;
  rlhost::Rate rate_;
  rlhost::Schedule schedule_{0.1};
};

}  // namespace common
