// What the policy-gradient methods share: a policy π(a | s, θ) and state values v̂(s, w), both
// linear in the same features. Each step size is divided by the largest x·x, as for other linear
// methods.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include <rlhost/agent.hpp>

#include "../common/step_size.hpp"
#include "gaussian.hpp"
#include "softmax.hpp"
#include "weights.hpp"

namespace policy_gradient {

struct Settings {
  static constexpr std::uint64_t needs = 0;

  common::FeatureChoice features;
  common::StepSize step_size;
  rlhost::Schedule policy_step_size{0.01};
  double initial_value = 0;
  double deviation = 1;
  bool discounted_updates = false;
  bool greedy = false;

  void declare(rlhost::Parameters& p) {
    p.add("features", features, "The features of an observation");
    p.add("policy_step_size", policy_step_size, "The policy's step size, for each unit of error")
        .range(0, 1e6);
    step_size.declare(p);
    p.add("initial_value", initial_value, "The first estimate of every value").range(-1e50, 1e50);
    p.add("deviation", deviation, "The first deviation of a real action, over half of its range")
        .range(1e-9, 1e9);
    p.add("discounted_updates", discounted_updates,
          "Whether the policy's update at step t of an episode is weighed by γ^t");
    p.add("greedy", greedy,
          "Whether tests and grading take the likeliest discrete action, and not a drawn one");
  }
};

template <class Policy, class Weights>
class ActorAndCritic {
 public:
  explicit ActorAndCritic(Settings settings) : settings_(std::move(settings)) {}

  [[nodiscard]] double state_value(const rlhost::Observation& observation) const {
    features_.encode(observation, asked_);
    return value(asked_);
  }

 protected:
  /// The policy's outputs for an observation. They last until the next call.
  std::span<double> outputs_for(const rlhost::Observation& observation) const {
    features_.encode(observation, asked_);
    policy_outputs(asked_, asked_outputs_);
    return asked_outputs_;
  }

  /// `decay` is that of the traces, if the weights keep any.
  void prepare(rlhost::Task& task, double decay) {
    common::require_countable(settings_.policy_step_size, task, "policy_step_size");
    if (settings_.discounted_updates && task.discount < 1 && !has_episodes(task)) {
      throw rlhost::Invalid("discounted_updates",
                            "the updates would fade away, as this task never ends");
    }
    discount_ = task.discount;
    features_ = {settings_.features, task};
    features_.reserve_vectors(task);
    inverse_square_ = 1 / features_.largest_square();
    if constexpr (!Policy::discrete) policy_ = {task.real_action(), settings_.deviation};
    theta_ = {features_, Policy::outputs(task), 0, decay, task};
    w_ = {features_, 1, settings_.initial_value, decay, task};
    settings_.step_size.prepare(task, 1, settings_.initial_value);
    policy_rate_ = rlhost::Rate(settings_.policy_step_size, task);
    score_.resize(Policy::outputs(task));
    asked_outputs_ = score_;
    asked_ = features_.blank();
  }

  /// Calls use(x...) with the vectors in their quickest form.
  template <class Use, class... Vectors>
  RLHOST_INLINE auto with_features(Use use, const Vectors&... x) const {
    if (features_.active() == common::usual_tilings) return use(common::UsualTiles(x)...);
    return use(x...);
  }

  template <class X>
  [[nodiscard]] RLHOST_INLINE double value(const X& x) const {
    return w_.output(x, 0);
  }

  /// Returns a discrete action, or writes a real one. Either way it leaves ∇ ln π in `score_`.
  template <class X>
  RLHOST_INLINE int draw(const X& x, const rlhost::Legal& legal, rlhost::Random& random,
                         std::span<double> real_action) {
    policy_outputs(x, score_);
    if constexpr (Policy::discrete) {
      return Policy::draw(score_, legal, random);
    } else {
      policy_.draw(score_, random, real_action);
      return 0;
    }
  }

  /// w ← w + α δ ∇v̂(S)
  template <class X>
  RLHOST_INLINE void update_critic(const X& x, std::int64_t state, double delta) {
    const double alpha = settings_.step_size.next(delta, state, 0) * inverse_square_;
    w_.ascend(x, std::array{1.0}, alpha * delta);
  }

  /// θ ← θ + α δ ∇ ln π(A | S)
  template <class X>
  RLHOST_INLINE void update_actor(const X& x, std::int64_t state, std::span<const double> score,
                                  double delta) {
    theta_.ascend(x, score, policy_rate_.next(state) * inverse_square_ * delta);
  }

  /// Call it once for each step, before any update.
  RLHOST_INLINE void note(const rlhost::Transition& step) {
    settings_.step_size.note_reward(step.reward);
    if constexpr (!Policy::discrete) {
      if (policy_.ran_away()) throw rlhost::Diverged{};
    }
    if (!settings_.discounted_updates) return;
    for (double& slope : score_) slope *= weight_;
    // Subnormal numbers are slow.
    weight_ = weight_ < 1e-200 ? 0 : weight_ * discount_;
  }

  void end_episode() {
    weight_ = 1;
    w_.end_episode();
    theta_.end_episode();
    settings_.step_size.end_episode();
    policy_rate_.end_episode();
  }

  Settings settings_;
  Policy policy_;
  common::Features features_;
  double discount_ = 1;
  std::vector<double> score_;  ///< Of the last action, for each of the policy's outputs.

 private:
  static bool has_episodes(const rlhost::Task& task) {
    return !task.has_trait(RLHOST_CONTINUING) || task.horizon > 0 || task.step_limit > 0;
  }

  template <class X>
  RLHOST_INLINE void policy_outputs(const X& x, std::span<double> h) const {
    for (int k = 0; k < std::ssize(h); ++k) h[k] = theta_.output(x, k);
  }

  Weights theta_, w_;
  double inverse_square_ = 1;
  double weight_ = 1;  ///< γ^t
  rlhost::Rate policy_rate_;
  mutable common::FeatureVector asked_;
  mutable std::vector<double> asked_outputs_;
};

/// Gives a method, which has `choose`, the members that suit its kind of action.
template <class Method>
struct ForDiscreteActions : Method {
  RLHOST_INLINE int act(const rlhost::Observation& observation, rlhost::Random& random) {
    return this->choose(observation, random, {});
  }
  void policy(const rlhost::Observation& observation, std::span<double> out) const {
    std::copy_n(this->outputs_for(observation).begin(), out.size(), out.begin());
    Softmax::probabilities(out, observation.legal);
    if (this->settings_.greedy) common::share_among_best(out);
  }
};
template <class Method>
struct ForRealActions : Method {
  RLHOST_INLINE void act(const rlhost::Observation& observation, rlhost::Random& random,
                         std::span<double> action) {
    this->choose(observation, random, action);
  }
  void final_action(const rlhost::Observation& observation, std::span<double> out) const {
    this->policy_.mean(this->outputs_for(observation), out);
  }
};

/// A method with the policy that suits the task's actions.
template <template <class, class> class Method, class Weights, class Parameters>
rlhost::AgentHandle learner(const Parameters& parameters, const rlhost::Task& task) {
  using Discrete = Method<Softmax, Weights>;
  using Real = Method<Gaussian, Weights>;
  if (task.actions() > 0)
    return rlhost::plain_learner(ForDiscreteActions<Discrete>{Discrete(parameters)}, task);
  return rlhost::plain_learner(ForRealActions<Real>{Real(parameters)}, task);
}

}  // namespace policy_gradient
