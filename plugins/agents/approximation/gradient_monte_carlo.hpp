// Gradient Monte Carlo (Sutton and Barto, section 9.3):  U = G, for each step of an episode in
// turn.
//
// The return of an episode that is cut short ends with the estimate of its last state.
#pragma once

#include <vector>

#include "../common/episode.hpp"
#include "prediction.hpp"

namespace approximation {

struct GradientMonteCarlo : GradientPrediction {
  static constexpr auto name = "gradient_monte_carlo";
  static constexpr auto help = "Fits a policy's state values to whole returns";

  struct Step {
    std::int64_t state;
    double reward, total;
  };
  std::vector<Step> episode;
  std::vector<double> vectors;  ///< The real observation of each step.

  void prepare(rlhost::Task& task) {
    GradientPrediction::prepare(task);
    common::require_episodes(task);
  }

  int act(const rlhost::Observation& observation, rlhost::Random& random) {
    vectors.insert(vectors.end(), observation.vector.begin(), observation.vector.end());
    return behaviour.act(observation, random);
  }

  void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    episode.push_back({step.state, step.reward, 0});
    if (!step.ended() && episode.size() < common::longest_wait) return;

    double total = next_value(step);
    for (std::size_t t = episode.size(); t-- > 0;) {
      episode[t].total = total = episode[t].reward + discount * total;
      v.note_reward(episode[t].reward);
    }
    const std::size_t width = step.next.vector.size();
    const double* vector = vectors.data();
    for (const Step& past : episode) {
      v.features().encode({.state = past.state, .vector = {vector, width}}, x.now());
      v.update(x.now(), past.state, 0, past.total);
      vector += width;
    }
    if (step.ended()) v.end_episode();
    episode.clear();
    vectors.clear();
  }
};

}  // namespace approximation
