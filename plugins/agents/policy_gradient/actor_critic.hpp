// Actor-critic, with eligibility traces if λ > 0 (Sutton and Barto, sections 13.5 and 13.6):
//
//   δ = R − R̄ + γ v̂(S′) − v̂(S)
//   z_w ← γλ z_w + ∇v̂(S)            w ← w + α_w δ z_w
//   z_θ ← γλ z_θ + ∇ ln π(A | S)    θ ← θ + α_θ δ z_θ
//
// Under the average-reward criterion γ = 1 and R̄ ← R̄ + β δ; otherwise R̄ = 0.
#pragma once

#include "actor_and_critic.hpp"

namespace policy_gradient {

struct ActorCritic : Settings {
  static constexpr auto name = "actor_critic";
  static constexpr auto help =
      "A softmax or Gaussian policy that follows the errors of a TD critic";

  double lambda = 0.9;
  rlhost::Schedule reward_step_size{0.01};

  void declare(rlhost::Parameters& p) {
    p.add("lambda", lambda, "The weight λ of longer returns: 0 is one step, 1 is Monte Carlo")
        .range(0, 1);
    Settings::declare(p);
    p.add("reward_step_size", reward_step_size, "The step size β of the average reward")
        .range(0, 1);
  }

  [[nodiscard]] rlhost::AgentHandle configure(const rlhost::Task& task) const;
};

template <class Policy, class Weights>
class ActorCriticRun : public ActorAndCritic<Policy, Weights> {
 public:
  explicit ActorCriticRun(const ActorCritic& parameters)
      : ActorAndCritic<Policy, Weights>(parameters),
        lambda_(parameters.lambda),
        beta_(parameters.reward_step_size, 1) {}

  void prepare(rlhost::Task& task) {
    averages_ = task.average_reward;
    if (averages_) {
      task.gauges = {"average_reward"};
    } else {
      task.require_finite_returns();
    }
    ActorAndCritic<Policy, Weights>::prepare(task, task.discount * lambda_);
    x_.prepare(this->features_);
  }

  RLHOST_INLINE int choose(const rlhost::Observation& observation, rlhost::Random& random,
                           std::span<double> real_action) {
    if (observation.first) [[unlikely]]
      this->features_.encode(observation, x_.now());
    return this->with_features(
        [&](const auto& x)
            RLHOST_LAMBDA { return this->draw(x, observation.legal, random, real_action); },
        x_.now());
  }

  RLHOST_INLINE void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    this->note(step);
    this->features_.encode(step.next, x_.next());
    this->with_features([&](const auto&... x) RLHOST_LAMBDA { update(step, x...); }, x_.now(),
                        x_.next());
    x_.advance();
    if (!step.ended()) return;
    this->end_episode();
    beta_.end_episode();
  }

  void gauges(std::span<double> out) const { out[0] = average_reward_; }

 private:
  template <class X>
  RLHOST_INLINE void update(const rlhost::Transition& step, const X& x, const X& next_x) {
    const double ahead = step.terminated ? 0 : this->value(next_x);
    const double delta = step.reward - average_reward_ + this->discount_ * ahead - this->value(x);
    if (averages_) average_reward_ += beta_.next() * delta;
    this->update_critic(x, step.state, delta);
    this->update_actor(x, step.state, this->score_, delta);
  }

  common::StepFeatures x_;
  double lambda_, average_reward_ = 0;
  bool averages_ = false;
  rlhost::Rate beta_;
};

inline rlhost::AgentHandle ActorCritic::configure(const rlhost::Task& task) const {
  return lambda * task.discount > 0 ? learner<ActorCriticRun, WeightsWithTrace>(*this, task)
                                    : learner<ActorCriticRun, PlainWeights>(*this, task);
}

}  // namespace policy_gradient
