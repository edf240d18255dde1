// Semi-gradient TD(0) (Sutton and Barto, section 9.3):  U = R + γ v̂(S′, w)
#pragma once

#include "prediction.hpp"

namespace approximation {

/// The usual tile coding of states. It gives the same bits as the general form, with no features
/// to keep and no loops.
struct TiledTd : GradientPrediction {
  static constexpr int tilings = common::usual_tilings;

  RLHOST_INLINE int act(const rlhost::Observation& observation, rlhost::Random& random) {
    return behaviour.act(observation, random);
  }

  RLHOST_INLINE void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    const auto tiles = [&](std::int64_t state) { return v.features().ones_of<tilings>(state); };
    const double next = step.terminated ? 0 : v.linear().output(tiles(step.next.state), 0);
    v.note_reward(step.reward);
    v.update_linear(tiles(step.state), step.state, 0, step.reward + discount * next);
    if (step.ended()) v.end_episode();
  }
};

struct SemiGradientTd : GradientPrediction {
  static constexpr auto name = "semi_gradient_td";
  static constexpr auto help = "Fits a policy's state values to one-step targets";

  [[nodiscard]] rlhost::AgentHandle configure(const rlhost::Task& task) const {
    if (v.tabulates(TiledTd::tilings, task)) return plain_learner(TiledTd{*this}, task);
    return plain_learner(*this, task);
  }

  RLHOST_INLINE int act(const rlhost::Observation& observation, rlhost::Random& random) {
    if (observation.first) v.features().encode(observation, x.now());
    return behaviour.act(observation, random);
  }

  RLHOST_INLINE void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    v.note_reward(step.reward);
    v.update(x.now(), step.state, 0, step.reward + discount * next_value(step));
    x.advance();
    if (step.ended()) v.end_episode();
  }
};

}  // namespace approximation
