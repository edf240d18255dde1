// Differential semi-gradient SARSA (Sutton and Barto, section 10.3), for the average reward:
//
//   U = R − R̄ + q̂(S′, A′, w)        R̄ ← R̄ + β (U − q̂(S, A, w))
#pragma once

#include "control.hpp"

namespace approximation {

struct DifferentialSarsa : Control {
  static constexpr auto name = "differential_sarsa";
  static constexpr auto help = "Maximises the reward per step of a task that never ends";

  rlhost::Schedule reward_step_size{0.01};

  rlhost::Rate beta;
  double average_reward = 0;

  void declare(rlhost::Parameters& p) {
    Control::declare(p);
    p.add("reward_step_size", reward_step_size, "The step size β of the average reward")
        .range(0, 1);
  }

  void prepare(rlhost::Task& task) {
    if (!task.has_trait(RLHOST_CONTINUING) || task.horizon > 0) {
      throw rlhost::Invalid("it learns the reward per step of an endless task, and this one ends");
    }
    if (task.discount < 1) {
      throw rlhost::Invalid(
          "it learns the reward per step, and this task is discounted: set `average` to true");
    }
    Control::prepare(task);
    beta = {reward_step_size, 1};
    task.gauges = {"average_reward"};
  }

  void learn(const rlhost::Transition& step, rlhost::Random& random) {
    const double error = update(step, step.reward - average_reward + next_value(step, random));
    average_reward += beta.next() * error;
    if (step.ended()) beta.end_episode();
  }

  void gauges(std::span<double> out) const { out[0] = average_reward; }
};

}  // namespace approximation
