// What the prediction methods share: they follow a given policy and estimate its state values.
#pragma once

#include "../common/fixed_policy.hpp"
#include "value_function.hpp"

namespace approximation {

struct Prediction {
  static constexpr std::uint64_t needs = RLHOST_NEEDS_DISCRETE_ACTIONS;

  double discount = 1;
  common::FixedPolicy behaviour;
  common::StepFeatures x;
  rlhost::PolicyChoice evaluated;

  void declare(rlhost::Parameters& p) { p.add("policy", evaluated, "The policy to evaluate"); }

  void prepare(rlhost::Task& task) {
    task.require_finite_returns();
    task.predicts = true;
    discount = task.discount;
    behaviour.prepare(task);
  }
};

struct GradientPrediction : Prediction {
  ValueFunction v;

  void declare(rlhost::Parameters& p) {
    Prediction::declare(p);
    v.declare(p);
  }

  void prepare(rlhost::Task& task) {
    Prediction::prepare(task);
    v.prepare(task, 1);
    x.prepare(v.features());
  }

  void begin_run(rlhost::Random& random) { v.begin_run(random); }

  /// v̂(S′), or 0 after termination. Encodes S′ as `x.next()`.
  RLHOST_INLINE double next_value(const rlhost::Transition& step) {
    if (step.terminated) return 0;
    v.features().encode(step.next, x.next());
    return v.value(x.next());
  }

  [[nodiscard]] double state_value(const rlhost::Observation& observation) const {
    double value = 0;
    v.values(observation, &value);
    return value;
  }
};

}  // namespace approximation
