#include "families.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <rlhost/random.hpp>

namespace planner_tests::structured {
namespace {

using rlhost::Random;

/// Directions 0 to 3 are left, down, right and up. A move off the grid stays in `cell`.
int get_neighbour(int cell, int direction, int row_count, int column_count) {
  constexpr std::array row_steps{0, 1, 0, -1}, column_steps{-1, 0, 1, 0};
  const int row = std::clamp(cell / column_count + row_steps[direction], 0, row_count - 1);
  const int column = std::clamp(cell % column_count + column_steps[direction], 0, column_count - 1);
  return row * column_count + column;
}

/// A move that slips to either side with equal probability. The rewards are 0.
Outcomes get_slippery_move(int cell, int direction, double success_rate, int row_count,
                           int column_count) {
  Outcomes outcomes;
  for (const int turn : {3, 0, 1}) {
    outcomes.push_back({get_neighbour(cell, (direction + turn) % 4, row_count, column_count),
                        turn == 0 ? success_rate : (1 - success_rate) / 2, 0});
  }
  return outcomes;
}

bool has_path_to_goal(std::vector<bool> is_blocked, int side_length) {
  std::vector<int> stack{0};
  while (!stack.empty()) {
    const int cell = stack.back();
    stack.pop_back();
    if (cell == side_length * side_length - 1) return true;
    if (is_blocked[cell]) continue;
    is_blocked[cell] = true;
    for (int direction = 0; direction < 4; ++direction) {
      stack.push_back(get_neighbour(cell, direction, side_length, side_length));
    }
  }
  return false;
}

std::vector<bool> draw_holes(const FrozenLake& lake) {
  Random random = Random::seeded(lake.seed);
  std::vector<bool> is_hole(lake.side_length * lake.side_length);
  do {
    for (std::size_t cell = 1; cell + 1 < is_hole.size(); ++cell) {
      is_hole[cell] = random.bernoulli(lake.hole_density);
    }
  } while (!has_path_to_goal(is_hole, lake.side_length));
  return is_hole;
}

double get_cell_reward(const PrizeGrid& grid, int cell) {
  if (grid.prize_density == 0) return grid.reward_offset + cell % grid.prize_period;
  Random random = Random::seeded(grid.seed + cell);
  return grid.reward_offset +
         (random.bernoulli(grid.prize_density) ? random.below(grid.prize_period) : 0);
}

int wrap_index(int index, int count) { return (index % count + count) % count; }

/// Gives the remaining probability to a self-loop, and `reward` to every outcome.
Outcomes complete_row(Outcomes outcomes, int state, double reward) {
  double remainder = 1;
  for (const Outcome& outcome : outcomes) remainder -= outcome.probability;
  outcomes.push_back({state, std::max(remainder, 0.0), 0});
  for (Outcome& outcome : outcomes) outcome.reward = reward;
  return outcomes;
}

/// The successors of a pair, with weights that do not yet sum to 1.
Outcomes draw_successors(const RandomEnding& model, int state, Random& random) {
  const int target_count = std::min(model.state_count, RandomEnding::max_target_count);
  const int first_target = random.below(target_count);
  Outcomes outcomes;
  for (int i = 0; i < model.successor_count; ++i) {
    int next_state = 0;
    if (model.topology == RandomEnding::Topology::local) {
      next_state = wrap_index(state + i - (model.successor_count - 1) / 2 + first_target % 3 - 1,
                              model.state_count);
    } else if (model.topology == RandomEnding::Topology::acyclic) {
      next_state = state + 1 + i + first_target % 3;
      if (next_state >= model.state_count) next_state = episode_end;
    } else {
      // One successor from each stratum, so that a row has `successor_count` distinct states.
      const int stratum_size = std::max(target_count / model.successor_count, 1);
      const int target = (first_target + i * stratum_size + random.below(stratum_size));
      next_state = target % target_count * (model.state_count / target_count);
    }
    outcomes.push_back({next_state, random.uniform(0.01, 1), 0});
  }
  return outcomes;
}

}  // namespace

Rules make_rules(const FrozenLake& lake) {
  const int goal = lake.side_length * lake.side_length - 1;
  const auto get_outcomes = [=](int state, int action) {
    Outcomes outcomes =
        get_slippery_move(state, action, lake.success_rate, lake.side_length, lake.side_length);
    for (Outcome& outcome : outcomes) outcome.reward = outcome.next_state == goal ? 1 : 0;
    return outcomes;
  };
  const auto is_terminal = [=, is_hole = draw_holes(lake)](int state) {
    return state == goal || is_hole[state];
  };
  return {goal + 1, 4, get_outcomes, is_terminal, {0, 1}};
}

Rules make_rules(const Corridor& corridor) {
  const auto get_outcomes = [=](int state, int action) {
    const auto move_to = [&](int position, double probability) -> Outcome {
      if (position == corridor.state_count) {
        return {episode_end, probability, corridor.prize - corridor.step_cost};
      }
      if (position < 0) position = corridor.has_hole ? episode_end : 0;
      return {position, probability, -corridor.step_cost};
    };
    const int step = action == 0 ? -1 : 1;
    return Outcomes{move_to(state + step, corridor.success_rate),
                    move_to(state - step, 1 - corridor.success_rate)};
  };
  return {.state_count = corridor.state_count,
          .action_count = 2,
          .get_outcomes = get_outcomes,
          .return_range = {corridor.step_cost == 0 ? 0 : -infinity, corridor.prize}};
}

Rules make_rules(const PrizeGrid& grid) {
  const int goal = grid.row_count * grid.column_count - 1;
  const auto get_outcomes = [=](int state, int action) {
    const double reward = get_cell_reward(grid, state);
    if (action == 0) return Outcomes{{state, 1, reward}};
    Outcomes outcomes;
    if (grid.row_count > 1) {
      outcomes = get_slippery_move(state, action - 1, grid.success_rate, grid.row_count,
                                   grid.column_count);
    } else {
      const int step = action == 1 ? 1 : -1;
      outcomes = {{std::max(state + step, 0), grid.success_rate, 0},
                  {std::max(state - step, 0), 1 - grid.success_rate, 0}};
    }
    const double move_reward = grid.moves_earn_reward ? reward : 0;
    for (Outcome& outcome : outcomes) {
      outcome.reward = outcome.next_state == goal ? grid.final_prize : move_reward;
    }
    return outcomes;
  };
  return {goal + 1, grid.row_count > 1 ? 5 : 3, get_outcomes,
          [=](int state) { return state == goal; }};
}

Rules make_rules(const GamblersRuin& ruin) {
  const int goal = ruin.state_count - 1;
  const auto get_outcomes = [=](int state, int action) {
    const int stake = std::min({action, state, goal - state});
    if (stake == 0) return Outcomes{{state, 1, state == goal ? 1.0 : 0.0}};
    const double reward = state + stake == goal && !ruin.is_absorbing ? 1 : 0;
    return Outcomes{{state + stake, ruin.win_probability, reward},
                    {state - stake, 1 - ruin.win_probability, 0}};
  };
  if (ruin.is_absorbing) return {ruin.state_count, ruin.max_stake + 1, get_outcomes};
  const auto is_terminal = [=](int state) { return state == 0 || state == goal; };
  return {ruin.state_count, ruin.max_stake + 1, get_outcomes, is_terminal, {0, 1}};
}

Rules make_rules(const RiverSwim& river) {
  const auto get_outcomes = [=](int state, int action) {
    const int downstream = std::max(state - 1, 0);
    if (action == 0) return Outcomes{{downstream, 1, state == 0 ? river.downstream_reward : 0}};
    const bool is_last = state == river.state_count - 1;
    if (is_last && river.is_episodic) return Outcomes{{episode_end, 1, 1}};
    return complete_row({{is_last ? state : state + 1, river.upstream_probability, 0},
                         {downstream, river.downstream_probability, 0}},
                        state, is_last ? 1 : 0);
  };
  return {river.state_count, 2, get_outcomes};
}

Rules make_rules(const Ring& ring) {
  const auto get_outcomes = [=](int state, int action) {
    Outcomes outcomes;
    for (int jump = -ring.max_jump; jump <= ring.max_jump; ++jump) {
      if (jump == 0) continue;
      const int next_state = wrap_index(state + jump, ring.state_count);
      const double rate = (jump > 0) == (action == 0) ? ring.success_rate : 1 - ring.success_rate;
      outcomes.push_back(
          {next_state, rate / ring.max_jump, (next_state == 0 ? 1 : 0) - ring.step_cost});
    }
    return outcomes;
  };
  if (!ring.is_episodic) return {ring.state_count, 2, get_outcomes};
  const Interval return_range{ring.step_cost == 0 ? 0 : -infinity, 1};
  return {ring.state_count, 2, get_outcomes, [](int state) { return state == 0; }, return_range};
}

Rules make_rules(const OptimalStopping& stopping) {
  const auto get_outcomes = [=](int state, int action) {
    const int last = stopping.state_count - 1;
    if (action == 0) {
      return Outcomes{{std::min(state + 1, last), stopping.up_probability, -stopping.step_cost},
                      {std::max(state - 1, 0), 1 - stopping.up_probability, -stopping.step_cost}};
    }
    const double position = static_cast<double>(state) / last;
    const double phase = 2 * std::numbers::pi * stopping.peak_count * position;
    return Outcomes{{episode_end, 1, position * (1 - std::cos(phase))}};
  };
  return {.state_count = stopping.state_count,
          .action_count = 2,
          .get_outcomes = get_outcomes,
          .return_range = {stopping.step_cost == 0 ? 0 : -infinity, 2}};
}

Rules make_rules(const MachineReplacement& machine) {
  const auto get_outcomes = [=](int state, int action) {
    if (action == 1) return Outcomes{{0, 1, -machine.replacement_cost}};
    Outcomes outcomes{{episode_end, machine.end_probability, 0}};
    for (int step = 1; step <= machine.max_wear_step; ++step) {
      outcomes.push_back({std::min(state + step, machine.state_count - 1),
                          machine.wear_probability / machine.max_wear_step, 0});
    }
    return complete_row(outcomes, state, -1 - 10.0 * state / machine.state_count);
  };
  return {machine.state_count, 2, get_outcomes};
}

Rules make_rules(const TandemQueues& queues) {
  // The length of queue k is digit k of the state, in base `level_count`.
  std::vector<int> strides{1};
  for (int k = 0; k < queues.queue_count; ++k) strides.push_back(strides[k] * queues.level_count);
  const auto get_outcomes = [=](int state, int action) {
    const auto get_length = [&](int k) { return state / strides[k] % queues.level_count; };
    const auto is_full = [&](int k) { return get_length(k) == queues.level_count - 1; };
    const double rate = 1 / (queues.load + queues.queue_count + 1);
    double cost = action > 0 ? queues.fee : 0;
    Outcomes outcomes;
    if (!is_full(0)) outcomes.push_back({state + 1, queues.load * rate, 0});
    for (int k = 0; k < queues.queue_count; ++k) {
      cost += 0.1 * (k + 1) * get_length(k);
      const bool is_last = k == queues.queue_count - 1;
      if (get_length(k) == 0 || (!is_last && is_full(k + 1))) continue;
      outcomes.push_back({state - strides[k] + (is_last ? 0 : strides[k + 1]),
                          action == k + 1 ? 1.5 * rate : rate, 0});
    }
    return complete_row(outcomes, state, -cost);
  };
  return {strides.back(), queues.queue_count + 1, get_outcomes,
          [=](int state) { return queues.ends_when_empty && state == 0; }};
}

Rules make_rules(const RareFailures& system) {
  const int level_count = system.spare_count + 1;
  const auto get_outcomes = [=](int state, int action) {
    if (action == 2) return Outcomes{{state, 1, -1}};
    const int failed_count = state % level_count;
    const int phase = state / level_count;
    const int next_state = (phase + 1) % system.phase_count * level_count + failed_count;
    const int working_count = system.required_count + system.spare_count - failed_count;
    const double stress = 1 + static_cast<double>(phase) / system.phase_count;
    Outcomes outcomes{{failed_count == system.spare_count ? episode_end : next_state + 1,
                       working_count * stress * system.failure_probability, 0}};
    if (failed_count > 0) {
      outcomes.push_back({next_state - 1, (action + 1) * system.repair_probability, 0});
    }
    return complete_row(outcomes, next_state, action == 0 ? 1 : 0.75);
  };
  return {level_count * system.phase_count, 3, get_outcomes};
}

Rules make_rules(const RandomEnding& model) {
  const auto get_outcomes = [=](int state, int action) {
    Random random = Random::seeded(model.seed + state * model.action_count + action);
    const double reward = model.min_reward + random.uniform();
    if (model.topology == RandomEnding::Topology::shared_rows) {
      random = Random::seeded(~model.seed + (state + action) % model.state_count);
    }
    const double end_probability = model.end_probability * random.uniform(1, 2);
    Outcomes outcomes = draw_successors(model, state, random);
    double weight_sum = 0;
    for (const Outcome& outcome : outcomes) weight_sum += outcome.probability;
    for (Outcome& outcome : outcomes) {
      outcome.probability *= (1 - end_probability) / weight_sum;
      outcome.reward = reward;
    }
    outcomes.push_back({episode_end, end_probability, reward});
    return outcomes;
  };
  return {model.state_count, model.action_count, get_outcomes};
}

}  // namespace planner_tests::structured
