// What the methods that learn a model share. They keep action values, behave ε-greedily, and make
// `planning_steps` updates from the model after each real step.
#pragma once

#include <cstdint>
#include <limits>
#include <span>

#include <rlhost/agent.hpp>

#include "learned_model.hpp"

namespace dyna {

struct Planning {
  int planning_steps = 10;
  double initial_value = 0;

  double discount = 1;
  int actions = 0;
  std::int32_t end = 0;  ///< One more state, which follows termination and is worth 0.

  void declare(rlhost::Parameters& p, LearnedModel& model) {
    p.add("planning_steps", planning_steps, "The updates from the model after each real step")
        .range(0, 1e6);
    model.declare(p);
    p.add("initial_value", initial_value, "The first estimate of every value").range(-1e100, 1e100);
  }

  void prepare(rlhost::Task& task, LearnedModel& model) {
    task.require_finite_returns();
    discount = task.discount;
    actions = task.actions();
    if (task.states() >= std::numeric_limits<std::int32_t>::max() / actions) {
      throw rlhost::Invalid(rlhost::text("its model holds 2^31 pairs, and there are ",
                                         task.states(), " states with ", actions, " actions"));
    }
    end = static_cast<std::int32_t>(task.states());
    model.prepare(task);
  }

  [[nodiscard]] std::int32_t pair(std::int64_t state, std::int64_t action) const {
    return static_cast<std::int32_t>(state * actions + action);
  }

  /// An illegal action is worth −∞ from when its state is seen, so that planning needs no masks.
  void mark_illegal(std::span<double> values, rlhost::Legal legal) const {
    for (int action = 0; !legal.all() && action < actions; ++action) {
      if (!legal(action)) {
        values[action] = -rlhost::infinity;
      } else if (values[action] == -rlhost::infinity) {  // The state hides what makes it legal.
        values[action] = initial_value;
      }
    }
  }
};

}  // namespace dyna
