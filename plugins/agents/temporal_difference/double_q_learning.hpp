// Double Q-learning (van Hasselt, 2010; Sutton and Barto, section 6.7). A coin picks one of two
// tables to update. It chooses the next action and the other table values it, so that noise does
// not inflate the maximum:
//
//   Q₁(S, A) ← Q₁(S, A) + α (R + γ Q₂(S', argmax Q₁(S', a)) − Q₁(S, A))
//
// It acts on the mean of the two tables, and reports that.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include <rlhost/agent.hpp>

#include "../common/estimates.hpp"
#include "../common/exploration.hpp"

namespace temporal_difference {

class DoubleQLearning {
 public:
  static constexpr auto name = "double_q_learning";
  static constexpr auto help = "Q-learning with two tables, which removes the bias of the maximum";

  void declare(rlhost::Parameters& p) {
    exploration_.declare(p);
    q_[0].declare(p);
  }

  void prepare(rlhost::Task& task) {
    task.require_finite_returns();
    discount_ = task.discount;
    exploration_.prepare(task);
    q_[1] = q_[0];
    for (common::Estimates& table : q_) table.prepare(task, task.actions());
    mean_.resize(task.actions());
  }

  int act(const rlhost::Observation& observation, rlhost::Random& random) {
    action_values(observation, mean_);
    return exploration_.choose(mean_.data(), observation, random);
  }

  void learn(const rlhost::Transition& step, rlhost::Random& random) {
    const int coin = random.below(2);
    common::Estimates& updated = q_[coin];
    double target = step.reward;
    if (!step.terminated) {
      const rlhost::Row row{updated.row(step.next.state).data(), step.next.legal.actions};
      const auto best = rlhost::greedy(row, step.next.legal, random.bits());
      target += discount_ * q_[1 - coin].row(step.next.state)[best];
    }
    updated.update(updated.cell(step.state, step.action), target);
    exploration_.count(step);
    if (step.ended()) {
      for (common::Estimates& table : q_) table.end_episode();
    }
  }

  void action_values(const rlhost::Observation& observation, std::span<double> out) const {
    for (std::size_t a = 0; a < out.size(); ++a) {
      out[a] = (q_[0].row(observation.state)[a] + q_[1].row(observation.state)[a]) / 2;
    }
  }
  void set_action_values(const rlhost::Observation& observation, std::span<const double> row) {
    for (common::Estimates& table : q_) {
      std::copy(row.begin(), row.end(), table.row(observation.state).begin());
    }
  }

 private:
  common::Exploration exploration_;
  std::array<common::Estimates, 2> q_;
  double discount_ = 1;
  std::vector<double> mean_;
};

}  // namespace temporal_difference
