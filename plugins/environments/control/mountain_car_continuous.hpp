// Mountain car with a real throttle, with the rules of Gymnasium's MountainCarContinuous-v0.
//
// A throttle a is clipped to ±1 and accelerates the car by 0.0015 a. The reward is −0.1 a², using
// the throttle before clipping, plus 100 on reaching position 0.45, which ends the episode.
#pragma once

#include <stdexcept>

#include "valley.hpp"

namespace control {

struct MountainCarContinuous : Valley {
  static constexpr auto name = "mountain_car_continuous";
  static constexpr auto help = "Drive a car out of a valley on as little fuel as possible";

  static constexpr double power = 0.0015;
  static constexpr double fuel_cost = 0.1, goal_reward = 100;

  MountainCarContinuous() : Valley(0.45) {}

  [[nodiscard]] rlhost::Description describe() const {
    return {.vector = make_observation_bounds(),
            .real_action = {{"throttle", -1, 1}},
            .step_limit = 999};
  }

  rlhost::Step step(std::span<const double> action, rlhost::Random& /*random*/) {
    const double throttle = action[0];
    if (std::isnan(throttle)) throw std::domain_error("the action `throttle` is not a number");
    const bool reached_goal = advance(power * std::clamp(throttle, -1.0, 1.0));
    return {.reward = (reached_goal ? goal_reward : 0) - fuel_cost * (throttle * throttle),
            .terminated = reached_goal};
  }
};

}  // namespace control
