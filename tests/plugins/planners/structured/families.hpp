// The structured families. Each struct holds the parameters of one member; the tests randomise
// them, and the benchmarks use the defaults.
#pragma once

#include <cstdint>

#include "rules.hpp"

namespace planner_tests::structured {

/// Gymnasium's frozen lake on a random map with a path from the start to the goal, which pays 1.
struct FrozenLake {
  int side_length = 8;
  double hole_density = 0.1;
  double success_rate = 1.0 / 3;
  std::uint64_t seed = 0;
};

/// Action 0 moves left and action 1 right; a move is reversed with probability 1 - success_rate.
/// Leaving on the right pays `prize`. The left boundary is a hole or a wall.
struct Corridor {
  int state_count = 10;
  double success_rate = 0.9;
  double prize = 1000;
  double step_cost = 0;
  bool has_hole = false;
};

/// Action 0 stays and earns the cell's reward, and the others move. Entering the last cell pays
/// `final_prize` and ends the episode. With one row it is a corridor.
struct PrizeGrid {
  int row_count = 1;
  int column_count = 129;
  double success_rate = 0.9;
  double final_prize = 1000;
  /// A cell's reward is `reward_offset` plus an integer below `prize_period`: its index modulo
  /// `prize_period` if `prize_density` is 0, and otherwise random in that fraction of the cells.
  int prize_period = 10;
  double prize_density = 0;
  double reward_offset = 0;
  bool moves_earn_reward = false;
  std::uint64_t seed = 0;
};

/// The state is the capital. Action 0 waits at no cost, and action k stakes up to k. Reaching the
/// last state pays 1. With `is_absorbing` both boundary states loop and the last pays 1 per step,
/// so the gain is the probability of winning.
struct GamblersRuin {
  int state_count = 101;
  double win_probability = 0.5;
  int max_stake = 1;
  bool is_absorbing = false;
};

/// Action 0 moves downstream, and pays `downstream_reward` in state 0. Action 1 tries to move
/// upstream, and pays 1 in the last state, where it ends the episode if `is_episodic`.
struct RiverSwim {
  int state_count = 6;
  double upstream_probability = 0.35;
  double downstream_probability = 0.05;
  double downstream_reward = 0.005;
  bool is_episodic = false;
};

/// Each action jumps 1 to `max_jump` states around a ring, in the opposite direction with
/// probability 1 - success_rate. State 0 pays 1, and is terminal if `is_episodic`.
struct Ring {
  int state_count = 100;
  double success_rate = 0.9;
  int max_jump = 1;
  double step_cost = 0;
  bool is_episodic = false;
};

/// Action 0 continues a reflecting random walk at `step_cost`. Action 1 stops, with a payoff in
/// [0, 2] that has `peak_count` local maxima of increasing height.
struct OptimalStopping {
  int state_count = 100;
  double up_probability = 0.5;
  double step_cost = 0;
  int peak_count = 3;
};

/// The state is the wear. Action 0 runs the machine at a cost from 1 to 11, and may add up to
/// `max_wear_step` wear or end the episode. Action 1 resets it to state 0.
struct MachineReplacement {
  int state_count = 100;
  double wear_probability = 0.3;
  int max_wear_step = 1;
  double replacement_cost = 50;
  double end_probability = 0;
};

/// Uniformised queues in series, with blocking and a holding cost. `load` is the arrival rate
/// divided by the service rate. Action k > 0 pays `fee` for 50% faster service at queue k - 1.
struct TandemQueues {
  int queue_count = 2;
  int level_count = 10;  ///< A queue's capacity plus 1.
  double load = 0.5;
  double fee = 1;
  bool ends_when_empty = false;
};

/// A k-out-of-n system, which fails once more than `spare_count` components have failed. The
/// failure probability varies over a cycle of `phase_count` phases. Actions 0 and 1 run, earning
/// about 1, with slow or fast repair. Action 2 idles at a cost of 1.
struct RareFailures {
  int required_count = 1;
  int spare_count = 1;
  int phase_count = 1;
  double failure_probability = 1e-8;
  double repair_probability = 0.1;
};

/// Random rows and rewards. Each step ends the episode with a probability from `end_probability`
/// to twice that.
struct RandomEnding {
  enum class Topology {
    global,      ///< Successors are anywhere among at most `max_target_count` states.
    local,       ///< Successors are the nearest states on a ring.
    acyclic,     ///< Successors are the next states.
    shared_rows  ///< As global, but many pairs have the same row.
  };
  /// Bounds the dense part of the reference's elimination.
  static constexpr int max_target_count = 224;

  int state_count = 100;
  int action_count = 4;
  int successor_count = 5;
  double end_probability = 0.01;
  double min_reward = 0;  ///< Rewards are uniform from here to min_reward + 1.
  Topology topology = Topology::global;
  std::uint64_t seed = 0;
};

Rules make_rules(const FrozenLake& lake);
Rules make_rules(const Corridor& corridor);
Rules make_rules(const PrizeGrid& grid);
Rules make_rules(const GamblersRuin& ruin);
Rules make_rules(const RiverSwim& river);
Rules make_rules(const Ring& ring);
Rules make_rules(const OptimalStopping& stopping);
Rules make_rules(const MachineReplacement& machine);
Rules make_rules(const TandemQueues& queues);
Rules make_rules(const RareFailures& system);
Rules make_rules(const RandomEnding& model);

}  // namespace planner_tests::structured
