// Off-policy Monte Carlo with importance sampling (Sutton and Barto, sections 5.5 to 5.7). It
// learns the action values of a target policy π while following b, which is π with chance 1 − ε
// and uniform otherwise. From an episode's last step to its first, with W = 1 at the start:
//
//   G ← R + γ G
//   weighted:  C(S, A) ← C(S, A) + W,   Q(S, A) ← Q(S, A) + W (G − Q(S, A)) / C(S, A)
//   ordinary:  C(S, A) ← C(S, A) + 1,   Q(S, A) ← Q(S, A) + (W G − Q(S, A)) / C(S, A)
//   W ← W π(A | S) / b(A | S)
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <rlhost/agent.hpp>

#include "../common/episode.hpp"
#include "../common/tabular.hpp"
#include "greedy_target.hpp"
#include "visits.hpp"

namespace monte_carlo {

class OffPolicy : public common::Tabular {
 public:
  static constexpr auto name = "off_policy_monte_carlo";
  static constexpr auto help =
      "Learns the greedy policy, or evaluates a given one, by importance sampling";

  void declare(rlhost::Parameters& p) {
    p.add("epsilon", epsilon_, "The chance ε of a uniformly random action").range(0, 1);
    p.choice("sampling", sampling_, {"weighted", "ordinary"}, "The kind of importance sampling");
    visits_.declare(p);
    p.add("initial_value", initial_value_,
          "The first estimate of every value; by default an action is last until it has one")
        .range(-1e100, 1e100);
    p.add("policy", choice_, "A policy to evaluate; by default the target is the greedy policy");
  }

  void prepare(rlhost::Task& task) {
    values.initial_value = initial_value_.value_or(0);
    Tabular::prepare(task, task.actions());
    common::require_episodes(task);
    exploration_ = rlhost::Rate(epsilon_, task);
    visits_.prepare(task, values.size());
    weights_ = task.action_table();
    target_.resize(task.actions());
    task.predicts = predicts_ = static_cast<bool>(task.policy);
    if (predicts_) {
      given_.prepare(task);
      task.hidden_tables = RLHOST_FINAL_POLICY;
    } else {
      greedy_.prepare(task, initial_value_.has_value());
    }
  }

  int act(const rlhost::Observation& observation, rlhost::Random& random) {
    time_ = observation.first ? 0 : time_ + 1;
    const double epsilon = exploration_(observation.state);
    const bool explores = random.bernoulli(epsilon);
    int action = -1;
    if (!predicts_) {
      greedy_.see(values, observation);
      action = greedy_.sole_best(values, observation.state, target_);
    }
    if (action >= 0) {
      const int best = std::exchange(action, explores ? any_action(observation, random) : action);
      taken_.pi = action == best ? 1 : 0;
    } else {
      const std::span<const double> pi = target(observation, time_);
      action = explores ? any_action(observation, random) : random.categorical(pi);
      taken_.pi = pi[action];
    }
    taken_.b = (1 - epsilon) * taken_.pi + epsilon / count_of(observation.legal);
    return action;
  }

  void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    if (!predicts_) greedy_.see(values, step);
    taken_.state = step.state;
    taken_.action = step.action;
    taken_.reward = step.reward;
    taken_.counts = visits_.visit(values.cell(step.state, step.action));
    episode_.push_back(taken_);
    exploration_.next(step.state);
    if (step.ended()) exploration_.end_episode();
    if (step.ended() || episode_.size() == common::longest_wait) {
      back_up(step.terminated ? 0 : expected_value(step.next, time_ + 1));
    }
  }

  [[nodiscard]] double state_value(const rlhost::Observation& observation) const {
    return expected_value(observation, 0);
  }
  void policy(const rlhost::Observation& observation, std::span<double> out) const {
    greedy_.probabilities(values, observation.state, observation.legal, out);
  }
  void set_action_values(const rlhost::Observation& observation, std::span<const double> row) {
    Tabular::set_action_values(observation, row);
    for (int a = 0; !predicts_ && a < std::ssize(row); ++a)
      greedy_.changed(values, observation.state, a);
  }

 private:
  enum class Sampling { weighted, ordinary };

  struct Step {
    std::int64_t state;
    int action;
    bool counts;
    double reward;
    double pi, b;  ///< The action's probabilities when it was taken.
  };

  static int count_of(const rlhost::Legal& legal) {
    if (legal.all()) return legal.actions;
    int count = 0;
    for (int a = 0; a < legal.actions; ++a) count += legal(a) ? 1 : 0;
    return count;
  }

  std::span<const double> target(const rlhost::Observation& observation, std::int64_t time) const {
    if (predicts_) return given_.probabilities(observation, time);
    policy(observation, target_);
    return target_;
  }

  [[nodiscard]] double expected_value(const rlhost::Observation& observation,
                                      std::int64_t time) const {
    const std::span<const double> pi = target(observation, time);
    double sum = 0;
    for (std::size_t a = 0; a < pi.size(); ++a) {
      if (pi[a] > 0) sum += pi[a] * values.row(observation.state)[a];
    }
    return sum;
  }

  void back_up(double g) {
    double w = 1;
    for (; !episode_.empty(); episode_.pop_back()) {
      const Step& step = episode_.back();
      g = step.reward + discount * g;
      if (step.counts) update(step, g, w);
      if (w > 0) w *= present_chance(step) / step.b;
      if (sampling_ == Sampling::weighted) {
        if (w == 0) break;
        // Only ratios of weights matter, and the cap keeps their sums finite.
        w = std::min(w, 1e200);
      }
    }
    episode_.clear();
    visits_.forget();
  }

  void update(const Step& step, double g, double w) {
    const std::int64_t cell = values.cell(step.state, step.action);
    const bool weighted = sampling_ == Sampling::weighted;
    const double weight = weighted ? w : 1;
    weights_[cell] += weight;
    values[cell] += weight / weights_[cell] * ((weighted ? g : w * g) - values[cell]);
    values.count_update();
    if (!predicts_) greedy_.changed(values, step.state, step.action);
    if (!std::isfinite(values[cell])) throw rlhost::Diverged();
  }

  /// π(A | S) now: the greedy policy changes with each update.
  double present_chance(const Step& step) const {
    if (predicts_) return step.pi;
    const rlhost::Legal all{static_cast<int>(target_.size())};
    greedy_.probabilities(values, step.state, all, target_);
    return target_[step.action];
  }

  rlhost::Schedule epsilon_{0.1};
  Sampling sampling_ = Sampling::weighted;
  std::optional<double> initial_value_;
  rlhost::PolicyChoice choice_{""};
  Visits visits_;

  bool predicts_ = false;
  GreedyTarget greedy_;
  mutable common::FixedPolicy given_;
  mutable std::vector<double> target_;
  rlhost::Rate exploration_;
  std::vector<double> weights_;
  std::vector<Step> episode_;
  Step taken_{};
  std::int64_t time_ = 0;
};

}  // namespace monte_carlo
