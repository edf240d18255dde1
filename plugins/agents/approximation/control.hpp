// What the SARSA methods share: ε-greedy behaviour on q̂, with A′ chosen before the update.
#pragma once

#include <span>
#include <vector>

#include "../common/exploration.hpp"
#include "value_function.hpp"

namespace approximation {

struct Control {
  static constexpr std::uint64_t needs = RLHOST_NEEDS_DISCRETE_ACTIONS;

  ValueFunction q;
  common::Exploration exploration;
  common::StepFeatures x;
  std::vector<double> row;  ///< q̂ of the state in which `chosen` was chosen.
  int chosen = 0;

  void declare(rlhost::Parameters& p) {
    exploration.declare(p);
    q.declare(p);
  }

  void prepare(rlhost::Task& task) {
    exploration.prepare(task);
    q.prepare(task, task.actions());
    x.prepare(q.features());
    row.resize(task.actions());
  }

  void begin_run(rlhost::Random& random) { q.begin_run(random); }

  int act(const rlhost::Observation& observation, rlhost::Random& random) {
    if (observation.first) choose(observation, x.now(), random);
    return chosen;
  }

  /// Returns q̂ of the chosen action.
  double choose(const rlhost::Observation& observation, FeatureVector& features,
                rlhost::Random& random) {
    q.features().encode(observation, features);
    q.values(features, row.data());
    chosen = exploration.choose(row.data(), observation, random);
    return row[chosen];
  }

  /// Chooses A′, and returns q̂(S′, A′), or 0 after termination.
  double next_value(const rlhost::Transition& step, rlhost::Random& random) {
    return step.terminated ? 0 : choose(step.next, x.next(), random);
  }

  /// Moves q̂(S, A) towards the target, and returns the error that it had.
  double update(const rlhost::Transition& step, double target) {
    q.note_reward(step.reward);
    const double error = q.update(x.now(), step.state, step.action, target);
    x.advance();
    exploration.count(step);
    if (step.ended()) q.end_episode();
    return error;
  }

  void action_values(const rlhost::Observation& observation, std::span<double> out) const {
    q.values(observation, out.data());
  }
};

}  // namespace approximation
