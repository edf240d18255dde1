// Mountain car (Sutton and Barto, example 10.1), with the rules of Gymnasium's MountainCar-v0.
//
// The engine accelerates by 0.001 in either direction, which is too weak to climb straight out of
// the valley. Every step has reward -1, and the episode ends at position 0.5.
#pragma once

#include "valley.hpp"

namespace control {

struct MountainCar : Valley {
  static constexpr auto name = "mountain_car";
  static constexpr auto help = "Drive an underpowered car out of a valley";

  static constexpr double power = 0.001;

  MountainCar() : Valley(0.5) {}

  [[nodiscard]] rlhost::Description describe() const {
    return {.vector = make_observation_bounds(),
            .actions = {"left", "coast", "right"},
            .step_limit = 200};
  }

  RLHOST_INLINE rlhost::Step step(int action, rlhost::Random& /*random*/) {
    return {.reward = -1, .terminated = advance(power * (action - 1))};
  }
};

}  // namespace control
