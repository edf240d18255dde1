// True online SARSA(λ) (Sutton and Barto, section 12.7). With x the features of S and A, and x′
// those of S′ and A′:
//
//   Q = w·x,   Q′ = w·x′,   δ = R + γ Q′ − Q
//   z ← γλ z + α (1 − γλ z·x) x
//   w ← w + (δ + Q − Q_old) z − α (Q − Q_old) x
//   Q_old ← Q′
//
// Its weights are those of the online λ-return algorithm. The book keeps α outside the trace, which
// is the same for a constant α; inside, it stays exact under a schedule. As in the other methods, α
// is `step_size` over the largest x·x.
#pragma once

#include <span>
#include <vector>

#include "../common/exploration.hpp"
#include "../common/step_size.hpp"
#include "../common/traced_weights.hpp"
#include "value_function.hpp"

namespace approximation {

class TrueOnlineSarsa {
 public:
  static constexpr auto name = "true_online_sarsa";
  static constexpr auto help = "SARSA(λ) on linear features, exactly matching the online λ-return";
  static constexpr std::uint64_t needs = RLHOST_NEEDS_DISCRETE_ACTIONS;

  void declare(rlhost::Parameters& p) {
    p.add("lambda", lambda_, "The weight λ of longer returns: 0 is one step, 1 is Monte Carlo")
        .range(0, 1);
    exploration_.declare(p);
    p.add("features", choice_, "The features of an observation");
    step_size_.declare(p);
    p.add("initial_value", initial_value_, "The first estimate of every value").range(-1e50, 1e50);
  }

  void prepare(rlhost::Task& task) {
    task.require_finite_returns();
    discount_ = task.discount;
    exploration_.prepare(task);
    step_size_.prepare(task, task.actions(), initial_value_);
    features_ = {choice_, task};
    features_.reserve_vectors(task);
    inverse_square_ = 1 / features_.largest_square();
    weights_ = {features_, task.actions(), initial_value_, task};
    x_.prepare(features_);
    asked_ = features_.blank();
    row_.resize(task.actions());
  }

  RLHOST_INLINE int act(const rlhost::Observation& observation, rlhost::Random& random) {
    if (observation.first) [[unlikely]]
      begin_episode(observation, random);
    return chosen_;
  }

  RLHOST_INLINE void learn(const rlhost::Transition& step, rlhost::Random& random) {
    features_.encode(step.next, x_.next());
    if (features_.active() == common::usual_tilings) {
      update(step, common::UsualTiles(x_.now()), common::UsualTiles(x_.next()), random);
    } else {
      update(step, x_.now(), x_.next(), random);
    }
    x_.advance();
    exploration_.count(step);
    if (step.ended()) step_size_.end_episode();
  }

  void action_values(const rlhost::Observation& observation, std::span<double> out) const {
    features_.encode(observation, asked_);
    values(asked_, out);
  }

 private:
  /// A trace is dropped below this share of α.
  static constexpr double faded = 1e-12;

  template <class X>
  RLHOST_INLINE void update(const rlhost::Transition& step, const X& x, const X& next_x,
                            rlhost::Random& random) {
    const auto [q, z_dot_x] = weights_.dot(x, step.action);
    const double next_q = step.terminated ? 0 : choose(step.next, next_x, random);
    const double delta = step.reward + discount_ * next_q - q;
    step_size_.note_reward(step.reward);
    const double alpha = step_size_.next(delta, step.state, step.action) * inverse_square_;
    const double decay = discount_ * lambda_;

    weights_.fade(decay, faded * alpha);
    weights_.add(x, step.action, {.w = -alpha * (q - old_q_), .z = alpha * (1 - decay * z_dot_x)});
    weights_.follow_trace(delta + q - old_q_);
    old_q_ = next_q;
  }

  [[gnu::noinline]] void begin_episode(const rlhost::Observation& observation,
                                       rlhost::Random& random) {
    weights_.clear_trace();
    features_.encode(observation, x_.now());
    old_q_ = choose(observation, x_.now(), random);  // It cancels in the first update.
  }

  /// Returns the value of the chosen action.
  template <class X>
  RLHOST_INLINE double choose(const rlhost::Observation& observation, const X& x,
                              rlhost::Random& random) {
    values(x, row_);
    chosen_ = exploration_.choose(row_.data(), observation, random);
    return row_[chosen_];
  }

  template <class X>
  RLHOST_INLINE void values(const X& x, std::span<double> out) const {
    for (int action = 0; action < std::ssize(out); ++action)
      out[action] = weights_.dot(x, action).w;
  }

  double lambda_ = 0.9, discount_ = 1, inverse_square_ = 1, old_q_ = 0;
  int chosen_ = 0;
  common::TracedWeights weights_;
  common::StepFeatures x_;
  std::vector<double> row_;
  common::Features features_;
  common::StepSize step_size_;
  common::Exploration exploration_;

  mutable FeatureVector asked_;
  common::FeatureChoice choice_;
  double initial_value_ = 0;
};

}  // namespace approximation
