// Temporal-difference learning of position values in self-play (Sutton and Barto, section 1.5).
// Each player keeps an estimate of the first player's return from every position. The player to
// move looks one move ahead in the game's rules, for the highest estimate or, if second, the
// lowest.
//
//   V(S) ← V(S) + α (R + γ V(S') − V(S))
//
// A player does not learn across an exploratory move of its own. If it does not learn across the
// opponent's either, its values approach the minimax ones; otherwise it learns to invite mistakes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include <rlhost/agent.hpp>

#include "../common/estimates.hpp"
#include "../common/exploration.hpp"

namespace temporal_difference {

class SelfPlay {
 public:
  static constexpr auto name = "self_play";
  static constexpr auto help = "Learns the values of a two-player game's positions against itself";
  static constexpr std::uint64_t needs = RLHOST_NEEDS_STATES | RLHOST_NEEDS_DISCRETE_ACTIONS |
                                         RLHOST_NEEDS_MODEL | RLHOST_NEEDS_TWO_PLAYERS;

  void declare(rlhost::Parameters& p) {
    exploration_.declare(p);
    values_.declare(p);
    p.choice("opponent", opponent_, {"greedy", "exploring"},
             "Whom a player prepares for: one who never explores, or the one that it meets");
  }

  void prepare(rlhost::Task& task) {
    task.require_finite_returns();
    discount_ = task.discount;
    rules_ = task.model;
    exploration_.prepare(task);
    values_.prepare(task, 2);
    merits_.resize(task.actions());
    movers_.resize(task.reserve(task.states()), unknown);
    take_turns();
    positions_.resize(task.reserve(task.states()), unknown);
    for (std::int32_t position = 0; position < rules_.states; ++position) {
      positions_[rules_.observation[position]] = position;
    }
  }

  int act(const rlhost::Observation& observation, rlhost::Random& random) {
    movers_[observation.state] = static_cast<std::int8_t>(observation.player);
    const double best = look_ahead(observation, merits_);
    const int move = exploration_.choose(merits_.data(), observation, random);
    explored_ = merits_[move] < best;
    return move;
  }

  void learn(const rlhost::Transition& step, rlhost::Random& /*random*/) {
    for (const int player : {0, 1}) {
      if (explored_ && (player == movers_[step.state] || opponent_ == Opponent::greedy)) continue;
      const double next_value = step.terminated ? 0 : values_.row(step.next.state)[player];
      values_.update(values_.cell(step.state, player), step.reward + discount_ * next_value);
    }
    exploration_.count(step);
    if (step.ended()) values_.end_episode();
  }

  /// The estimate of the player to move.
  [[nodiscard]] double state_value(const rlhost::Observation& observation) const {
    return values_.row(observation.state)[movers_[observation.state] == 1 ? 1 : 0];
  }
  void set_state_value(const rlhost::Observation& observation, double value) {
    for (double& estimate : values_.row(observation.state)) estimate = value;
  }
  void policy(const rlhost::Observation& observation, std::span<double> out) const {
    look_ahead(observation, out);
    common::share_among_best(out);
  }

 private:
  enum class Opponent { greedy, exploring };
  static constexpr std::int8_t unknown = -1;

  /// Neither the model nor a test against a built-in opponent says whose turn it is. Until a
  /// position comes up in self-play, the players are taken to alternate from the start.
  void take_turns() {
    std::vector<std::int64_t> reached;
    const auto reach = [&](std::int64_t position, int mover) {
      if (rules_.terminal(position) || movers_[rules_.observation[position]] != unknown) return;
      movers_[rules_.observation[position]] = static_cast<std::int8_t>(mover);
      reached.push_back(position);
    };
    for (std::int64_t position = 0; position < rules_.states; ++position) {
      if (rules_.start[position] > 0) reach(position, 0);
    }
    while (!reached.empty()) {
      const std::int64_t position = reached.back();
      reached.pop_back();
      const std::int64_t end = rules_.first_outcome[rules_.first_pair[position + 1]];
      for (auto i = rules_.first_outcome[rules_.first_pair[position]]; i < end; ++i) {
        reach(rules_.next[i], 1 - movers_[rules_.observation[position]]);
      }
    }
  }

  /// Writes what each move is worth to the player who makes it, and returns the most.
  double look_ahead(const rlhost::Observation& observation, std::span<double> merits) const {
    const std::int64_t position = positions_[observation.state];
    if (position < 0) throw rlhost::Invalid("it met a position that the game's model lacks");
    const int player = movers_[observation.state] == 1 ? 1 : 0;
    const double sign = player == 0 ? 1 : -1;
    double best = -rlhost::infinity;
    std::fill(merits.begin(), merits.end(), best);
    for (auto move = rules_.first_pair[position]; move < rules_.first_pair[position + 1]; ++move) {
      double after = 0;
      for (auto i = rules_.first_outcome[move]; i < rules_.first_outcome[move + 1]; ++i) {
        if (rules_.terminal(rules_.next[i])) continue;
        after += rules_.probability[i] * values_.row(rules_.observation[rules_.next[i]])[player];
      }
      const double merit = sign * (rules_.reward[move] + discount_ * after);
      merits[rules_.action[move]] = merit;
      best = rlhost::max(merit, best);
    }
    return best;
  }

  common::Exploration exploration_;
  common::Estimates values_;
  Opponent opponent_ = Opponent::greedy;
  double discount_ = 1;
  rlhost::Model rules_;
  std::vector<std::int32_t> positions_;  ///< The model's number for each state.
  std::vector<std::int8_t> movers_;
  std::vector<double> merits_;
  bool explored_ = false;
};

}  // namespace temporal_difference
