// Semi-gradient SARSA (Sutton and Barto, section 10.1):  U = R + γ q̂(S′, A′, w)
#pragma once

#include "control.hpp"

namespace approximation {

struct SemiGradientSarsa : Control {
  static constexpr auto name = "semi_gradient_sarsa";
  static constexpr auto help = "Fits its ε-greedy policy's action values to one-step targets";

  double discount = 1;

  void prepare(rlhost::Task& task) {
    task.require_finite_returns();
    discount = task.discount;
    Control::prepare(task);
  }

  void learn(const rlhost::Transition& step, rlhost::Random& random) {
    update(step, step.reward + discount * next_value(step, random));
  }
};

}  // namespace approximation
