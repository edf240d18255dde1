// REINFORCE with a baseline (Williams, 1992; Sutton and Barto, sections 13.3 and 13.4). When an
// episode ends, for each of its steps, with G the return that followed:
//
//   θ ← θ + α_θ (G − v̂(S)) ∇ ln π(A | S)      w ← w + α_w (G − v̂(S)) ∇v̂(S)
//
// The policy's update uses v̂ and ∇ ln π as they were when the action was drawn. The book takes them
// from weights that the episode has already moved, which makes the baseline depend on the action.
// A truncated episode's return ends with v̂ of its last state, so v̂ is learned without a baseline
// too.
#pragma once

#include "../common/episode.hpp"
#include "actor_and_critic.hpp"

namespace policy_gradient {

struct Reinforce : Settings {
  static constexpr auto name = "reinforce";
  static constexpr auto help = "A softmax or Gaussian policy that follows each episode's returns";

  bool baseline = true;

  void declare(rlhost::Parameters& p) {
    p.add("baseline", baseline, "Whether returns are measured against the state's value");
    Settings::declare(p);
  }

  [[nodiscard]] rlhost::AgentHandle configure(const rlhost::Task& task) const;
};

template <class Policy, class Weights>
class ReinforceRun : public ActorAndCritic<Policy, Weights> {
 public:
  explicit ReinforceRun(const Reinforce& parameters)
      : ActorAndCritic<Policy, Weights>(parameters), baseline_(parameters.baseline) {}

  void prepare(rlhost::Task& task) {
    common::require_episodes(task);
    task.require_finite_returns();
    ActorAndCritic<Policy, Weights>::prepare(task, 0);
    x_ = this->features_.blank();
  }

  RLHOST_INLINE int choose(const rlhost::Observation& observation, rlhost::Random& random,
                           std::span<double> real_action) {
    this->features_.encode(observation, x_);
    steps_.push_back({.state = observation.state, .baseline = baseline_ ? this->value(x_) : 0});
    for (const double x : observation.vector) vectors_.push_back(x);
    return this->draw(x_, observation.legal, random, real_action);
  }

  RLHOST_INLINE void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    this->note(step);
    steps_.back().reward = step.reward;
    for (const double slope : this->score_) scores_.push_back(slope);
    if (step.ended() || steps_.size() == common::longest_wait)
      update(step.terminated ? 0 : this->state_value(step.next));
    if (step.ended()) this->end_episode();
  }

 private:
  struct Step {
    std::int64_t state = 0;
    double baseline = 0, reward = 0;
  };

  /// `g` is the value of what follows the last step.
  void update(double g) {
    const std::size_t size = vectors_.size() / steps_.size();
    const std::size_t outputs = this->score_.size();
    for (std::size_t t = steps_.size(); t-- > 0;) {
      const auto [state, baseline, reward] = steps_[t];
      this->features_.encode({.state = state, .vector = {vectors_.data() + t * size, size}}, x_);
      g = reward + this->discount_ * g;
      this->update_critic(x_, state, g - this->value(x_));
      this->update_actor(x_, state, {&scores_[t * outputs], outputs}, g - baseline);
    }
    steps_.clear();
    vectors_.clear();
    scores_.clear();
  }

  bool baseline_;
  common::FeatureVector x_;
  // The episode so far.
  std::vector<Step> steps_;
  std::vector<double> vectors_, scores_;
};

inline rlhost::AgentHandle Reinforce::configure(const rlhost::Task& task) const {
  return learner<ReinforceRun, PlainWeights>(*this, task);
}

}  // namespace policy_gradient
