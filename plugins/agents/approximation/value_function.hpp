// An approximate value function v̂(s, w), or q̂(s, a, w) with an output for each action. It is linear
// in the features, or a network over them. Every gradient method moves it towards some target U:
//
//   w ← w + (α / G) (U − v̂(s, w)) ∇v̂(s, w)
//
// G is the largest value of |∇v̂|², so that α means what it does for a table: a step covers at most
// that share of the way to the target. For a network it is the largest in recent updates.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

#include <rlhost/agent.hpp>

#include "../common/linear.hpp"
#include "../common/network.hpp"
#include "../common/step_size.hpp"

namespace approximation {

using common::FeatureVector;

class ValueFunction {
 public:
  void declare(rlhost::Parameters& p) {
    p.add("features", choice_, "The features of an observation");
    p.add("hidden", hidden_, "The units in each hidden layer of a network; with none it is linear")
        .range(1, 4096)
        .length(0, 8);
    p.choice("activation", activation_, {"relu", "tanh"}, "The function of a hidden unit");
    alpha_.declare(p);
    p.add("initial_value", initial_value_, "The first estimate of every value").range(-1e50, 1e50);
  }

  void prepare(rlhost::Task& task, int outputs) {
    alpha_.prepare(task, outputs, initial_value_);
    outputs_ = outputs;
    is_linear_ = hidden_.empty();
    if (!is_linear_ && choice_.type == common::Features::Type::automatic) {
      choice_.type = common::Features::Type::raw;
    }
    features_ = {choice_, task};
    features_.reserve_vectors(task);
    if (is_linear_) {
      linear_ = {features_, outputs, initial_value_, task};
      inverse_square_ = 1 / features_.largest_square();
    } else {
      std::int64_t inputs = features_.size();
      for (const int units : hidden_) task.reserve(units, std::exchange(inputs, units));
      task.reserve(outputs, inputs);
      network_ = {features_.size(), hidden_, outputs, activation_};
    }
    asked_ = features_.blank();
  }

  void begin_run(rlhost::Random& random) {
    if (!is_linear_) network_.initialize(features_.largest_square(), initial_value_, random);
  }

  /// Whether it will be linear in this many tiles, each state's known in advance.
  [[nodiscard]] bool tabulates(int tilings, const rlhost::Task& task) const {
    if (!hidden_.empty() || choice_.tilings != tilings) return false;
    const common::Features features(choice_, task);
    return features.tabulated() && features.active() == tilings;
  }

  [[nodiscard]] const common::Features& features() const { return features_; }

  [[nodiscard]] RLHOST_INLINE double value(const FeatureVector& x) const {
    return is_linear_ ? linear_.output(x, 0) : *network_.forward(x);
  }
  RLHOST_INLINE void values(const FeatureVector& x, double* out) const {
    if (is_linear_) {
      for (int k = 0; k < outputs_; ++k) out[k] = linear_.output(x, k);
    } else {
      std::copy_n(network_.forward(x), outputs_, out);
    }
  }
  void values(const rlhost::Observation& observation, double* out) const {
    features_.encode(observation, asked_);
    values(asked_, out);
  }

  void note_reward(double reward) { alpha_.note_reward(reward); }

  /// Moves the k-th output for a state towards the target, and returns the error that it had.
  RLHOST_INLINE double update(const FeatureVector& x, std::int64_t state, int k, double target) {
    if (is_linear_) return update_linear(x, state, k, target);
    const double error = target - network_.forward(x)[k];
    recent_square_ = rlhost::max(network_.backward(x, k), forgetting * recent_square_);
    network_.ascend(x, step(error, state, k) / recent_square_);
    return error;
  }

  /// These serve a linear function alone, and take any x that Linear does.
  template <class X>
  RLHOST_INLINE double update_linear(const X& x, std::int64_t state, int k, double target) {
    const double error = target - linear_.output(x, k);
    linear_.ascend(x, k, step(error, state, k) * inverse_square_);
    return error;
  }
  [[nodiscard]] const common::Linear& linear() const { return linear_; }

  void end_episode() { alpha_.end_episode(); }

 private:
  static constexpr double forgetting = 0.999;

  /// α × error
  RLHOST_INLINE double step(double error, std::int64_t state, int k) {
    return alpha_.next(error, state, k) * error;
  }

  bool is_linear_ = true;
  int outputs_ = 1;
  double inverse_square_ = 1, recent_square_ = 0;
  common::Features features_;
  common::Linear linear_;
  common::StepSize alpha_;
  mutable common::Network network_;
  mutable FeatureVector asked_;

  common::FeatureChoice choice_;
  std::vector<int> hidden_;
  common::Network::Activation activation_ = common::Network::Activation::relu;
  double initial_value_ = 0;
};

}  // namespace approximation
